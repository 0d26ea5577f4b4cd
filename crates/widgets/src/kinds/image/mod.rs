mod picture;

use canvas_spatial::colormap::Colormap;
use egui::{Align, FontId, Rect, Ui, Vec2, text::LayoutJob, vec2};
use serde_json::Value;

pub(super) use self::picture::Picture;
pub(crate) use self::picture::decode;
use super::{
    Kind,
    document::{Block, Document},
};
use crate::{
    beliefs,
    cards::{Content, FeedData, Reader, Stage, escaped, fields},
    labels, text,
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "image",
    about: "A PNG, JPEG, GIF or WebP. src is a path in your workspace, an https address or a base64 data: address.",
    example: r#"{"src":"data:image/gif;base64,R0lGODlhAQABAIAAAHSn/wAAACwAAAAAAQABAAACAkQBADs=","alt":"A blue pixel","caption":"Frame 14"}"#,
    read,
    append: None,
};

const CAPTION_ROW: f32 = 15.0;

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    if reader.fed {
        return Ok(Box::new(Fed));
    }
    let source = data.as_str().or(fields::first(data, &["src", "url", "path"]).as_str());
    let source = source.ok_or("An image needs a \"src\": a path, an https address or a data: address")?;
    let (alt, caption) = (fields::text(&data["alt"]), fields::text(&data["caption"]));
    Ok(match Picture::read(source, &alt, reader) {
        Ok(picture) => Box::new(Image { picture, caption }),
        Err(reason) => Box::new(Document::of(Block::notice(&reason, &[&Picture::brief(source), &alt, &caption]))),
    })
}

struct Image {
    picture: Picture,
    caption: String,
}

impl Content for Image {
    fn columns(&self) -> u32 {
        match self.picture.size {
            size if size.x < 240.0 || size.x < size.y * 0.8 => 3,
            size if size.x < 480.0 || size.x < size.y * 1.5 => 4,
            _ => 6,
        }
    }

    fn height(&self, width: f32) -> Option<f32> {
        let size = self.picture.size;
        let rows = (self.caption.len() as f32 * 6.2 / width).ceil().min(12.0);
        Some((size.y * (width / size.x).min(2.0)).clamp(48.0, 420.0) + rows * CAPTION_ROW + rows.min(1.0) * 6.0 + 4.0)
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let (mut room, color) = (ui.max_rect(), Palette::current(ui).muted);
        let words = self.caption[..self.caption.floor_char_boundary(4000)].into();
        let mut job = LayoutJob::simple(words, FontId::proportional(12.0), color, room.width());
        (job.halign, job.wrap.max_rows) = (Align::Center, ((room.height() * 0.6 / CAPTION_ROW) as usize).max(1));
        let caption = (!self.caption.is_empty()).then(|| ui.painter().layout_job(job));
        room.max.y -= caption.as_ref().map_or(0.0, |caption| caption.size().y + 6.0) + 4.0;
        let rect = fitted(self.picture.size, room);
        self.picture.paint(ui, ui.id().with("picture"), rect, stage);
        if let Some(caption) = caption {
            let top = rect.center_bottom() + vec2(0.0, 6.0);
            let response =
                ui.interact(caption.rect.translate(top.to_vec2()), ui.id().with("caption"), egui::Sense::hover());
            response.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Label, true, caption.text()));
            ui.painter().galley(top, caption, color);
        }
    }

    fn markdown(&self) -> String {
        format!("{}\n\n{}", self.picture.markdown(), escaped(&self.caption)).trim_end().into()
    }
}

fn fitted(size: Vec2, room: Rect) -> Rect {
    let size = size.max(Vec2::splat(1.0));
    Rect::from_center_size(room.center(), size * (room.size() / size).min_elem().max(0.0))
}

/// Shows an image or depth layer at the playhead.
struct Fed;

impl Content for Fed {
    fn columns(&self) -> u32 {
        4
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some((width * 0.75).min(420.0))
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let palette = Palette::current(ui);
        let feeds = stage.feeds;
        let first = feeds.iter().find(|feed| !matches!(feed.data, FeedData::Detections(_)));
        let (texture, range, classes) = match first.map(|feed| (feed.path, &feed.data)) {
            Some((_, FeedData::Picture { texture, range, classes })) => (*texture, *range, classes),
            Some((path, _)) => {
                ui.colored_label(
                    palette.warning,
                    format!("An image needs an image or depth layer, and {path:?} is not one"),
                );
                return;
            }
            None => {
                ui.painter().rect_filled(ui.max_rect().expand2(vec2(4.0, 0.0)), 5, palette.panel);
                return;
            }
        };
        if let Some((near, far)) = range {
            let words = [
                text::number(near.into(), None),
                format!("{} {}", text::number(far.into(), None), first.map_or("", |feed| feed.unit)).trim_end().into(),
            ];
            let [near, far] =
                words.map(|words| ui.painter().layout_no_wrap(words, FontId::proportional(11.5), palette.muted));
            let row = stage.take_header(ui, near.size().x + far.size().x + 68.0);
            let (left, right) = (row.left() + near.size().x + 6.0, row.right() - far.size().x - 6.0);
            let (middle, top) = (row.center().y, row.center().y - far.size().y / 2.0);
            let ramp = Rect::from_x_y_ranges(left..=right.max(left), middle - 2.5..=middle + 2.5);
            labels::paint_ramp(ui.painter(), ramp, Colormap::Field);
            ui.painter().galley(egui::pos2(row.left(), top), near, palette.muted);
            ui.painter().galley(egui::pos2(right + 6.0, top), far, palette.muted);
        }
        let mut room = ui.available_rect_before_wrap();
        if !classes.is_empty() {
            room.max.y -= if room.height() > 150.0 { 33.0 } else { 18.0 };
            let legend = room.with_min_y(room.bottom() + 3.0).with_max_y(ui.max_rect().bottom());
            beliefs::paint_classes(ui.painter(), legend, classes, palette.muted);
        }
        let rect = fitted(texture.size, room.expand2(vec2(4.0, 0.0)));
        ui.painter().rect_filled(rect, 5, palette.panel);
        egui::Image::new((texture.id, texture.size)).corner_radius(5).paint_at(ui, rect);
        for feed in feeds {
            if let FeedData::Detections(found) = feed.data {
                beliefs::paint_detections(ui, rect, texture.size, found);
            }
        }
    }

    fn markdown(&self) -> String {
        "*An image from a world's layer.*".into()
    }
}
