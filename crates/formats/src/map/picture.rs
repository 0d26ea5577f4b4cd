//! A map's image as one shade for each pixel.

use canvas_model::limits::IMAGE_SIDE;

use super::{bmp, pnm};
use crate::{
    decode_image,
    error::{Fault, Result, ensure, fault},
    pixels::encoded_image,
};

pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// The sum of each pixel's channels, top row first. Those above `white` are not opaque.
    pub shades: Vec<u16>,
    pub white: u16,
}

const WHITE: u16 = 3 * 255;

pub fn recognises(head: &[u8]) -> bool {
    pnm::recognises(head) || bmp::recognises(head) || head.starts_with(b"\x89PNG")
}

pub fn check_sides(width: u64, height: u64) -> Result<(u32, u32)> {
    let fits = [width, height].iter().all(|side| (1..=IMAGE_SIDE.into()).contains(side));
    ensure!(fits, "the image is {width}×{height}; each side must be 1 to {IMAGE_SIDE}");
    Ok((width as u32, height as u32))
}

impl Picture {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        if pnm::recognises(bytes) {
            return pnm::decode(bytes);
        }
        if bmp::recognises(bytes) {
            return bmp::decode(bytes);
        }
        image::guess_format(bytes).map_err(|_| fault!("this is not a PGM, PNG, BMP or JPEG image"))?;
        let pixels = encoded_image(bytes).and_then(|image| decode_image(&image)).map_err(Fault)?;
        Ok(Self::of_colors(pixels.width(), pixels.height(), pixels.pixels().map(|pixel| pixel.0)))
    }

    /// From three channels in any order, then alpha.
    pub fn of_colors(width: u32, height: u32, pixels: impl Iterator<Item = [u8; 4]>) -> Self {
        let shade = |[a, b, c, alpha]: [u8; 4]| {
            u16::from(a) + u16::from(b) + u16::from(c) + if alpha == u8::MAX { 0 } else { WHITE + 1 }
        };
        Self { width, height, shades: pixels.map(shade).collect(), white: WHITE }
    }

    /// For each shade in order: its brightness from 0 to 1, and whether it is opaque.
    pub fn palette(&self) -> impl Iterator<Item = (f64, bool)> {
        let brightnesses =
            |is_opaque| (0..=self.white).map(move |shade| (f64::from(shade) / f64::from(self.white), is_opaque));
        brightnesses(true).chain(brightnesses(false)).take(1 << 16)
    }
}
