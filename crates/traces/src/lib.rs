//! What spans mean: conventions, trees, tokens and cost.
