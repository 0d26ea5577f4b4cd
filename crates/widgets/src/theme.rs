//! One set of tokens, in a dark and a light form.

use canvas_model::{Level, Theme};
use egui::{Color32, Context, CornerRadius, FontId, Id, Shadow, Stroke, TextStyle, vec2};

use crate::fonts;

pub const RADIUS: u8 = 8;

pub struct Palette {
    pub ground: Color32,
    pub grid: Color32,
    /// Panels and boards.
    pub panel: Color32,
    pub card: Color32,
    /// What is hovered or chosen.
    pub raised: Color32,
    pub border: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub accent: Color32,
    pub good: Color32,
    pub warning: Color32,
    /// For bars, arcs and dots: an amber dark enough to read on white is brown.
    pub warning_fill: Color32,
    pub bad: Color32,
    /// Told apart with any kind of colour vision.
    pub series: [Color32; 6],
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Palette = Palette {
    ground: rgb(0x0c0f15),
    grid: Color32::from_rgba_unmultiplied_const(150, 170, 210, 44),
    panel: rgb(0x12161e),
    card: rgb(0x1a1f2a),
    raised: rgb(0x252c3a),
    border: rgb(0x29303e),
    text: rgb(0xe9edf5),
    muted: rgb(0x98a2b5),
    accent: rgb(0x74a7ff),
    good: rgb(0x3dd68c),
    warning: rgb(0xffc247),
    warning_fill: rgb(0xffc247),
    bad: rgb(0xff7b7b),
    series: [rgb(0x74a7ff), rgb(0xf5a05a), rgb(0x4fd1c5), rgb(0xe58fc9), rgb(0xe8dc6b), rgb(0xb3bccd)],
};

const LIGHT: Palette = Palette {
    ground: rgb(0xeceff4),
    grid: Color32::from_rgba_unmultiplied_const(40, 56, 90, 38),
    panel: rgb(0xf8f9fb),
    card: rgb(0xffffff),
    raised: rgb(0xe6eaf1),
    border: rgb(0xd7dce5),
    text: rgb(0x171c26),
    muted: rgb(0x576174),
    accent: rgb(0x235fd1),
    good: rgb(0x0b7343),
    warning: rgb(0x8f5a00),
    warning_fill: rgb(0xeda100),
    bad: rgb(0xbf2a2a),
    series: [rgb(0x235fd1), rgb(0xcf6a12), rgb(0x0d8b80), rgb(0xb04a92), rgb(0x8a7d0a), rgb(0x576174)],
};

impl Palette {
    pub fn of(theme: Theme) -> &'static Self {
        if theme == Theme::Dark { &DARK } else { &LIGHT }
    }

    pub fn current(ui: &egui::Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }

    /// The colour for a bar, an arc or a dot that goes with text of the colour `ink`.
    pub fn mark(&self, ink: Color32) -> Color32 {
        if ink == self.warning { self.warning_fill } else { ink }
    }

    pub fn level(&self, level: Level) -> Color32 {
        match level {
            Level::Debug | Level::Info => self.muted,
            Level::Success => self.good,
            Level::Warning => self.warning,
            Level::Error => self.bad,
        }
    }
}

pub fn opaque(color: Color32) -> [u8; 3] {
    [color.r(), color.g(), color.b()]
}

/// Call before each pass; it does nothing unless the theme or the fonts have changed.
/// Returns whether the fonts can be used yet: egui takes new ones at the start of the next pass.
pub fn apply(context: &Context, theme: Theme) -> bool {
    let (id, wanted) = (Id::new("theme"), (theme, fonts::generation()));
    let applied: Option<(Theme, u32)> = context.data(|data| data.get_temp(id));
    if applied != Some(wanted) {
        context.data_mut(|data| data.insert_temp(id, wanted));
        if applied.is_none_or(|(_, generation)| generation != wanted.1) {
            context.set_fonts(fonts::definitions());
        }
        context.set_theme(if theme == Theme::Dark { egui::Theme::Dark } else { egui::Theme::Light });
        context.global_style_mut(|style| restyle(style, Palette::of(theme)));
    }
    applied.is_some()
}

fn restyle(style: &mut egui::Style, palette: &Palette) {
    style.text_styles = [
        (TextStyle::Small, FontId::proportional(11.0)),
        (TextStyle::Body, FontId::proportional(13.0)),
        (TextStyle::Button, FontId::proportional(13.0)),
        (TextStyle::Heading, FontId::proportional(20.0)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]
    .into();
    style.animation_time = 0.0;
    style.interaction.selectable_labels = false;
    style.spacing.item_spacing = vec2(8.0, 6.0);
    style.spacing.button_padding = vec2(8.0, 4.0);
    style.spacing.interact_size = vec2(40.0, 24.0);
    style.spacing.slider_rail_height = 4.0;
    style.spacing.menu_margin = 6.into();
    style.spacing.scroll =
        egui::style::ScrollStyle { bar_width: 4.0, foreground_color: false, ..egui::style::ScrollStyle::solid() };

    let visuals = &mut style.visuals;
    let hairline = Stroke::new(1.0, palette.border);
    let shadow = Shadow { offset: [0, 6], blur: 20, spread: 0, color: Color32::from_black_alpha(50) };
    (visuals.panel_fill, visuals.window_fill, visuals.window_stroke) = (palette.panel, palette.card, hairline);
    (visuals.window_shadow, visuals.popup_shadow) = (shadow, shadow);
    (visuals.window_corner_radius, visuals.menu_corner_radius) = (RADIUS.into(), RADIUS.into());
    (visuals.extreme_bg_color, visuals.faint_bg_color, visuals.code_bg_color) =
        (palette.panel, palette.panel, palette.raised);
    (visuals.hyperlink_color, visuals.warn_fg_color, visuals.error_fg_color) =
        (palette.accent, palette.warning, palette.bad);
    visuals.weak_text_color = Some(palette.muted);
    visuals.selection.bg_fill = palette.accent.gamma_multiply(0.35);
    visuals.selection.stroke = Stroke::new(1.0, palette.text);
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.5 };
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    let hovered = palette.raised.lerp_to_gamma(palette.text, 0.08);
    for (widget, fill) in [
        (&mut widgets.noninteractive, palette.card),
        (&mut widgets.inactive, palette.raised),
        (&mut widgets.open, hovered),
        (&mut widgets.hovered, hovered),
        (&mut widgets.active, hovered),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, Stroke::NONE);
        (widget.corner_radius, widget.expansion) = (CornerRadius::same(6), 0.0);
        widget.fg_stroke = Stroke::new(1.0, palette.text);
    }
    widgets.noninteractive.bg_stroke = hairline;
    // egui shows bold text by colour alone, so plain text stands a step back.
    widgets.noninteractive.fg_stroke.color = palette.text.lerp_to_gamma(palette.muted, 0.45);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_has_a_contrast_of_at_least_four_and_a_half() {
        let luminance = |color: Color32| {
            let linear = egui::Rgba::from(color);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        };
        for palette in [&DARK, &LIGHT] {
            for text in [palette.text, palette.muted, palette.accent, palette.good, palette.warning, palette.bad] {
                for behind in [palette.ground, palette.panel, palette.card, palette.raised] {
                    let ratio = luminance(text) / luminance(behind);
                    assert!(ratio.max(1.0 / ratio) >= 4.5, "{text:?} on {behind:?}: {ratio}");
                }
            }
        }
    }
}
