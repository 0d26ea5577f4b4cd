//! One span in full: what it saw, what it was told, what it gave, and why it failed.

use std::collections::HashSet;

use canvas_digest::{Block, Glance, Seen};
use canvas_traces::Role;
use egui::{Align2, CursorIcon, FontId, Rect, Sense, Ui, WidgetInfo, WidgetType, vec2};
use egui_phosphor::regular as icons;

use super::{
    Room, Sights,
    listing::{bounded, excerpt},
    look::{self, SMALL},
};
use crate::{
    cards::{Maker, Stage, Texture, escaped, fenced, print},
    fonts,
    kinds::{
        self,
        rows::{self, Row, code, plain},
    },
    text::{self, grouped},
    theme::Palette,
};

/// Of a text, until it is clicked: its bytes and its lines.
const FOLDED: (usize, usize) = (480, 10);
const FEW_BLOCKS: usize = 40;
const IMAGE_SIDE: u32 = 1024;

#[derive(Default)]
struct Reading {
    /// The groups that a person has folded or unfolded. They stay so from span to span.
    flipped: HashSet<&'static str>,
    /// The texts that are shown whole, by their span, group and place.
    opened: HashSet<(canvas_digest::Key, &'static str, usize)>,
    /// Where each image last stood. While the next is made, its room is kept.
    sizes: Vec<egui::Vec2>,
}

/// What is chosen, or else the model call or the failure that the playhead is at.
pub fn focus(glance: &Glance) -> Option<usize> {
    let failed = glance.past(&glance.digest.failures).last().copied();
    let failed_now = failed.filter(|item| glance.beat.is_some_and(|beat| beat.items.contains(item)));
    glance.chosen.or(glance.round.map(|round| round.item)).or(failed_now)
}

fn facts(glance: &Glance, item: usize) -> [String; 2] {
    let (entry, round) = (glance.entry(item), glance.digest.round_of(item));
    let kind = Some(entry.kind.clone()).filter(|kind| !entry.title.contains(kind));
    let role = round.map_or(entry.role.label().into(), |round| format!("round {}", round.number));
    let what = text::caption(&role)
        + " · "
        + &look::joined([look::step(glance, item), kind, Some(look::lasted(glance, item))]);
    [what, round.map(|round| look::joined([Some(look::usage(round)), look::cost(round)])).unwrap_or_default()]
}

pub fn show(ui: &mut Ui, stage: &mut Stage, glance: &Glance, sights: Option<&dyn Sights>, room: Room) {
    let Some(item) = focus(glance) else { return };
    let (entry, palette, mut row) = (glance.entry(item), Palette::current(ui), look::strip(ui, 22.0));
    if !print::is_on(ui) && look::button(ui, &mut row, icons::COPY, "Copy the span as JSON", false).clicked() {
        ui.ctx().copy_text(serde_json::to_string_pretty(&*entry.span).unwrap_or_default());
    }
    let at = row.left_center() + vec2(8.0, 0.0);
    ui.painter().text(at, Align2::CENTER_CENTER, look::icon(entry), fonts::icons(15.0), look::color(entry, palette));
    look::say(ui, row.with_min_x(row.left() + 22.0), &entry.title, fonts::strong(13.0), palette.text);
    for words in facts(glance, item).iter().filter(|words| !words.is_empty()) {
        let row = look::strip(ui, 17.0);
        look::say(ui, row, words, FontId::proportional(11.5), palette.muted);
    }
    if let Some(cause) = look::failure(entry) {
        ui.push_id("failure", |ui| {
            rows::whole(ui, 1, |_, row| {
                row.pad(4.0);
                row.shade = Some(palette.bad.gamma_multiply(0.1));
                row.words(2.0..=row.width, cause, plain(12.0, palette.bad), true);
            })
        });
    }
    // Spans that stand side by side fold together.
    stage.remember(egui::Id::new("span"), |reading: &mut Reading, stage| {
        reading.images(ui, stage, glance, item, sights, (room.height * 0.45).clamp(96.0, 260.0));
        for group in &entry.detail().groups {
            let is_open = group.is_minor == reading.flipped.contains(group.title);
            if !reading.fold(ui, group.title, group.blocks.len(), is_open) {
                continue;
            }
            let name = |place| (entry.key(), group.title, place);
            let fill = |place, row: &mut _| block(row, &group.blocks[place], reading.opened.contains(&name(place)));
            let counts = [group.blocks.len(), FEW_BLOCKS];
            let clicked = ui.push_id(group.title, |ui| bounded((ui, stage), counts, (room.height * 0.8, false), fill));
            if let Some(place) = clicked.inner.filter(|place| !reading.opened.remove(&name(*place))) {
                reading.opened.insert(name(place));
            }
        }
    });
}

fn block<'a>(row: &mut Row<'a>, Block { label, text, is_code }: &'a Block, is_open: bool) {
    let (palette, width) = (row.palette, row.width);
    let format = if *is_code { code(palette.text) } else { plain(12.5, palette.text) };
    let start = &text[..text.floor_char_boundary(FOLDED.0)];
    let folded = start.match_indices('\n').nth(FOLDED.1).map_or(start.len(), |(place, _)| place);
    row.pad(2.0);
    row.clickable = folded < text.len();
    let label = row.words(0.0..=width, label, plain(11.5, palette.muted), false);
    if !text.contains('\n') && *is_code && text.len() as f32 * rows::CODE_WIDTH < width - label.width().max(96.0) - 12.0
    {
        row.words(label.width().max(96.0) + 10.0..=width, text, format, false);
        return;
    } else if label.width() == 0.0 {
        row.height = 2.0 * row.padding;
    }
    match is_open || row.is_printed {
        true => row.words_below(0.0..=width, text, format),
        false => row.note_below(0.0..=width, excerpt(text, folded), format, true),
    }
}

