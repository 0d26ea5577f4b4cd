//! What a world's rows mean together: where its frames are, what its cameras saw, and the routes that were taken.
//! Drawing, comparing and saving all read through this, so they agree.

mod comparison;
mod convert;
pub mod frames;
mod route;
mod save;
mod shelf;
mod strays;
mod sweep;

pub use canvas_files::write_whole;
pub use comparison::{Compared, Contender};
pub use convert::{Converted, convert, convert_sketch};
pub use frames::Tracks;
pub use save::{Output, save, save_series};
pub use shelf::Shelf;
pub use sweep::{Sweep, optics, voxel_metres};
