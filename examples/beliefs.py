"""Shows what a policy believes: a value map, a class map, a mask, detections and action probabilities."""

import numpy as np

import agent_canvas as ac

CLASSES = {1: "floor", 2: "sofa", 3: "table"}
ACTIONS = ["stop", "forward", "left", "right"]


def main() -> None:
    z, x = np.mgrid[0:8:0.1, 0:10:0.1]
    rooms = np.where((x > 7) & (z > 5), 2, np.where(np.hypot(x - 3, z - 6) < 1, 3, 1))
    rows, columns = np.mgrid[0:120, 0:160]
    with ac.connect() as canvas:
        world = canvas.world("beliefs", bounds=((0, 0, 0), (10, 2, 8)), agent="agent")
        world.camera("agent/camera", hfov=90, size=(160, 120))
        for step in range(40):
            world.set_time(step=step)
            position = (1 + step * 0.15, 0.0, 1 + step * 0.08)
            world.pose("agent", position, (0, -0.85, 0, 0.53))
            world.trajectory("trail", [position], accumulate=True)

            seen = np.hypot(x - position[0], z - position[2]) < 2 + step * 0.06
            value = np.exp(-np.hypot(x - 8.5, z - 6.5) / 5)
            world.value_map("value", np.where(seen, value, np.nan), 0.1, range=(0, 1))
            world.class_map("rooms", rooms * ~seen, 0.1, CLASSES)

            left, top, right, bottom = 90 - step, 60 - step // 2, 120 + step // 2, 90
            sofa = (columns >= left) & (columns < right) & (rows >= top) & (rows < bottom)
            ids = np.where(sofa, 2, np.where(rows > 75, 1, 0))
            world.image("agent/camera/rgb", np.array([[190, 195, 200], [150, 115, 85], [60, 90, 130]], np.uint8)[ids])
            world.mask("agent/camera/classes", ids, CLASSES)
            world.detections("agent/camera/rgb/found", [(left, top, right, bottom)], ["sofa"], [0.5 + step / 90])
            stop = step / 120
            world.probabilities("policy", [stop, 0.8 - stop, 0.12, 0.08], ACTIONS, chosen=1)
            world.scalar("confidence", 0.5 + step / 90)


if __name__ == "__main__":
    main()
