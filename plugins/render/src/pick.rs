//! What lies under a pixel. Picking runs on the CPU, so it answers within the frame and in f64.

use bevy::{
    math::{DVec3, Vec2},
    prelude::Entity,
};
use canvas_spatial::{cloud::Picked, ray::Ray};

use crate::{CloudDraw, Drawn, LinesDraw, MeshDraw, Quad, Scene, TreeDraw};

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub owner: Entity,
    /// On the canvas.
    pub point: DVec3,
    pub distance: f64,
    /// For lines: the segment's index, plus the share of the way along it.
    pub along: Option<f64>,
    /// For a mesh: a corner that is close to `point`, on the canvas.
    pub corner: Option<DVec3>,
    /// For a cloud: the point, in the cloud's own frame.
    pub picked: Option<Picked>,
}

/// A corner draws the ruler from this many of the ray's radii away.
const CORNER_RADII: f64 = 1.6;

impl Hit {
    pub fn at(owner: Entity, ray: &Ray, distance: f64) -> Self {
        Self { owner, point: ray.at(distance), distance, along: None, corner: None, picked: None }
    }
}

/// A hit in a thing's own frame, which has no owner yet.
fn touch(ray: &Ray, distance: f64) -> Hit {
    Hit::at(Entity::PLACEHOLDER, ray, distance)
}

impl Scene {
    /// The distance to the nearest board or card under `pixel`, which is much quicker to find than a whole pick.
    pub fn board_at(&self, pixel: Vec2) -> Option<f64> {
        let is_board = |drawn: &Drawn<Quad>, ray: &Ray| quad(drawn, ray).filter(|_| drawn.draw.solid);
        nearest(hits(&self.quads, self.lens.ray(pixel), is_board)).map(|hit| hit.distance)
    }

    pub fn pick(&self, pixel: Vec2) -> Option<Hit> {
        let ray = self.lens.ray(pixel);
        let points = hits(&self.clouds, ray, cloud).chain(hits(&self.trees, ray, tree));
        let surfaces = nearest(hits(&self.meshes, ray, mesh).chain(points));
        // Of quads in one plane, the last drawn is on top.
        let quads =
            hits(&self.quads, ray, quad).reduce(|a, b| if b.distance <= a.distance * (1.0 + 1e-9) { b } else { a });
        let front = nearest(surfaces.into_iter().chain(quads));
        let on_board = front.is_some_and(|front| self.board_at(pixel).is_some_and(|board| board <= front.distance));
        // Lines show through a world's surfaces, so there they are picked first.
        let line = nearest(hits(&self.lines, ray, lines));
        line.filter(|line| front.is_none_or(|front| !on_board || line.distance < front.distance)).or(front)
    }
}

fn nearest(hits: impl Iterator<Item = Hit>) -> Option<Hit> {
    hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
}

fn hits<T>(all: &[Drawn<T>], ray: Ray, test: fn(&Drawn<T>, &Ray) -> Option<Hit>) -> impl Iterator<Item = Hit> {
    all.iter().filter_map(move |drawn| {
        let owner = drawn.owner?;
        let (hit, placed) = (test(drawn, &ray.transformed(&drawn.to_canvas.inverse()))?, |point| {
            drawn.to_canvas.transform_point3(point)
        });
        Some(Hit { owner, point: placed(hit.point), corner: hit.corner.map(placed), ..hit })
    })
}

fn mesh(Drawn { draw, to_canvas, .. }: &Drawn<MeshDraw>, ray: &Ray) -> Option<Hit> {
    let clip = draw.clip.in_frame(to_canvas);
    let (distance, corners) =
        draw.model.surface.pick(ray, |point, front| clip.keeps(point) && (front || !draw.hides_backs))?;
    let (hit, reach) = (touch(ray, distance), CORNER_RADII * ray.radius(distance));
    let away = |corner: &DVec3| corner.distance(hit.point);
    let near = corners.into_iter().filter(|corner| away(corner) <= reach && clip.keeps(*corner));
    Some(Hit { corner: near.min_by(|a, b| away(a).total_cmp(&away(b))), ..hit })
}

fn cloud(Drawn { draw, to_canvas, .. }: &Drawn<CloudDraw>, ray: &Ray) -> Option<Hit> {
    let clip = draw.clip.in_frame(to_canvas);
    draw.cloud.pick(ray, |point| clip.keeps(point)).map(|picked| point(ray, picked))
}

fn tree(Drawn { draw, to_canvas, .. }: &Drawn<TreeDraw>, ray: &Ray) -> Option<Hit> {
    let clip = draw.whole.clip.in_frame(to_canvas);
    draw.pick(ray, |point| clip.keeps(point)).map(|picked| point(ray, picked))
}

fn point(ray: &Ray, picked: Picked) -> Hit {
    Hit { point: picked.position, picked: Some(picked), ..touch(ray, picked.distance) }
}

fn quad(Drawn { draw, .. }: &Drawn<Quad>, ray: &Ray) -> Option<Hit> {
    let touch = touch(ray, ray.hit_plane(DVec3::ZERO, DVec3::Z)?);
    draw.rect.contains(touch.point.truncate().as_vec2()).then_some(touch)
}

/// Of the segments under the pointer, the one closest to its middle.
fn lines(Drawn { draw, .. }: &Drawn<LinesDraw>, ray: &Ray) -> Option<Hit> {
    draw.lines.bounds.filter(|bounds| ray.may_hit(bounds))?;
    let touches = draw.range.clone().filter_map(|index| {
        let segment = &draw.lines.segments[index];
        let [start, end] = [segment.start, segment.end].map(|offset| draw.lines.origin + offset.as_dvec3());
        let share = ray.nearest_on_segment(start, end);
        let point = start.lerp(end, share);
        Some(Hit { point, along: Some(index as f64 + share), ..touch(ray, ray.hit_point(point)?) })
    });
    let miss = |touch: &Hit| ray.at(touch.distance).distance(touch.point) / ray.radius(touch.distance);
    touches.min_by(|a, b| miss(a).total_cmp(&miss(b)))
}
