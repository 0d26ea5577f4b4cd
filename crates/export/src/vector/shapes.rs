//! From egui's shapes to a drawing's marks.

use std::sync::Arc;

use canvas_widgets::cards::print::Inset;
use egui::{
    Color32, CornerRadius, Pos2, Rect, Shape, Stroke, StrokeKind, TextureId, Vec2,
    epaint::{ClippedShape, ColorMode, PathShape, PathStroke, RectShape},
    pos2,
};

use super::{
    Drawing, Mark,
    markup::{Number, Outline, Paint, Place},
    text::Letter,
};
use crate::{
    fonts::Letters,
    pictures::{Album, Picture},
};

pub struct Tracer<'a> {
    name: &'a str,
    album: &'a Album,
    pub(super) letters: &'a mut Letters,
    pub(super) drawing: Drawing,
    pub(super) clip: Rect,
    /// Text that the next shape may go on with: figures are painted a digit at a time.
    pub(super) line: Vec<Letter>,
    pub(super) pixels_per_point: f32,
}

impl<'a> Tracer<'a> {
    pub fn new(name: &'a str, album: &'a Album, letters: &'a mut Letters, pixels_per_point: f32) -> Self {
        Self {
            name,
            album,
            letters,
            drawing: Drawing::default(),
            clip: Rect::EVERYTHING,
            line: Vec::new(),
            pixels_per_point,
        }
    }

    pub fn trace(mut self, shapes: &[ClippedShape], size: Vec2) -> Drawing {
        for ClippedShape { clip_rect, shape } in shapes {
            if *clip_rect != self.clip {
                self.end_line();
                self.clip = *clip_rect;
            }
            self.shape(shape);
        }
        self.end_line();
        Drawing { size, ..self.drawing }
    }

    /// For something that the next mark defines.
    pub(super) fn new_id(&self) -> String {
        format!("{}-{}", self.name, self.drawing.marks.len())
    }

    /// What is out of sight is dropped, so that no file holds what its reader cannot see.
    pub(super) fn add(&mut self, markup: String, bounds: Rect) -> Option<&mut Mark> {
        if !self.clip.intersects(bounds) || !bounds.is_finite() {
            return None;
        }
        let clip = (!self.clip.contains_rect(bounds)).then_some(self.clip);
        self.drawing.marks.push(Mark {
            markup,
            bounds: bounds.intersect(self.clip),
            clip,
            is_text: false,
            picture: None,
        });
        self.drawing.marks.last_mut()
    }

    pub(super) fn path(&mut self, outline: &Outline, paint: &Paint, more: &str) {
        if paint.is_visible() {
            self.add(outline.element(format_args!("{paint}{more}")), outline.bounds.expand(paint.1.width / 2.0));
        }
    }

    fn shape(&mut self, shape: &Shape) {
        if !matches!(shape, Shape::Text(_) | Shape::Noop | Shape::Vec(_)) {
            self.end_line();
        }
        match shape {
            Shape::Noop => {}
            Shape::Vec(shapes) => shapes.iter().for_each(|shape| self.shape(shape)),
            Shape::Text(text) => self.text(text),
            Shape::Mesh(mesh) => match self.picture(mesh.texture_id) {
                Some(picture) => self.place(picture, mesh.calc_bounds(), CornerRadius::ZERO),
                None => self.mesh(mesh),
            },
            Shape::Rect(rect) => match rect.brush.as_ref().and_then(|brush| self.picture(brush.fill_texture_id)) {
                Some(picture) => self.place(picture, rect.rect, rect.corner_radius),
                None if !Paint(rect.fill, rect.stroke).is_visible() => {}
                None => _ = self.add(rectangle(rect), rect.visual_bounding_rect()),
            },
            Shape::Circle(circle) => {
                self.ellipse(circle.center, Vec2::splat(circle.radius), circle.fill, circle.stroke)
            }
            Shape::Ellipse(oval) => self.ellipse(oval.center, oval.radius, oval.fill, oval.stroke),
            Shape::LineSegment { points, stroke } => {
                self.path(&Outline::of_lines(points, false), &Paint(Color32::TRANSPARENT, *stroke), "");
            }
            Shape::Path(path) => self.lines(path),
            Shape::QuadraticBezier(curve) => self.lines(&curve.to_path_shape(Some(0.05))),
            Shape::CubicBezier(curve) => {
                curve.to_path_shapes(Some(0.05), None).iter().for_each(|path| self.lines(path))
            }
            Shape::Callback(callback) => {
                callback.callback.downcast_ref().into_iter().for_each(|inset| self.inset(inset, callback.rect));
            }
        }
    }

