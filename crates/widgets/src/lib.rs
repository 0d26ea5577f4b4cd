//! The look of the product, and each kind of component: how it is read, drawn and written as Markdown.
//! Nothing here needs a GPU.

mod beliefs;
pub mod cards;
pub mod emoji;
pub mod fonts;
pub mod inspector;
pub mod kinds;
pub mod labels;
pub mod maps;
pub mod text;
pub mod theme;

pub use kinds::status::icons::find as icon_named;
