use egui::{Align2, FontId, Ui, WidgetInfo, WidgetType, vec2};

use super::{Card, CardState, FeedData, as_text};
use crate::{fonts, text, theme::Palette};

/// The figure and its unit.
fn reading(card: &Card) -> Result<(String, String), String> {
    let decimals = card.field("decimals").as_u64().map(|decimals| decimals as usize);
    let unit = as_text(card.field("unit"));
    match card.feeds.first().map(|feed| (feed, &feed.data)) {
        Some((feed, FeedData::Series { points, .. })) => {
            let figure = text::number(points.last().map_or(f64::NAN, |[_, value]| *value), decimals);
            Ok((figure, if unit.is_empty() { feed.unit.into() } else { unit }))
        }
        Some((feed, _)) => Err(format!("A metric needs a scalar layer, and {:?} is not one", feed.path)),
        None if card.is_fed() => Ok(("–".into(), unit)),
        None => match card.field("value") {
            serde_json::Value::Null => Err("A metric needs a value".into()),
            value => Ok((value.as_f64().map_or_else(|| as_text(value), |number| text::number(number, decimals)), unit)),
        },
    }
}

/// A metric's title and figure, for a board seen from afar.
pub fn headline(card: &Card) -> Option<(String, String)> {
    let (figure, unit) = reading(card).ok()?;
    Some((card.component.title.clone(), format!("{figure} {unit}").trim_end().into()))
}

pub(super) fn show(ui: &mut Ui, card: &Card, _: &mut CardState) -> Result<(), String> {
    let (figure, unit) = reading(card)?;
    let (rect, palette) = (ui.max_rect(), Palette::current(ui));
    let fitting = rect.width() / (0.64 * figure.chars().count() as f32 + 0.4 * unit.chars().count() as f32);
    let size = (rect.height() * 0.92).min(fitting).clamp(11.0, 44.0);
    let start = rect.left_top() + vec2(0.0, size * 0.52);
    let painted =
        text::paint_figures(ui.painter(), start, Align2::LEFT_CENTER, &figure, fonts::strong(size), palette.text);
    let baseline = painted.right_bottom() + vec2(4.0, -size * 0.12);
    ui.painter().text(baseline, Align2::LEFT_BOTTOM, &unit, FontId::proportional(size * 0.55), palette.muted);
    let response = ui.allocate_rect(painted, egui::Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, format!("{figure} {unit}").trim_end()));
    Ok(())
}
