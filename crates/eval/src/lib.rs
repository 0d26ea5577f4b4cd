//! Plays a graph over a set of episodes, and writes a run. It needs no engine.
