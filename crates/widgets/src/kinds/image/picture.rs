//! An agent's image, wherever it appears. Its pixels are decoded only when they are in sight.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::Cursor,
    sync::Arc,
};

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use canvas_model::limits::IMAGE_SIDE;
use egui::{Color32, Id, Rect, Sense, Ui, Vec2, WidgetInfo, WidgetType, vec2};
use image::{DynamicImage, ImageDecoder, ImageReader, RgbaImage, metadata::Orientation};

use crate::{
    cards::{Maker, Reader, Stage, escaped, print},
    kinds::document::address,
    text,
    theme::Palette,
};

/// A few kilobytes of PNG can ask for gigabytes.
const MOST_DECODED_BYTES: u64 = 256 << 20;
const LARGEST_TEXTURE: u32 = 4096;
const PRINTED_SIDE: u32 = 2048;

pub struct Picture {
    data: Arc<str>,
    key: u64,
    /// In pixels, once it is upright.
    pub size: Vec2,
    alt: String,
    /// Its file or address, unless it is inline.
    source: Option<String>,
}

/// The key and the side of the texture that was last painted.
#[derive(Default)]
struct Painted(Option<(u64, u32)>);

impl Picture {
    /// The agent is told of an error too.
    pub fn read(source: &str, alt: &str, reader: &mut Reader) -> Result<Self, String> {
        let source = source.trim();
        let data = if source.is_empty() { Err("An image has no \"src\"".into()) } else { reader.image(source) };
        let picture = data.and_then(|data| {
            let mut decoder = decoder(&data)?;
            let (width, height) = decoder.dimensions();
            let size = match decoder.orientation() {
                Ok(Orientation::Rotate90 | Orientation::Rotate270)
                | Ok(Orientation::Rotate90FlipH | Orientation::Rotate270FlipH) => vec2(height as f32, width as f32),
                _ => vec2(width as f32, height as f32),
            };
            let mut hasher = DefaultHasher::new();
            data.hash(&mut hasher);
            let source = (*data != *source).then(|| source.into());
            Ok(Self { key: hasher.finish(), data, size, alt: alt.into(), source })
        });
        picture.inspect_err(|reason| reader.warn(reason.clone()))
    }

    /// Enough of a source to know it by.
    pub fn brief(source: &str) -> String {
        let shown = &source[..source.floor_char_boundary(if source.starts_with("data:") { 48 } else { 300 })];
        format!("{shown}{}", if shown.len() < source.len() { "…" } else { "" })
    }

    pub fn paint(&self, ui: &Ui, id: Id, rect: Rect, stage: &mut Stage) {
        let needed = (rect.size().max_elem() * ui.pixels_per_point()).clamp(32.0, LARGEST_TEXTURE as f32) as u32;
        // In a file it has one size, so that its wide and narrow layouts share it.
        let side =
            if print::is_on(ui) { PRINTED_SIDE } else { needed.next_power_of_two() }.min(self.size.max_elem() as u32);
        let made = stage.remember(id, |Painted(last), stage| {
            let mut at = |side: u32| stage.host.picture(self.key.wrapping_add(side.into()), &|| self.plan(side));
            let made = at(side);
            if made.is_some() {
                *last = Some((self.key, side));
            }
            // While a zoom's sharper picture is made, the last one stands in.
            made.or_else(|| at(last.filter(|(key, _)| *key == self.key)?.1))
        });
        let (palette, mut label) = (Palette::current(ui), if self.alt.is_empty() { "Image" } else { &self.alt });
        match &made {
            Some(Ok(texture)) => egui::Image::new((texture.id, texture.size)).corner_radius(5).paint_at(ui, rect),
            _ => _ = ui.painter().rect_filled(rect, 5, palette.panel),
        }
        if let Some(Err(reason)) = &made {
            label = reason;
            text::paint_line(ui.painter(), rect.shrink(8.0), reason, egui::FontId::proportional(12.0), palette.warning);
        }
        ui.interact(rect, id, Sense::hover()).widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, label));
    }

    pub fn markdown(&self) -> String {
        match &self.source {
            Some(source) => format!("![{}]({})", escaped(&self.alt), address(source)),
            None if self.alt.trim().is_empty() => format!("*Image, {} × {}*", self.size.x, self.size.y),
            None => format!("*Image, {} × {}: {}*", self.size.x, self.size.y, escaped(&self.alt)),
        }
    }

    fn plan(&self, side: u32) -> Maker {
        let data = self.data.clone();
        Box::new(move || decode(&data, side))
    }
}

/// It has read the header, and no pixels.
fn decoder(data: &str) -> Result<impl ImageDecoder + use<>, String> {
    const FORMATS: &str = "An image must be a PNG, JPEG, GIF or WebP, in base64 if it is inline";
    let (_, encoded) = data.split_once(";base64,").ok_or(FORMATS)?;
    let is_padding = |letter: char| letter.is_ascii_whitespace() || letter == '=';
    let bytes = (STANDARD_NO_PAD.decode(encoded.trim_end_matches(is_padding)))
        .or_else(|_| STANDARD_NO_PAD.decode(encoded.replace(is_padding, "")))
        .map_err(|_| "An image's data is not valid base64")?;
    let format = image::guess_format(&bytes).ok().filter(|format| format.reading_enabled()).ok_or(FORMATS)?;
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let bytes = decoder.total_bytes().max(4 * u64::from(width) * u64::from(height));
    if width.max(height) > IMAGE_SIDE || bytes > MOST_DECODED_BYTES || bytes == 0 {
        return Err(format!(
            "An image is {width} × {height} pixels: the limits are {IMAGE_SIDE} a side and 64 megapixels"
        ));
    }
    Ok(decoder)
}

fn damaged(error: image::ImageError) -> String {
    format!("An image is damaged: {error}")
}

pub fn decode(data: &str, side: u32) -> Result<RgbaImage, String> {
    let mut decoder = decoder(data)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut pixels = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8();
    // Before it is shrunk, so that the colour of clear pixels does not bleed.
    for pixel in pixels.pixels_mut().filter(|pixel| pixel[3] < 255) {
        pixel.0 = Color32::from_rgba_unmultiplied(pixel[0], pixel[1], pixel[2], pixel[3]).to_array();
    }
    let mut image = DynamicImage::from(pixels);
    if image.width().max(image.height()) > side {
        image = image.thumbnail(side, side);
    }
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}
