//! Levels of detail for clouds that are larger than memory, kept on disk.
