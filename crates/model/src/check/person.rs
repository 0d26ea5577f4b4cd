//! A person's edits, as far as they can be judged without the canvas.

use super::{
    Checked, Refusal,
    agent::{id, title},
    name, place,
};
use crate::{Arrow, Bookmark, End, Group, Guest, Keeping, Marks, PlacedBoard, Saved, Seating, Step, limits};

impl Step {
    pub(super) fn check(&self) -> Checked {
        match self {
            Self::Place { placement, .. } | Self::Duplicate { placement, .. } => placement.check(),
            Self::SaveCopy { name, placement, .. } => id("canvas_id", name).and(placement.check()),
            Self::Columns { columns: count, .. } => columns(*count),
            Self::SetLook { look, .. } => look.check(),
            Self::NewBoard { id: board, name, columns: count, placement, .. } => {
                require!(!board.contains('/'), "only an agent's board has a slash in its id");
                id("the board's id", board).and(title(name)).and(columns(*count)).and(placement.check())
            }
            Self::AddCard { component, .. } => component.check(),
            Self::Seat { seating, guests, .. } => {
                seating.check().and(guests.iter().flatten().try_for_each(Guest::check))
            }
            Self::PutBack(placed) => placed.check(),
            Self::Rewrite(board) => board.check_any_size(),
            Self::Save { saved, .. } => saved.iter().try_for_each(Saved::check),
            Self::Schedule { refresh, .. } => refresh.iter().try_for_each(|refresh| refresh.check()),
            Self::Keep { keeping, .. } => keeping.check(),
            Self::Group(key, group) => id("id", key).and(group.iter().try_for_each(Group::check)),
            Self::Arrow(key, arrow) => id("id", key).and(arrow.iter().try_for_each(Arrow::check)),
            Self::Tour(key, tour) => name("id", key).and(tour.iter().try_for_each(crate::Tour::check)),
            Self::Bookmark(key, bookmark) => id("id", key).and(bookmark.iter().try_for_each(Bookmark::check)),
            _ => Ok(()),
        }
    }
}

impl PlacedBoard {
    /// All but the limits that are settings.
    pub fn check(&self) -> Checked {
        self.board.check_any_size().and(self.placement.check()).and(self.keeping.check()).and(self.seating.check())?;
        self.board.components.iter().try_for_each(|component| component.check())?;
        let is_its_agents = |agent: &String| self.name() != self.board.id && !agent.contains('/');
        require!(self.agent.as_ref().is_none_or(is_its_agents), "board {:?} names another agent", self.board.id);
        self.guests.iter().try_for_each(Guest::check)
    }
}

impl Guest {
    fn check(&self) -> Checked {
        name("a component's id", &self.component.id).and(self.component.check())
    }
}

impl Seating {
    fn check(&self) -> Checked {
        self.seats.values().filter_map(|seat| seat.position).try_for_each(|position| position.check())
    }
}

impl Keeping {
    pub fn check(&self) -> Checked {
        self.saved.iter().try_for_each(Saved::check).and(self.refresh.iter().try_for_each(|refresh| refresh.check()))
    }
}

impl Saved {
    pub fn check(&self) -> Checked {
        title(&self.name).and(title(&self.icon))
    }
}

impl Marks {
    pub fn check(&self) -> Checked {
        let (count, most) = (self.groups.len() + self.arrows.len() + self.bookmarks.len(), limits::MARKS);
        require!(count <= most, "there would be {count} groups, arrows and bookmarks; the limit is {most}");
        self.groups.values().try_for_each(Group::check).and(self.arrows.values().try_for_each(Arrow::check))?;
        require!(self.tours.len() <= limits::TOURS, "a canvas holds at most {} tours", limits::TOURS);
        self.bookmarks.values().try_for_each(Bookmark::check).and(self.tours.values().try_for_each(crate::Tour::check))
    }
}

impl Group {
    fn check(&self) -> Checked {
        title(&self.name)
    }
}

impl Arrow {
    fn check(&self) -> Checked {
        let point = |end: &End| if let End::At(point) | End::In(_, point) = end { place(*point) } else { Ok(()) };
        title(&self.label).and(self.ends.iter().try_for_each(point))
    }
}

impl Bookmark {
    fn check(&self) -> Checked {
        title(&self.name).and(self.viewpoint.camera.check())
    }
}

fn columns(count: u32) -> Checked {
    require!((1..=limits::BOARD_COLUMNS).contains(&count), "a board must have 1 to {} columns", limits::BOARD_COLUMNS);
    Ok(())
}
