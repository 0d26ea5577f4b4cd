//! A diagram's paths and words. They are written anew, so none of the markup that an agent's source led to is kept.

use canvas_widgets::fonts;
use egui::{Color32, FontId, Pos2, Rect, Stroke, pos2};
use resvg::usvg::{
    self, Node, Transform,
    tiny_skia_path::{PathSegment, Point},
};

use super::{
    Tracer,
    markup::{Number, Outline, Paint},
};

fn mapped(transform: Transform, x: f32, y: f32) -> Pos2 {
    let mut point = Point { x, y };
    transform.map_point(&mut point);
    pos2(point.x, point.y)
}

/// A gradient is drawn in its first colour.
fn color(paint: &usvg::Paint, opacity: f32) -> Color32 {
    let own = match paint {
        usvg::Paint::Color(color) => Some(*color),
        usvg::Paint::LinearGradient(gradient) => gradient.stops().first().map(usvg::Stop::color),
        usvg::Paint::RadialGradient(gradient) => gradient.stops().first().map(usvg::Stop::color),
        usvg::Paint::Pattern(_) => None,
    };
    own.map_or(Color32::TRANSPARENT, |own| Color32::from_rgb(own.red, own.green, own.blue).gamma_multiply(opacity))
}

fn filling(fill: Option<&usvg::Fill>, opacity: f32) -> Color32 {
    fill.map_or(Color32::TRANSPARENT, |fill| color(fill.paint(), fill.opacity().get() * opacity))
}

impl Tracer<'_> {
    pub(super) fn diagram(&mut self, tree: &usvg::Tree, rect: Rect) {
        let scale = (rect.width() / tree.size().width()).min(rect.height() / tree.size().height());
        self.group(tree.root(), Transform::from_row(scale, 0.0, 0.0, scale, rect.left(), rect.top()), 1.0);
    }

    fn group(&mut self, group: &usvg::Group, outer: Transform, opacity: f32) {
        let (transform, opacity) = (outer.pre_concat(group.transform()), opacity * group.opacity().get());
        for node in group.children() {
            match node {
                Node::Group(inner) => self.group(inner, transform, opacity),
                Node::Path(path) if path.is_visible() => self.figure(path, transform, opacity),
                Node::Text(text) => self.words(text, transform, opacity),
                Node::Path(_) | Node::Image(_) => {}
            }
        }
    }

    fn figure(&mut self, path: &usvg::Path, transform: Transform, opacity: f32) {
        let (mut outline, scale) = (Outline::default(), transform.sx.hypot(transform.ky));
        let at = |point: Point| mapped(transform, point.x, point.y);
        for segment in path.data().segments() {
            match segment {
                PathSegment::MoveTo(point) => outline.add('M', &[at(point)]),
                PathSegment::LineTo(point) => outline.add('L', &[at(point)]),
                PathSegment::QuadTo(a, b) => outline.add('Q', &[a, b].map(at)),
                PathSegment::CubicTo(a, b, c) => outline.add('C', &[a, b, c].map(at)),
                PathSegment::Close => outline.add('Z', &[]),
            }
        }
        let stroke = path.stroke().map_or(Stroke::NONE, |stroke| {
            Stroke::new(stroke.width().get() * scale, color(stroke.paint(), stroke.opacity().get() * opacity))
        });
        let dashes = path.stroke().and_then(usvg::Stroke::dasharray).map(|dashes| {
            let lengths: Vec<_> = dashes.iter().map(|length| Number(length * scale).to_string()).collect();
            format!(r#" stroke-dasharray="{}""#, lengths.join(" "))
        });
        self.path(&outline, &Paint(filling(path.fill(), opacity), stroke), &dashes.unwrap_or_default());
    }

    fn words(&mut self, text: &usvg::Text, transform: Transform, opacity: f32) {
        let Transform { sx, ky, kx, sy, tx, ty } = transform;
        let matrix = format!("matrix({sx:.4} {ky:.4} {kx:.4} {sy:.4} {} {})", Number(tx), Number(ty));
        for span in text.layouted().iter().filter(|span| span.visible) {
            let is_bold = span.variations.iter().any(|axis| &axis.tag == b"wght" && axis.value >= 600.0);
            let font = if is_bold { fonts::strong } else { FontId::proportional }(span.font_size.get());
            let color = filling(span.fill.as_ref(), opacity);
            for line in
                span.positioned_glyphs.chunk_by(|a, b| (a.transform().ty - b.transform().ty).abs() < font.size / 2.0)
            {
                for (index, glyph) in line.iter().enumerate() {
                    let Transform { tx, ty, .. } = glyph.transform();
                    let end = line.get(index + 1).map_or(tx + font.size * 0.6, |next| next.transform().tx);
                    for (index, letter) in glyph.text.chars().enumerate() {
                        let (x, room) = if index == 0 { (tx, end - tx) } else { (end, 0.0) };
                        self.letter(letter, pos2(x, ty), room, &font, color, false);
                    }
                }
                self.end_line_within(&matrix, |point| mapped(transform, point.x, point.y));
            }
        }
    }
}
