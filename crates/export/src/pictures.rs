//! Pixels as they go into a file. They are encoded anew, so nothing else that an image's file held goes with them.

use std::{
    collections::VecDeque,
    io::Cursor,
    sync::{Arc, Mutex, PoisonError},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use canvas_widgets::cards::{Host, Maker, Texture};
use egui::{Color32, TextureId, Vec2, vec2};
use image::{DynamicImage, ImageFormat, RgbaImage, codecs::jpeg::JpegEncoder};

use crate::vector::markup::short_name;

const LARGEST_SIDE: u32 = 2048;
/// A PNG of more bytes than this is tried as a JPEG, which is taken if it is under half the size.
const SMALL_PNG: usize = 48 << 10;
const KEPT_BYTES: usize = 32 << 20;

/// By a card's key for each, newest first. Every layout and every update of a shared page asks for them again.
static KEPT: Mutex<VecDeque<(u64, Arc<Picture>)>> = Mutex::new(VecDeque::new());

pub struct Picture {
    pub id: String,
    /// An `<image>` that is one unit square.
    pub definition: String,
    size: Vec2,
}

impl Picture {
    /// The alpha of `pixels` is premultiplied.
    pub fn encode(pixels: RgbaImage) -> Result<Self, String> {
        Self::encode_within(pixels, LARGEST_SIDE)
    }

    pub fn encode_within(mut pixels: RgbaImage, largest_side: u32) -> Result<Self, String> {
        let mut is_opaque = true;
        for image::Rgba(pixel) in pixels.pixels_mut().filter(|pixel| pixel[3] < 255) {
            *pixel = Color32::from_rgba_premultiplied(pixel[0], pixel[1], pixel[2], pixel[3]).to_srgba_unmultiplied();
            is_opaque = false;
        }
        let mut image = DynamicImage::from(pixels);
        if image.width().max(image.height()) > largest_side {
            image = image.thumbnail(largest_side, largest_side);
        }
        let image = if is_opaque { image.into_rgb8().into() } else { image };
        let (mut png, mut jpeg) = (Vec::new(), Vec::new());
        image.write_to(Cursor::new(&mut png), ImageFormat::Png).map_err(|error| error.to_string())?;
        let is_photograph = is_opaque
            && png.len() > SMALL_PNG
            && image.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, 90)).is_ok()
            && jpeg.len() < png.len() / 2;
        let (format, bytes) = if is_photograph { ("jpeg", jpeg) } else { ("png", png) };
        let (id, data) = (short_name(&bytes), STANDARD.encode(&bytes));
        let definition = format!(
            r#"<image id="{id}" width="1" height="1" preserveAspectRatio="none" href="data:image/{format};base64,{data}"/>"#
        );
        Ok(Self { id, definition, size: vec2(image.width() as f32, image.height() as f32) })
    }
}

/// Makes a card's pictures at once. `TextureId::User(n)` is the nth of them.
#[derive(Default)]
pub struct Album(pub Vec<Arc<Picture>>);

impl Album {
    pub fn add(&mut self, picture: Arc<Picture>) -> Texture {
        let texture = Texture { id: TextureId::User(self.0.len() as u64), size: picture.size };
        self.0.push(picture);
        texture
    }
}

fn kept_or_made(key: u64, plan: &dyn Fn() -> Maker) -> Result<Arc<Picture>, String> {
    let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, picture)) = kept().iter().find(|(known, _)| *known == key) {
        return Ok(picture.clone());
    }
    let (picture, mut kept, mut bytes) = (Arc::new(Picture::encode(plan()()?)?), kept(), 0);
    kept.push_front((key, picture.clone()));
    kept.retain(|(_, picture)| {
        bytes += picture.definition.len();
        bytes <= KEPT_BYTES
    });
    Ok(picture)
}

impl Host for Album {
    fn picture(&mut self, key: u64, plan: &dyn Fn() -> Maker) -> Option<Result<Texture, String>> {
        Some(kept_or_made(key, plan).map(|picture| self.add(picture)))
    }

    fn frame(&mut self, _: &Arc<RgbaImage>) -> Option<Texture> {
        None
    }

    fn alarm(&self) -> Arc<dyn Fn() + Send + Sync> {
        Arc::new(|| {})
    }
}
