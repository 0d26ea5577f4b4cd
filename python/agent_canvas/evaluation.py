"""A person's own loop as a run that resumes, and that shards can share."""

from __future__ import annotations

import hashlib
import json
import operator
import os
import platform
import random
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping

import numpy as np

from . import arrays, cards, claim, results
from .canvas import Canvas, _script, _thinning
from .episode import Episode
from .errors import CanvasError, describe, warn
from .run import Run
from .shapes import Payload
from .summary import UNFINISHED, Notes, is_unfinished, scene_name
from .world import World

KEEP = ("full", "failures", "poses")
# So many crashes in a row, before any episode has worked, are a fault of the program's and no result.
HOPELESS = 5


class _Trials(Run):
    """Notes the trial that is being played, and not the worlds that it opens."""

    def __init__(self, folder: Path, known_scenes: set[str], keeps_light: bool) -> None:
        self._join(folder, {})
        self._scenes |= known_scenes
        self.keeps_light = keeps_light
        self.trial: Trial | None = None

    def open(self, info: Payload, episode_id: str) -> int:
        if self.trial is None or self.trial._recorded:
            raise CanvasError("each episode has one world, which is opened inside its `with trial:`")
        world = super().open({**info, "scene": self.trial.scene or info.get("scene")}, self.trial.id)
        if world in self._episodes:
            self.trial._recorded = self._episodes[world]
            self.trial._recorded.light = [] if self.keeps_light else None
        return world

    def _note_episode(self, episode: Episode, error: str | None) -> None:
        if self.trial and error != UNFINISHED:
            self.trial._world_error = error


class Trial:
    """One episode's turn. Play it inside `with trial:`, which notes an exception as its crash, and lets the loop go on.

    `episode` is the item that was listed. What is put in `metrics` joins the scalars that its world logs under
    `metrics/`. `seed` depends only on the run's seed and the episode, and `with` seeds `random` and NumPy by it.
    """

    def __init__(self, run: Evaluation, index: int) -> None:
        self.episode, (self.scene, self.id) = run._episodes[index], run._keys[index]
        self.seed = int(_digest([run._seed, self.scene, self.id])[:7], 16)
        self.metrics: dict[str, float] = {}
        self._run, self._index, self._started = run, index, 0.0
        self._recorded: Episode | None = None
        self._world_error: str | None = None

    def world(self, up: str = "y", **options: Any) -> World:
        """Its world, with the options of `Canvas.world`. A wrapper that was given `run.canvas` opens it instead."""
        return self._run.canvas.world(f"Episode {self.id}"[:120], up, **options)

    def __enter__(self) -> Trial:  # noqa: PYI034
        self._started, self._run._sink.trial = time.time(), self
        random.seed(self.seed)
        np.random.seed(self.seed)
        self._note({"error": UNFINISHED})
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        run, sink, crash = self._run, self._run._sink, error if isinstance(error, Exception) else None
        for world in list(run.canvas._worlds.values()):
            world.close(describe(error))
        sink.trial = None
        if error and not crash:
            return False
        if not sink.flush(None):
            raise CanvasError(f"episode {self.id!r} could not be recorded, and is played again when the run resumes")
        note = self._recorded.summary(None) if self._recorded else {}
        added = {str(name): arrays.number(f"metrics[{name!r}]", value) for name, value in self.metrics.items()}
        note.update(metrics={**note.get("metrics", {}), **added}, seconds=time.time() - self._started)
        cause = describe(crash) or self._world_error
        if cause:
            note["error"] = cause
        run._judge(self, crash)
        with run.canvas._lock:
            if self._recorded:
                sink.note_scene(self._recorded)
                if not cause and note["metrics"].get("success", 0) >= 0.5:
                    self._recorded.lighten()
            self._note(note)
        return True

    def _note(self, note: Payload) -> None:
        note.pop("has_default_id", None)
        own = {"episode_id": self.id, "index": self._index, "seed": self.seed}
        with self._run.canvas._lock:
            self._run._sink.note({"scene": self.scene, **note, **own, "started": self._started})


