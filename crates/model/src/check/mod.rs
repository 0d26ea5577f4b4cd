//! The one place where commands and rows are checked, whichever way they came in.

use std::collections::HashSet;

use glam::{DVec3, Vec3};

use crate::{
    Board, Command, Cut, Entry, Image, ImageEncoding, LayerData, Mesh, Placement, Pose, Style, WorldInfo, limits,
};

/// Why input was not accepted.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

type Checked = Result<(), Refusal>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(Refusal(format!($($message)+)));
        }
    };
}

mod activity;
mod agent;
mod library;
mod person;
mod refresh;
mod sharing;
mod tour;

impl Command {
    pub fn check(&self) -> Checked {
        match self {
            Self::OpenWorld { info, .. } => info.check(),
            Self::Log { entries, .. } => entries.iter().try_for_each(Entry::check),
            Self::PutBoard { board, .. } => board.check(),

            Self::Plot { path, .. } => name("a layer's path", path),
            Self::SaveView(view) => view.camera.iter().try_for_each(crate::Orbit::check),
            Self::Agent(call) => call.check(),
            Self::Arrange { steps, .. } => steps.iter().try_for_each(crate::Step::check),
            Self::Library(order) => order.check(),
            Self::Refresh(order) => order.check(),
            Self::Sharing(order) => order.check(),
            Self::Traces(crate::TraceOrder::Add(spans)) => spans.iter().try_for_each(crate::Span::check),
            Self::Chat(order) => order.check(),
            _ => Ok(()),
        }
    }
}

impl crate::WorldLook {
    pub fn check(&self) -> Checked {
        match self.cut {
            Cut::At(height) => {
                require!(height.is_finite(), "the cut's height is not finite");
            }
            Cut::Slice { middle, thickness } => {
                require!((middle + thickness).is_finite() && thickness > 0.0, "the slice is empty or not finite");
            }
            Cut::Auto | Cut::Off => {}
        }
        self.clip_box.iter().try_for_each(|bounds| place(bounds.min).and(place(bounds.max)))?;
        self.styles.values().try_for_each(Style::check)
    }
}

impl WorldInfo {
    pub fn check(&self) -> Checked {
        name("a world's name", &self.name)?;
        let is_usable = |unit: DVec3| unit.to_array().iter().all(|metres| (1e-6..=1e6).contains(metres));
        require!(self.unit.is_none_or(is_usable), "a world's unit must be a millionth of a metre to a million");
        self.bounds.iter().try_for_each(|bounds| place(bounds.min).and(place(bounds.max)))
    }
}

impl Entry {
    pub fn check(&self) -> Checked {
        let (path, content) = match self {
            Self::Declare(spec) => (&spec.key.path, spec.style.check()),
            Self::Row(row) => (&row.path, time(row.time.nanos).and(row.data.check())),
        };
        name("a layer's path", path)?;
        content.map_err(|refusal| Refusal(format!("layer {path:?}: {refusal}")))
    }
}

