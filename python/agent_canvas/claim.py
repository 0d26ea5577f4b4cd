"""What a folder is for. The first writer states it, and every later one must agree."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, Iterator

from .shapes import Payload
from .summary import CLAIM, VERSION, WRITERS, draft_in, refuse_newer

MOST_NAMED = 8
LONGEST_SHOWN = 60


def stake(folder: Path, settings: Payload, about: Payload, planned: int) -> None:
    """Begins a run in a new or empty folder, or joins the one there. Any number of processes may do so at once."""
    folder.mkdir(parents=True, exist_ok=True)
    # Listed first: whatever another shard has made by now, it made after its claim.
    held = [name for name in os.listdir(folder) if not name.endswith(".draft")]
    refuse_newer(folder)
    path = folder / CLAIM
    if not path.exists():
        if held:
            raise FileExistsError(f"{folder}: the folder holds something else ({held[0]}); choose another")
        claim = {"version": VERSION, "settings": settings, "about": about, "planned": planned, "ground_truth": []}
        # A link, unlike a rename, never replaces.
        with draft_in(folder, [json.dumps(claim, indent=2).encode(), b"\n"]) as draft:
            try:
                os.link(draft, path)
            except OSError:
                # Some mounts, such as those of cloud storage, have no links.
                if not path.exists():
                    os.replace(draft, path)
    try:
        stated = json.loads(path.read_bytes())
        was, _ = stated["settings"], stated["version"]
    except (ValueError, LookupError, TypeError):
        raise FileExistsError(f"{path}: it is another program's file; choose another folder") from None
    changes = list(_differences("", was, settings))
    if changes:
        more = [f"and {len(changes) - MOST_NAMED} more"] if len(changes) > MOST_NAMED else []
        raise ValueError(
            f"{folder}: the run there has other settings: {'; '.join(changes[:MOST_NAMED] + more)}."
            " Give the same to resume it, or choose another folder"
        )
    (folder / WRITERS).mkdir(exist_ok=True)


def _differences(place: str, was: Any, now: Any) -> Iterator[str]:
    if isinstance(was, dict) and isinstance(now, dict):
        for name in {**was, **now}:
            yield from _differences(f"{place}.{name}" if place else name, was.get(name), now.get(name))
    elif was != now:
        yield f"`{place}` was {_shown(was)}, and is now {_shown(now)}"


def _shown(value: Any) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]}…"