impl Reading {
    /// Draws a group's head, and returns whether its texts follow.
    fn fold(&mut self, ui: &mut Ui, title: &'static str, count: usize, is_open: bool) -> bool {
        let (palette, is_printed) = (Palette::current(ui), print::is_on(ui));
        let row = look::strip(ui, 26.0);
        let row = row.with_min_y(row.top() + 6.0);
        let response = ui.interact(row, ui.id().with(title), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
        response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, is_open, title));
        let ink = if response.hovered() { palette.text } else { palette.muted };
        let mut free =
            row.with_min_x(text::paint_line(ui.painter(), row, title, fonts::strong(11.5), ink).right() + 6.0);
        if count > 1 {
            free.min.x = text::paint_line(ui.painter(), free, &grouped(count), SMALL, palette.muted).right() + 5.0;
        }
        if !is_printed {
            let caret = if is_open { icons::CARET_DOWN } else { icons::CARET_RIGHT };
            ui.painter().text(free.left_center(), Align2::LEFT_CENTER, caret, fonts::icons(10.0), ink);
        }
        if response.clicked() && !self.flipped.remove(title) {
            self.flipped.insert(title);
        }
        is_open || is_printed
    }

    fn images(
        &mut self,
        ui: &mut Ui,
        stage: &mut Stage,
        glance: &Glance,
        item: usize,
        sights: Option<&dyn Sights>,
        tallest: f32,
    ) {
        let (entry, nanos) = (glance.entry(item), glance.digest.items[item].moment.map(|moment| moment.nanos));
        let of_layer = |path: &str, stage: &mut Stage| Some(sights?.picture(path, nanos?, stage.host));
        let mut images: Vec<(String, Option<Result<Texture, String>>)> = Vec::new();
        for seen in &entry.detail().images {
            images.extend(match seen {
                Seen::Layer(path) => of_layer(path, stage).map(|made| (path.clone(), made)),
                Seen::Inline(address, hash) => {
                    let plan = || -> Maker {
                        let address = address.clone();
                        Box::new(move || kinds::decode_image(&address, IMAGE_SIDE))
                    };
                    Some(("Sent to the model".into(), stage.host.picture(*hash, &plan)))
                }
            });
        }
        if let Some(path) = sights.and_then(Sights::camera).filter(|_| images.is_empty() && entry.role == Role::Model) {
            images.extend(of_layer(path, stage).map(|made| ("The camera at that moment".into(), made)));
        }
        if images.is_empty() {
            return;
        }
        self.sizes.resize(images.len(), vec2(4.0, 3.0));
        for ((_, made), size) in images.iter().zip(&mut self.sizes) {
            *size = made.iter().flatten().next().map_or(*size, |texture| texture.size.max(egui::Vec2::splat(1.0)));
        }
        let widths = self.sizes.iter().map(|size| size.x / size.y).sum::<f32>();
        let height = ((ui.available_width() - 6.0 * (images.len() - 1) as f32) / widths).clamp(1.0, tallest);
        let (palette, row) = (Palette::current(ui), look::strip(ui, height + 24.0));
        let mut corner = row.min + vec2(0.0, 6.0);
        for (place, ((caption, made), size)) in images.iter().zip(&self.sizes).enumerate() {
            let rect = Rect::from_min_size(corner, *size * (height / size.y));
            match made {
                Some(Ok(texture)) => egui::Image::new((texture.id, texture.size)).corner_radius(5).paint_at(ui, rect),
                _ => _ = ui.painter().rect_filled(rect, 5, palette.raised),
            }
            let (words, ink) =
                if let Some(Err(cause)) = made { (cause, palette.warning) } else { (caption, palette.muted) };
            let right = if place + 1 == images.len() { row.right() } else { rect.right() };
            let below = Rect::from_x_y_ranges(rect.left()..=right, rect.bottom() + 2.0..=row.bottom());
            text::paint_line(ui.painter(), below, words, SMALL, ink);
            let response = ui.interact(rect, ui.id().with(("image", place)), Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, words));
            corner.x = rect.right() + 6.0;
        }
        // What it made of them stands beside them, where it is seen without scrolling.
        let beside = Rect::from_min_max(corner + vec2(4.0, 0.0), row.right_top() + vec2(0.0, height + 6.0));
        if entry.role == Role::Model && beside.width() > 120.0 && !print::is_on(ui) {
            let mut job = egui::text::LayoutJob::simple(entry.thought(), look::BODY, palette.text, beside.width());
            job.wrap.max_rows = ((beside.height() / 16.0) as usize).max(1);
            ui.painter().galley(beside.min, ui.painter().layout_job(job), palette.text);
        }
    }
}

pub fn markdown(glance: &Glance) -> Option<String> {
    let (item, longest) = (focus(glance)?, 10 * rows::LONGEST);
    let entry = glance.entry(item);
    let mut page = format!("**{}** {}\n", escaped(&entry.title), escaped(&look::joined(facts(glance, item).map(Some))));
    page.extend(look::failure(entry).map(|cause| format!("\nFailed: {}\n", escaped(&excerpt(cause, longest)))));
    for group in &entry.detail().groups {
        page += &format!("\n### {}\n", group.title);
        for Block { label, text, is_code } in &group.blocks {
            let (label, text) = (escaped(label), excerpt(text, longest));
            page += &match () {
                () if text.contains('\n') => {
                    format!("\n{label}\n\n{}\n", fenced(if *is_code { "json" } else { "" }, &text))
                }
                () if label.is_empty() => format!("\n{}\n", escaped(&text)),
                () => format!("\n{label}: {}\n", escaped(&text)),
            };
        }
    }
    Some(page)
}
