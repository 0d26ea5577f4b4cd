use base64::Engine;
use canvas_model::{Image, ImageEncoding};
use canvas_spatial::colormap::Colormap;
use egui::{Align2, FontId, Rect, TextureId, Ui, vec2};

use super::{Card, CardState, FeedData};
use crate::{labels, text, theme::Palette};

/// Decodes a `data:` address far enough for the host to turn it into a picture.
pub fn embedded_image(source: &str) -> Result<Image, String> {
    let (_, encoded) = (source.strip_prefix("data:image/").and_then(|rest| rest.split_once(";base64,")))
        .ok_or("An image's src must be a base64 data: address of a PNG or JPEG")?;
    let data = base64::engine::general_purpose::STANDARD.decode(encoded.trim()).map_err(|error| error.to_string())?;
    let reader =
        image::ImageReader::new(std::io::Cursor::new(&data)).with_guessed_format().map_err(|e| e.to_string())?;
    let encoding =
        if reader.format() == Some(image::ImageFormat::Png) { ImageEncoding::Png } else { ImageEncoding::Jpeg };
    let (width, height) = reader.into_dimensions().map_err(|error| error.to_string())?;
    Ok(Image { width, height, encoding, data: data.into() })
}

pub(super) fn show(ui: &mut Ui, card: &Card, _: &mut CardState) -> Result<(), String> {
    let (area, palette) = (ui.max_rect().expand2(vec2(4.0, 0.0)), Palette::current(ui));
    let (size, range) = match card.feeds.first().map(|feed| (feed.path, &feed.data)) {
        Some((_, FeedData::Picture { size, range })) => (vec2(size[0] as f32, size[1] as f32), range),
        Some((path, _)) => return Err(format!("An image needs an image or depth layer, and {path:?} is not one")),
        None if card.is_fed() || card.field("src").is_string() => {
            ui.painter().rect_filled(area, 5, palette.panel);
            return Ok(());
        }
        None => return Err("An image needs a src".into()),
    };
    let rect = Rect::from_center_size(area.center(), size * (area.size() / size).min_elem());
    egui::Image::new((TextureId::User(0), size)).corner_radius(5).paint_at(ui, rect);
    if let Some((near, far)) = range {
        // In the title's row, where it covers nothing.
        let (painter, font) = (ui.painter(), FontId::proportional(11.5));
        let label = |at, words: String| painter.text(at, Align2::RIGHT_CENTER, words, font.clone(), palette.muted);
        let far =
            label(ui.max_rect().right_top() - vec2(0.0, 12.0), format!("{} m", text::number((*far).into(), None)));
        let ramp = Rect::from_center_size(far.left_center() - vec2(34.0, 0.0), vec2(56.0, 5.0));
        labels::paint_ramp(painter, ramp, Colormap::Field);
        label(ramp.left_center() - vec2(6.0, 0.0), text::number((*near).into(), None));
    }
    Ok(())
}
