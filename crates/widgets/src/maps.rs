//! Small maps of episodes: a floor plan, trails, starts and goals. Points are in metres with Y up, and are seen from
//! above, with X to the right and Z down.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use canvas_model::Bounds;
use egui::{Color32, Mesh, Pos2, Rect, Shape, TextureId, Ui, pos2, vec2};
use glam::{DVec2, DVec3, Vec3Swizzles};
use image::RgbaImage;
use resvg::tiny_skia::{self, FillRule, Paint, PathBuilder, Pixmap, Transform};

use crate::{
    cards::{Maker, Stage, print},
    theme::Palette,
};

/// Of a floor's picture, in pixels.
const SIDES: (u32, u32) = (32, 2048);
/// Around a floor's picture, for its edge, in pixels.
const BLEED: f32 = 2.0;
/// A map shows its whole floor, unless that is more than this many times as wide as the episode.
const WIDEST: f64 = 4.0;
/// In points. A trail leaves out corners that are closer together.
const FINEST: f32 = 1.5;

/// One storey's plan, ready to be drawn.
#[derive(Clone)]
pub struct Floor {
    pub bounds: Bounds,
    outlines: Arc<[Vec<DVec2>]>,
    key: u64,
}

impl Floor {
    /// The outlines are closed rings in X and Z, and one inside another is a hole. `None` if they enclose nothing.
    pub fn new(height: f64, outlines: &[Vec<DVec2>]) -> Option<Self> {
        let bounds = Bounds::around(outlines.iter().flatten().map(|at| DVec3::new(at.x, height, at.y)))?;
        let mut key = DefaultHasher::new();
        outlines.iter().flatten().for_each(|at| at.to_array().map(f64::to_bits).hash(&mut key));
        let size = bounds.size().xz();
        (size.is_finite() && size.min_element() > 1e-6).then(|| Self {
            bounds,
            outlines: outlines.into(),
            key: key.finish(),
        })
    }

    /// What a map of an episode that stays within `episode` shows.
    pub fn around(&self, episode: Bounds) -> Bounds {
        let whole = self.bounds.union(episode);
        let least = whole.size().xz().max_element() / WIDEST / 2.0;
        let half =
            (whole.size() / 2.0).min(DVec3::splat((episode.size().xz().max_element() * WIDEST / 2.0).max(least)));
        let middle = episode.center().max(whole.min + half).min(whole.max - half);
        Bounds { min: middle - half, max: middle + half }
    }

    fn maker(&self, side: u32, ink: Color32) -> Maker {
        let floor = self.clone();
        Box::new(move || {
            let mut raster = Raster::new(floor.bounds, side)?;
            let rings = floor.outlines.iter().map(|ring| ring.iter().map(|at| DVec3::new(at.x, 0.0, at.y)));
            if let Some(path) = raster.path(rings, true) {
                let fill = paint(ink.gamma_multiply(0.17));
                raster.pixels.fill_path(&path, &fill, FillRule::EvenOdd, Transform::identity(), None);
                let edge = if side > 64 { 0.5 } else { 0.25 };
                raster.stroke(&path, (side as f32 / 256.0).clamp(1.0, 1.8), ink.gamma_multiply(edge));
            }
            raster.finish()
        })
    }
}

fn paint(color: Color32) -> Paint<'static> {
    let ([red, green, blue, alpha], mut paint) = (color.to_srgba_unmultiplied(), Paint::default());
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

/// A picture of part of the ground, in the making.
pub(crate) struct Raster {
    pub pixels: Pixmap,
    pub frame: Frame,
}

impl Raster {
    /// `side` is its longer one, in pixels.
    pub fn new(bounds: Bounds, side: u32) -> Result<Self, String> {
        let frame = Self::frame(bounds, side);
        let pixels = Pixmap::new(frame.rect.width() as u32, frame.rect.height() as u32).ok_or("It has no size")?;
        Ok(Self { pixels, frame })
    }

    fn frame(bounds: Bounds, side: u32) -> Frame {
        let scale = f64::from(side as f32 - 2.0 * BLEED) / bounds.size().xz().max_element();
        let size = (bounds.size().xz() * scale).as_vec2().ceil() + 2.0 * BLEED;
        Frame { rect: Rect::from_min_size(Pos2::ZERO, size.to_array().into()), middle: bounds.center(), scale }
    }

    /// Where the picture that was made with these arguments lies in `frame`.
    pub fn place(bounds: Bounds, side: u32, frame: &Frame) -> Rect {
        let own = Self::frame(bounds, side);
        Rect::from_center_size(frame.point(own.middle), own.rect.size() * (frame.scale / own.scale) as f32)
    }

    pub fn path(
        &self,
        lines: impl IntoIterator<Item: IntoIterator<Item = DVec3>>,
        is_closed: bool,
    ) -> Option<tiny_skia::Path> {
        let mut path = PathBuilder::new();
        for line in lines {
            for (index, Pos2 { x, y }) in line.into_iter().map(|at| self.frame.point(at)).enumerate() {
                if index == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
            }
            is_closed.then(|| path.close());
        }
        path.finish()
    }

    pub fn stroke(&mut self, path: &tiny_skia::Path, width: f32, color: Color32) {
        let stroke = tiny_skia::Stroke { width, line_join: tiny_skia::LineJoin::Bevel, ..Default::default() };
        self.pixels.stroke_path(path, &paint(color), &stroke, Transform::identity(), None);
    }

    pub fn finish(self) -> Result<RgbaImage, String> {
        RgbaImage::from_raw(self.pixels.width(), self.pixels.height(), self.pixels.take())
            .ok_or("It has no size".into())
    }
}

