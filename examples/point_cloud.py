"""Streams a growing point cloud to the canvas, or with a folder's name, records it there with no engine."""

import sys

import numpy as np

import agent_canvas as ac


def main() -> None:
    random = np.random.RandomState(0)
    with ac.record(sys.argv[1]) if len(sys.argv) > 1 else ac.connect() as canvas:
        world = canvas.world("Hills", bounds=[(-5, -1, -5), (5, 3, 5)], agent="scanner")
        for step, angle in enumerate(np.linspace(0, 2 * np.pi, 60)):
            scanner = np.array([3 * np.cos(angle), 2, -3 * np.sin(angle)])
            x, z = random.normal(scanner[[0, 2]], 0.7, (5000, 2)).T
            ground = np.stack([x, 0.5 * np.sin(1.3 * x) * np.cos(z), z], axis=1)

            world.set_time(step=step)
            world.pose("scanner", scanner, (0, np.sin(angle / 2), 0, np.cos(angle / 2)))
            world.trajectory("trail", scanner, accumulate=True)
            world.points("ground", ground, accumulate=True, color_by="height")
            world.scalar("mean_height", ground[:, 1].mean(), unit="m")
        print(world.recording_path)


if __name__ == "__main__":
    main()