impl LayerData {
    pub fn check(&self) -> Checked {
        match self {
            Self::Mesh(mesh) => mesh.check(),
            Self::Points(points) => {
                offsets(points.origin, &points.positions)?;
                none_or_each("colours", points.colors.len(), points.positions.len())?;
                for attribute in &points.attributes {
                    none_or_each(&attribute.name, attribute.values.count(), points.positions.len())?;
                }
                none_or_each("intensities", points.intensities.len(), points.positions.len())
            }
            Self::Trajectory(path) => {
                require!(path.times.is_sorted(), "the times are not in order");
                path.times.last().copied().map_or(Ok(()), time)?;
                path.positions.iter().copied().try_for_each(place)?;
                none_or_each("rotations", path.rotations.len(), path.positions.len())?;
                none_or_each("times", path.times.len(), path.positions.len())
            }
            Self::Pose(pose) => pose.check(),
            Self::Camera(camera) => {
                let finite = [camera.fx, camera.fy, camera.cx, camera.cy].iter().all(|value| value.is_finite());
                require!(finite && camera.fx > 0.0 && camera.fy > 0.0, "the focal lengths must be positive and finite");
                sides(camera.width, camera.height)
            }
            Self::Image(image) => image.check(),
            Self::Depth(depth) => grid(depth.width, depth.height, 1, depth.metres.len()),
            Self::Occupancy(map) => {
                level(&map.corner, map.resolution).and(grid(map.columns, map.rows, 1, map.cells.len()))
            }
            Self::ValueMap(map) => {
                let is_span = |[low, high]: [f32; 2]| low < high && (high - low).is_finite();
                require!(map.range.is_none_or(is_span), "the range must be finite, and rise");
                level(&map.corner, map.resolution).and(grid(map.columns, map.rows, 1, map.values.len()))
            }
            Self::ClassMap(map) => {
                level(&map.corner, map.resolution).and(grid(map.columns, map.rows, 1, map.ids.len()))
            }
            Self::Mask(mask) => grid(mask.width, mask.height, 1, mask.ids.len()),
            Self::Detections(found) => {
                require!(found.iter().flat_map(|one| one.bounds).all(f32::is_finite), "a box is not finite");
                Ok(())
            }
            Self::Probabilities(odds) => {
                let count = odds.names.len();
                require!(odds.values.len() == count, "there are {} values for {count} names", odds.values.len());
                require!(
                    odds.chosen.is_none_or(|index| (index as usize) < count),
                    "the chosen index is beyond the {count} names"
                );
                Ok(())
            }
            Self::Boxes(boxes) => boxes.iter().try_for_each(|one| one.center.check().and(place(one.size.as_dvec3()))),
            Self::Scalar(_) => Ok(()),
            Self::Text(text) => text.position.map_or(Ok(()), place),
            Self::Board(board) => board.check(),
            Self::Span(span) => span.check(),
        }
    }
}

impl Mesh {
    fn check(&self) -> Checked {
        for part in &self.parts {
            let count = part.positions.len();
            offsets(self.origin, &part.positions)?;
            none_or_each("normals", part.normals.len(), count)?;
            none_or_each("colours", part.colors.len(), count)?;
            none_or_each("texture coordinates", part.uvs.len(), count)?;
            let highest = part.triangles.as_flattened().iter().max();
            require!(highest.is_none_or(|&id| (id as usize) < count), "a triangle names a vertex beyond the {count}");
            require!(part.texture.is_none_or(|id| (id as usize) < self.textures.len()), "a texture is missing");
        }
        self.textures.iter().try_for_each(Image::check)
    }
}

impl Image {
    fn check(&self) -> Checked {
        match self.encoding {
            ImageEncoding::Rgb8 => grid(self.width, self.height, 3, self.data.len()),
            ImageEncoding::Rgba8 => grid(self.width, self.height, 4, self.data.len()),
            ImageEncoding::Png | ImageEncoding::Jpeg => sides(self.width, self.height),
        }
    }
}

impl Board {
    pub fn check(&self) -> Checked {
        let (count, most) = (self.components.len(), limits::COMPONENTS_PER_BOARD);
        require!(count <= most, "board {:?} has {count} components; the limit is {most}", self.id);
        self.check_any_size()
    }

    fn check_any_size(&self) -> Checked {
        name("a board's id", &self.id)?;
        let most = limits::BOARD_COLUMNS;
        require!((1..=most).contains(&self.columns), "board {:?} must have 1 to {most} columns", self.id);
        let mut ids = HashSet::new();
        for component in &self.components {
            let (id, most) = (&component.id, limits::CARD_ROWS);
            name("a component's id", id)?;
            require!(ids.insert(id), "board {:?} has two components with the id {id:?}", self.id);
            require!(
                component.span.is_none_or(|[_, rows]| rows <= most),
                "component {id:?} is taller than the limit of {most} rows"
            );
        }
        Ok(())
    }
}

