//! Reads a world's recording.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use canvas_model::{LayerData, LayerKind, Mode, Time, WorldAct};
use canvas_recording::{Recording, Sample, Track};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{describe, row::nanos, summary, world};
use crate::{call::Call, tools::Tool};

const USUAL_ROWS: u32 = 50;
const MOST_ROWS: u32 = 2000;
const USUAL_BULKY_ROWS: u32 = 5;
const MOST_BULKY_ROWS: u32 = 100;

/// Lists the layers of any world on the canvas, with how many rows each has, and its first and last time.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Layers {
    world: String,
}

impl Tool for Layers {
    const EXAMPLE: &str = r#"{"world":"kitchen"}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let (mut result, recording) = open(call, self.world)?;
        let layer = |track: &Track| {
            let mut layer = heading(track);
            layer["rows"] = track.samples().len().into();
            if let (Some(first), Some(last)) = (track.samples().first(), track.samples().last()) {
                let (first, last) = (first.read()?.0, last.read()?.0);
                layer["steps"] = json!([first.step, last.step]);
                layer["seconds"] = json!([seconds(first), seconds(last)]);
            }
            Ok(layer)
        };
        result["layers"] = recording.tracks.values().map(layer).collect::<Result<_>>()?;
        Ok(result)
    }
}

/// Reads a layer's values over time, from any world on the canvas. `count` rows are in the range; if they are more than
/// `most`, they are thinned, keeping the first, the last and a scalar's extremes. A scalar also gets min, max, mean and
/// last, over all of the range. Clouds, meshes, images, maps and long paths are summarised.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Query {
    world: String,
    #[serde(alias = "layer")]
    path: String,
    /// Needed only where the path holds several types.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Each end is included, and may be left out.
    from_seconds: Option<f64>,
    to_seconds: Option<f64>,
    from_step: Option<u32>,
    to_step: Option<u32>,
    /// From 4 to 2000, and 50 if left out. For summarised types, up to 100, and 5.
    most: Option<u32>,
}

impl Tool for Query {
    const EXAMPLE: &str = r#"{"world":"kitchen","path":"reward","from_step":0,"to_step":100,"most":20}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let (world, recording) = open(call, self.world.clone())?;
        let track = self.track(&recording)?;
        let kind = track.spec.key.kind;
        let (usual, limit) = if kind.is_bulky() { (USUAL_BULKY_ROWS, MOST_BULKY_ROWS) } else { (USUAL_ROWS, MOST_ROWS) };
        let most = self.most.unwrap_or(usual);
        ensure!((4..=limit).contains(&most), "most: it must be 4 to {limit} for a layer of this type");
        let samples = self.select(track)?;
        let mut result = heading(track);
        (result["world"], result["count"]) = (world["world"].clone(), samples.len().into());
        let kept = if kind == LayerKind::Scalar {
            let values = samples.iter().map(|sample| scalar(sample)).collect::<Result<Vec<_>>>()?;
            add_statistics(&mut result, &values);
            extremes(&values, most as usize)
        } else {
            summary::spread(samples.len(), most as usize).collect()
        };
        let row = |index: &usize| {
            let (time, data) = samples[*index].read()?;
            Ok(json!({"step": time.step, "seconds": seconds(time), "value": summary::of(&data)}))
        };
        result["thinned"] = (kept.len() < samples.len()).into();
        result["rows"] = kept.iter().map(row).collect::<Result<_>>()?;
        Ok(result)
    }
}

impl Query {
    fn track<'a>(&self, recording: &'a Recording) -> Result<&'a Track> {
        let is_meant = |track: &&Track| {
            let key = &track.spec.key;
            let is_kind = self.kind.as_ref().is_none_or(|kind| kind.replace('_', "") == key.kind.name());
            is_kind && (key.path == self.path || key.to_string() == self.path)
        };
        match recording.tracks.values().filter(is_meant).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => {
                let known: Vec<_> = recording.tracks.keys().map(ToString::to_string).collect();
                bail!("path: there is no such layer as {:?}; the world has [{}]", self.path, known.join(", "))
            }
            ref several => {
                let kinds: Vec<_> = several.iter().map(|track| track.spec.key.kind.name()).collect();
                bail!("type: {:?} holds {}; say which", self.path, kinds.join(" and "))
            }
        }
    }

    fn select<'a>(&self, track: &'a Track) -> Result<Vec<&'a Sample>> {
        let times = self.from_seconds.map_or(0, nanos)..=self.to_seconds.map_or(u64::MAX, nanos);
        let steps = self.from_step.unwrap_or(0)..=self.to_step.unwrap_or(u32::MAX);
        ensure!(!times.is_empty() && !steps.is_empty(), "the range ends before it starts");
        let mut samples: Vec<_> = track.samples().iter().collect();
        if track.spec.mode == Mode::Static {
            return Ok(samples);
        }
        samples.retain(|sample| times.contains(&sample.nanos));
        if self.from_step.or(self.to_step).is_none() {
            return Ok(samples);
        }
        let mut failure = None;
        let mut step = |sample: &Sample| sample.read().map_err(|error| failure = Some(error)).map_or(0, |row| row.0.step);
        if track.spec.key.kind.is_bulky() {
            // Reading them all could take minutes, so steps are taken to rise with time.
            samples.truncate(samples.partition_point(|sample| step(sample) <= *steps.end()));
            samples.drain(..samples.partition_point(|sample| step(sample) < *steps.start()));
        } else {
            samples.retain(|sample| steps.contains(&step(sample)));
        }
        failure.map_or(Ok(samples), |error| Err(error.into()))
    }
}

fn open(call: &mut Call, name: String) -> Result<(Value, Recording)> {
    let world = world(call, WorldAct::Find(name))?;
    call.turn = None;
    let recording = Recording::open(&world.recording).context("its recording cannot be read")?;
    call.warnings.extend(recording.warnings.iter().cloned());
    Ok((describe(&world, &call.link.name), recording))
}

fn heading(track: &Track) -> Value {
    let spec = &track.spec;
    let mut heading = json!({"path": spec.key.path, "type": spec.key.kind.name(), "mode": spec.mode});
    if let Some(unit) = &spec.style.unit {
        heading["unit"] = unit.as_str().into();
    }
    heading
}

fn seconds(time: Time) -> f64 {
    time.nanos as f64 / 1e9
}

fn scalar(sample: &Sample) -> Result<f64> {
    Ok(if let LayerData::Scalar(value) = sample.read()?.1 { value } else { f64::NAN })
}

fn add_statistics(result: &mut Value, values: &[f64]) {
    if let Value::Object(fields) = result {
        fields.extend(summary::statistics(values.iter().copied()));
        fields.insert("last".into(), values.last().copied().map(summary::number).into());
    }
}

/// The indices of the first and last value, and of the least and greatest in each of equal stretches.
fn extremes(values: &[f64], most: usize) -> BTreeSet<usize> {
    if values.len() <= most {
        return (0..values.len()).collect();
    }
    let (mut kept, stretches) = (BTreeSet::from([0, values.len() - 1]), (most - 2) / 2);
    for stretch in 0..stretches {
        let range = values.len() * stretch / stretches..values.len() * (stretch + 1) / stretches;
        let finite = range.filter(|index| values[*index].is_finite());
        let order = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        kept.extend(finite.clone().min_by(order).into_iter().chain(finite.max_by(order)));
    }
    kept
}
