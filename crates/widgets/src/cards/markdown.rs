use egui::Ui;
use egui_commonmark::{CommonMarkCache, CommonMarkViewer};

use super::{Card, CardState, FeedData, scroll_area};

/// Laying out more than this would hold up a frame.
const LONGEST: usize = 200_000;

pub(super) fn show(ui: &mut Ui, card: &Card, state: &mut CardState) -> Result<(), String> {
    let source = match card.feeds.first().map(|feed| (feed.path, &feed.data)) {
        Some((_, FeedData::Lines(lines))) => lines.last().map_or("", |(_, line)| line.text.as_str()),
        Some((path, _)) => return Err(format!("Markdown needs a text layer, and {path:?} is not one")),
        None if card.is_fed() => "",
        None => ["markdown", "text", "body"]
            .iter()
            .find_map(|key| card.field(key).as_str())
            .ok_or("Markdown needs a text")?,
    };
    let shown = &source[..source.floor_char_boundary(LONGEST)];
    let output = scroll_area(state).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        CommonMarkViewer::new().explicit_image_uri_scheme(true).show(ui, &mut CommonMarkCache::default(), shown);
        if shown.len() < source.len() {
            ui.weak(format!("{} more bytes are not shown.", source.len() - shown.len()));
        }
    });
    state.keep_scroll(&output, false);
    Ok(())
}
