"""A run's recordings, as the `mcap` package reads them."""

import json

import numpy as np
from support import Recording

WORKER = "-m", "agent_canvas.gymnasium"


def summary(run):
    return json.loads((run / "summary.json").read_text())["episodes"]


def recordings(run):
    return {line["episode_id"]: Recording(run / line["recording"]) for line in summary(run)}


def only(run):
    (recording,) = recordings(run).values()
    return recording


def texts(recording, path="log"):
    return [row["text"] for row in recording.values(f"{path}:text")]


def pixels(image):
    return np.frombuffer(image["data"], np.uint8).reshape(image["height"], image["width"], 3)


def vectors(recording, path, length):
    return np.transpose([recording.values(f"{path}/{index}:scalar") for index in range(length)])
