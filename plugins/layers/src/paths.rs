//! Trajectories, coloured by time, speed, height or a scalar.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_link::{Layer, Playhead, Preferences, RowCache, WorldRef, Worlds};
use canvas_model::{ColorBy, LayerData, LayerKind, Mode};
use canvas_recording::{Newest, Sample, Track, Weigh};
use canvas_render::{Drawn, Lines, LinesDraw, Scene};
use canvas_space::{Annotations, Click};
use canvas_spatial::{cloud::middle_range, colormap::Colormap, strokes::Segment};
use canvas_widgets::{labels::Tag, text, theme::opaque};

use crate::{Stage, in_order, room_for};

const WIDTH: f32 = 2.5;
/// A line of more segments than this goes without a rim.
const MOST_CASED: usize = 2000;
/// How strongly the part after the playhead shows.
const FUTURE: f32 = 0.3;
/// Speed is measured over this much time on either side, or sensor noise would be all that it shows.
const SPEED_WINDOW_NANOS: u64 = 100_000_000;

struct Polyline {
    lines: Arc<Lines>,
    /// One per vertex.
    times: Vec<u64>,
    values: Vec<f32>,
    metres: f64,
    /// The values at the ends of the colour map.
    range: Option<(f64, f64)>,
}

impl Weigh for Polyline {
    fn bytes(&self) -> usize {
        self.times.len() * (size_of::<Segment>() + 12) + 256
    }
}

#[derive(Component, Default)]
pub struct PathLayer(Newest<Polyline>);

impl PathLayer {
    /// The number of positions, and the length in metres.
    pub fn measures(&self) -> (usize, f64) {
        self.0.value.as_ref().map_or((0, 0.0), |line| (line.times.len(), line.metres))
    }

    /// What is known of the vertex that is nearest to `along`: its time, and the value that it is coloured by.
    pub(crate) fn facts(&self, world: &WorldRef, track: &Track, along: f64) -> Vec<(String, String)> {
        let (Some(line), index) = (&self.0.value, along.round() as usize) else { return Vec::new() };
        let time = line.times.get(index).filter(|_| line.times.first() != line.times.last());
        let time = time.map(|time| ("Time".into(), format!("{:.3} s", world.seconds(*time))));
        let value = line.values.get(index).filter(|value| value.is_finite()).map(|value| {
            let (name, unit) = measure(world, &world.style(track).color_by);
            (name, format!("{} {unit}", text::number(f64::from(*value), None)))
        });
        time.into_iter().chain(value).collect()
    }
}

enum Paint {
    Solid,
    /// Seconds after this time.
    Time(u64),
    Speed,
    Height(DAffine3),
    Scalar(Track),
}

pub(crate) fn draw(
    worlds: Worlds,
    stages: Query<&Stage>,
    mut layers: Query<(Entity, &Layer, &mut PathLayer)>,
    (mut cache, mut scene, mut annotations): (ResMut<RowCache>, ResMut<Scene>, ResMut<Annotations>),
    preferences: Res<Preferences>,
) {
    let mut layers = in_order(layers.iter_mut(), &worlds);
    let rooms = room_for(&layers, 0.5);
    // A line that is coloured by a measure goes over the plain ones that it follows.
    layers.sort_by_key(|(_, layer, _)| matches!(layer.track.spec.style.color_by, ColorBy::Scalar(_)));
    for (entity, Layer { world, track }, mut layer) in layers {
        let usual_width = WIDTH * rooms[world];
        let (Some(world), Ok(stage)) = (worlds.get(*world), stages.get(*world)) else { continue };
        let style = world.style(track);
        if style.hidden {
            continue;
        }
        let latest = track.spec.mode == Mode::Latest;
        let rows = if latest { track.shown(world.now()) } else { track.samples() };
        let scalar =
            if let ColorBy::Scalar(path) = &style.color_by { world.track(path, LayerKind::Scalar) } else { None };
        let color = style.color.unwrap_or(opaque(preferences.palette().accent));
        let extent = if latest { track.until(world.now()).len() } else { rows.len() };
        let colors = scalar.map(|track| (track.samples().len(), track.reorderings()));
        let inputs = (extent, track.reorderings(), colors, world.time_range().0);
        let key = (entity, inputs, &style.color_by, color, world.state.up() as u8);
        let Some(line) = layer.0.follow(&mut cache, key, || {
            let paint = match (&style.color_by, scalar) {
                (ColorBy::Auto | ColorBy::Time, _) => Paint::Time(world.time_range().0),
                (ColorBy::Speed, _) => Paint::Speed,
                (ColorBy::Height, _) => Paint::Height(DAffine3::from_quat(world.state.up().to_y_up())),
                (_, Some(track)) => Paint::Scalar(track.clone()),
                _ => Paint::Solid,
            };
            let rows = rows.to_vec();
            move || Ok(polyline(&rows, &paint, color))
        }) else {
            continue;
        };
        annotations
            .legends
            .extend(line.range.filter(|_| stage.close).map(|range| legend(&world, &style.color_by, range)));

        let count = line.lines.segments.len();
        let timeless = latest || world.layers.time_range.is_none() || line.times.first() == line.times.last();
        let past =
            if timeless { count } else { line.times.partition_point(|time| *time <= world.now()).saturating_sub(1) };
        let (width, strength) = (style.size.unwrap_or(usual_width), style.opacity.unwrap_or(1.0));
        let mut show = |draw| scene.lines.push(Drawn { owner: Some(entity), to_canvas: world.place(track), draw });
        if !world.is_live() || world.playhead.motion != canvas_link::Motion::Live {
            let future = LinesDraw { range: past..count, ..LinesDraw::new(line.lines.clone(), (width * 0.5).max(1.5)) };
            // Where two agents go from here is what there is to see.
            if world.state.contrast.is_some() {
                let future = LinesDraw { strength, shows_through: 0.65, ..future };
                [future.rim(), future].into_iter().for_each(&mut show);
            } else {
                show(LinesDraw { strength: strength * FUTURE, ..future });
            }
        }
        let past = LinesDraw {
            range: 0..past,
            strength,
            shows_through: if stage.seen_from_agent { 0.0 } else { 0.65 },
            ..LinesDraw::new(line.lines.clone(), width)
        };
        if count <= MOST_CASED {
            show(past.rim());
        }
        show(past);
    }
}

