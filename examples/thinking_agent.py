"""An embodied loop whose recalls, decisions and actions are spans. Open the inspector, and click along the trail.

The policy here is a few lines of geometry. Put your model's call in its place, with the tokens that it reports.
"""

import math
import sys
import time

import numpy as np

import agent_canvas as ac

WAYPOINTS = {"doorway": (3.0, 0.5), "hall": (3.5, 3.0), "sofa": (0.5, 4.0)}
TURNS = {"forward": 0.0, "turn_left": math.radians(30), "turn_right": math.radians(-30)}


def see(bearing: float, distance: float) -> np.ndarray:
    """A wall, a floor, and the waypoint as a blue post."""
    rows, columns = np.mgrid[0:120, 0:160]
    post = (abs(columns - 80 + bearing * 100) < 12 / distance) & (abs(rows - 60) < 40 / distance)
    return np.array([[190, 195, 200], [150, 115, 85], [60, 110, 200]], np.uint8)[np.where(post, 2, rows > 60)]


def policy(goal: str, bearing: float, distance: float) -> tuple[str, str]:
    time.sleep(0.03)
    if abs(bearing) < math.radians(20):
        return f"The {goal} is ahead, {distance:.1f} m away.", "forward"
    side = "left" if bearing > 0 else "right"
    return f"The {goal} is {abs(math.degrees(bearing)):.0f}° to my {side}.", f"turn_{side}"


def main() -> None:
    with ac.record(sys.argv[1]) if len(sys.argv) > 1 else ac.connect() as canvas:
        world = canvas.world("thinking", bounds=((-1, 0, -1), (5, 2, 5)))
        world.camera("agent/camera", hfov=90, size=(160, 120))
        x, z, yaw, route = 0.0, 0.0, 0.0, list(WAYPOINTS)
        world.set_time(step=0)
        with world.span("Find the sofa", agent="navigator"):
            for step in range(80):
                goal = route[0]
                east, south = WAYPOINTS[goal][0] - x, WAYPOINTS[goal][1] - z
                bearing, distance = math.remainder(math.atan2(-east, -south) - yaw, math.tau), math.hypot(east, south)
                world.set_time(step=step)
                world.pose("agent", (x, 0, z), (0, math.sin(yaw / 2), 0, math.cos(yaw / 2)))
                world.trajectory("trail", [(x, 0, z)], accumulate=True)
                world.image("agent/camera/rgb", see(bearing, distance))

                with canvas.span("recall", query=f"where is the {goal}?") as recall:
                    known = [(name, 1 / (1 + math.dist(at, WAYPOINTS[goal]))) for name, at in WAYPOINTS.items()]
                    recall.set(memories=[(f"The {name} is at {WAYPOINTS[name]}", score) for name, score in known])
                prompt = f"Go to the {goal}. Answer with one of: {', '.join(TURNS)}."
                with canvas.span("decide", model="geometry", messages=prompt, images="agent/camera/rgb") as call:
                    thinking, action = policy(goal, bearing, distance)
                    call.set(reply=action, thinking=thinking, tools=list(TURNS), round=step + 1, max_rounds=80)
                with canvas.span(action, tool="move", arguments={"action": action}) as move:
                    yaw += TURNS[action]
                    if action == "forward":
                        x, z = x - 0.25 * math.sin(yaw), z - 0.25 * math.cos(yaw)
                    move.set(result={"x": round(x, 2), "z": round(z, 2)})

                route = route[1:] if distance < 0.6 else route
                if not route:
                    break
        print(world.recording_path)


if __name__ == "__main__":
    main()
