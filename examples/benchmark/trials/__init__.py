"""What the trials of `docs/faults.md` share with their quick forms in `tests/faults`."""
