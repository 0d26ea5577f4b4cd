"""A run's notes, and the summary that they are merged into. docs/runs.md describes the files."""

from __future__ import annotations

import contextlib
import json
import os
import re
import secrets
from pathlib import Path
from typing import Any, Iterable, Iterator

from . import results
from .lifecycle import TERMINATED
from .shapes import Payload

VERSION = 2
SUMMARY, CLAIM, WRITERS = "summary.json", "run.json", "writers"
UNFINISHED = "the recording was not finished"
# Ten thousand episodes' worth of these would take a gigabyte as lists.
BULKY_KEYS = ("positions", "actions")


def scene_name(scene_id: str) -> str:
    """Without what Habitat's loaders put before it. Its other folders stay, since files share names."""
    return re.sub(r"^(\./)+", "", scene_id.replace("\\", "/").split("data/scene_datasets/")[-1])


def is_unfinished(episode: Payload) -> bool:
    return episode.get("error") in (UNFINISHED, TERMINATED)


def check_version(version: Any, path: Path) -> None:
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path}: the run is of version {version}, and this package reads up to {VERSION}; update Agent Canvas"
        )


def refuse_newer(folder: Path) -> None:
    for path in folder / CLAIM, folder / SUMMARY:
        with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
            stated = re.match(rb'\W*"version"\s*:\s*(\d+)', file.read(256))
            check_version(stated and int(stated.group(1)), path)


@contextlib.contextmanager
def draft_in(folder: Path, pieces: Iterable[bytes]) -> Iterator[Path]:
    """A whole file, for the caller to give its name."""
    draft = folder / f".{secrets.token_hex(8)}.draft"
    try:
        with open(draft, "xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        with contextlib.suppress(FileNotFoundError):
            draft.unlink()


def _sizes(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_size for path in sorted((folder / WRITERS).iterdir()) if path.suffix == ".jsonl"}


class Notes:
    """All that the writers have noted. Episodes lack their positions and actions, which only `write` needs."""

    def __init__(self, folder: Path) -> None:
        refuse_newer(folder)
        self._folder, self._is_claimed = folder, (folder / CLAIM).exists()
        self._head: Payload = {"version": 1, "settings": {}, "scenes": {}}
        if self._is_claimed:
            self._head.update(json.loads((folder / CLAIM).read_bytes()))
        self.sizes, latest = _sizes(folder), {}
        for path in self.sizes:
            for note in self._read(path):
                latest[path, note["episode_id"], note.get("started")] = note
        self._attempts = sorted(latest.values(), key=lambda note: (note.get("index", -1), note.get("started", 0)))

    @property
    def scenes(self) -> set[str]:
        return set(self._head["scenes"])

    def _read(self, path: Path) -> Iterator[Payload]:
        with open(path, "rb") as file:
            for text in file:
                try:
                    note = json.loads(text) if text.endswith(b"\n") else {}
                except ValueError:  # Its writer was killed, or its disk was full.
                    continue
                if isinstance(note, dict) and "episode_id" in note:
                    yield {**{key: note[key] for key in note if key not in BULKY_KEYS}, "text": text}
                elif isinstance(note, dict):
                    check_version(note.get("version"), path)
                    self._head["version"] = max(self._head["version"], note.get("version", 1))
                    self._head["scenes"].update(note.get("scenes", {}))
                    if note.get("planned"):
                        self._head["planned"] = max(self._head.get("planned") or 0, note["planned"])
                    if note.get("settings"):
                        self._head["settings"].update(note["settings"])

    def standing(self) -> list[Payload]:
        """Of an episode's attempts, the last that got furthest stands for it."""
        best = {}
        for note in sorted(self._attempts, key=lambda note: ("error" not in note, not is_unfinished(note))):
            # A world's name may be every episode's.
            namesake = note.get("has_default_id") and note["recording"]
            best[note.get("index", note.get("scene")), note["episode_id"], namesake] = note
        chosen = set(map(id, best.values()))
        return [note for note in self._attempts if id(note) in chosen]

    def write(self) -> int:
        standing = self.standing()
        ranked = sorted(standing, key=lambda note: "error" not in note)
        recordings = {note["episode_id"]: note["recording"] for note in ranked if "recording" in note}
        head = json.dumps({**self._head, "metrics": results.means(standing), "recordings": recordings})
        listed = standing if self._is_claimed else self._attempts
        lines = ((b"," if index else b"") + note["text"] for index, note in enumerate(listed))
        with draft_in(self._folder, [head[:-1].encode(), b', "episodes": [\n', *lines, b"]}\n"]) as draft:
            os.replace(draft, self._folder / SUMMARY)
        return len(listed)


def summarise(folder: Path) -> int:
    """Merges every writer's notes into `summary.json`, and returns the number of episodes."""
    # Two writers can race, and the one with the older view win. It then sees that the notes have grown.
    for _ in range(8):
        notes = Notes(folder)
        count = notes.write()
        if _sizes(folder) == notes.sizes:
            break
    return count
