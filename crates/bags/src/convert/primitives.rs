//! What ROS's markers and Foxglove's scene entities look like.

use canvas_model::{Bounds, LayerData, Mesh, OrientedBox};
use glam::{DVec3, Vec3};

use super::{
    poses::pose_of,
    shapes::{Color, Shapes},
    shortened,
};
use crate::{Result, schema::Value};

const ARROW: usize = 0;
const CUBE: usize = 1;
const SPHERE: usize = 2;
const CYLINDER: usize = 3;
const LINE_STRIP: usize = 4;
const LINE_LIST: usize = 5;
const CUBE_LIST: usize = 6;
const SPHERE_LIST: usize = 7;
const POINTS: usize = 8;
const TEXT: usize = 9;
const MESH_RESOURCE: usize = 10;
const TRIANGLE_LIST: usize = 11;
const ARROW_STRIP: usize = 12;

/// RViz's share of an arrow's length that is its head.
const HEAD_SHARE: f64 = 0.23;
/// For lines whose width is in pixels.
const METRES_PER_PIXEL: f64 = 0.01;
/// Of alpha.
const LEAST_SOLID: f64 = 0.6;
const POSE_COLOR: Color = [235, 87, 60];
const LONGEST_LABEL: usize = 256;

type Vertex = (DVec3, Color);

fn color(value: &Value) -> Color {
    ["r", "g", "b"].map(|channel| (value[channel].number() * 255.0).round() as u8)
}

fn is_visible(value: &Value) -> bool {
    value["color"]["a"].number() > 0.0 || value["colors"].count() > 0 || !value["color"].exists()
}

/// In the order of its `indices`, if it has any. Colours are for each point, for each triangle, or for all.
fn vertices(value: &Value) -> Vec<Vertex> {
    let (points, colors) = (value["points"].items(), value["colors"].items());
    let shared = if colors.len() * 3 == points.len() { 3 } else { 1 };
    let vertex = |index: usize| {
        Some((points.get(index)?.vector(), color(colors.get(index / shared).unwrap_or(&value["color"]))))
    };
    match value["indices"].count() {
        0 => (0..points.len()).filter_map(vertex).collect(),
        _ => {
            value["indices"].numbers().map(|index| vertex(index as usize).unwrap_or((DVec3::NAN, POSE_COLOR))).collect()
        }
    }
}

fn lines(shapes: &mut Shapes, vertices: &[Vertex], is_list: bool, width: f64) {
    vertices.windows(2).step_by(if is_list { 2 } else { 1 }).for_each(|ends| shapes.line([ends[0], ends[1]], width));
}

/// Meshes are opaque, so a box that is meant to be seen through is drawn as its edges.
fn cube(shapes: &mut Shapes, value: &Value, size: DVec3) {
    let color = color(&value["color"]);
    if !value["color"].exists() || value["color"]["a"].number() >= LEAST_SOLID {
        return shapes.cube(DVec3::ZERO, size, color);
    }
    let corners = Bounds { min: -size / 2.0, max: size / 2.0 }.corners();
    let edges = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis])).filter(|[from, to]| from != to);
    let width = (size.abs().max_element() * 0.015).min(0.08);
    edges.for_each(|ends| shapes.line(ends.map(|end| (corners[end], color)), width));
}

pub(super) fn marker(shapes: &mut Shapes, marker: &Value) {
    if !is_visible(marker) {
        return;
    }
    let (scale, color, vertices) = (marker["scale"].vector(), color(&marker["color"]), vertices(marker));
    shapes.pose = marker["pose"].pose().affine();
    shapes.expect(vertices.len());
    match marker["type"].whole() {
        ARROW if vertices.len() < 2 => {
            shapes.arrow([DVec3::ZERO, DVec3::X * scale.x], scale.y, 2.0 * scale.y, HEAD_SHARE * scale.x.abs(), color);
        }
        kind @ (ARROW | ARROW_STRIP) => {
            for pair in vertices.windows(2).take(if kind == ARROW { 1 } else { usize::MAX }) {
                let head = if scale.z > 0.0 { scale.z } else { HEAD_SHARE * pair[0].0.distance(pair[1].0) };
                shapes.arrow([pair[0].0, pair[1].0], scale.x, scale.y, head, color);
            }
        }
        CUBE => cube(shapes, marker, scale),
        SPHERE => shapes.sphere(DVec3::ZERO, scale, color),
        CYLINDER => shapes.cylinder(scale, [1.0; 2], color),
        kind @ (LINE_STRIP | LINE_LIST) => lines(shapes, &vertices, kind == LINE_LIST, scale.x),
        CUBE_LIST => vertices.into_iter().for_each(|(at, color)| shapes.cube(at, scale, color)),
        SPHERE_LIST => {
            // RViz draws these by their first scale alone, so many leave the others at zero.
            let size = if scale.min_element() > 0.0 { scale } else { DVec3::splat(scale.x) };
            vertices.into_iter().for_each(|(at, color)| shapes.sphere(at, size, color));
        }
        POINTS => vertices.into_iter().for_each(|(at, color)| shapes.dot(at, scale.x, color)),
        TRIANGLE_LIST => {
            let scale = if scale == DVec3::ZERO { DVec3::ONE } else { scale };
            vertices
                .as_chunks::<3>()
                .0
                .iter()
                .for_each(|corners| shapes.triangle(corners.map(|(at, color)| (at * scale, color))));
        }
        _ => {}
    }
}