    fn lines(&mut self, PathShape { points, closed, fill, stroke }: &PathShape) {
        let PathStroke { width, color, .. } = stroke;
        let stroke = if let ColorMode::Solid(color) = color { Stroke::new(*width, *color) } else { Stroke::NONE };
        let paint = Paint(if *closed { *fill } else { Color32::TRANSPARENT }, stroke);
        self.path(&Outline::of_lines(points, *closed), &paint, r#" stroke-linejoin="round""#);
    }

    /// egui strokes it on the outside.
    fn ellipse(&mut self, center: Pos2, radius: Vec2, fill: Color32, stroke: Stroke) {
        let (paint, radius) = (Paint(fill, stroke), radius + Vec2::splat(stroke.width / 2.0));
        let [x, y, across, down] = [center.x, center.y, radius.x, radius.y].map(Number);
        if paint.is_visible() {
            let markup = format!(r#"<ellipse cx="{x}" cy="{y}" rx="{across}" ry="{down}"{paint}/>"#);
            self.add(markup, Rect::from_center_size(center, 2.0 * radius + Vec2::splat(stroke.width)));
        }
    }

    fn picture(&self, texture: TextureId) -> Option<Arc<Picture>> {
        if let TextureId::User(index) = texture { self.album.0.get(index as usize).cloned() } else { None }
    }

    fn place(&mut self, picture: Arc<Picture>, rect: Rect, corners: CornerRadius) {
        let (id, edge) = (self.new_id(), rectangle(&RectShape::filled(rect, corners, Color32::BLACK)));
        let [x, y, width, height] = [rect.left(), rect.top(), rect.width(), rect.height()].map(Number);
        let markup = format!(
            r##"<clipPath id="{id}">{edge}</clipPath><g clip-path="url(#{id})"><use href="#{}" transform="matrix({width} 0 0 {height} {x} {y})"/></g>"##,
            picture.id
        );
        self.add(markup, rect).into_iter().for_each(|mark| mark.picture = Some(picture.clone()));
        self.drawing.wholes.push(rect.y_range());
    }

    fn inset(&mut self, inset: &Inset, rect: Rect) {
        match inset {
            _ if !self.clip.intersects(rect) => {}
            Inset::Link(address) => self.drawing.links.push((rect.intersect(self.clip), address.clone())),
            Inset::Whole => self.drawing.wholes.push(rect.y_range()),
            Inset::Head { until } => self.drawing.heads.push((rect.y_range(), *until)),
            Inset::Diagram(tree) => {
                self.drawing.wholes.push(rect.y_range());
                self.diagram(tree, rect);
            }
        }
    }
}

pub fn rectangle(shape: &RectShape) -> String {
    let half = if shape.stroke.is_empty() { 0.0 } else { shape.stroke.width / 2.0 };
    let growth = match shape.stroke_kind {
        StrokeKind::Inside => -half,
        StrokeKind::Middle => 0.0,
        StrokeKind::Outside => half,
    };
    let (rect, paint) = (shape.rect.expand(growth), Paint(shape.fill, shape.stroke));
    let CornerRadius { nw, ne, se, sw } = shape.corner_radius;
    let fitted =
        |radius: u8| if radius == 0 { 0.0 } else { (f32::from(radius) + growth).min(rect.size().min_elem() / 2.0) };
    let [nw, ne, se, sw] = [nw, ne, se, sw].map(|radius| fitted(radius).max(0.0));
    if shape.corner_radius.is_same() {
        let round = if nw > 0.0 { format!(r#" rx="{}""#, Number(nw)) } else { String::new() };
        return format!("<rect{}{round}{paint}/>", Place(rect));
    }
    let (Pos2 { x: left, y: top }, Pos2 { x: right, y: bottom }) = (rect.min, rect.max);
    let corners = [
        [pos2(left, top + nw), rect.left_top(), pos2(left + nw, top)],
        [pos2(right - ne, top), rect.right_top(), pos2(right, top + ne)],
        [pos2(right, bottom - se), rect.right_bottom(), pos2(right - se, bottom)],
        [pos2(left + sw, bottom), rect.left_bottom(), pos2(left, bottom - sw)],
    ];
    let mut outline = Outline::default();
    for (index, [start, corner, end]) in corners.into_iter().enumerate() {
        outline.add(if index == 0 { 'M' } else { 'L' }, &[start]);
        outline.add('Q', &[corner, end]);
    }
    outline.add('Z', &[]);
    outline.element(paint)
}
