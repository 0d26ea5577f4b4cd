//! Agents as dataflow graphs: files, checks, edits and the executor.
