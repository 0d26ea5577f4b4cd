//! Finds the best variant of a graph by successive halving.