/// The name and the unit of what a line is coloured by.
fn measure<'a>(world: &WorldRef<'a>, color_by: &ColorBy) -> (String, &'a str) {
    let scalar = if let ColorBy::Scalar(path) = color_by { world.track(path, LayerKind::Scalar) } else { None };
    match (color_by, scalar) {
        (_, Some(track)) => (text::caption(&track.spec.key.path), world.style(track).unit.as_deref().unwrap_or("")),
        (ColorBy::Speed, _) => ("Speed".into(), "m/s"),
        (ColorBy::Height, _) => ("Height".into(), "m"),
        _ => ("Time".into(), "s"),
    }
}

fn legend(world: &WorldRef, color_by: &ColorBy, (low, high): (f64, f64)) -> Tag {
    let (title, unit) = measure(world, color_by);
    let decimals = if high - low >= 5.0 { 0 } else { (1.0 - (high - low).log10().floor()).max(2.0) as usize };
    let label = |value| format!("{} {unit}", text::number(value, Some(decimals))).trim_end().to_owned();
    Tag::Legend { title, map: Colormap::Path, low: label(low), high: label(high) }
}

fn polyline(rows: &[Sample], paint: &Paint, plain: [u8; 3]) -> Polyline {
    let (mut positions, mut times): (Vec<DVec3>, Vec<u64>) = default();
    for row in rows {
        let Some(LayerData::Trajectory(part)) = row.loaded() else { continue };
        positions.extend(part.positions.iter());
        times.extend((0..part.positions.len()).map(|index| part.times.get(index).copied().unwrap_or(row.nanos)));
    }
    let value = |index: usize| match paint {
        Paint::Solid => f64::NAN,
        Paint::Time(start) => times[index].saturating_sub(*start) as f64 / 1e9,
        Paint::Height(upright) => upright.transform_point3(positions[index]).y,
        Paint::Speed => {
            let from =
                times.partition_point(|time| time + SPEED_WINDOW_NANOS < times[index]).min(index.saturating_sub(1));
            let to =
                times.partition_point(|time| *time <= times[index] + SPEED_WINDOW_NANOS).saturating_sub(1).max(index);
            positions[from].distance(positions[to]) / (times[to].abs_diff(times[from]) as f64 / 1e9)
        }
        Paint::Scalar(track) => match track.until(times[index]).last().and_then(Sample::loaded) {
            Some(LayerData::Scalar(value)) => *value,
            _ => f64::NAN,
        },
    };
    let values: Vec<_> = (0..positions.len()).map(value).collect();
    let range = match paint {
        Paint::Time(_) => values.first().copied().zip(values.last().copied()),
        _ => middle_range(values.iter().copied()),
    };
    let range = range.filter(|(low, high)| low < high);
    let color = |value: f64| range.map_or(plain, |(low, high)| Colormap::Path.color((value - low) / (high - low)));
    let vertices: Vec<_> = positions.iter().copied().zip(values.iter().copied().map(color)).collect();
    let lone = (vertices.len() == 1).then(|| [vertices[0]; 2]);
    let lines = Lines::new(vertices.windows(2).map(|pair| [pair[0], pair[1]]).chain(lone)).into();
    let values =
        if matches!(paint, Paint::Time(_)) { Vec::new() } else { values.iter().map(|value| *value as f32).collect() };
    Polyline { lines, values, metres: positions.windows(2).map(|pair| pair[0].distance(pair[1])).sum(), times, range }
}

pub(crate) fn seek_to_click(
    mut clicks: MessageReader<Click>,
    layers: Query<(&Layer, &PathLayer)>,
    mut playheads: Query<&mut Playhead>,
) {
    for hit in clicks.read().filter(|click| !click.adding).filter_map(|click| click.hit) {
        if let Ok((layer, PathLayer(Newest { value: Some(line), .. }))) = layers.get(hit.owner)
            && line.times.first() != line.times.last()
            && let Some(&time) = hit.along.and_then(|along| line.times.get(along.round() as usize))
            && let Ok(mut playhead) = playheads.get_mut(layer.world)
        {
            playhead.seek(time);
        }
    }
}
