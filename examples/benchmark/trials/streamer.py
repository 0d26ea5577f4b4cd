"""Streams episodes without end, and prints the number of each step once the engine has acknowledged it."""

import itertools
import time
import warnings

import numpy as np

import agent_canvas as ac

EPISODE_STEPS = 30


def picture(number: int) -> bytes:
    return np.random.default_rng(number).bytes(32 * 32 * 3)


def main() -> None:
    warnings.simplefilter("ignore")
    canvas = ac.connect("streamer")
    for number in itertools.count():
        if number % EPISODE_STEPS == 0:
            world = canvas.world("streamed")
        world.set_time(number)
        world.scalar("number", number)
        world.image("picture", np.frombuffer(picture(number), np.uint8).reshape(32, 32, 3))
        # The steps between are on their way when the engine is killed.
        if number % 3 == 2:
            if not canvas.flush(600):
                raise SystemExit(f"step {number} was refused")
            print(number, flush=True)
            time.sleep(0.005)


if __name__ == "__main__":
    main()
