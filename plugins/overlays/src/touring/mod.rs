//! Making and playing tours in the window.

mod editor;
mod strip;

use bevy::{
    ecs::{system::SystemState, world::World as Ecs},
    prelude::*,
};
use canvas_link::{Link, MarksState, Notices, Selection, Worlds};
use canvas_model::{Command, Level, Marks, SHOWCASE, Step, Stop, Tour};
use canvas_render::Scene;
use canvas_space::{Items, Rig, Viewport, new_id};
use canvas_tours::{Pacing, Player};

pub(crate) use self::{
    editor::Editor,
    strip::{show, transport},
};
use crate::{actions::Action, jobs::Jobs};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Touring {
    ToggleStrip,
    AddStop,
    /// Gives a stop the view, the time and the layers that are there now.
    Retake(usize),
    Choose(String),
    NewTour,
    Visit(usize),
    Play,
    Turn(bool),
    Resume,
    End,
    Present,
    Showcase,
}

#[derive(Resource, Default)]
pub(crate) struct Strip {
    is_open: bool,
    /// It may have no stop yet, and then is not stored.
    tour: Option<String>,
    /// The stop that is being edited.
    pub chosen: Option<usize>,
    /// The ticket of a showcase that is being put up.
    showcase: Option<u64>,
}

impl Strip {
    /// The one that was chosen, or else the first of a person's own.
    pub fn tour_id(&self, marks: &Marks) -> Option<String> {
        self.tour.clone().or_else(|| marks.tours.keys().find(|id| *id != SHOWCASE).cloned())
    }
}

/// A tour that a person changes is theirs from then on.
pub(crate) fn store(id: &str, tour: Tour) -> Action {
    Step::Tour(id.into(), Some(Tour { author: None, ..tour })).into()
}

fn stop_here(ecs: &mut Ecs) -> Option<Stop> {
    let mut state = SystemState::<(Res<Rig>, Res<Viewport>, Res<Scene>, Items, Worlds)>::new(ecs);
    let (rig, viewport, scene, items, worlds) = state.get(ecs).ok()?;
    Some(canvas_tours::stop_here(&rig, &viewport, &scene, &items, &worlds))
}

/// Returns what is still to be done.
pub(crate) fn act(ecs: &mut Ecs, wish: Touring) -> Option<Action> {
    let marks = ecs.resource::<MarksState>();
    let id = ecs.resource::<Strip>().tour_id(marks);
    let (tour, count) = (
        id.as_ref().and_then(|id| marks.tours.get(id)).cloned(),
        marks.tours.keys().filter(|id| *id != SHOWCASE).count(),
    );
    let chosen = ecs.resource::<Strip>().chosen;
    let mut strip = ecs.resource_mut::<Strip>();
    match wish {
        Touring::ToggleStrip => (strip.is_open, strip.chosen) = (!strip.is_open, None),
        Touring::Choose(id) => (strip.tour, strip.chosen) = (Some(id), None),
        Touring::NewTour => (strip.tour, strip.chosen) = (Some(new_id("tour")), None),
        Touring::AddStop => {
            let (id, mut tour) = (
                id.unwrap_or_else(|| new_id("tour")),
                tour.unwrap_or(Tour { name: format!("Tour {}", count + 1), ..default() }),
            );
            let place = chosen.map_or(usize::MAX, |index| index + 1).min(tour.stops.len());
            (strip.is_open, strip.tour, strip.chosen) = (true, Some(id.clone()), chosen.and(Some(place)));
            tour.stops.insert(place, stop_here(ecs)?);
            ecs.resource_mut::<Player>().end();
            return Some(store(&id, tour));
        }
        Touring::Retake(index) => {
            let (mut tour, Stop { view, clocks, layers, .. }) = (tour?, stop_here(ecs)?);
            let old = tour.stops.get_mut(index)?;
            *old = Stop { view, clocks, layers, ..old.clone() };
            return Some(store(&id?, tour));
        }
        Touring::Visit(index) => {
            strip.chosen = Some(index);
            ecs.resource_mut::<Selection>().0 = None;
            ecs.resource_mut::<Player>().play(&id?, index, Pacing::Manual, true);
        }
        Touring::Play => {
            let Some(id) = id.filter(|_| tour.is_some()) else {
                return Some(Action::Hint("Press K to add a stop first"));
            };
            play(ecs, &id, chosen.unwrap_or(0));
        }
        Touring::Turn(forwards) => {
            strip.chosen = None;
            ecs.resource_mut::<Player>().turn(forwards);
        }
        Touring::Resume => ecs.resource_mut::<Player>().resume(),
        Touring::End => {
            strip.chosen = None;
            ecs.resource_mut::<Player>().end();
        }
        Touring::Present => {
            let id = id.filter(|_| tour.is_some());
            let mut words: Vec<_> = id.iter().flat_map(|id| ["--tour".into(), id.clone()]).collect();
            words.extend(id.and(chosen).iter().flat_map(|index| ["--stop".into(), (index + 1).to_string()]));
            Jobs::present(ecs, words);
        }
        Touring::Showcase => {
            let ticket = ecs.resource_mut::<Link>().ask(Command::Showcase);
            ecs.resource_mut::<Strip>().showcase = Some(ticket);
        }
    }
    None
}

fn play(ecs: &mut Ecs, id: &str, from: usize) {
    (ecs.resource_mut::<Strip>().chosen, ecs.resource_mut::<Selection>().0) = (None, None);
    ecs.resource_mut::<Player>().play(id, from, Pacing::Once, true);
}

/// Starts the showcase once it is there, and ends a tour that is over or has gone.
pub(crate) fn tend(ecs: &mut Ecs) {
    let ticket = ecs.resource::<Strip>().showcase;
    if let Some(outcome) = ticket.and_then(|ticket| ecs.resource_mut::<Link>().answer(ticket)) {
        ecs.resource_mut::<Strip>().showcase = None;
        match outcome {
            Ok(_) => play(ecs, SHOWCASE, 0),
            Err(cause) => ecs.resource_mut::<Notices>().tell(Level::Error, cause),
        }
    }
    let tours = &ecs.resource::<MarksState>().tours;
    let is_over =
        |run: &canvas_tours::Run| run.is_finished || tours.get(&run.tour).is_none_or(|tour| tour.stops.is_empty());
    if ecs.resource::<Player>().run.as_ref().is_some_and(is_over) {
        ecs.resource_mut::<Player>().end();
    }
}
