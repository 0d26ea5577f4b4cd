"""Writes a ROS 2 MCAP file of a given size: a robot that circles a room with a noisy camera and a lidar.

Needs `pip install mcap numpy zstandard lz4`. Chunks are 768 KiB and have no checksums, as rosbag2 writes them.
"""

from __future__ import annotations

import argparse
import itertools
import math
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from mcap.writer import CompressionType, Writer

WIDTH, HEIGHT, POINTS = 640, 480, 30_000
START_NANOS, TICKS_PER_SECOND = 1_750_000_000 * 10**9, 60
RADIUS, WALL, TURN_PER_SECOND = 3.0, 6.0, 0.2

# The reader knows the standard types, but other tools need them defined.
DEFINITIONS = {
    "builtin_interfaces/Time": "int32 sec, uint32 nanosec",
    "std_msgs/Header": "builtin_interfaces/Time stamp, string frame_id",
    "geometry_msgs/Vector3": "float64 x, float64 y, float64 z",
    "geometry_msgs/Point": "float64 x, float64 y, float64 z",
    "geometry_msgs/Quaternion": "float64 x, float64 y, float64 z, float64 w",
    "geometry_msgs/Transform": "Vector3 translation, Quaternion rotation",
    "geometry_msgs/TransformStamped": "std_msgs/Header header, string child_frame_id, Transform transform",
    "geometry_msgs/Pose": "Point position, Quaternion orientation",
    "geometry_msgs/PoseWithCovariance": "Pose pose, float64[36] covariance",
    "geometry_msgs/Twist": "Vector3 linear, Vector3 angular",
    "geometry_msgs/TwistWithCovariance": "Twist twist, float64[36] covariance",
    "sensor_msgs/PointField": "string name, uint32 offset, uint8 datatype, uint32 count",
    "sensor_msgs/RegionOfInterest": "uint32 x_offset, uint32 y_offset, uint32 height, uint32 width, bool do_rectify",
}
PICTURE = "std_msgs/Header header, uint32 height, uint32 width"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "geometry_msgs/TransformStamped[] transforms")
TOPICS = {
    "/tf": TRANSFORMS,
    "/tf_static": TRANSFORMS,
    "/odom": (
        "nav_msgs/msg/Odometry",
        (
            "std_msgs/Header header, string child_frame_id, geometry_msgs/PoseWithCovariance pose, "
            "geometry_msgs/TwistWithCovariance twist"
        ),
    ),
    "/camera/image_raw": (
        "sensor_msgs/msg/Image",
        f"{PICTURE}, string encoding, uint8 is_bigendian, uint32 step, uint8[] data",
    ),
    "/camera/camera_info": (
        "sensor_msgs/msg/CameraInfo",
        (
            f"{PICTURE}, string distortion_model, float64[] d, float64[9] k, float64[9] r, float64[12] p, "
            "uint32 binning_x, uint32 binning_y, RegionOfInterest roi"
        ),
    ),
    "/points": (
        "sensor_msgs/msg/PointCloud2",
        (
            f"{PICTURE}, PointField[] fields, bool is_bigendian, uint32 point_step, uint32 row_step, uint8[] data, "
            "bool is_dense"
        ),
    ),
}


class Cdr:
    """A little-endian CDR message, field by field."""

    def __init__(self) -> None:
        self.body = bytearray()

    def put(self, code: str, *numbers: float) -> Cdr:
        self.body += bytes(-len(self.body) % struct.calcsize(code)) + struct.pack(f"<{len(numbers)}{code}", *numbers)
        return self

    def sized(self, data: bytes) -> Cdr:
        self.put("I", len(data)).body += data
        return self

    def text(self, text: str) -> Cdr:
        return self.sized(text.encode() + b"\0")

    def header(self, nanos: int, frame: str) -> Cdr:
        return self.put("I", *divmod(nanos, 10**9)).text(frame)


