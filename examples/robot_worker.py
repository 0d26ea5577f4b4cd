"""A worker shaped like a real robot: Z is up, time is the wall clock's, and there is no reset.

It patrols a round room until a person takes over. Put your robot's driver in place of `Base`. It runs until Ctrl+C, or
for the seconds given: `python robot_worker.py 30`.
"""

from __future__ import annotations

import math
import sys
import time

import numpy as np

import agent_canvas as ac

ROOM_RADIUS = 4.0
BEAMS = np.linspace(-math.pi, math.pi, 360, endpoint=False)


class Base:
    """Stands in for wheels and a lidar. It moves in real time, and halts half a second after its last order."""

    def __init__(self) -> None:
        self.x = self.y = self.heading = self.speed = self.turn = 0.0
        self.read_at = self.halts_at = time.monotonic()

    def drive(self, speed: float, turn: float) -> None:
        self.speed, self.turn, self.halts_at = speed, turn, time.monotonic() + 0.5

    def ranges(self) -> list[float]:
        now = time.monotonic()
        moved, self.read_at = max(0.0, min(now, self.halts_at) - self.read_at), now
        self.heading += self.turn * moved
        x, y = (
            self.x + self.speed * moved * math.cos(self.heading),
            self.y + self.speed * moved * math.sin(self.heading),
        )
        if math.hypot(x, y) < ROOM_RADIUS - 0.2:
            self.x, self.y = x, y
        along = self.x * np.cos(self.heading + BEAMS) + self.y * np.sin(self.heading + BEAMS)
        return list(np.sqrt(along**2 + ROOM_RADIUS**2 - self.x**2 - self.y**2) - along)


class Robot(ac.Worker):
    def __init__(self, seconds: float) -> None:
        self.base, self.ends_at, self.ahead = Base(), time.monotonic() + seconds, 0.0

    def open(self, canvas: ac.Canvas) -> ac.World:
        return canvas.world("Robot", up="z", bounds=[(-4, -4, 0), (4, 4, 1)], agent="base")

    def observe(self) -> None:
        base, world, ranges = self.base, self.world, np.array(self.base.ranges())
        angles, self.ahead = base.heading + BEAMS, ranges[len(BEAMS) // 2]
        hits = np.stack([base.x + ranges * np.cos(angles), base.y + ranges * np.sin(angles), np.full(360, 0.3)], axis=1)

        world.set_time()
        world.pose(
            "base", (base.x, base.y, 0), (0, 0, math.sin(base.heading / 2), math.cos(base.heading / 2)), axes="ros"
        )
        world.trajectory("trail", (base.x, base.y, 0), accumulate=True)
        world.points("lidar", hits, color=(255, 140, 60), size=4)
        world.scalar("clear_ahead", self.ahead, unit="m")
        self.done = time.monotonic() > self.ends_at

    def act(self) -> tuple[float, float]:
        return (0.8, 0.0) if self.ahead > 2 else (0.4, 0.9)

    def key(self, name: str) -> tuple[float, float] | None:
        return {"move_forward": (0.8, 0), "turn_left": (0, 0.9), "turn_right": (0, -0.9), "stop": (0, 0)}.get(name)

    def step(self, action: tuple[float, float]) -> None:
        speed, turn = action
        self.base.drive(float(speed), float(turn))

    def close(self) -> None:
        self.base.drive(0, 0)


if __name__ == "__main__":
    ac.serve(Robot(float(sys.argv[1]) if len(sys.argv) > 1 else math.inf), rate=10)
