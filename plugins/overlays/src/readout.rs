//! The coordinates and attributes of what is under the pointer, in the canvas's bottom right corner.

use canvas_widgets::{fonts, text, theme::Palette};
use egui::{Align2, Color32, Context, FontId, Id, LayerId, Order, Rect, StrokeKind, vec2};

use crate::Shell;

const WIDTH: f32 = 216.0;
const LINE: f32 = 18.0;
const MOST_FACTS: usize = 14;
/// On a narrower canvas it stands above the toolbar.
const ROOM_BESIDE_TOOLBAR: f32 = 900.0;

pub(crate) fn show(context: &Context, free: Rect, minimap: Option<Rect>, shell: &Shell) {
    let Some(probed) = &shell.probe.0 else { return };
    let (painter, palette) =
        (context.layer_painter(LayerId::new(Order::Middle, Id::new("readout"))), Palette::of(shell.preferences.theme));
    let axes = ["X", "Y", "Z"].into_iter().zip(probed.position.to_array());
    let mut facts: Vec<_> = axes
        .zip(probed.in_metres)
        .map(|((axis, value), in_metres)| (axis, text::number(value, Some(3)) + if in_metres { " m" } else { "" }))
        .collect();
    facts.extend(probed.color.map(|[red, green, blue]| ("Colour", format!("{red}, {green}, {blue}"))));
    facts.extend(probed.facts.iter().take(MOST_FACTS).map(|(name, value)| (name.as_str(), value.clone())));

    let lift = if free.width() > ROOM_BESIDE_TOOLBAR { 12.0 } else { 58.0 + 42.0 * f32::from(shell.ruler.on) };
    let lift = minimap.map_or(lift, |minimap| free.bottom() - minimap.top() + 8.0);
    let size = vec2(WIDTH, (facts.len() + 1) as f32 * LINE + 16.0);
    let rect = Align2::RIGHT_BOTTOM.anchor_size(free.right_bottom() - vec2(12.0, lift), size);
    painter.rect(rect, 8, palette.panel.gamma_multiply(0.94), (1.0, palette.border), StrokeKind::Inside);
    let line =
        |index: usize| Rect::from_min_size(rect.min + vec2(10.0, 8.0 + index as f32 * LINE), vec2(WIDTH - 20.0, LINE));
    text::paint_line(
        &painter,
        line(0).with_max_x(rect.right() - 28.0),
        &probed.layer,
        fonts::strong(12.0),
        palette.text,
    );
    if let Some([red, green, blue]) = probed.color {
        painter.circle(
            line(0).right_center() - vec2(5.0, 0.0),
            5.0,
            Color32::from_rgb(red, green, blue),
            (1.0, palette.border),
        );
    }
    for (index, (name, value)) in facts.iter().enumerate() {
        let (line, font) = (line(index + 1), FontId::proportional(12.0));
        let value = &value[..value.floor_char_boundary(22)];
        let figures =
            text::paint_figures(&painter, line.right_center(), Align2::RIGHT_CENTER, value, font.clone(), palette.text);
        text::paint_line(&painter, line.with_max_x(figures.left() - 8.0), name, font, palette.muted);
    }
}
