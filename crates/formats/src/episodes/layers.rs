//! One scene's episodes as layers. Episode `i` is step `i`, at `i` seconds.

use std::collections::HashMap;

use canvas_model::{
    Bounds, ColorBy, Entry, LayerData, LayerKind, Mode, OrientedBox, Points, Pose, Style, Text, Time, Trajectory,
};
use glam::{DVec3, Vec3};

use super::{
    schema::{Episode, Goal, pose},
    set::Set,
};
use crate::origin::origin_among;

pub const START: &str = "start";
pub const INSTRUCTION: &str = "instruction";
const RADIUS: &str = "goal_radius";

const BLUE: [u8; 3] = [116, 167, 255];
const GREEN: [u8; 3] = [61, 214, 140];
pub const AMBER: [u8; 3] = [245, 176, 65];
const GREY: [u8; 3] = [150, 158, 175];
const GOAL_METRES: f32 = 0.25;
const RING_SEGMENTS: u32 = 48;
const LARGEST_RADIUS: f64 = 1000.0;
const LABEL_BYTES: usize = 48;
/// Episodes share their goals, but each step holds a copy. These bound the copies over the whole timeline.
const MOST_GOALS: usize = 2_000_000;
const MOST_VIEW_POINTS: usize = 16_000_000;

#[derive(Default)]
pub struct Layers {
    pub entries: Vec<Entry>,
    pub bounds: Option<Bounds>,
    pub warnings: Vec<String>,
}

pub fn solid(color: [u8; 3], size: f32) -> Style {
    Style { color_by: ColorBy::Solid, color: Some(color), size: Some(size), ..Style::default() }
}

pub fn points(positions: &[DVec3]) -> LayerData {
    let origin = origin_among(positions);
    let positions = positions.iter().map(|position| (*position - origin).as_vec3()).collect();
    LayerData::Points(Points { origin, positions, ..Default::default() })
}

fn line(positions: Vec<DVec3>) -> LayerData {
    LayerData::Trajectory(Trajectory { positions: positions.into(), ..Default::default() })
}

fn ring(radius: f64) -> LayerData {
    let corner = |index| (f64::from(index) * std::f64::consts::TAU / f64::from(RING_SEGMENTS)).sin_cos();
    line((0..=RING_SEGMENTS).map(corner).map(|(sin, cos)| DVec3::new(cos, 0.0, sin) * radius).collect())
}

/// At most `most`, evenly chosen.
fn thinned<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(most).max(1))
}

impl Layers {
    pub fn of(set: &Set, episodes: &[Episode]) -> Self {
        let mut layers = Self::default();
        let goals: Vec<&[Goal]> = episodes.iter().map(|episode| set.goals(episode)).collect();
        let starts: Vec<_> = episodes.iter().map(|episode| episode.start_position.0).collect();
        // Episodes that share goals share their address.
        let (mut view_points, mut all_goals) = (HashMap::new(), Vec::new());
        for goals in &goals {
            view_points.entry(goals.as_ptr()).or_insert_with(|| {
                all_goals.extend(goals.iter().map(|goal| goal.position.0));
                goals.iter().flat_map(Goal::view_points).collect::<Vec<_>>()
            });
        }
        let references = episodes.iter().flat_map(|episode| episode.reference_path.iter().flatten().map(|at| at.0));
        layers.bounds = Bounds::around(starts.iter().chain(&all_goals).copied().chain(references));
        for (path, positions, color) in [("all_starts", &starts, BLUE), ("all_goals", &all_goals, GREEN)] {
            if !positions.is_empty() {
                let faint = Style { opacity: Some(0.45), ..solid(color, 5.0) };
                layers.entries.extend(Entry::fixed(path, points(positions), faint));
            }
        }

        let start = |episode: &Episode| Some(LayerData::Pose(pose(episode.start_position, episode.start_rotation)));
        layers.add(START, Style::default(), None, episodes.iter().map(start));
        let most_goals = layers.share("goals", MOST_GOALS, goals.iter().map(|goals| goals.len()));
        let views: Vec<_> = goals.iter().map(|goals| &view_points[&goals.as_ptr()]).collect();
        let most_views = layers.share("view points", MOST_VIEW_POINTS, views.iter().map(|views| views.len()));
        let shown: Vec<Vec<_>> = goals.iter().map(|goals| thinned(goals, most_goals).collect()).collect();
        let views = views.iter().map(|views| thinned(views, most_views).copied().collect::<Vec<_>>());
        let views = views.map(|views| (!views.is_empty()).then(|| points(&views)));
        layers.add("view_points", solid(GREEN, 3.0), Some(points(&[])), views);
        layers.add_goals(episodes, &shown);

        let text = |text: &str| LayerData::Text(Text { text: text.into(), ..Default::default() });
        let instructions = episodes.iter().map(|episode| episode.instruction().map(text));
        layers.add(INSTRUCTION, Style::default(), Some(text("")), instructions);
        layers
    }

