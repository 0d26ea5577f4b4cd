"""A policy in a person's own Habitat or Gymnasium environment, for each episode of an evaluation."""

from __future__ import annotations

from typing import Any, Mapping

from .evaluation import Evaluation, Trial
from .nodes.policies import Policy, discrete


def play(run: Evaluation, policy: Any, env: Any, step_limit: int) -> None:
    agent, is_habitat = Policy(policy), hasattr(type(env), "episode_over")
    if is_habitat:
        from .habitat import wrap

        wrap(env, run.canvas)
    else:
        from .gymnasium import wrap as wrap_gymnasium

        env = wrap_gymnasium(env, run.canvas, frames=not run.canvas._thinning.poses_only)
    try:
        for trial in run:
            with trial:
                agent.reset()
                (_in_habitat if is_habitat else _in_gymnasium)(agent, env, trial, step_limit)
    finally:
        if is_habitat:
            # So that the next policy's run can have the same environment.
            for name in "reset", "step", "close", "_canvas_watcher":
                delattr(env, name)


def _in_habitat(agent: Policy, env: Any, trial: Trial, step_limit: int) -> None:
    env.episode_iterator = iter([trial.episode])
    observations = env.reset()
    for _ in range(step_limit):
        action = agent.act(observations)
        # Habitat takes a dict as it is, which may hold a continuous action's arguments.
        observations = env.step(action if isinstance(action, Mapping) else discrete(action))
        if env.episode_over:
            return
    env._canvas_watcher.end()


def _in_gymnasium(agent: Policy, env: Any, trial: Trial, step_limit: int) -> None:
    observation, _ = env.reset(seed=int(trial.id) if trial.id.isdecimal() else trial.seed)
    for _ in range(step_limit):
        observation, _, terminated, truncated, _ = env.step(agent.act(observation))
        if terminated or truncated:
            return
