"""A MuJoCo ant that paddles, live on the canvas or, given a folder, recorded there.

pip install 'gymnasium[mujoco]'
python examples/mujoco_robot.py [FOLDER]
"""

import sys

import gymnasium as gym
import numpy as np
from agent_canvas.gymnasium import wrap

env = wrap(gym.make("Ant-v5", max_episode_steps=200), sys.argv[1] if len(sys.argv) > 1 else None)
env.reset(seed=0)

# Each leg's hip and ankle swing a quarter of a turn apart, and opposite legs move together.
phases = np.pi / 2 * np.array([0, 1, 2, 3, 0, 1, 2, 3])
for step in range(200):
    observation, reward, terminated, truncated, info = env.step(0.4 * np.sin(0.5 * step + phases))
    if terminated or truncated:
        break

print(f"The ant ended {info['distance_from_origin']:.2f} m from its start.")
env.close()
