//! Cuts triangles into the columns of the heightfield.
//!
//! When a triangle ends exactly on the border of a cell, rerecast's own step repeats its last piece in the next one.
//! That thickens the walls of houses with round measures.

use glam::Vec3;
use rerecast::{AreaType, Heightfield, Span, TriMesh};

const X: usize = 0;
const Z: usize = 2;

pub fn rasterize(field: &mut Heightfield, soup: &TriMesh, climb: u16) {
    let (origin, top) = (field.aabb.min, field.aabb.max.y - field.aabb.min.y);
    let cells_per_metre = 1.0 / field.cell_height;
    let (mut rows, mut cells) = (Slicer::new(field, Z, field.height), Slicer::new(field, X, field.width));
    for (ids, &area) in soup.indices.iter().zip(&soup.area_types) {
        rows.slice(&ids.to_array().map(|id| soup.vertices[id as usize].into()), |z, row| {
            cells.slice(row, |x, piece| {
                let [low, high] = range(piece, 1).map(|y| y - origin.y);
                if high >= 0.0 && low <= top {
                    let min = (low * cells_per_metre).floor() as u16;
                    let max = ((high.min(top) * cells_per_metre).ceil() as u16).max(min + 1);
                    insert(field, x + z * usize::from(field.width), Span { min, max, area, next: None }, climb);
                }
            });
        });
    }
}

/// Cuts convex polygons at the borders of the cells along one axis.
struct Slicer {
    axis: usize,
    origin: f32,
    cell_size: f32,
    last_cell: usize,
    /// Kept between polygons, for their memory.
    buffers: [Vec<Vec3>; 3],
}

impl Slicer {
    fn new(field: &Heightfield, axis: usize, cells: u16) -> Self {
        let (origin, cell_size) = (field.aabb.min[axis], field.cell_size);
        Self { axis, origin, cell_size, last_cell: usize::from(cells) - 1, buffers: Default::default() }
    }

    fn slice(&mut self, polygon: &[Vec3], mut visit: impl FnMut(usize, &[Vec3])) {
        let cell = |place: f32| (((place - self.origin) * (1.0 / self.cell_size)) as usize).min(self.last_cell);
        let [first, last] = range(polygon, self.axis).map(cell);
        let [rest, piece, beyond] = &mut self.buffers;
        polygon.clone_into(rest);
        for cell in first..=last {
            let border = self.origin + cell as f32 * self.cell_size + self.cell_size;
            split(rest, |point| border - point[self.axis], piece, beyond);
            std::mem::swap(rest, beyond);
            if piece.len() >= 3 {
                visit(cell, piece);
            }
        }
    }
}

/// Parts a polygon into where `depth` is positive and where it is negative.
fn split(polygon: &[Vec3], depth: impl Fn(Vec3) -> f32, near: &mut Vec<Vec3>, far: &mut Vec<Vec3>) {
    near.clear();
    far.clear();
    let Some(mut from) = polygon.last().copied() else { return };
    for &to in polygon {
        let (before, after) = (depth(from), depth(to));
        let crosses = (before >= 0.0) != (after >= 0.0);
        if crosses {
            let crossing = from + (to - from) * (before / (before - after));
            near.push(crossing);
            far.push(crossing);
        }
        let is_on_border = after == 0.0 && !crosses;
        if after > 0.0 || is_on_border {
            near.push(to);
        }
        if after < 0.0 || is_on_border {
            far.push(to);
        }
        from = to;
    }
}

fn range(points: &[Vec3], axis: usize) -> [f32; 2] {
    points.iter().fold([f32::MAX, f32::MIN], |[min, max], point| [min.min(point[axis]), max.max(point[axis])])
}

/// Adds a span to its column, where it swallows those that it touches.
fn insert(field: &mut Heightfield, column: usize, mut span: Span, climb: u16) {
    let mut below = None;
    span.next = field.spans[column];
    while let Some(key) = span.next.filter(|&key| field.span(key).min <= span.max) {
        let other = field.span(key).clone();
        span.next = other.next;
        if other.max < span.min {
            below = Some(key);
            continue;
        }
        (span.min, span.max) = (span.min.min(other.min), span.max.max(other.max));
        if span.max - other.max <= climb {
            span.area = AreaType(span.area.0.max(other.area.0));
        }
        field.allocated_spans.remove(key);
    }
    let key = Some(field.allocated_spans.insert(span));
    match below {
        Some(below) => field.span_mut(below).next = key,
        None => field.spans[column] = key,
    }
}

#[cfg(test)]
mod tests {
    use glam::{UVec3, Vec3A};
    use rerecast::{Aabb3d, HeightfieldBuilder};

    use super::*;

    #[test]
    fn a_triangle_that_ends_short_of_a_border_stays_out_of_the_next_cell() {
        let aabb = Aabb3d { min: Vec3::new(0.0, 0.0, -11.6), max: Vec3::ONE };
        for row in 2..200 {
            let end = (aabb.min.z + f32::from(row - 1) * 0.05 + 0.05).next_down();
            let soup = TriMesh {
                vertices: vec![Vec3A::new(0.0, 0.5, -11.6), Vec3A::new(0.0, 0.5, end), Vec3A::new(1.0, 0.5, end)],
                indices: vec![UVec3::new(0, 1, 2)],
                area_types: vec![AreaType::DEFAULT_WALKABLE],
            };
            let mut field = HeightfieldBuilder { aabb, cell_size: 0.05, cell_height: 0.2 }.build().unwrap();
            rasterize(&mut field, &soup, 1);
            let is_filled = |z| (0..field.width).any(|x| field.span_at(x, z).is_some());
            assert!(is_filled(row - 1) && !is_filled(row), "row {row}");
        }
    }
}
