use super::{Checked, Refusal, agent::title, name, place};
use crate::{Stop, StopTime, StopView, Tour, limits};

/// What one stop may say of worlds' clocks and layers, in all.
const MOST_SETTINGS: usize = 2000;

impl Tour {
    pub fn check(&self) -> Checked {
        require!(!self.name.trim().is_empty(), "name: a tour needs one");
        title(&self.name)?;
        require!(self.stops.len() <= limits::STOPS_PER_TOUR, "a tour has at most {} stops", limits::STOPS_PER_TOUR);
        let numbered =
            |(index, stop): (usize, &Stop)| stop.check().map_err(|cause| Refusal(format!("stops[{index}]: {cause}")));
        self.stops.iter().enumerate().try_for_each(numbered)
    }
}

impl Stop {
    fn check(&self) -> Checked {
        let (longest, most) = (limits::STOP_SECONDS, limits::TITLE_CHARACTERS);
        require!(self.caption.chars().count() <= most, "a caption has at most {most} characters");
        require!(
            self.notes.chars().count() <= limits::NOTES_CHARACTERS,
            "notes have at most {} characters",
            limits::NOTES_CHARACTERS
        );
        require!((0.0..=longest).contains(&self.flight), "a flight takes 0 to {longest} seconds");
        require!((0.1..=longest).contains(&self.stay), "a stay takes 0.1 to {longest} seconds");
        let paths = self.layers.iter().flat_map(|(_, layers)| layers.keys());
        require!(
            self.clocks.len() + self.layers.len() + paths.clone().count() <= MOST_SETTINGS,
            "a stop sets at most {MOST_SETTINGS} layers"
        );
        require!(paths.clone().all(|path| path.len() <= limits::PATH_BYTES + 32), "a layer's path is too long");
        let worlds = self.clocks.iter().map(|(world, _)| world).chain(self.layers.iter().map(|(world, _)| world));
        worlds.chain(self.view.world()).try_for_each(|world| name("a world's name", &world.name))?;
        for (_, time) in &self.clocks {
            let (from, to) = match *time {
                StopTime::At(at) => (at, at),
                StopTime::Range(from, to) => (from, to),
                StopTime::Live => continue,
            };
            require!(
                0.0 <= from && from <= to && to.is_finite(),
                "a time is 0 or more, and a range does not end before it starts"
            );
        }
        match &self.view {
            StopView::Camera { orbit, aspect, .. } => {
                require!((0.01..=100.0).contains(aspect), "the picture's shape is not usable");
                orbit.check()
            }
            StopView::Follow(_, orbit) => orbit.iter().try_for_each(|orbit| orbit.check()),
            StopView::Look(_, [eye, target]) => {
                require!(eye.distance(*target) > 1e-6, "eye and target must differ");
                place(*eye).and(place(*target))
            }
            StopView::Board { id, component } => component.iter().chain([id]).try_for_each(|id| name("an id", id)),
            _ => Ok(()),
        }
    }
}
