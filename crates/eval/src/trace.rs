//! What the summary keeps of an episode, gathered from its rows as they pass.

use std::time::{Duration, Instant};

use canvas_graph::Json;
use canvas_model::*;
use canvas_nodes::{
    RESET,
    script::{self, Line},
};
use canvas_runs::{Choice, Episode};
use canvas_traces::Tree;
use glam::DVec3;

#[derive(Default)]
pub(crate) struct Trace {
    pub episode: Episode,
    /// The path of the agent's pose.
    pub agent: Option<String>,
    /// When the reset was over. Loading a scene, which only some episodes must, is no part of one.
    pub began: Option<Instant>,
    /// The spans that are not the graph's own, among which are its model calls.
    pub calls: Tree,
    position: Option<DVec3>,
}

impl Trace {
    pub fn hear(&mut self, Row { path, data, .. }: &Row) {
        let episode = &mut self.episode;
        match data {
            LayerData::Pose(pose) if self.agent.as_ref() == Some(path) => self.position = Some(pose.position),
            LayerData::Text(Text { position: Some(place), .. }) if lineage(path).any(|path| path == "goal") => {
                episode.goals.extend(self.began.is_none().then_some(place));
            }
            LayerData::Text(text) if path == "instruction" => episode.instruction = Some(text.text.clone()),
            LayerData::Scalar(metres) if path == "goal/radius" => episode.success_distance = Some(*metres),
            // The run's status has those that end as numbers.
            LayerData::Scalar(value) if !value.is_finite() => {
                episode.metrics.extend(path.strip_prefix("metrics/").map(|name| (name.into(), None)));
            }
            LayerData::Span(span) if !span.attributes.contains_key(attribute::EXECUTION) => {
                self.calls.insert((**span).clone());
            }
            // A firing's span comes after the rows that it drew.
            LayerData::Span(span) if is_reset(span) => {
                let since = canvas_traces::now().saturating_sub(span.end.unwrap_or_default());
                self.began = Some(Instant::now().checked_sub(Duration::from_nanos(since)).unwrap_or_else(Instant::now));
                episode.positions.extend(self.position);
            }
            LayerData::Text(line) if path == script::PATH => {
                if let Ok(Line::Turn(turn)) = serde_json::from_str(&line.text)
                    && !turn.action.is_null()
                {
                    let choice = Choice::from(turn.action);
                    let known = choice.habitat().filter(|_| !episode.goals.is_empty());
                    episode.actions.push(known.map_or(choice, |action| Choice::Number(action as i64)));
                    episode.positions.extend(self.position);
                }
            }
            _ => {}
        }
    }
}

fn is_reset(span: &Span) -> bool {
    let node_type = span.attributes.get(attribute::NODE_TYPE).and_then(Json::as_str);
    node_type == Some(RESET) && span.end.is_some() && span.error.is_none()
}
