//! Reads a world's recording, a piece at a time.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use canvas_model::{LayerData, LayerKey, LayerSpec, Mode, Time, World, WorldAct};
use canvas_recording::{Content, Sample, Scanner};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{describe, row::nanos, summary, world};
use crate::{call::Call, tools::Tool};

const USUAL_ROWS: u32 = 50;
const MOST_ROWS: u32 = 2000;
const USUAL_BULKY_ROWS: u32 = 5;
const MOST_BULKY_ROWS: u32 = 100;
/// In a query's range, since they are held in memory.
const MOST_SCALARS: usize = 5_000_000;
const MOST_OTHERS: usize = 500_000;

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
        let mut layers = BTreeMap::<LayerKey, (LayerSpec, usize, Option<[Sample; 2]>)>::new();
        let world = scan(call, self.world, None, |spec, samples| {
            let (_, count, ends) = layers.entry(spec.key.clone()).or_insert((spec, 0, None));
            *count += samples.len();
            let all = ends.iter().flatten().chain(&samples);
            let (first, last) = (all.clone().min_by_key(|one| one.nanos), all.max_by_key(|one| one.nanos));
            *ends = first.zip(last).map(|(first, last)| [first.clone(), last.clone()]);
        })?;
        let layer = |(spec, count, ends): (LayerSpec, usize, Option<[Sample; 2]>)| {
            let mut layer = heading(&spec);
            layer["rows"] = count.into();
            if let Some([first, last]) = ends {
                let times = [first.read()?.0, last.read()?.0];
                (layer["steps"], layer["seconds"]) = (json!(times.map(|time| time.step)), json!(times.map(seconds)));
            }
            Ok(layer)
        };
        let mut result = describe(&world, &call.link.name);
        result["layers"] = layers.into_values().map(layer).collect::<Result<_>>()?;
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
        let (world, Found { spec, scalars, others }) = self.gather(call)?;
        let is_bulky = spec.key.kind.is_bulky();
        let (usual, limit) = if is_bulky { (USUAL_BULKY_ROWS, MOST_BULKY_ROWS) } else { (USUAL_ROWS, MOST_ROWS) };
        let most = self.most.unwrap_or(usual) as usize;
        ensure!((4..=limit as usize).contains(&most), "most: it must be 4 to {limit} for a layer of this type");
        let row = |time: Time, value| json!({"step": time.step, "seconds": seconds(time), "value": value});
        let mut rows = Vec::from_iter(
            extremes(&scalars, most).into_iter().map(|index| row(scalars[index].0, summary::number(scalars[index].1))),
        );
        for index in summary::spread(others.len(), most) {
            let (time, data) = others[index].read()?;
            rows.push(row(time, summary::of(&data)));
        }
        let (mut result, count) = (heading(&spec), scalars.len() + others.len());
        (result["world"], result["count"]) = (world.info.name.into(), count.into());
        if let (Value::Object(fields), Some((_, last))) = (&mut result, scalars.last()) {
            fields.extend(summary::statistics(scalars.iter().map(|(_, value)| *value)));
            fields.insert("last".into(), summary::number(*last));
        }
        (result["thinned"], result["rows"]) = ((rows.len() < count).into(), rows.into());
        Ok(result)
    }
}

/// A layer's rows within the range, in time order. Only one of the lists has any.
struct Found {
    spec: LayerSpec,
    scalars: Vec<(Time, f64)>,
    others: Vec<Sample>,
}

