//! Places each room's furniture, and turns its parts into solids.

use canvas_model::{Bounds, OrientedBox, Pose};
use fastrand::Rng;
use glam::{Affine3A, EulerRot, Quat, Vec3};

use super::{
    description::{Description, Mirror, Part, Placement, Shape},
    palette::Palette,
    solids::{Finish, Solids},
};

const MAX_TRIANGLES: usize = 500_000;
const MAX_PLACEMENTS: usize = 10_000;
const MAX_NESTING: u8 = 8;
/// Parts shrink by this on every side, so that two which touch share no plane.
const HAIR: f32 = 0.0008;
/// A part casts a shadow if two of its sides are at least this long.
const SHADOW_SIZE: f32 = 0.22;
const GOLDEN_ANGLE: f32 = 2.399_963;

#[derive(Default)]
pub struct Furnished {
    pub objects: Vec<OrientedBox>,
    /// The middle of each part that glows.
    pub lamps: Vec<Vec3>,
}

struct Furnisher<'a> {
    plan: &'a Description,
    palette: &'a Palette,
    rng: &'a mut Rng,
    solids: &'a mut Solids,
    placements: usize,
    done: Furnished,
}

pub fn build(plan: &Description, palette: &Palette, rng: &mut Rng, solids: &mut Solids) -> Result<Furnished, String> {
    let mut furnisher = Furnisher { plan, palette, rng, solids, placements: 0, done: Furnished::default() };
    for placement in plan.rooms.iter().flat_map(|room| &room.furniture) {
        furnisher.place(placement, Affine3A::IDENTITY, 0)?;
    }
    Ok(furnisher.done)
}

impl Furnisher<'_> {
    fn place(&mut self, placement: &Placement, parent: Affine3A, depth: u8) -> Result<(), String> {
        let name = placement.kind.pick(self.rng);
        self.placements += 1;
        if depth > MAX_NESTING {
            return Err(format!("kind {name:?}: it comes with itself, or is nested more than {MAX_NESTING} deep"));
        }
        if self.placements > MAX_PLACEMENTS {
            return Err(format!("kind {name:?}: the scene passes the limit of {MAX_PLACEMENTS} pieces of furniture"));
        }
        if self.rng.f32() >= placement.chance {
            return Ok(());
        }
        let turn =
            Quat::from_rotation_y((placement.turn + placement.askew * (2.0 * self.rng.f32() - 1.0)).to_radians());
        let frame = parent
            * Affine3A::from_rotation_translation(turn, Vec3::new(placement.at.x, placement.lift, placement.at.y));
        let (kind, first) = (&self.plan.kinds[name], self.solids.vertices.len());
        for part in &kind.parts {
            for copy in copies(part) {
                self.add(part, frame * copy, kind.flat);
                if self.solids.triangles.len() > MAX_TRIANGLES {
                    return Err(format!("kind {name:?}: the scene passes the limit of {MAX_TRIANGLES} triangles"));
                }
            }
        }
        if let Some(label) = &kind.label {
            self.list(label, frame, first);
        }
        kind.with.iter().try_for_each(|companion| self.place(companion, frame, depth + 1))
    }

    /// Lists the vertices from `first` on as one object.
    fn list(&mut self, label: &str, frame: Affine3A, first: usize) {
        let inverse = frame.inverse();
        let local = self.solids.vertices[first..].iter().map(|vertex| inverse.transform_point3(vertex.position).into());
        self.done.objects.extend(Bounds::around(local).map(|bounds| OrientedBox {
            center: Pose {
                position: frame.transform_point3(bounds.center().as_vec3()).into(),
                rotation: Quat::from_affine3a(&frame).as_dquat().normalize(),
            },
            size: bounds.size().as_vec3(),
            label: label.into(),
        }));
    }

    fn add(&mut self, part: &Part, frame: Affine3A, flat: bool) {
        let middle_side = part.size.element_sum() - part.size.max_element() - part.size.min_element();
        let casts_shadow = !flat && !part.glows && middle_side >= SHADOW_SIZE;
        let finish = Finish { color: self.paint(part), glows: part.glows, casts_shadow };
        let (frame, size) = (frame * Affine3A::from_translation(Vec3::Y * HAIR), part.size - 2.0 * HAIR);
        match part.shape {
            Shape::Box => self.solids.block(frame, size, part.round, finish),
            Shape::Cylinder => self.solids.cylinder(frame, size, part.taper, finish),
            Shape::Ball => self.solids.ball(frame, size, finish),
            Shape::Books => self.add_books(part, frame),
            Shape::Leaves => self.add_leaves(part, frame),
        }
        if part.glows {
            self.done.lamps.push(frame.transform_point3(Vec3::Y * size.y / 2.0));
        }
    }

    fn paint(&mut self, part: &Part) -> Vec3 {
        self.palette.get(part.paint.pick(self.rng))
    }

    fn add_books(&mut self, part: &Part, frame: Affine3A) {
        let (mut x, end) = (-part.size.x / 2.0, part.size.x / 2.0);
        loop {
            let thickness = 0.035 + 0.04 * self.rng.f32();
            if x + thickness > end {
                return;
            }
            let share = 0.72 + 0.28 * self.rng.f32();
            let size = Vec3::new(thickness - 0.003, part.size.y * share, part.size.z * share);
            let finish = Finish::slight(self.paint(part));
            self.solids.block(frame * Affine3A::from_translation(Vec3::X * (x + thickness / 2.0)), size, 0.0, finish);
            x += thickness;
        }
    }

    /// Upright and tall in the middle, and lower and leaning further out around it.
    fn add_leaves(&mut self, part: &Part, frame: Affine3A) {
        let count = (6.0 + 12.0 * part.size.y).min(24.0) as u32;
        let spin = self.rng.f32() * 6.0;
        for index in 0..count {
            let out = ((index as f32 + 0.5) / count as f32).sqrt();
            let around = Quat::from_rotation_y(spin + GOLDEN_ANGLE * index as f32);
            let tip = Vec3::new(0.0, 1.0 - 0.7 * out * out * (0.7 + 0.3 * self.rng.f32()), out / 2.0);
            let tip = around * tip * part.size;
            let (root, finish) = (Vec3::Y * tip.y * 0.45 * (1.0 - out), Finish::slight(self.paint(part)));
            let (direction, length) = (tip - root).normalize_and_length();
            let rotation = Quat::from_rotation_arc(Vec3::Y, direction) * around;
            let size = Vec3::new(0.24 * part.size.x, length, 0.02 * part.size.x);
            self.solids.leaf(frame * Affine3A::from_rotation_translation(rotation, root), size, finish);
        }
    }
}

/// Where each copy of a part stands. Mirroring moves and turns a part without turning it inside out.
fn copies(part: &Part) -> impl Iterator<Item = Affine3A> {
    let signs: &[(f32, f32)] = match part.mirror {
        None => &[(1.0, 1.0)],
        Some(Mirror::X) => &[(1.0, 1.0), (-1.0, 1.0)],
        Some(Mirror::Z) => &[(1.0, 1.0), (1.0, -1.0)],
        Some(Mirror::Xz) => &[(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)],
    };
    (0..part.count).flat_map(move |index| {
        signs.iter().map(move |&(x, z)| {
            let angles = (part.rotate * Vec3::new(z, x * z, x)).map(f32::to_radians);
            let position = (part.at + part.step * f32::from(index)) * Vec3::new(x, 1.0, z);
            Affine3A::from_rotation_translation(Quat::from_euler(EulerRot::YXZ, angles.y, angles.x, angles.z), position)
        })
    })
}
