//! ROS 2 and Foxglove logs to layers, read in place.
