//! Refuses a description that could not be built, before any of it is.

use std::ops::RangeInclusive;

use super::description::{Choice, Description, Kind, LINTEL, Part, Placement, Room};

const MAX_ROOMS: usize = 40;
const MAX_OPENINGS: usize = 100;
/// Metres from the origin.
const REACH: RangeInclusive<f32> = -30.0..=30.0;
const ANGLE: RangeInclusive<f32> = -360.0..=360.0;

type Checked = Result<(), String>;

impl Description {
    pub fn check(&self) -> Checked {
        if !(1..=MAX_ROOMS).contains(&self.rooms.len()) || self.openings().count() > MAX_OPENINGS {
            return Err(format!("a scene has 1 to {MAX_ROOMS} rooms, and up to {MAX_OPENINGS} doors and windows"));
        }
        for (index, room) in self.rooms.iter().enumerate() {
            self.check_room(room, &self.rooms[..index]).map_err(|cause| format!("room {:?}: {cause}", room.name))?;
        }
        for (what, openings) in [("door", &self.doors), ("window", &self.windows)] {
            for opening in openings {
                let in_wall = self.along(opening).map(drop).ok_or("it does not fit in a wall of any room".into());
                within("width", &[opening.width], 0.3..=20.0)
                    .and(within("sill", &[opening.sill], 0.0..=LINTEL - 0.3))
                    .and(in_wall)
                    .map_err(|cause| format!("the {what} at {}: {cause}", opening.at))?;
            }
        }
        self.kinds
            .iter()
            .try_for_each(|(name, kind)| self.check_kind(kind).map_err(|cause| format!("kind {name:?}: {cause}")))
    }

    fn check_room(&self, room: &Room, earlier: &[Room]) -> Checked {
        within("from and to", &[room.from.x, room.from.y, room.to.x, room.to.y], REACH)?;
        within("each side", &room.outline().size().to_array(), 0.5..=60.0)?;
        within("tiles", room.tiles.as_slice(), 0.2..=5.0)?;
        let own = room.outline().grown(-0.001);
        let overlaps =
            |other: &&Room| own.min.cmplt(other.outline().max).all() && own.max.cmpgt(other.outline().min).all();
        if let Some(other) = earlier.iter().find(overlaps) {
            return Err(format!("it overlaps room {:?}", other.name));
        }
        self.check_paint(&room.walls).and(self.check_paint(&room.floor))?;
        room.furniture.iter().try_for_each(|placement| self.check_placement(placement))
    }

    fn check_kind(&self, kind: &Kind) -> Checked {
        for (part, number) in kind.parts.iter().zip(1..) {
            self.check_part(part).map_err(|cause| format!("part {number}: {cause}"))?;
        }
        kind.with.iter().try_for_each(|placement| self.check_placement(placement))
    }

    fn check_part(&self, part: &Part) -> Checked {
        within("size", &part.size.to_array(), 0.002..=20.0)?;
        within("at and step", [part.at.to_array(), part.step.to_array()].as_flattened(), REACH)?;
        within("rotate", &part.rotate.to_array(), ANGLE)?;
        within("round", &[part.round], 0.0..=10.0)?;
        within("taper", &[part.taper], 0.0..=10.0)?;
        within("count", &[part.count.into()], 1.0..=255.0)?;
        not_empty("paint", &part.paint)?.iter().try_for_each(|name| self.check_paint(name))
    }

    fn check_placement(&self, placement: &Placement) -> Checked {
        within("at and lift", &[placement.at.x, placement.at.y, placement.lift], REACH)?;
        within("turn and askew", &[placement.turn, placement.askew], ANGLE)?;
        within("chance", &[placement.chance], 0.0..=1.0)?;
        let unknown = not_empty("kind", &placement.kind)?.iter().find(|name| !self.kinds.contains_key(*name));
        unknown.map_or(Ok(()), |name| Err(format!("there is no kind {name:?}")))
    }

    fn check_paint(&self, name: &str) -> Checked {
        let in_palettes = !self.palettes.is_empty() && self.palettes.iter().all(|palette| palette.contains_key(name));
        if in_palettes || self.paints.contains_key(name) {
            return Ok(());
        }
        Err(format!("the paint {name:?} is neither in `paints` nor in every palette"))
    }
}

fn within(what: &str, values: &[f32], range: RangeInclusive<f32>) -> Checked {
    match values.iter().find(|value| !range.contains(value)) {
        Some(value) => Err(format!("{what} must be {} to {}, not {value}", range.start(), range.end())),
        None => Ok(()),
    }
}

fn not_empty<'a>(what: &str, choice: &'a Choice) -> Result<&'a [String], String> {
    Some(choice.names()).filter(|names| !names.is_empty()).ok_or_else(|| format!("{what} is an empty list"))
}