class Evaluation:
    """Plays `episodes` into the run at `folder`. Iterating gives a `Trial` for each that is not done yet.

    An episode is an id, or an object or dict with `episode_id` and perhaps `scene_id`, as Habitat's are. `settings` is
    all else that decides the results: the run resumes only with the same. `shard` is "I/N". `keep` is "full",
    "poses" for no camera frames, clouds or maps, or "failures" for those of failures only; `colour` and `every` are as
    for `record`. `retry` plays the episodes that crashed again.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        episodes: Iterable[Any],
        *,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        shard: str | None = None,
        keep: str = "full",
        colour: str = "lossless",
        every: int = 1,
        retry: bool = False,
    ) -> None:
        arrays.choice("keep", keep, KEEP)
        thinning, (first, stride) = _thinning(colour, every, keep == "poses"), _shard(shard)
        self.folder, self._episodes = Path(folder).expanduser().absolute(), list(episodes)
        self._keys, self._seed = _keys(self._episodes), operator.index(seed)
        self._own = range(first, len(self._keys), stride)
        self._retries = retry
        self._doubtful: list[Trial] = []
        listed = f"{len(self._keys)}, whose ids have the digest {_digest(self._keys)[:12]}"
        described = {**cards.plain("settings", dict(settings or {})), "episode_set": listed, "run_seed": self._seed}
        about = {"script": _script(), "python": platform.python_version(), "numpy": np.__version__}
        claim.stake(self.folder, described, about, len(self._keys))
        notes = Notes(self.folder)
        self._has_worked = any("error" not in note for note in notes.standing())
        self._sink = _Trials(self.folder, notes.scenes, keeps_light=keep == "failures")
        self.canvas = Canvas(lambda: self._sink, thinning, _script())

    def __enter__(self) -> Evaluation:  # noqa: PYI034
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Trial]:
        noted = {note.get("index"): note for note in self.results()}
        is_due = (lambda note: "error" in note) if self._retries else is_unfinished
        waiting = [index for index in self._own if index not in noted or is_due(noted[index])]
        # One that took its process with it must not hold up the others again.
        for index in sorted(waiting, key=lambda index: noted.get(index, {}).get("started", 0)):
            trial = Trial(self, index)
            yield trial
            if not trial._started:
                raise CanvasError(f"episode {trial.id!r} was not played: put the loop's body inside `with trial:`")

    def play(self, policy: Any, env: Any, *, step_limit: int = 10_000) -> None:
        """Has `policy` play each episode that is left, in a `habitat.Env` or a Gymnasium environment.

        It is a class or an object with `act(observations)` or `predict_action(observations)`, and perhaps `reset()`.
        For Habitat, the episodes are the environment's own. For Gymnasium, each whole number is a reset's seed.
        """
        # Not sooner: a node set's interpreter imports this package, and then the program's own `nodes`.
        from .playing import play

        play(self, policy, env, step_limit)

    def results(self) -> list[Payload]:
        """Every shard's episodes so far, as the summary has them but for their positions and actions."""
        return [{key: note[key] for key in note if key != "text"} for note in Notes(self.folder).standing()]

    def means(self) -> dict[str, float]:
        """Of each metric, over every shard's episodes so far. A crash counts as a failure."""
        return results.means(self.results())

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """A row for each episode, with its metrics as the means count them."""
        results.write_csv(self.results(), Path(path).expanduser())

    def close(self) -> None:
        self.canvas.close()

    def _judge(self, trial: Trial, crash: Exception | None) -> None:
        if crash is None:
            self._has_worked = True
            return
        self._doubtful.append(trial)
        if not self._has_worked and len(self._doubtful) >= HOPELESS:
            for doubtful in self._doubtful:
                doubtful._note({"error": UNFINISHED})
            raise CanvasError(f"the first {HOPELESS} episodes crashed; they are played again on resuming") from crash
        trace = "".join(traceback.format_exception(type(crash), crash, crash.__traceback__))
        warn(f"episode {trial.id!r} crashed, and counts as a failure:\n{trace}")


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _shard(text: str | None) -> tuple[int, int]:
    first, _, count = str("0/1" if text is None else text).partition("/")
    if not (first.isdecimal() and count.isdecimal() and max(int(first), 1) <= int(count)):
        raise ValueError(f'shard must be "I/N", where I is 0 to N − 1, or 1 to N, and not {text!r}')
    return int(first) % int(count), int(count)


def _keys(episodes: list[Any]) -> list[tuple[str, str]]:
    def key(index: int, episode: Any) -> tuple[str, str]:
        def field(name: str) -> Any:
            return episode.get(name) if isinstance(episode, Mapping) else getattr(episode, name, None)

        given = episode if isinstance(episode, (str, int, np.integer)) else field("episode_id")
        if given is None or given == "":
            raise ValueError(f"episodes[{index}] is no id, and has no `episode_id`")
        return scene_name(str(field("scene_id") or "")), arrays.printable(given)

    keys = [key(index, episode) for index, episode in enumerate(episodes)]
    if not keys:
        raise ValueError("there are no episodes")
    ((scene, twin), count), *_ = Counter(keys).most_common(1)
    if count > 1:
        raise ValueError(f"{count} episodes have the id {twin!r}" + (f" in the scene {scene!r}" if scene else ""))
    return keys