/// Where a map lies on a card.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub rect: Rect,
    /// What lies at the middle of `rect`.
    pub middle: DVec3,
    /// Points per metre.
    pub scale: f64,
}

impl Frame {
    /// Shows all of `bounds` in `rect`, with a margin for the marks.
    pub fn fitting(bounds: Bounds, rect: Rect) -> Self {
        let room = DVec2::new(rect.width().into(), rect.height().into()) - f64::from(rect.size().min_elem()) * 0.12;
        let scale = (room / bounds.size().xz().max(DVec2::splat(0.01))).min_element().max(1e-12);
        Self { rect, middle: bounds.center(), scale }
    }

    pub fn point(&self, at: DVec3) -> Pos2 {
        self.rect.center() + egui::Vec2::from(((at - self.middle).xz() * self.scale).as_vec2().to_array())
    }

    /// Of a trail, in points.
    fn weight(&self) -> f32 {
        (self.rect.size().min_elem().sqrt() * 0.15).clamp(1.0, 3.0)
    }
}

/// Gathers any number of maps, so that they are painted in few calls: the floors, and over them all else.
#[derive(Default)]
pub struct Maps {
    /// By a floor's key and the side that is wanted: the best picture that is ready, and its side.
    pictures: HashMap<(u64, u32), Option<(TextureId, u32)>>,
    floors: Vec<(TextureId, Rect, Rect)>,
    shapes: Vec<Shape>,
}

impl Maps {
    /// It is cut off at the frame's edge.
    pub fn floor(&mut self, ui: &Ui, stage: &mut Stage, frame: &Frame, floor: &Floor) {
        let pixels = floor.bounds.size().xz().max_element() * frame.scale * f64::from(ui.pixels_per_point());
        let (wanted, ink) = ((pixels as u32).clamp(SIDES.0, SIDES.1).next_power_of_two(), Palette::current(ui).muted);
        let ready = self.pictures.entry((floor.key, wanted)).or_insert_with(|| {
            // Coarser ones stand in while it is being made.
            stage.state.has_stand_ins = true;
            (0..).map(|step| wanted >> step).take_while(|side| *side >= SIDES.0).find_map(|side| {
                let key = egui::Id::new(("floor", floor.key, side, ink)).value();
                Some((stage.host.picture(key, &|| floor.maker(side, ink))?.ok()?.id, side))
            })
        });
        self.floors.extend(ready.map(|(id, side)| (id, Raster::place(floor.bounds, side, frame), frame.rect)));
    }

    pub fn trail(&mut self, frame: &Frame, points: impl IntoIterator<Item = DVec3>, color: Color32) {
        let mut points = points.into_iter().map(|at| frame.point(at)).peekable();
        let mut line: Vec<Pos2> = Vec::new();
        while let Some(at) = points.next() {
            let least = if points.peek().is_some() { FINEST } else { 0.1 };
            if line.last().is_none_or(|last| last.distance(at) >= least) {
                line.push(at);
            }
        }
        self.shapes.extend((line.len() > 1).then(|| Shape::line(line, (frame.weight(), color))));
    }

    /// A dot.
    pub fn start(&mut self, frame: &Frame, at: DVec3, color: Color32) {
        self.shapes.push(Shape::circle_filled(frame.point(at), frame.weight() * 1.5, color));
    }

    /// A ring.
    pub fn goal(&mut self, frame: &Frame, at: DVec3, color: Color32) {
        let weight = frame.weight();
        self.shapes.push(Shape::circle_stroke(frame.point(at), weight * 2.0, ((weight * 0.7).max(0.8), color)));
    }

    /// A cross, for where an episode went wrong.
    pub fn cross(&mut self, frame: &Frame, at: DVec3, color: Color32) {
        let (at, weight) = (frame.point(at), frame.weight());
        let arms = [vec2(1.9, 1.9), vec2(1.9, -1.9)].map(|arm| [at - arm * weight, at + arm * weight]);
        self.shapes.extend(arms.map(|ends| Shape::line_segment(ends, (weight, color))));
    }

    /// A ringed dot, for where two agents parted.
    pub fn parting(&mut self, frame: &Frame, at: DVec3, color: Color32, ring: Color32) {
        let (at, weight) = (frame.point(at), frame.weight());
        let discs = [(3.8, color.gamma_multiply(0.25)), (2.4, ring), (1.7, color)];
        self.shapes.extend(discs.map(|(radius, color)| Shape::circle_filled(at, weight * radius, color)));
    }

    pub fn paint(mut self, ui: &Ui) {
        let (is_printed, all) = (print::is_on(ui), Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)));
        self.floors.sort_by_key(|(id, ..)| *id);
        for alike in self.floors.chunk_by(|a, b| a.0 == b.0) {
            let mut mesh = Mesh::with_texture(alike[0].0);
            for (id, place, edge) in alike.iter().filter(|(_, place, edge)| place.intersects(*edge)) {
                if is_printed {
                    // A file takes a picture whole.
                    ui.painter().with_clip_rect(*edge).image(*id, *place, all, Color32::WHITE);
                } else {
                    let (shown, to_uv) = (place.intersect(*edge), egui::emath::RectTransform::from_to(*place, all));
                    mesh.add_rect_with_uv(shown, to_uv.transform_rect(shown), Color32::WHITE);
                }
            }
            (!mesh.is_empty()).then(|| ui.painter().add(mesh));
        }
        ui.painter().extend(self.shapes);
    }
}
