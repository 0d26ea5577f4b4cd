"""One world's recording in a run."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import secrets
import struct
import time
from pathlib import Path

import msgpack
import numpy as np

from .gist import Gist
from .mcap import McapFile, Message
from .shapes import Payload
from .sink import BULKY

# What `{"scalar": X}` packs to, before the eight bytes of X.
SCALAR = b"\x81\xa6scalar\xcb"
# Seconds for which static meshes wait for others of their scene.
SCENE_PATIENCE = 1.5


class Episode:
    def __init__(self, path: Path, info: Payload, episode_id: str) -> None:
        self.path, self.file = path, McapFile(path, info)
        self._info, self._id, self._started = info, episode_id, time.time()
        self._layers: dict[tuple[str, str], tuple[int, Payload]] = {}
        self._scene: list[tuple[Payload, Payload, bytes]] = []
        self._scene_grew, self._has_scene = 0.0, False
        self._gist = Gist(info["agent"])
        self.up: str = info["up"]
        # Without a name, it goes by the file of its meshes.
        self.scene: str = info.get("scene") or ""
        # Those of the stored scene, with their paths, until its floor plans are made.
        self.meshes: list[tuple[str, Payload]] = []
        # If it is a list, it gets the entries that `lighten` keeps.
        self.light: list[Payload] | None = None

    def log(self, entries: list[Payload]) -> None:
        light: list[Message] = []
        for entry in entries:
            if "declare" in entry:
                spec = entry["declare"]
                self._layers[spec["key"]["path"], spec["key"]["kind"]] = 0, spec
            elif "data" in entry:
                light += self._row(entry)
            else:
                light += self._scalars(entry)
        if light:
            self.file.add_chunk(light)
        if self.light is not None:
            self.light += filter(self._is_light, entries)

    def _is_light(self, entry: Payload) -> bool:
        kind = next(iter(entry.get("data", ())), None)
        return kind not in BULKY or self._layers[entry["path"], str(kind)][1]["mode"] == "static"

    def lighten(self) -> None:
        """Puts a recording without frames, clouds and maps in the place of the finished one."""
        if self.light is not None:
            copy = Episode(self.path.with_name(f".{secrets.token_hex(8)}.draft"), self._info, self._id)
            with contextlib.closing(copy.file):
                copy.log(self.light)
                copy.store_scene()
                copy.file.seal()
            os.replace(copy.path, self.path)

    def _channel(self, path: str, kind: str) -> int:
        channel, spec = self._layers[path, kind]
        if not channel:
            channel = self.file.add_channel(spec)
            self._layers[path, kind] = channel, spec
        return channel

    def _row(self, row: Payload) -> list[Message]:
        """Returns it if it is to share a chunk. A bulky row has its own, so that a reader can step over it."""
        path, ((kind, payload),) = row["path"], row["data"].items()
        spec, data = self._layers[path, kind][1], msgpack.packb(row["data"], use_bin_type=True)
        if spec["mode"] != "static":
            self.store_scene()
        elif kind == "mesh" and not self._has_scene:
            self._scene.append((spec, payload, data))
            self._scene_grew = time.monotonic()
            return []
        self._gist.row(path, kind, payload)
        messages = [(self._channel(path, kind), row["step"], row["nanos"], data)]
        if kind not in BULKY:
            return messages
        self.file.add_chunk(messages)
        return []

    def _scalars(self, entry: Payload) -> list[Message]:
        path, channel = entry["path"], self._channel(entry["path"], "scalar")
        layout = ("steps", "<u4"), ("times", "<u8"), ("values", "<f8")
        steps, times, values = (np.frombuffer(entry[name], dtype).tolist() for name, dtype in layout)
        self._gist.scalars(path, values)
        return [(channel, *when, SCALAR + struct.pack(">d", x)) for when, x in zip(zip(steps, times), values)]

    def tick(self) -> None:
        if time.monotonic() - self._scene_grew > SCENE_PATIENCE:
            self.store_scene()

    def store_scene(self) -> None:
        """Puts the first static meshes in a file that is named by its content, so that any writer's will do."""
        if not self._scene:
            return
        digest = hashlib.sha256(self._info["up"].encode())
        for spec, _, data in self._scene:
            digest.update(json.dumps(spec, sort_keys=True).encode())
            digest.update(data)
        path = self.path.with_name(f"scene-{digest.hexdigest()[:16]}.mcap")
        if not path.exists():
            draft = path.with_name(f".{secrets.token_hex(8)}.draft")
            file = McapFile(draft, {**self._info, "name": "scene", "agent": None})
            try:
                specs = {spec["key"]["path"]: spec for spec, *_ in self._scene}
                channels = {layer: file.add_channel(spec) for layer, spec in specs.items()}
                for spec, _, data in self._scene:
                    file.add_chunk([(channels[spec["key"]["path"]], 0, 0, data)])
                file.seal()
                file.close()
                os.replace(draft, path)
            finally:
                file.close()
                if draft.exists():
                    draft.unlink()
        self.file.share(path.name)
        self.scene = self.scene or path.stem
        self.meshes = [(spec["key"]["path"], mesh) for spec, mesh, _ in self._scene]
        self._scene, self._has_scene = [], True

    def summary(self, error: str | None) -> Payload:
        line = {"episode_id": self._id, "scene": self.scene, "recording": self.path.name, "started": self._started}
        if self._id == self._info["name"]:
            line["has_default_id"] = True
        return {**line, "up": self.up, **self._gist.note(), **({"error": error} if error else {})}
