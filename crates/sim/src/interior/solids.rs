//! Unlit geometry, and the shapes that it is made from.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Vec2, Vec3};

/// Metres between vertices on a large face. Light is stored in vertices, so this is its resolution.
pub const GRAIN: f32 = 0.52;

#[derive(Clone, Copy)]
pub struct Finish {
    /// Linear RGB.
    pub color: Vec3,
    /// It shows its own colour, whatever light falls on it.
    pub glows: bool,
    pub casts_shadow: bool,
}

impl Finish {
    pub fn solid(color: Vec3) -> Self {
        Self { color, glows: false, casts_shadow: true }
    }

    /// For things too thin or small to cast a shadow that vertices could hold.
    pub fn slight(color: Vec3) -> Self {
        Self { color, glows: false, casts_shadow: false }
    }
}

pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub finish: Finish,
}

#[derive(Default)]
pub struct Solids {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

/// From `from` to `to`, both included, in equal steps of at most `step`.
pub fn stops(from: f32, to: f32, step: f32) -> Vec<f32> {
    let count = ((to - from) / step - 0.01).ceil().max(1.0) as u32;
    (0..count).map(|index| from + (to - from) * index as f32 / count as f32).chain([to]).collect()
}

/// The two axes of a face whose normal is along `axis`, in the order that winds it outwards.
pub fn face_axes(axis: usize, positive: bool) -> [usize; 2] {
    let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
    if positive { [u, v] } else { [v, u] }
}

impl Solids {
    /// A grid of quads whose front is towards `u` × `v`. `vertex` gives a position and a normal.
    pub fn sheet<U: Copy, V: Copy>(
        &mut self,
        us: &[U],
        vs: &[V],
        finish: Finish,
        vertex: impl Fn(U, V) -> (Vec3, Vec3),
    ) {
        let (first, width) = (self.vertices.len() as u32, us.len() as u32);
        let grid = vs.iter().flat_map(|&v| us.iter().map(move |&u| (u, v))).map(|(u, v)| vertex(u, v));
        self.vertices.extend(grid.map(|(position, normal)| Vertex { position, normal, finish }));
        for corner in (0..vs.len() as u32 - 1).flat_map(|v| (0..width - 1).map(move |u| first + v * width + u)) {
            for ids in [[corner, corner + 1, corner + width + 1], [corner, corner + width + 1, corner + width]] {
                let [a, b, c] = ids.map(|id| self.vertices[id as usize].position);
                if a != b && b != c && c != a {
                    self.triangles.push(ids);
                }
            }
        }
    }

    /// A box that stands on the origin of `frame`, with edges rounded to `radius`.
    pub fn block(&mut self, frame: Affine3A, size: Vec3, radius: f32, finish: Finish) {
        let half = size / 2.0;
        let radius = radius.min(half.min_element() * 0.98);
        let core = half - radius;
        // Thin bars get no more light from more vertices.
        let grain = if size.element_sum() - size.max_element() < 0.25 { 2.6 * GRAIN } else { 1.1 * GRAIN };
        let lines = [0, 1, 2].map(|axis| {
            // Across a thin cushion, the two rounded edges meet.
            let is_thin = radius > 0.0 && core[axis] < 0.3 * radius;
            let flat = if is_thin { vec![0.0] } else { stops(-core[axis], core[axis], grain) };
            if radius > 0.0 { [&[-half[axis]], &flat[..], &[half[axis]]].concat() } else { flat }
        });
        for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
            let ([u, v], outwards) = (face_axes(axis, sign > 0.0), Vec3::AXES[axis] * sign);
            self.sheet(&lines[u], &lines[v], finish, |along_u, along_v| {
                let point = outwards * half + Vec3::AXES[u] * along_u + Vec3::AXES[v] * along_v;
                let inner = point.clamp(-core, core);
                let normal = (point - inner).normalize_or(outwards);
                (frame.transform_point3(inner + normal * radius + Vec3::Y * half.y), frame.transform_vector3(normal))
            });
        }
    }

    /// A box between two corners, a hair smaller so that its faces do not lie in those of its neighbours.
    pub fn between(&mut self, frame: Affine3A, min: Vec3, max: Vec3, finish: Finish) {
        let base = Affine3A::from_translation(min.midpoint(max).with_y(min.y + 0.001));
        self.block(frame * base, max - min - 0.002, 0.0, finish);
    }

    /// `taper` is the top's width as a share of the base's.
    pub fn cylinder(&mut self, frame: Affine3A, size: Vec3, taper: f32, finish: Finish) {
        let sides = sides_for(size.x.max(size.z) * taper.max(1.0));
        let cap = |radius: f32, height, up: f32| {
            let radii = stops(0.0, radius, GRAIN * 1.6 / size.x.max(size.z));
            let mut rings: Vec<_> = radii.into_iter().map(|ring| [Vec2::new(ring, height), Vec2::Y * up]).collect();
            if up > 0.0 {
                rings.reverse();
            }
            rings
        };
        let outwards = Vec2::new(1.0, (1.0 - taper) / 2.0);
        let side = vec![[Vec2::X, outwards], [Vec2::new(taper, 1.0), outwards]];
        for profile in [cap(1.0, 0.0, -1.0), side, cap(taper, 1.0, 1.0)] {
            self.lathe(frame, size, sides, &profile, finish);
        }
    }

    pub fn ball(&mut self, frame: Affine3A, size: Vec3, finish: Finish) {
        let sides = sides_for(size.max_element()).min(12);
        let ring = |index: u32| {
            let (sin, cos) = (PI * index as f32 / (sides / 2) as f32).sin_cos();
            [Vec2::new(sin.max(0.0), (1.0 - cos) / 2.0), Vec2::new(sin, -cos)]
        };
        self.lathe(frame, size, sides, &(0..=sides / 2).map(ring).collect::<Vec<_>>(), finish);
    }

    /// A pointed blade along Y, thin in Z.
    pub fn leaf(&mut self, frame: Affine3A, size: Vec3, finish: Finish) {
        let profile = [(0.0, 0.0), (1.0, 0.35), (0.8, 0.7), (0.0, 1.0)].map(|ring| [ring.into(), Vec2::X]);
        self.lathe(frame, size, 4, &profile, finish);
    }

    /// Turns a profile about Y. Each ring is its radius and height as shares of `size`, and its normal.
    fn lathe(&mut self, frame: Affine3A, size: Vec3, sides: u32, profile: &[[Vec2; 2]], finish: Finish) {
        let around: Vec<_> = (0..=sides).map(|side| (TAU * (side % sides) as f32 / sides as f32).sin_cos()).collect();
        self.sheet(&around, profile, finish, |(sin, cos), [ring, normal]| {
            let position = Vec3::new(sin * ring.x / 2.0, ring.y, cos * ring.x / 2.0) * size;
            let normal = (Vec3::new(sin * normal.x, normal.y, cos * normal.x) / size).normalize();
            (frame.transform_point3(position), frame.transform_vector3(normal))
        });
    }
}

fn sides_for(diameter: f32) -> u32 {
    match diameter {
        ..0.07 => 5,
        ..0.2 => 8,
        ..0.5 => 12,
        ..1.2 => 20,
        _ => 24,
    }
}
