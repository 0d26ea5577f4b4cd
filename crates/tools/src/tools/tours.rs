//! Tools for tours.

use anyhow::{Context, Result, bail, ensure};
use canvas_model::{self as model, Act, Body, StopTime, StopView, Tour, TourAct, WorldName};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Tool;
use crate::{
    block::without_nulls,
    call::{Call, unpack},
};

/// Makes or replaces one of your tours: stops that a person can present, loop or film. A stop shows a board (canvas_id),
/// a world, or with neither the whole canvas.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Set {
    name: String,
    stops: Vec<Stop>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Stop {
    canvas_id: Option<String>,
    /// One card on that board.
    component_id: Option<String>,
    /// A world's name. With canvas_id, only its time and layers are set.
    world: Option<String>,
    /// Of the world.
    view: Option<View>,
    /// With target: the camera, in the world's own frame.
    eye: Option<[f64; 3]>,
    target: Option<[f64; 3]>,
    /// Seconds on the world's clock.
    at: Option<f64>,
    /// [from, to] in seconds, played over the stay.
    range: Option<[f64; 2]>,
    /// Stay at the world's newest moment.
    live: Option<bool>,
    /// Paths of layers.
    show: Option<Vec<String>>,
    hide: Option<Vec<String>>,
    caption: Option<String>,
    /// For the presenter alone.
    notes: Option<String>,
    /// Seconds. By default 5, or the range's length.
    stay: Option<f64>,
    /// Seconds to get there. By default 2; 0 cuts.
    flight: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    Fit,
    Follow,
    Eye,
}

impl Stop {
    fn read(self) -> Result<model::Stop> {
        let world = self.world.map(|name| WorldName { id: None, name });
        let named = || world.clone().context("view, eye, at, range, live, show and hide need `world`");
        ensure!(self.component_id.is_none() || self.canvas_id.is_some(), "component_id needs canvas_id");
        let view = match (self.canvas_id, self.view, self.eye, self.target) {
            (Some(id), None, None, None) => StopView::Board { id, component: self.component_id },
            (None, None, Some(eye), Some(target)) => StopView::Look(named()?, [eye.into(), target.into()]),
            (None, Some(View::Follow), None, None) => StopView::Follow(named()?, None),
            (None, Some(View::Eye), None, None) => StopView::Eye(named()?),
            (None, _, None, None) => world.clone().map_or(StopView::Everything, StopView::World),
            _ => bail!("give only one of canvas_id, view, and eye with target"),
        };
        let time = match (self.at, self.range, self.live == Some(true)) {
            (None, None, is_live) => is_live.then_some(StopTime::Live),
            (Some(at), None, false) => Some(StopTime::At(at)),
            (None, Some([from, to]), false) => Some(StopTime::Range(from, to)),
            _ => bail!("give only one of at, range and live"),
        };
        let mut stop = model::Stop::new(view);
        stop.clocks.extend(time.map(|time| named().map(|world| (world, time))).transpose()?);
        let marked = |paths: Option<Vec<String>>, shown| paths.into_iter().flatten().map(move |path| (path, shown));
        let layers: std::collections::BTreeMap<_, _> =
            marked(self.show, true).chain(marked(self.hide, false)).collect();
        if !layers.is_empty() {
            stop.layers.push((named()?, layers));
        }
        let played = self.range.map(|[from, to]| (to - from).clamp(1.0, model::limits::STOP_SECONDS));
        (stop.stay, stop.flight) = (self.stay.or(played).unwrap_or(stop.stay), self.flight.unwrap_or(stop.flight));
        Ok(model::Stop { caption: self.caption.unwrap_or_default(), notes: self.notes.unwrap_or_default(), ..stop })
    }
}

fn describe(tour: &Tour) -> Value {
    let seconds = tour.stops.iter().map(|stop| stop.flight + stop.stay).sum::<f64>()
        - tour.stops.first().map_or(0.0, |first| first.flight);
    let captions: Vec<_> = tour.stops.iter().map(|stop| &stop.caption).collect();
    without_nulls(json!({"name": tour.name, "author": tour.author, "seconds": seconds, "captions": captions}))
}

impl Tool for Set {
    const EXAMPLE: &str = r#"{"name":"Review","stops":[{"caption":"Where we are"},{"canvas_id":"ci","caption":"Two builds failed","stay":8}]}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        ensure!(!self.stops.is_empty(), "stops: a tour needs one at least");
        let read = |(index, stop): (usize, Stop)| stop.read().with_context(|| format!("stops[{index}]"));
        let stops = self.stops.into_iter().enumerate().map(read).collect::<Result<_>>()?;
        let tour = Tour { name: self.name.trim().into(), stops, author: None };
        unpack!(call.read(Act::Tour(TourAct::Set(tour)))?, Body::Tours(tours));
        call.canvas = None;
        Ok(tours.first().map(describe).unwrap_or_default())
    }
}

/// Lists the tours on the canvas, with their lengths and captions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct List {}

impl Tool for List {
    const EXAMPLE: &str = "{}";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(call.read(Act::Tour(TourAct::List))?, Body::Tours(tours));
        call.canvas = None;
        Ok(json!({"tours": tours.iter().map(describe).collect::<Vec<_>>()}))
    }
}

/// Deletes one of your tours.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Delete {
    name: String,
}

impl Tool for Delete {
    const EXAMPLE: &str = r#"{"name":"Review"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(call.read(Act::Tour(TourAct::Delete(self.name)))?, Body::Existed(existed));
        call.canvas = None;
        Ok(json!({ "existed": existed }))
    }
}