impl Query {
    fn gather(&self, call: &mut Call) -> Result<(World, Found)> {
        let times = self.from_seconds.map_or(0, nanos)..=self.to_seconds.map_or(u64::MAX, nanos);
        let steps = self.from_step.unwrap_or(0)..=self.to_step.unwrap_or(u32::MAX);
        ensure!(!times.is_empty() && !steps.is_empty(), "the range ends before it starts");
        let (mut layers, mut scalars, mut others) = (BTreeMap::new(), Vec::new(), Vec::new());
        let world = scan(call, self.world.clone(), Some(&self.path), |spec, samples| {
            let (is_meant, is_timed) = (self.means(&spec.key), spec.mode != Mode::Static);
            for sample in samples.into_iter().filter(|one| is_meant && (!is_timed || times.contains(&one.nanos))) {
                match (&sample.content, sample.loaded()) {
                    (Content::Loaded { step, .. }, _) if is_timed && !steps.contains(step) => {}
                    _ if scalars.len() > MOST_SCALARS || others.len() > MOST_OTHERS => {}
                    (&Content::Loaded { step, .. }, Some(&LayerData::Scalar(value))) => {
                        scalars.push((Time { step, nanos: sample.nanos }, value));
                    }
                    _ => others.push(sample),
                }
            }
            layers.insert(spec.key.clone(), spec);
        })?;
        let spec = self.only_layer(&layers)?.clone();
        let fits = scalars.len() <= MOST_SCALARS && others.len() <= MOST_OTHERS;
        ensure!(fits, "the range has over {MOST_SCALARS} scalars or {MOST_OTHERS} other rows; ask for a shorter one");
        scalars.sort_by_key(|(time, _)| time.nanos);
        others.sort_by_key(|sample| sample.nanos);
        if spec.key.kind.is_bulky() && spec.mode != Mode::Static && self.from_step.or(self.to_step).is_some() {
            // Reading them all could take minutes, so steps are taken to rise with time.
            let mut failure = None;
            let mut step = |one: &Sample| one.read().map_err(|error| failure = Some(error)).map_or(0, |row| row.0.step);
            others.truncate(others.partition_point(|sample| step(sample) <= *steps.end()));
            others.drain(..others.partition_point(|sample| step(sample) < *steps.start()));
            failure.map_or(Ok(()), Err)?;
        }
        Ok((world, Found { spec, scalars, others }))
    }

    fn means(&self, key: &LayerKey) -> bool {
        let is_kind = self.kind.as_ref().is_none_or(|kind| kind.replace('_', "") == key.kind.name());
        is_kind && (key.path == self.path || key.to_string() == self.path)
    }

    fn only_layer<'a>(&self, layers: &'a BTreeMap<LayerKey, LayerSpec>) -> Result<&'a LayerSpec> {
        match layers.values().filter(|spec| self.means(&spec.key)).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => {
                let known: Vec<_> = layers.keys().map(ToString::to_string).collect();
                bail!("path: there is no such layer as {:?}; the world has [{}]", self.path, known.join(", "))
            }
            ref several => {
                let kinds: Vec<_> = several.iter().map(|spec| spec.key.kind.name()).collect();
                bail!("type: {:?} holds {}; say which", self.path, kinds.join(" and "))
            }
        }
    }
}

/// A log's numeric fields have no rows but for `field`.
fn scan(
    call: &mut Call,
    name: String,
    field: Option<&str>,
    mut each: impl FnMut(LayerSpec, Vec<Sample>),
) -> Result<World> {
    let world = world(call, WorldAct::Find(name))?;
    call.turn = None;
    let mut scanner = Scanner::open(&world.recording)?;
    field.inspect(|path| {
        scanner.ask_for(&LayerKey::new(path.trim_end_matches(":scalar"), canvas_model::LayerKind::Scalar))
    });
    scanner.read_all(|spec, samples| {
        each(spec, samples);
        Ok(())
    })?;
    call.warnings.append(&mut scanner.warnings);
    Ok(world)
}

fn heading(spec: &LayerSpec) -> Value {
    let mut heading = json!({"path": spec.key.path, "type": spec.key.kind.name(), "mode": spec.mode});
    if let Some(unit) = &spec.style.unit {
        heading["unit"] = unit.as_str().into();
    }
    heading
}

fn seconds(time: Time) -> f64 {
    time.nanos as f64 / 1e9
}

/// The indices of the first and last value, and of the least and greatest in each of equal stretches.
fn extremes(values: &[(Time, f64)], most: usize) -> BTreeSet<usize> {
    if values.len() <= most {
        return (0..values.len()).collect();
    }
    let (mut kept, stretches) = (BTreeSet::from([0, values.len() - 1]), (most - 2) / 2);
    for stretch in 0..stretches {
        let range = values.len() * stretch / stretches..values.len() * (stretch + 1) / stretches;
        let finite = range.filter(|index| values[*index].1.is_finite());
        let order = |a: &usize, b: &usize| values[*a].1.total_cmp(&values[*b].1);
        kept.extend(finite.clone().min_by(order).into_iter().chain(finite.max_by(order)));
    }
    kept
}
