"""A habitat-lab configuration for a benchmark, in Hydra's form or in that of 0.2.2 and before."""

from __future__ import annotations

from typing import Any, NamedTuple

from .settings import Benchmark
from .versions import load

ACTIONS = ("stop", "move_forward", "turn_left", "turn_right", "look_up", "look_down")


class Setup(NamedTuple):
    benchmark: Benchmark
    # Of "rgb", "depth" and "semantic".
    sensors: tuple[str, ...]
    # "POINT" or "VIEW_POINTS"; None where there are no goals.
    distance_to: str | None
    # 0 for none.
    step_limit: int
    gpu: int
    seed: int


def configure(setup: Setup) -> Any:
    return _hydra(setup) if hasattr(load("habitat.config"), "read_write") else _yacs(setup)


def _hydra(setup: Setup) -> Any:
    benchmark, schemas = setup.benchmark, load("habitat.config.default_structured_configs")
    # In every version, this one has all six actions.
    config = load("habitat").get_config("benchmark/nav/objectnav/objectnav_hm3d.yaml")
    with load("habitat.config").read_write(config):
        root = config.habitat
        task, simulator, agent = root.task, root.simulator, root.simulator.agents.main_agent
        root.seed, root.environment.max_episode_steps = setup.seed, setup.step_limit
        simulator.turn_angle = benchmark.turn
        for holder in simulator, task.actions.look_up, task.actions.look_down:
            if "tilt_angle" in holder:
                holder.tilt_angle = benchmark.tilt
        simulator.habitat_sim_v0.gpu_device_id = setup.gpu
        simulator.habitat_sim_v0.allow_sliding = benchmark.sliding
        agent.radius, agent.height = benchmark.radius, benchmark.height
        lens = {"width": benchmark.size[0], "height": benchmark.size[1], "hfov": benchmark.hfov}
        kinds = {"rgb": "RGB", "depth": "Depth", "semantic": "Semantic"}
        agent.sim_sensors = {
            name: getattr(schemas, f"HabitatSim{kinds[name]}SensorConfig")(position=[0, benchmark.eye, 0], **lens)
            for name in setup.sensors
        }
        task.type, task.lab_sensors = "Nav-v0", {}
        measures = {}
        if setup.distance_to:
            measures["distance_to_goal"] = schemas.DistanceToGoalMeasurementConfig(distance_to=setup.distance_to)
            measures["success"] = schemas.SuccessMeasurementConfig(success_distance=benchmark.success_distance)
            measures.update(spl=schemas.SPLMeasurementConfig(), soft_spl=schemas.SoftSPLMeasurementConfig())
        task.measurements = {**measures, "collisions": schemas.CollisionsMeasurementConfig()}
    return config


def _yacs(setup: Setup) -> Any:
    benchmark, config = setup.benchmark, load("habitat").get_config()
    config.defrost()
    task, simulator, agent = config.TASK, config.SIMULATOR, config.SIMULATOR.AGENT_0
    config.SEED = simulator.SEED = setup.seed
    config.ENVIRONMENT.MAX_EPISODE_STEPS = setup.step_limit
    simulator.TURN_ANGLE, simulator.TILT_ANGLE, simulator.ACTION_SPACE_CONFIG = benchmark.turn, benchmark.tilt, "v1"
    simulator.HABITAT_SIM_V0.GPU_DEVICE_ID = setup.gpu
    simulator.HABITAT_SIM_V0.ALLOW_SLIDING = benchmark.sliding
    agent.RADIUS, agent.HEIGHT = benchmark.radius, benchmark.height
    agent.SENSORS = [f"{name.upper()}_SENSOR" for name in setup.sensors]
    for sensor in (simulator[name] for name in agent.SENSORS):
        (sensor.WIDTH, sensor.HEIGHT), sensor.HFOV = benchmark.size, benchmark.hfov
        sensor.POSITION = [0, benchmark.eye, 0]
    task.POSSIBLE_ACTIONS = [name.upper() for name in ACTIONS]
    task.MEASUREMENTS = [
        "COLLISIONS",
        *(["DISTANCE_TO_GOAL", "SUCCESS", "SPL", "SOFT_SPL"] if setup.distance_to else []),
    ]
    task.DISTANCE_TO_GOAL.DISTANCE_TO = setup.distance_to
    task.SUCCESS.SUCCESS_DISTANCE = benchmark.success_distance
    config.freeze()
    return config
