"""What can be read from an environment, beyond what its steps return."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

DEFAULT_STEP_SECONDS = 0.125


class Source:
    # The groups of geoms that MuJoCo's own viewer shows.
    groups: tuple[int, ...] = (0, 1, 2)
    instruction = ""

    def __init__(self, env: Any) -> None:
        self.env = env

    @property
    def name(self) -> str:
        core = self.env.unwrapped
        return str(getattr(getattr(core, "spec", None), "id", None) or type(core).__name__)

    @property
    def step_seconds(self) -> float:
        core, fps = self.env.unwrapped, self.env.metadata.get("render_fps")
        guesses = getattr(core, "dt", None), getattr(core, "tau", None), 1 / fps if fps else None
        return next((float(one) for one in guesses if isinstance(one, float) and one > 0), DEFAULT_STEP_SECONDS)

    @property
    def observation_space(self) -> Any:
        return self.env.observation_space

    def shown(self, observation: Any) -> Any:
        """An observation as a person should see it."""
        return observation

    def physics(self) -> tuple[Any, Any] | None:
        """MuJoCo's model and data, if it runs on them."""
        mujoco, core = sys.modules.get("mujoco"), self.env.unwrapped
        # Mazes hold the simulated agent as an environment of its own.
        for holder in (core, getattr(core, "ant_env", None), getattr(core, "point_env", None)) if mujoco else ():
            if isinstance(getattr(holder, "model", None), getattr(mujoco, "MjModel", ())):
                return holder.model, holder.data  # type: ignore[union-attr]
        return None

    def frame(self) -> Any:
        """Other modes would open a window, or take the frames that the user is collecting."""
        return self.env.render() if self.env.render_mode in ("rgb_array", "ansi") else None

    def set_state(self, state: dict[str, Any]) -> Any:
        """Returns the observation there, or None if the environment has no way to give one."""
        core, physics = self.env.unwrapped, self.physics()
        if physics:
            from .bodies import set_state

            set_state(*physics, state)
            return self.observe()
        # Classic control keeps a vector in `state`, and the text games a number in `s`.
        field = next((name for name in ("state", "s") if getattr(core, name, None) is not None), None)
        if field is None:
            raise ValueError(f"{self.name} has no state that can be set")
        if list(state) != ["state"]:
            raise ValueError(f'the state of {self.name} is given as {{"state": ...}}')
        if field == "s":
            if not core.observation_space.contains(state["state"]):
                raise ValueError(f"state must be in {core.observation_space}")
            core.s = state["state"]
            return core.s
        values = np.array(state["state"], float)
        if values.shape != np.shape(core.state) or not np.isfinite(values).all():
            raise ValueError(f"state must be {np.size(core.state)} finite numbers")
        core.state = values
        return values.astype(np.float32) if values.shape == core.observation_space.shape else self.observe()

    def observe(self) -> Any:
        core = self.env.unwrapped
        try:
            return (getattr(core, "_get_obs", None) or core._get_ob)()
        except (AttributeError, TypeError):
            return None
