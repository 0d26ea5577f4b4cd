use std::time::Instant;

use bevy::prelude::*;
use canvas_model::{Marks, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pacing {
    /// It stays at each stop until it is told to go on.
    Manual,
    Once,
    Loop,
}

#[derive(Resource, Default)]
pub struct Player {
    pub run: Option<Run>,
}

pub struct Run {
    /// Its id.
    pub tour: String,
    pub index: usize,
    pub pacing: Pacing,
    /// A person has taken the camera, and the tour waits for them.
    pub is_interrupted: bool,
    /// It ran once, and has come to its end.
    pub is_finished: bool,
    /// Seconds spent at this stop.
    pub stayed: f64,
    /// Seconds left of the flight there.
    pub flying: f64,
    /// The way to go, past stops that are broken.
    pub(crate) forwards: bool,
    pub(crate) cue: Option<Cue>,
    /// When a person last moved the camera, and what showed of the canvas, as of the last cue.
    pub(crate) cued: (Option<Instant>, Rect),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cue {
    Fly,
    Cut,
}

impl Run {
    pub fn stop<'a>(&self, marks: &'a Marks) -> Option<&'a Stop> {
        marks.tours.get(&self.tour)?.stops.get(self.index)
    }
}

impl Player {
    /// Unless it `flies` there, it starts at that stop.
    pub fn play(&mut self, tour: &str, index: usize, pacing: Pacing, flies: bool) {
        self.run = Some(Run {
            tour: tour.into(),
            index,
            pacing,
            is_interrupted: false,
            is_finished: false,
            stayed: 0.0,
            flying: 0.0,
            forwards: true,
            cue: Some(if flies { Cue::Fly } else { Cue::Cut }),
            cued: default(),
        });
    }

    /// To the next stop or the one before. At either end, it goes back to the stop that it is at.
    pub fn turn(&mut self, forwards: bool) {
        if let Some(run) = &mut self.run {
            run.index = if forwards { run.index + 1 } else { run.index.saturating_sub(1) };
            (run.forwards, run.cue, run.stayed, run.is_finished) = (forwards, Some(Cue::Fly), 0.0, false);
        }
    }

    /// Flies back to the stop that was left, and goes on from where its time was.
    pub fn resume(&mut self) {
        self.run.iter_mut().for_each(|run| run.cue = Some(Cue::Fly));
    }

    pub fn end(&mut self) {
        self.run = None;
    }
}
