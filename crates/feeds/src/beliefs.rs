//! Value maps, class maps and masks as pixels, with what their colours mean.

use std::collections::HashMap;

use canvas_model::{Class, ValueMap};
use canvas_spatial::colormap::{Colormap, categorical};
use egui::Color32;

/// A legend names this many classes, those that cover the most.
const NAMED: usize = 12;
/// The floor shows through a map.
const MAP_OPACITY: f32 = 0.82;

/// Each cell's colour, and the values that the colours span.
pub(crate) fn value_colors(map: &ValueMap) -> (Vec<Color32>, (f32, f32)) {
    let finite = || map.values.iter().copied().filter(|value| value.is_finite());
    let [low, high] =
        map.range.unwrap_or_else(|| [f32::min, f32::max].map(|extreme| finite().reduce(extreme).unwrap_or(0.0)));
    let table = Colormap::Field
        .table()
        .map(|[red, green, blue]| Color32::from_rgb(red, green, blue).gamma_multiply(MAP_OPACITY));
    let color = |value: &f32| match value.is_nan() {
        true => Color32::TRANSPARENT,
        false => table[usize::from(((value - low) / (high - low) * 255.0) as u8)],
    };
    (map.values.iter().map(color).collect(), (low, high))
}

/// Each cell's colour, and the legend. A name keeps its colour for as long as the names before it stay the same.
pub(crate) fn class_colors(ids: &[u32], classes: &[Class], on_floor: bool) -> (Vec<Color32>, Vec<(String, Color32)>) {
    let rgb = |[red, green, blue]: [u8; 3]| Color32::from_rgb(red, green, blue);
    let mut by_name: HashMap<&str, Color32> = HashMap::new();
    let mut by_id: HashMap<u32, (&str, Color32)> = HashMap::new();
    for class in classes {
        let next = class.color.unwrap_or(categorical(by_name.len()));
        by_id.insert(class.id, (&class.name, *by_name.entry(&class.name).or_insert(rgb(next))));
    }
    let (mut colors, mut areas) = (Vec::with_capacity(ids.len()), HashMap::<u32, usize>::new());
    let unnamed =
        |id: u32| if id == 0 { Color32::TRANSPARENT } else { rgb(categorical(by_name.len() + id as usize - 1)) };
    for run in ids.chunk_by(|a, b| a == b) {
        let color = by_id.get(&run[0]).map_or_else(|| unnamed(run[0]), |(_, color)| *color);
        colors.extend(std::iter::repeat_n(color.gamma_multiply(if on_floor { MAP_OPACITY } else { 1.0 }), run.len()));
        *areas.entry(run[0]).or_default() += run.len();
    }
    let mut named: HashMap<String, (Color32, usize)> = HashMap::new();
    for (id, area) in areas.into_iter().filter(|(id, _)| *id != 0 || by_id.contains_key(id)) {
        let (name, color) =
            by_id.get(&id).map_or_else(|| (id.to_string(), unnamed(id)), |(name, color)| (name.to_string(), *color));
        named.entry(name).or_insert((color, 0)).1 += area;
    }
    let mut largest: Vec<_> = named.into_iter().collect();
    largest.sort_by(|a, b| (b.1.1, &a.0).cmp(&(a.1.1, &b.0)));
    let mut legend: Vec<_> = largest.into_iter().take(NAMED).map(|(name, (color, _))| (name, color)).collect();
    // By name, so that it holds still while areas change.
    legend.sort_by(|a, b| a.0.cmp(&b.0));
    (colors, legend)
}