impl Pose {
    fn check(&self) -> Checked {
        require!(self.is_valid(), "a pose needs a finite position and a quaternion that is not zero");
        place(self.position)
    }
}

impl Placement {
    pub fn check(&self) -> Checked {
        require!((1e-6..=1e6).contains(&self.scale), "the scale must be between a millionth and a million");
        Pose { position: self.position, rotation: self.rotation }.check()
    }
}

impl Style {
    pub fn check(&self) -> Checked {
        require!(self.size.is_none_or(|size| (0.1..=64.0).contains(&size)), "the size must be 0.1 to 64 pixels");
        require!(self.opacity.is_none_or(|opacity| (0.0..=1.0).contains(&opacity)), "the opacity must be 0 to 1");
        Ok(())
    }
}

impl crate::Orbit {
    fn check(&self) -> Checked {
        require!(self.radius > 0.0, "the camera's distance must be positive");
        place(self.focus).and(place(DVec3::new(self.yaw, self.pitch, self.radius)))
    }
}

fn name(what: &str, text: &str) -> Checked {
    require!((1..=limits::PATH_BYTES).contains(&text.len()), "{what} must be 1 to {} bytes long", limits::PATH_BYTES);
    Ok(())
}

fn time(nanos: u64) -> Checked {
    require!(nanos <= limits::NANOS, "the time {nanos} ns is past the limit of {} ns", limits::NANOS);
    Ok(())
}

fn place(position: DVec3) -> Checked {
    let near = position.is_finite() && position.abs().max_element() <= limits::DISTANCE;
    require!(near, "the position {position:?} is not finite, or is beyond {:e} m", limits::DISTANCE);
    Ok(())
}

fn offsets(origin: DVec3, positions: &[Vec3]) -> Checked {
    place(origin)?;
    positions.iter().try_for_each(|offset| place(origin + offset.as_dvec3()))
}

fn level(corner: &Pose, resolution: f32) -> Checked {
    require!(resolution.is_finite() && resolution > 0.0, "the resolution must be positive");
    corner.check()
}

fn none_or_each(what: &str, count: usize, positions: usize) -> Checked {
    require!(count == 0 || count == positions, "there are {count} {what} for {positions} positions");
    Ok(())
}

fn sides(width: u32, height: u32) -> Checked {
    let allowed = 1..=limits::IMAGE_SIDE;
    let fits = allowed.contains(&width) && allowed.contains(&height);
    require!(fits, "the size is {width}×{height}; each side must be 1 to {}", limits::IMAGE_SIDE);
    Ok(())
}

fn grid(width: u32, height: u32, per_cell: usize, count: usize) -> Checked {
    sides(width, height)?;
    let needed = width as usize * height as usize * per_cell;
    require!(count == needed, "{width}×{height} needs {needed} values, but there are {count}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Depth, MeshPart, Points, Time};

    #[test]
    fn a_refusal_names_the_layer_and_the_cause() {
        let part =
            MeshPart { positions: vec![Vec3::ZERO].into(), triangles: vec![[0, 0, 1]].into(), ..Default::default() };
        let cases = [
            (LayerData::Depth(Depth { width: 2, height: 2, metres: vec![1.0].into() }), "2×2 needs 4 values"),
            (LayerData::Mesh(Mesh { parts: vec![part], ..Default::default() }), "names a vertex beyond"),
            (LayerData::Points(Points { positions: vec![Vec3::NAN].into(), ..Default::default() }), "not finite"),
            (
                LayerData::Pose(Pose { position: DVec3::ZERO, rotation: glam::DQuat::from_array([0.0; 4]) }),
                "quaternion",
            ),
        ];
        for (data, cause) in cases {
            let refusal = Entry::row("a/b", Time::default(), data).check().unwrap_err().0;
            assert!(refusal.starts_with("layer \"a/b\": ") && refusal.contains(cause), "{refusal}");
        }
    }
}