pub(super) fn entity(shapes: &mut Shapes, entity: &Value) {
    for kind in ["arrows", "cubes", "spheres", "cylinders", "lines", "triangles"] {
        for one in entity[kind].items().iter().filter(|one| is_visible(one)) {
            let (size, color, number) = (one["size"].vector(), color(&one["color"]), |name: &str| one[name].number());
            shapes.pose = one["pose"].pose().affine();
            shapes.expect(entity[kind].count());
            match kind {
                "arrows" => {
                    let (head, tip) =
                        (number("head_length"), DVec3::X * (number("shaft_length") + number("head_length")));
                    shapes.arrow([DVec3::ZERO, tip], number("shaft_diameter"), number("head_diameter"), head, color);
                }
                "cubes" => cube(shapes, one, size),
                "spheres" => shapes.sphere(DVec3::ZERO, size, color),
                "cylinders" => {
                    let ends = [number("bottom_scale"), number("top_scale")];
                    shapes.cylinder(size, if ends == [0.0; 2] { [1.0; 2] } else { ends }, color);
                }
                "lines" => {
                    let (mut vertices, is_loop, is_list) =
                        (vertices(one), number("type") == 1.0, number("type") == 2.0);
                    vertices.extend(vertices.first().copied().filter(|_| is_loop));
                    let unit = if number("scale_invariant") != 0.0 { METRES_PER_PIXEL } else { 1.0 };
                    lines(shapes, &vertices, is_list, number("thickness") * unit);
                }
                _ => vertices(one).as_chunks().0.iter().for_each(|corners| shapes.triangle(*corners)),
            }
        }
    }
}

/// A marker's or an entity's texts, and the names of its models, which are not loaded. Also whether it has a model.
pub(super) fn labels(value: &Value) -> (Vec<OrientedBox>, bool) {
    let itself = |kind| Some(value).filter(|marker| marker["type"].exists() && marker["type"].whole() == kind);
    let label = |one: &Value, text: &str| OrientedBox {
        center: one["pose"].pose(),
        size: Vec3::ZERO,
        label: shortened(text, LONGEST_LABEL),
    };
    let texts = value["texts"].items().iter().chain(itself(TEXT)).filter(|one| is_visible(one));
    let mut models = value["models"].items().iter().chain(itself(MESH_RESOURCE)).peekable();
    let has_model = models.peek().is_some();
    let models = models.map(|one| {
        let file = one.any(&["mesh_resource", "url"]).text().rsplit('/').next().filter(|file| !file.is_empty());
        label(one, file.unwrap_or("model"))
    });
    let all = texts.map(|one| label(one, one["text"].text())).chain(models);
    (all.filter(|one| LayerData::Pose(one.center).check().is_ok()).collect(), has_model)
}

/// Poses, as arrows along their X.
pub(super) fn arrows(value: &Value) -> Result<Mesh> {
    let (poses, mut shapes) = (value.any(&["poses", "particles"]).items(), Shapes::default());
    shapes.expect(poses.len());
    let length = if shapes.is_crowd { 0.15 } else { 0.3 };
    for pose in poses {
        shapes.pose = pose_of(pose).affine();
        shapes.arrow([DVec3::ZERO, DVec3::X * length], length / 15.0, length / 5.0, length * HEAD_SHARE, POSE_COLOR);
    }
    shapes.finish()
}
