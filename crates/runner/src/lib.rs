//! Runs a graph with its node sets, and records it. It needs no engine.