    /// How many each episode may show.
    fn share(&mut self, what: &str, most: usize, counts: impl ExactSizeIterator<Item = usize>) -> usize {
        let share = (most / counts.len()).max(1);
        if counts.sum::<usize>() <= most {
            return usize::MAX;
        }
        self.warnings.push(format!("there are so many episodes that each shows at most {share} of its {what}"));
        share
    }

    fn add_goals(&mut self, episodes: &[Episode], goals: &[Vec<&Goal>]) {
        let boxes = episodes.iter().zip(goals).map(|(episode, goals)| {
            let mark = |goal: &&Goal| {
                let label = episode.category().unwrap_or("Goal");
                let label = label[..label.floor_char_boundary(LABEL_BYTES)].into();
                OrientedBox { center: Pose::at(goal.position.0), size: Vec3::splat(GOAL_METRES), label }
            };
            (!goals.is_empty()).then(|| LayerData::Boxes(goals.iter().map(mark).collect()))
        });
        self.add("goals", solid(GREEN, 2.5), Some(LayerData::Boxes(Vec::new())), boxes);

        let nearest = episodes.iter().zip(goals).map(|(episode, goals)| {
            let distance = |goal: &Goal| goal.position.0.distance_squared(episode.start_position.0);
            goals.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
        });
        let nearest: Vec<Option<&Goal>> = nearest.collect();
        // One ring is moved from goal to goal.
        let radius = |goal: &Option<&Goal>| (*goal)?.radius.filter(|radius| *radius > 0.0 && *radius <= LARGEST_RADIUS);
        let centres =
            nearest.iter().map(|goal| radius(goal).and(*goal).map(|goal| LayerData::Pose(Pose::at(goal.position.0))));
        self.add(RADIUS, Style { hidden: true, ..Style::default() }, None, centres);
        self.add_line(RADIUS, solid(GREEN, 2.0), nearest.iter().map(|goal| radius(goal).map(ring)));

        let routes: Vec<_> = episodes.iter().zip(nearest).map(|(episode, goal)| route(episode, goal)).collect();
        for (path, color, width) in
            [("reference_path", AMBER, 4.0), ("shortest_path", AMBER, 4.0), ("straight_line", GREY, 2.0)]
        {
            let own = routes.iter().map(|route| route.as_ref().filter(|(kind, _)| *kind == path));
            self.add_line(path, solid(color, width), own.map(|route| route.map(|(_, corners)| line(corners.clone()))));
        }
    }

    fn add_line(&mut self, path: &str, style: Style, steps: impl Iterator<Item = Option<LayerData>>) {
        self.add(path, style, Some(line(Vec::new())), steps);
    }

    /// A layer with a row where its content changes, and `blank` where an episode has none. If no episode has, no layer.
    fn add(
        &mut self,
        path: &str,
        style: Style,
        blank: Option<LayerData>,
        steps: impl Iterator<Item = Option<LayerData>>,
    ) {
        let mut rows: Vec<(u32, LayerData)> = Vec::new();
        for (step, data) in (0..).zip(steps) {
            let Some(data) = data.or_else(|| blank.clone().filter(|_| !rows.is_empty())) else { continue };
            // Every start is a row, so that the timeline stops at every episode.
            if data.kind() == LayerKind::Pose || rows.last().is_none_or(|(_, last)| *last != data) {
                rows.push((step, data));
            }
        }
        self.entries.extend(rows.first().map(|(_, data)| Entry::declare(path, data.kind(), Mode::Latest, style)));
        let time = |step: u32| Time { step, nanos: u64::from(step) * 1_000_000_000 };
        self.entries.extend(rows.into_iter().map(|(step, data)| Entry::row(path, time(step), data)));
    }
}

/// The layer that shows the way to the goal, and its corners.
fn route(episode: &Episode, goal: Option<&Goal>) -> Option<(&'static str, Vec<DVec3>)> {
    let routes = [
        ("reference_path", episode.reference_path.iter().flatten().map(|corner| corner.0).collect()),
        ("shortest_path", episode.shortest_path()),
        ("straight_line", goal.map_or(Vec::new(), |goal| vec![episode.start_position.0, goal.position.0])),
    ];
    routes.into_iter().find(|(_, corners)| corners.len() > 1)
}
