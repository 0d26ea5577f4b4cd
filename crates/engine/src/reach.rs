//! A world that names no bounds is measured by its first rows, so that it and its board find room.

use canvas_model::*;
use glam::DVec3;

use crate::{arrange, canvas::Canvas};

/// The room that is kept around something that may move, in metres.
const ROAMING: f64 = 4.0;

const FARTHEST_SIGHT: f64 = 20.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    things: Option<Bounds>,
    /// Of the poses nearest the root, with how deep their paths are. Deeper ones are relative to those.
    movers: Option<(usize, Bounds)>,
    /// How far a depth camera sees, in metres.
    sight: Option<f64>,
}

fn union(a: Option<Bounds>, b: Option<Bounds>) -> Option<Bounds> {
    a.into_iter().chain(b).reduce(Bounds::union)
}

impl Reach {
    pub fn add(&mut self, path: &str, data: &LayerData) {
        let grid = |corner: &Pose, resolution: f32, columns: u32, rows: u32| {
            let far = DVec3::new(columns.into(), 0.0, rows.into()) * f64::from(resolution);
            Some(Bounds { min: DVec3::ZERO, max: far }.transformed(&corner.affine()))
        };
        let thing = match data {
            LayerData::Mesh(mesh) => mesh.bounds(),
            LayerData::Points(points) => canvas_spatial::cloud::body(&[points]),
            LayerData::Occupancy(map) => grid(&map.corner, map.resolution, map.columns, map.rows),
            LayerData::ValueMap(map) => grid(&map.corner, map.resolution, map.columns, map.rows),
            LayerData::ClassMap(map) => grid(&map.corner, map.resolution, map.columns, map.rows),
            LayerData::Trajectory(path) if path.positions.len() > 2 => Bounds::around(path.positions.iter().copied()),
            LayerData::Pose(pose) => {
                let (level, point) = (path.matches('/').count(), Bounds { min: pose.position, max: pose.position });
                self.movers = match self.movers {
                    Some((known, bounds)) if known == level => Some((level, bounds.union(point))),
                    Some((known, _)) if known < level => self.movers,
                    _ => Some((level, point)),
                };
                None
            }
            LayerData::Depth(depth) => {
                let seen = depth
                    .metres
                    .iter()
                    .step_by(61)
                    .filter(|metres| metres.is_finite())
                    .map(|metres| f64::from(*metres));
                self.sight = Some(seen.fold(self.sight.unwrap_or(0.0), f64::max).min(FARTHEST_SIGHT));
                None
            }
            _ => None,
        };
        self.things = union(self.things, thing);
    }

    /// In the world's own frame.
    pub fn bounds(&self, up: UpAxis) -> Option<Bounds> {
        let level = DVec3::ONE - (up.to_y_up().inverse() * DVec3::Y).abs();
        let things = self.things.filter(|things| things.size() != DVec3::ZERO);
        // A depth frame's corners lie further off than its depth.
        let Some(room) = self.sight.map(|sight| sight * 1.3).or(things.is_none().then_some(ROAMING)) else {
            return things;
        };
        let movers = self.movers.map(|(_, movers)| movers).or(self.sight.and(Bounds::around([DVec3::ZERO])));
        union(things, movers.map(|movers| Bounds { min: movers.min - level * room, max: movers.max + level * room }))
    }
}

impl Canvas {
    pub fn measure_first_rows(&mut self, id: WorldId, entries: &[Entry]) {
        let Some(world) = self.worlds.get(&id).filter(|world| world.footprint().is_none()) else { return };
        let (mut reach, up) = (Reach::default(), world.info.up);
        entries.iter().for_each(|entry| {
            if let Entry::Row(row) = entry {
                reach.add(&row.path, &row.data)
            }
        });
        reach.bounds(up).into_iter().for_each(|reach| self.make_room(id, reach));
    }

    /// Gives a world whose rows reach this far a free place, unless they lie about where it has one.
    pub fn make_room(&mut self, id: WorldId, reach: Bounds) {
        let Some(mut world) = self.worlds.get(&id).filter(|world| world.info.bounds.is_none()).cloned() else { return };
        let holds = |known: Bounds| known.union(reach).size().length() <= known.size().length() * 1.5;
        if world.reach.is_some_and(holds) {
            return;
        }
        world.reach = Some(reach);
        if world.placed_by_person {
            return self.put_world(world).unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
        world.placement = Placement::default();
        let is_own = |placed: &&PlacedBoard| placed.world == Some(id) && !placed.placed_by_person;
        let own: Vec<_> = self.boards.values().filter(is_own).map(|placed| placed.board.id.clone()).collect();
        let others = self.worlds.values().filter(|other| other.id != id);
        let boards = self.boards.values().filter(|placed| !is_own(placed));
        let footprint = arrange::room_of(&world);
        world.placement = arrange::after(arrange::occupied(others, boards), Some(footprint));
        world.placement.position -= DVec3::new(0.0, footprint.min.y, footprint.center().z);
        let mut taken = arrange::room_of(&world);
        let full = canvas_nodes::episode_log::board(String::new(), String::new());
        let moved = self.put_world(world.clone()).and_then(|()| {
            own.iter().try_for_each(|board| {
                let placement = arrange::board(Some(taken), Some(arrange::room_of(&world)), &full);
                taken.max.x += 2.0 * (placement.position.x - taken.max.x);
                self.change_board(board, vec![Change::Place { placement, by_person: false }])
            })
        });
        moved.unwrap_or_else(|error| tracing::error!("{error:#}"));
    }
}
