//! Other people's files to layers.

mod error;
mod gltf;
mod input;
mod number;
mod origin;
mod pixels;

pub use error::FormatError;
pub use gltf::read_gltf;
pub use pixels::decode_image;
