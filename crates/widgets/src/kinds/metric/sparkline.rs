use egui::{Color32, Mesh, Painter, Pos2, Rect, Vec2, pos2, vec2};
use serde_json::Value;

use crate::{
    cards::fields,
    kinds::readout::{digits, quoted},
};

/// A long series keeps the lowest and the highest point of each of this many stretches.
const STRETCHES: usize = 120;

pub struct Sparkline {
    /// In the unit square, with the highest value at the top.
    points: Vec<Vec2>,
    pub last: Option<f64>,
    count: usize,
    range: (f64, f64),
}

/// The name under which `data` has, or would have, its list.
pub fn field(data: &Value) -> &'static str {
    ["sparkline", "history", "trend"].into_iter().find(|name| data[name].is_array()).unwrap_or("sparkline")
}

impl Sparkline {
    pub fn read(data: &Value) -> Result<Option<Self>, String> {
        let name = field(data);
        if data[name].is_null() {
            return Ok(None);
        }
        let wrong = |value| format!("`{name}` must be a list of numbers, but has {}", quoted(value));
        let list = data[name].as_array().ok_or_else(|| wrong(&data[name]))?;
        let known = list.iter().enumerate().filter(|(_, item)| !item.is_null());
        let values: Vec<(usize, f64)> = known
            .map(|(index, item)| fields::number(item).map(|value| (index, value)).ok_or_else(|| wrong(item)))
            .collect::<Result<_, _>>()?;
        let (low, high) =
            values.iter().fold((f64::MAX, f64::MIN), |(low, high), (_, value)| (low.min(*value), high.max(*value)));
        let by_value = |a: &&(usize, f64), b: &&(usize, f64)| a.1.total_cmp(&b.1);
        let stretches = values.chunks(values.len().div_ceil(STRETCHES).max(1));
        let extremes = stretches.flat_map(|part| [part.iter().min_by(by_value), part.iter().max_by(by_value)]);
        let mut kept: Vec<_> = extremes.chain([values.first(), values.last()]).flatten().collect();
        kept.sort_by_key(|(index, _)| *index);
        kept.dedup();
        // Halved, so that the widest range does not overflow.
        let span = high / 2.0 - low / 2.0;
        let place = |&(index, value): &(usize, f64)| {
            let down = if span > 0.0 { (high / 2.0 - value / 2.0) / span } else { 0.5 };
            vec2(if list.len() > 1 { index as f32 / (list.len() - 1) as f32 } else { 1.0 }, down as f32)
        };
        let (points, last) = (kept.into_iter().map(place).collect(), values.last().map(|(_, value)| *value));
        Ok(Some(Self { points, last, count: values.len(), range: (low, high) }))
    }

    pub fn paint(&self, painter: &Painter, rect: Rect, color: Color32) {
        let inner = Rect::from_min_max(rect.min + vec2(0.0, 3.0), rect.max - vec2(3.0, 4.0));
        let points: Vec<Pos2> = self.points.iter().map(|point| inner.lerp_inside(*point)).collect();
        let Some(&end) = points.last() else { return };
        let mut shade = Mesh::default();
        for (point, unit) in points.iter().zip(&self.points) {
            shade.colored_vertex(*point, color.gamma_multiply(0.03 + 0.19 * (1.0 - unit.y)));
            shade.colored_vertex(pos2(point.x, rect.bottom()), Color32::TRANSPARENT);
        }
        (0..2 * (points.len() as u32 - 1)).for_each(|corner| shade.add_triangle(corner, corner + 1, corner + 2));
        painter.add(shade);
        // One path would grow spikes at its sharp turns.
        points.windows(2).for_each(|pair| _ = painter.line_segment([pair[0], pair[1]], (1.5, color)));
        painter.circle_filled(end, 2.5, color);
    }

    pub fn summary(&self) -> String {
        let (low, high) = self.range;
        if self.count < 2 {
            String::new()
        } else {
            format!("{} values from {} to {}", self.count, digits(low), digits(high))
        }
    }
}
