//! Colours and fades, which only the painted shapes show.

use std::sync::Arc;

use canvas_model::Theme;
use canvas_widgets::{
    cards::{Blind, CardState, Stage},
    emoji, fonts,
    theme::{self, Palette},
};
use egui::{Context, FontId, Pos2, RawInput, Rect, Shape, epaint::ClippedShape, vec2};
use serde_json::{Value, json};

use crate::read;

fn painted(kind: &str, data: Value) -> Vec<ClippedShape> {
    let (context, card) = (Context::default(), read(kind, data));
    theme::apply(&context, Theme::Light);
    let input =
        RawInput { screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(480.0, 300.0))), ..Default::default() };
    let mut output =
        context.run_ui(input, |ui| card.show(ui, &mut Stage::new(&mut CardState::default(), &mut Blind, &[])));
    output.textures_delta.clear();
    output.shapes
}

#[test]
fn amber_marks_are_brighter_than_amber_text() {
    let palette = Palette::of(Theme::Light);
    assert!(palette.warning_fill.intensity() > palette.warning.intensity() * 1.4);
    for (kind, data) in [
        ("progress", json!({"percentage": 40, "level": "warning"})),
        ("gauge", json!({"value": 40, "level": "warning"})),
        ("status", json!("blocked")),
        ("table", json!([{"status": "flaky"}, {"status": "passed"}])),
        ("timeline", json!([{"label": "a", "status": "warning"}])),
    ] {
        let is_amber = |clipped: &ClippedShape| match &clipped.shape {
            Shape::Rect(rect) => rect.fill == palette.warning_fill,
            Shape::Circle(circle) => circle.fill == palette.warning_fill,
            _ => false,
        };
        assert!(painted(kind, data).iter().any(is_amber), "{kind}");
    }
}

#[test]
fn status_emoji_get_their_colours_and_other_text_is_left_alone() {
    let (palette, before) = (Palette::of(Theme::Light), painted("kv", json!({"plain": "a 🟢 🟥 ❌"})));
    let mut after = before.clone();
    emoji::colour(&mut after, palette);
    let changed: Vec<_> = (before.iter().zip(&after))
        .filter(|(old, new)| match (&old.shape, &new.shape) {
            (Shape::Text(old), Shape::Text(new)) => !Arc::ptr_eq(&old.galley, &new.galley),
            (old, new) => old != new,
        })
        .collect();
    let [(_, ClippedShape { shape: Shape::Vec(parts), .. })] = changed[..] else { panic!("{}", changed.len()) };
    let [Shape::Text(text), Shape::Circle(disc), Shape::Rect(square)] = &parts[..] else { panic!("{parts:?}") };
    assert_eq!((disc.fill, square.fill), (palette.good, palette.bad));
    assert!(text.visual_bounding_rect().contains(disc.center) && disc.center.x < square.rect.left());
    let inks: Vec<_> = text.galley.rows[0].visuals.mesh.vertices.chunks(4).map(|glyph| glyph[0].color).collect();
    assert_eq!(inks, [palette.text, egui::Color32::TRANSPARENT, egui::Color32::TRANSPARENT, palette.bad]);
}

#[test]
fn other_scripts_have_glyphs_where_the_system_has_dejavu() {
    let (context, mut system) = (Context::default(), fontdb::Database::new());
    system.load_system_fonts();
    let is_installed = system.faces().any(|face| face.families.iter().any(|(name, _)| name == "DejaVu Sans"));
    fonts::load_system_fonts();
    theme::apply(&context, Theme::Dark);
    let mut output = context.run_ui(RawInput::default(), |ui| {
        assert!(!is_installed || ui.fonts_mut(|fonts| fonts.has_glyphs(&FontId::proportional(13.0), "שלוםسلام")));
    });
    output.textures_delta.clear();
}

#[test]
fn a_wide_table_narrows_its_text_or_else_fades_at_the_edge() {
    let fades = |columns: usize| {
        let shapes = painted("table", json!({"rows": [vec!["navigation stack"; columns]]}));
        shapes.iter().any(|clipped| matches!(clipped.shape, Shape::Mesh(_)))
    };
    assert_eq!([2, 4, 8].map(fades), [false, false, true]);
}
