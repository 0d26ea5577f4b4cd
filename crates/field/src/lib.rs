//! A run as a field of tiles: what its board holds, and how the tiles are chosen and laid out.
//! It reads no file and draws nothing.

mod arrangement;
mod board;
mod choice;
mod heat;
mod packing;
mod tile;

pub use arrangement::{Arrangement, Group};
pub use board::{FIELD_KIND, Field, Head, Mean, Metric, Scene, Sheet, Storey, packed, redact, unpacked};
pub use choice::{Choice, Key};
pub use heat::Heat;
pub use packing::{MOST_TILES, Packer};
pub use tile::{Marks, Tile};
