//! Counts raw values into bins. A bin holds its lower edge, and the last holds both.

use serde_json::Value;

use super::{
    axis::{round_step, widened},
    series::{Point, span},
    source,
};
use crate::cards::Reader;

const MOST_BINS: usize = 2000;

/// `bins` is a count, a list of edges, or null for bins of a round width.
pub fn edges(values: &[Vec<f64>], bins: &Value) -> Result<Vec<f64>, String> {
    let refusal = || format!("bins is a whole number from 1 to {MOST_BINS}, or a list of that many rising edges");
    let given = || values.iter().flatten().copied().filter(|value| !value.is_nan());
    let [low, high] = widened(span(given()));
    let (start, step, count) = match bins {
        Value::Array(edges) => {
            let edges: Option<Vec<_>> = edges.iter().map(source::number).collect();
            let valid =
                |edges: &Vec<f64>| (2..=MOST_BINS + 1).contains(&edges.len()) && edges.is_sorted_by(|a, b| a < b);
            return edges.filter(valid).ok_or_else(refusal);
        }
        _ if bins.is_null() || bins == "auto" => {
            let step = round_step((high - low) / (2.5 * (given().count() as f64).cbrt()).clamp(8.0, 80.0));
            let step = if given().all(|value| value.fract() == 0.0) { step.max(1.0) } else { step };
            let start = (low / step).floor() * step;
            (start, step, ((high - start) / step + 1e-9).floor() + 1.0)
        }
        _ => {
            let count =
                source::number(bins).filter(|count| count.fract() == 0.0 && (1.0..=MOST_BINS as f64).contains(count));
            count.map(|count| (low, (high - low) / count, count)).ok_or_else(refusal)?
        }
    };
    // Three steps of 0.1 make a little more than 0.3, which would put 0.3 in the bin before.
    let tidy = |edge: f64| if edge.abs() < step * 1e-9 { 0.0 } else { format!("{edge:.14e}").parse().unwrap_or(edge) };
    let mut edges: Vec<f64> = (0..=count as u32).map(|index| tidy(start + f64::from(index) * step)).collect();
    (edges[0], edges[count as usize]) = (edges[0].min(low), edges[count as usize].max(high));
    edges.dedup();
    Ok(edges)
}

pub fn bin_of(edges: &[f64], value: f64) -> usize {
    edges.partition_point(|edge| *edge <= value).clamp(1, edges.len() - 1) - 1
}

/// The middle of each bin, and how many values it holds. A series with no values has no bins.
pub fn counts(values: &[f64], edges: &[f64], reader: &mut Reader) -> Vec<Point> {
    let bins = edges.windows(2).filter(|_| !values.is_empty());
    let (mut points, mut outside) = (bins.map(|pair| [pair[0].midpoint(pair[1]), 0.0]).collect::<Vec<_>>(), 0);
    for value in values.iter().filter(|value| !value.is_nan()) {
        if (edges[0]..=edges[edges.len() - 1]).contains(value) {
            points[bin_of(edges, *value)][1] += 1.0;
        } else {
            outside += 1;
        }
    }
    if outside > 0 {
        reader.warn(format!("Values outside the bins are not counted ({outside})"));
    }
    points
}
