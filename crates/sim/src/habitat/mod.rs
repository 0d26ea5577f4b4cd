//! Habitat's files: episodes, action lists, and the configs that say where a scene is and which way is up.

pub mod actions;
pub mod episodes;
pub mod stage;
