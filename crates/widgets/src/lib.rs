//! The look of the product, and the egui drawing of each component. Nothing here needs a GPU.

pub mod cards;
pub mod fonts;
pub mod labels;
pub mod text;
pub mod theme;
