//! egui draws glyphs in one colour, and an emoji that marks a status means nothing without its own.

use std::sync::Arc;

use egui::{
    Color32, Rect, Shape, Vec2,
    epaint::{ClippedShape, TextShape},
    vec2,
};

use crate::theme::Palette;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Disc,
    Square,
    Glyph,
}

fn look(letter: char, palette: &Palette) -> Option<(Form, Color32)> {
    let color = match letter {
        '🔴' | '🟥' | '❌' | '❗' => palette.bad,
        '🟢' | '🟩' | '✅' | '✔' => palette.good,
        '🟡' | '🟨' | '⚠' => palette.warning_fill,
        '🔵' | '🟦' => palette.accent,
        '🟠' | '🟧' => Color32::from_rgb(0xf2, 0x7a, 0x1a),
        '🟣' | '🟪' => Color32::from_rgb(0xa0, 0x6b, 0xe8),
        '🟤' | '🟫' => Color32::from_rgb(0x9c, 0x6b, 0x48),
        '⚫' | '⬛' => Color32::from_gray(0x20),
        '⚪' | '⬜' => Color32::from_gray(0xf4),
        _ => return None,
    };
    let form = match letter {
        '✅' | '✔' | '❌' | '⚠' | '❗' => Form::Glyph,
        '🟥'..='🟫' | '⬛' | '⬜' => Form::Square,
        _ => Form::Disc,
    };
    Some((form, color))
}

/// Gives the status emoji in a pass's output their colours. Call it before tessellation.
pub fn colour(shapes: &mut [ClippedShape], palette: &Palette) {
    shapes.iter_mut().for_each(|clipped| colour_shape(&mut clipped.shape, palette));
}

fn colour_shape(shape: &mut Shape, palette: &Palette) {
    match shape {
        Shape::Vec(shapes) => shapes.iter_mut().for_each(|shape| colour_shape(shape, palette)),
        Shape::Text(text) if !text.galley.text().is_ascii() => {
            let marks = colour_text(text, palette);
            if !marks.is_empty() {
                *shape = Shape::Vec([std::mem::replace(shape, Shape::Noop)].into_iter().chain(marks).collect());
            }
        }
        _ => {}
    }
}

/// Tints or hides glyphs in a copy of the galley, which egui caches. Returns the shapes for those that it hid.
fn colour_text(text: &mut TextShape, palette: &Palette) -> Vec<Shape> {
    let (original, mut marks) = (text.galley.clone(), Vec::new());
    for (index, row) in original.rows.iter().enumerate() {
        for glyph in row.glyphs.iter().filter(|glyph| !glyph.uv_rect.is_nothing()) {
            let Some((form, color)) = look(glyph.chr, palette) else { continue };
            let galley = Arc::make_mut(&mut text.galley);
            if let Some(ink) = text.override_text_color.take() {
                for row in &mut galley.rows {
                    let visuals = &mut Arc::make_mut(&mut row.row).visuals;
                    let glyphs = &mut visuals.mesh.vertices[visuals.glyph_vertex_range.clone()];
                    glyphs.iter_mut().for_each(|vertex| vertex.color = ink);
                }
            }
            let vertices = &mut Arc::make_mut(&mut galley.rows[index].row).visuals.mesh.vertices;
            let corners = vertices.iter_mut().skip(glyph.first_vertex as usize).take(4);
            corners.for_each(|corner| corner.color = if form == Form::Glyph { color } else { Color32::TRANSPARENT });
            if form != Form::Glyph {
                let middle = vec2(glyph.advance_width / 2.0, glyph.font_face_height / 2.0 - glyph.font_face_ascent);
                let offset = row.pos.to_vec2() + glyph.pos.to_vec2() + middle;
                let center = text.pos + egui::emath::Rot2::from_angle(text.angle) * offset;
                let size = glyph.font_height * 0.64;
                let rect = Rect::from_center_size(center, Vec2::splat(size));
                // Black and white would each vanish in one theme.
                let edge = if color.r() == color.b() { palette.muted } else { color };
                let [fill, edge] = [color, edge].map(|color| color.gamma_multiply(text.opacity_factor));
                marks.push(match form {
                    Form::Disc => {
                        egui::epaint::CircleShape { center, radius: size / 2.0 - 1.0, fill, stroke: (1.0, edge).into() }
                            .into()
                    }
                    _ => egui::epaint::RectShape::new(rect, size * 0.2, fill, (1.0, edge), egui::StrokeKind::Inside)
                        .into(),
                });
            }
        }
    }
    marks
}
