"""A folder of recordings that many processes write at once, with no lock between them."""

from __future__ import annotations

import contextlib
import json
import os
import re
import secrets
import shutil
import time
from pathlib import Path
from typing import Iterator

from . import cards, otlp, plans
from .episode import Episode
from .errors import warn
from .lifecycle import TERMINATED
from .shapes import Payload
from .sink import Sink
from .summary import CLAIM, SUMMARY, UNFINISHED, VERSION, WRITERS, refuse_newer, summarise


def disk_reserve() -> int:
    megabytes = os.environ.get("AGENT_CANVAS_DISK_RESERVE_MB") or "256"
    if not megabytes.isdigit():
        raise ValueError(f"AGENT_CANVAS_DISK_RESERVE_MB must be a whole number, not {megabytes!r}")
    return int(megabytes) << 20


def require_room(folder: Path, reserve: int) -> None:
    usage = shutil.disk_usage(str(folder))
    # Some network file systems report no size at all.
    if usage.total and usage.free < reserve:
        raise OSError(f"the disk is nearly full ({usage.free >> 20} MB free, {reserve >> 20} MB kept spare)")


class Run(Sink):
    interval = 0.5

    def __init__(self, folder: Path, settings: Payload) -> None:
        refuse_newer(folder)
        if (folder / CLAIM).exists() and (folder / WRITERS).is_dir():
            raise FileExistsError(f"{folder} holds an evaluation; choose another folder")
        if (folder / SUMMARY).exists() and not (folder / WRITERS).is_dir():
            raise FileExistsError(f"{folder} holds another program's summary.json; choose another folder")
        (folder / WRITERS).mkdir(parents=True, exist_ok=True)
        self._join(folder, settings)

    def _join(self, folder: Path, settings: Payload) -> None:
        self._folder, self._writer, self._reserve = folder, secrets.token_hex(6), disk_reserve()
        self._paths: list[Path] = []
        self._episodes: dict[int, Episode] = {}
        self._is_whole, self._is_summarised, self._next_summary = True, True, 0.0
        self._scenes: set[str] = set()
        self._is_torn = False
        self.note({"version": VERSION, "settings": settings})

    def open(self, info: Payload, episode_id: str) -> int:
        world, stem = len(self._paths), "-".join(re.findall(r"[^\W_]+", episode_id.lower()))[:48]
        self._paths.append(self._folder / f"episode-{world:04}-{stem}-{self._writer}.mcap")
        with self._writing(world):
            self._episodes[world] = episode = Episode(self._paths[world], info, episode_id)
            self._note_episode(episode, UNFINISHED)
        return world

    def log(self, world: int, entries: list[Payload]) -> None:
        if world not in self._episodes:
            self._is_whole = False
            return
        with self._writing(world):
            require_room(self._folder, self._reserve)
            episode = self._episodes[world]
            scene = episode.scene
            episode.log(entries)
            if episode.scene != scene:
                self._note_episode(episode, UNFINISHED)

    def spans(self, spans: list[Payload]) -> None:
        ended, path = [span for span in spans if span["end"] is not None], self._folder / f"spans-{self._writer}.jsonl"
        try:
            if ended:
                require_room(self._folder, self._reserve)
                with open(path, "a", encoding="utf-8") as file:
                    file.write(json.dumps(otlp.request(ended), ensure_ascii=False, separators=(",", ":")) + "\n")
        except OSError as error:
            if self._is_whole:
                warn(f"{path}: spans are being lost: {error}")
            self._is_whole = False

    def finish(self, world: int, error: str | None) -> None:
        if world in self._episodes:
            with self._writing(world):
                self._seal(self._episodes[world], error)
                self._episodes.pop(world).file.close()

    def recording_path(self, world: int) -> Path:
        return self._paths[world]

    def settle(self) -> None:
        for world, episode in list(self._episodes.items()):
            with self._writing(world):
                episode.store_scene()

    def flush(self, timeout: float | None) -> bool:
        was_whole, self._is_whole = self._is_whole, True
        return was_whole

    def tick(self) -> None:
        for world, episode in list(self._episodes.items()):
            with self._writing(world):
                episode.tick()
        if time.monotonic() > self._next_summary:
            self._summarise()

    def secure(self) -> None:
        for world, episode in list(self._episodes.items()):
            with self._writing(world):
                self._seal(episode, TERMINATED)
        self._summarise()

    def close(self) -> None:
        self._summarise()

    def disown(self) -> None:
        for episode in self._episodes.values():
            episode.file.close()

    def _seal(self, episode: Episode, error: str | None) -> None:
        episode.store_scene()
        episode.file.seal()
        self._note_episode(episode, error)

    @contextlib.contextmanager
    def _writing(self, world: int) -> Iterator[None]:
        """A disk that fails ends the recording, and not the job."""
        try:
            yield
        except OSError as error:
            self._is_whole = False
            warn(f"{self._paths[world]}: recording has stopped: {error}")
            episode = self._episodes.pop(world, None)
            if episode:
                with contextlib.suppress(OSError), contextlib.closing(episode.file):
                    episode.file.seal()
                    self._note_episode(episode, str(error))

    def _note_episode(self, episode: Episode, error: str | None) -> None:
        self.note(episode.summary(error))
        self.note_scene(episode)

    def note_scene(self, episode: Episode) -> None:
        meshes, episode.meshes = episode.meshes, []
        if meshes and episode.scene not in self._scenes:
            self._scenes.add(episode.scene)
            self.note({"scenes": {episode.scene: plans.of_scene(meshes, episode.up)}})

    def note(self, line: Payload) -> None:
        text = json.dumps(cards.plain("the summary", line), separators=(",", ":"))
        # After a write that failed, the last line may have no end.
        start, self._is_torn = "\n" if self._is_torn else "", True
        with open(self._folder / WRITERS / f"{self._writer}.jsonl", "a", encoding="utf-8") as file:
            file.write(f"{start}{text}\n")
        self._is_torn = False
        self._is_summarised = False

    def _summarise(self) -> None:
        if not self._is_summarised:
            began, self._is_summarised = time.monotonic(), True
            try:
                summarise(self._folder)
            except (OSError, ValueError) as error:
                warn(f"{self._folder}: summary.json is out of date: {error}")
            # However large the run grows, this takes a small share of the time.
            self._next_summary = time.monotonic() + max(5.0, 200 * (time.monotonic() - began))