def noisy_images() -> list[bytes]:
    """Chunks are compressed apart, so a few images can be written in turn."""
    random, (y, x) = np.random.default_rng(0), np.mgrid[:HEIGHT, :WIDTH]
    scenes = [np.dstack([x * 190 // WIDTH, y * 190 // HEIGHT, (x + 8 * turn) // 80 % 2 * 190]) for turn in range(20)]
    return [(scene + random.integers(0, 64, scene.shape)).astype(np.uint8).tobytes() for scene in scenes]


def walls(x: float, y: float, yaw: float, random: np.random.Generator) -> bytes:
    """What the lidar sees of a square room, with an intensity."""
    angle, height = random.uniform(0, 2 * math.pi, POINTS), random.uniform(-0.5, 2.0, POINTS)
    east, north = np.cos(angle + yaw), np.sin(angle + yaw)
    reach = np.minimum((np.copysign(WALL, east) - x) / east, (np.copysign(WALL, north) - y) / north)
    return np.column_stack([reach * np.cos(angle), reach * np.sin(angle), height, 1 / reach]).astype("<f4").tobytes()


def messages() -> Iterator[tuple[str, int, Cdr]]:
    images, random = itertools.cycle(noisy_images()), np.random.default_rng(1)
    mounts = Cdr().put("I", 2).header(0, "base_link").text("lidar").put("d", 0, 0, 0.5, 0, 0, 0, 1)
    yield (
        "/tf_static",
        START_NANOS,
        mounts.header(0, "base_link").text("eye").put("d", 0.2, 0, 0.4, -0.5, 0.5, -0.5, 0.5),
    )
    for tick in itertools.count():
        nanos, turned = START_NANOS + tick * 10**9 // TICKS_PER_SECOND, TURN_PER_SECOND * tick / TICKS_PER_SECOND
        x, y, yaw = RADIUS * math.cos(turned), RADIUS * math.sin(turned), turned + math.pi / 2
        pose, twist = (x, y, 0, 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)), (RADIUS * TURN_PER_SECOND, 0, 0, 0, 0)
        yield "/tf", nanos, Cdr().put("I", 1).header(nanos, "odom").text("base_link").put("d", *pose)
        odometry = Cdr().header(nanos, "odom").text("base_link").put("d", *pose, *[0] * 36)
        yield "/odom", nanos, odometry.put("d", *twist, TURN_PER_SECOND, *[0] * 36)
        if tick % 2 == 0:
            info = Cdr().header(nanos, "eye").put("I", HEIGHT, WIDTH).text("plumb_bob").put("I", 0)
            info.put("d", 500, 0, WIDTH / 2, 0, 500, HEIGHT / 2, 0, 0, 1, *[0] * 21).put("I", *[0] * 6).put("B", 0)
            yield "/camera/camera_info", nanos, info
            image = Cdr().header(nanos, "eye").put("I", HEIGHT, WIDTH).text("rgb8").put("B", 0).put("I", 3 * WIDTH)
            yield "/camera/image_raw", nanos, image.sized(next(images))
        if tick % 6 == 0:
            cloud = Cdr().header(nanos, "lidar").put("I", 1, POINTS, 4)
            for index, name in enumerate(["x", "y", "z", "intensity"]):
                cloud.text(name).put("I", 4 * index).put("B", 7).put("I", 1)
            yield (
                "/points",
                nanos,
                cloud.put("B", 0).put("I", 16, 16 * POINTS).sized(walls(x, y, yaw, random)).put("B", 1),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--gigabytes", type=float, default=5.0)
    parser.add_argument("--compression", choices=["zstd", "lz4", "none"], default="zstd")
    parser.add_argument("--unfinished", action="store_true", help="leave out the index, as a crash does")
    options = parser.parse_args()
    used = "".join(f"\n{'=' * 80}\nMSG: {name}\n{fields}" for name, fields in DEFINITIONS.items())
    with options.path.open("wb") as file:
        writer = Writer(file, 768 << 10, CompressionType[options.compression.upper()], enable_crcs=False)
        writer.start("ros2")
        channels = {}
        for topic, (name, fields) in TOPICS.items():
            schema = writer.register_schema(name, "ros2msg", (fields + used).replace(", ", "\n").encode())
            channels[topic] = writer.register_channel(topic, "cdr", schema)
        for topic, nanos, message in messages():
            writer.add_message(channels[topic], nanos, b"\0\1\0\0" + message.body, nanos)
            if file.tell() >= options.gigabytes * 1e9:
                break
        if not options.unfinished:
            writer.finish()  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    main()
