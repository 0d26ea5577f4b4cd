//! The node types that are built in.
