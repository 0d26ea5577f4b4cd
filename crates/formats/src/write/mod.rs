//! Layers to other programs' files.

pub mod cloud;
pub mod glb;
pub mod map;
pub mod series;
pub mod trajectory;
