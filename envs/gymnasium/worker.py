"""An environment that the canvas can steer."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import agent_canvas as ac

from . import actions
from .episode import Detail, Episode, Step
from .source import Source


class Ready(NamedTuple):
    """An action that is already in the environment's terms, unlike a command's JSON."""

    action: Any


SEEDS_PER_INSTANCE = 1_000_000
STOP, NOTHING = object(), object()


class GymnasiumWorker(ac.Worker):
    episode: Episode

    def __init__(
        self,
        env: Any,
        source: Source,
        policy: Callable[[Any], Any] | None,
        seed: int | None,
        keys: Mapping[str, Any],
        detail: Detail,
    ) -> None:
        # A manifest's instances share its settings, and must not play the same episodes under the same name.
        instance = int(os.environ.get("AGENT_CANVAS_INSTANCE") or 1)
        self.name = source.name if instance == 1 else f"{source.name} ({instance})"
        seed = None if seed is None else seed + (instance - 1) * SEEDS_PER_INSTANCE
        self.env, self.source, self.policy, self.seed, self.detail = env, source, policy, seed, detail
        self.keyboard = actions.Keyboard(env.action_space, keys)
        self.observation: Any = None
        self.count = 0
        env.action_space.seed(seed)

    def reset(self, canvas: ac.Canvas, *args: Any, **options: Any) -> ac.World:
        number = self.count
        if "episode_id" in options:
            # A graph numbers its episodes by their seeds.
            number = int(options.pop("episode_id"))
            options["seed"] = (self.seed or 0) + number
        seed = options.pop("seed", None if self.seed is None else self.seed + self.count)
        self.observation, self.info = self.env.reset(seed=seed, options=options or None)
        if self.count:
            self.episode.close()
        self.episode = Episode(canvas, self.source, self.name, number, self.detail)
        self.count += 1
        self.episode.begin(self.observation, self.info, seed)
        return self.episode.world

    def act(self) -> Ready:
        return Ready(self.policy(self.observation) if self.policy else self.env.action_space.sample())

    def key(self, name: str) -> Any:
        if name == "stop":
            return STOP
        action = self.keyboard.press(name)
        if action is None:
            self.episode.remark(f"← and → push on axis {self.keyboard.axis}")
        return NOTHING if action is None else Ready(action)

    def step(self, action: Any) -> None:
        if action is STOP:
            self.episode.conclude("Stopped")
        elif action is not NOTHING:
            action = action.action if isinstance(action, Ready) else actions.parse(self.env.action_space, action)
            step = Step(*self.env.step(action))
            self.observation, self.info = step.observation, step.info
            self.episode.step(action, step)
        self.done = self.episode.is_over

    def set_state(self, state: dict[str, Any]) -> None:
        observation = self.source.set_state(state)
        self.observation = self.observation if observation is None else observation
        self.episode.jump(observation)

    def sense(self) -> dict[str, Any]:
        pictures = self.episode.pictures
        seen = {"rgb": pictures.get("image", (None, None))[1], "depth": pictures.get("depth", (None, None))[1]}
        return {**seen, "observation": self.observation, "instruction": self.source.instruction}

    def truth(self, wanted: list[str]) -> dict[str, Any]:
        return {"state": self.info} if "state" in wanted else {}

    def close(self) -> None:
        self.env.close()
