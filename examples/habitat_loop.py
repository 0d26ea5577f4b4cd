"""An ordinary Habitat evaluation loop, with the three lines that put it on the canvas.

python examples/habitat_loop.py EPISODES.json.gz SCENES_FOLDER [RUN_FOLDER]
"""

import os
import sys

import habitat
from habitat.tasks.nav.shortest_path_follower import ShortestPathFollower

# isort: off
import agent_canvas as ac  # 1
from agent_canvas.habitat import wrap  # 2

episodes, scenes, *run = sys.argv[1:]
overrides = [
    f"habitat.dataset.data_path={episodes}",
    f"habitat.dataset.scenes_dir={scenes}",
    f"habitat.simulator.habitat_sim_v0.gpu_device_id={0 if os.path.exists('/dev/nvidiactl') else -1}",
]

with habitat.Env(habitat.get_config("benchmark/nav/pointnav/pointnav_habitat_test.yaml", overrides)) as env:
    wrap(env, ac.record(run[0]) if run else ac.connect())  # 3
    follower = ShortestPathFollower(env.sim, goal_radius=0.2, return_one_hot=False)
    for _ in range(3):
        env.reset()
        while not env.episode_over:
            env.step(follower.get_next_action(env.current_episode.goals[0].position))
        print(env.current_episode.episode_id, env.get_metrics())
