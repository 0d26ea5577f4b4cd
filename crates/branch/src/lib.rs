//! Restores a recording's simulator and graph at a step, to go on from there.
