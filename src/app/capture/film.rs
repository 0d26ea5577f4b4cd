//! Plays worlds or a tour on a fixed time step. Each frame waits for all that it shows, so a slow machine gives the same film.

use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use bevy::{ecs::system::SystemState, prelude::*};
use canvas_link::{Layers, MarksState, Pace, Playhead, Worlds};
use canvas_render::Scene;
use canvas_space::Items;
use canvas_tours::{Pacing, Player};

use super::{
    Progress, Shot, Viewer,
    ffmpeg::{Encoder, Video},
};

/// In seconds.
const LONGEST: f64 = 6.0 * 3600.0;
/// A tour goes on by one stop at a time, so it is never moved by more seconds than this at once.
const LONGEST_STEP: f64 = 0.1;
/// In seconds: a caption has faded in, and the camera has caught up with its agent.
const AT_REST: f64 = 60.0;

pub struct Film {
    pub encoder: Encoder,
    pub frames_per_second: f64,
    pub speed: f64,
    /// In seconds of the tour, or from each world's start.
    pub from: f64,
    pub to: Option<f64>,
}

impl Film {
    /// The time of each frame, of something that is `length` seconds long. The last frame shows the very end.
    fn times(&self, length: f64) -> Result<Vec<f64>> {
        let (from, to) = (self.from, self.to.map_or(length, |to| to.min(length)));
        ensure!(from < to, "--from {from} is not before the end, which is at {to:.2} s");
        let seconds = (to - from) / self.speed;
        ensure!(
            seconds <= LONGEST,
            "the video would last {:.1} hours, and the most is {}; use --speed, --from or --to",
            seconds / 3600.0,
            LONGEST / 3600.0
        );
        let count = (seconds * self.frames_per_second).round() as u32;
        let time = |frame| from + f64::from(frame - 1) * self.speed / self.frames_per_second;
        Ok((1..count).map(time).chain([to]).collect())
    }
}

impl Viewer {
    pub fn save_film(&mut self, shot: &Shot, film: &Film, path: &Path, progress: Progress) -> Result<()> {
        // A frame is drawn whole, and the camera is placed to see all that there will be.
        let shot = &Shot { at: film.to, tile: Some(UVec2::MAX), ..shot.clone() };
        self.load(shot)?;
        let size = self.stage(shot)?;
        let times = match &shot.tour {
            Some((name, _)) => film.times(self.start_tour(name)?)?,
            None => film.times(self.start_worlds(film.from)?)?,
        };
        let mut video = Video::start(&film.encoder, size.into(), film.frames_per_second, path)?;
        let (mut shown, mut picture) = (Scene::default(), image::RgbaImage::default());
        let mut now = if shot.tour.is_some() { 0.0 } else { film.from };
        for (index, &time) in times.iter().enumerate() {
            let passing = time - std::mem::replace(&mut now, time);
            if shot.tour.is_some() {
                let steps = (passing / LONGEST_STEP).ceil();
                (0..steps as u32).try_for_each(|_| self.pass(passing / steps))?;
            } else {
                self.seek(time);
                self.pass(passing)?;
            }
            self.check(shot)?;
            let scene = self.app.world().resource::<Scene>();
            if !scene.looks_like(&shown) {
                shown = scene.clone();
                picture = self.draw()?;
            }
            video.add(&picture)?;
            progress((index + 1) as f64 / times.len() as f64);
        }
        self.report(shot)?;
        video.finish()
    }

    /// Shows a stop as it is at the end of its stay.
    pub(super) fn stand_at_stop(&mut self, name: &str, index: usize) -> Result<()> {
        let mut state = SystemState::<(Res<MarksState>, Items, Worlds)>::new(self.ecs());
        let (marks, items, worlds) = state.get(self.app.world())?;
        let id = marks.find_tour(Some(name)).map_err(Error::msg)?.to_owned();
        let (stops, number) = (&marks.tours[&id].stops, index + 1);
        let stop =
            stops.get(index).with_context(|| format!("there is no stop {number}: the tour has {}", stops.len()))?;
        ensure!(canvas_tours::is_whole(stop, &items, &worlds), "what stop {number} shows has left the canvas");
        let stay = stop.stay;
        self.cut_to(&id, index, Pacing::Manual)?;
        self.pass(stay + AT_REST)
    }

    /// Returns its length in seconds.
    fn start_tour(&mut self, name: &str) -> Result<f64> {
        let mut state = SystemState::<(Res<MarksState>, Items, Worlds)>::new(self.ecs());
        let (marks, items, worlds) = state.get(self.app.world())?;
        let id = marks.find_tour(Some(name)).map_err(Error::msg)?.to_owned();
        let tour = &marks.tours[&id];
        for (number, _) in (1..).zip(&tour.stops).filter(|(_, stop)| !canvas_tours::is_whole(stop, &items, &worlds)) {
            tracing::warn!("stop {number} is skipped: what it shows has left the canvas");
        }
        let length = canvas_tours::length(tour, &items, &worlds);
        ensure!(length > 0.0, "the tour {name:?} has no stop to show");
        self.cut_to(&id, 0, Pacing::Once)?;
        Ok(length)
    }

    fn cut_to(&mut self, tour: &str, stop: usize, pacing: Pacing) -> Result<()> {
        // Twice, since what is framed may be known only once the stop's layers have been drawn.
        (0..2).try_for_each(|_| {
            self.ecs().resource_mut::<Player>().play(tour, stop, pacing, false);
            self.pass(0.0)
        })
    }

    /// Returns the length of the longest, in seconds.
    fn start_worlds(&mut self, from: f64) -> Result<f64> {
        let ecs = self.ecs();
        let lengths = ecs.query::<&Layers>().iter(ecs).filter_map(|layers| layers.time_range).map(|(a, b)| b - a).max();
        let nanos = lengths.filter(|nanos| *nanos > 0);
        let nanos = nanos.context("nothing here changes with time; draw a .png, or name a tour with --tour")?;
        // Until time is stepped, a camera that follows jumps along.
        self.seek(from);
        self.settle()?;
        Ok(nanos as f64 / 1e9)
    }

    fn seek(&mut self, seconds: f64) {
        let ecs = self.ecs();
        for (layers, mut playhead) in ecs.query::<(&Layers, &mut Playhead)>().iter_mut(ecs) {
            playhead.seek(layers.nanos(seconds));
        }
    }

    fn pass(&mut self, seconds: f64) -> Result<()> {
        self.ecs().resource_mut::<Pace>().step(seconds);
        self.settle()
    }
}
