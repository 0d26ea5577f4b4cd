//! A row as an agent reads it: small things whole, and bulky ones in a few figures.

use std::collections::BTreeMap;

use canvas_model::{Bounds, Class, LayerData, Occupancy, OrientedBox, Pose};
use glam::DVec3;
use serde_json::{Map, Value, json};

/// Of a path's positions, boxes, detections or classes.
const MOST_ITEMS: usize = 32;

pub(super) fn of(data: &LayerData) -> Value {
    match data {
        LayerData::Scalar(value) => number(*value),
        LayerData::Pose(pose) => json!(pose),
        LayerData::Camera(camera) => plain(camera),
        LayerData::Text(text) => {
            json!({"text": crate::arguments::brief(&text.text), "level": text.level, "position": text.position})
        }
        LayerData::Probabilities(odds) => plain(odds),
        LayerData::Span(span) => {
            let brief = |value: &Value| match value.as_str() {
                Some(text) => crate::arguments::brief(text),
                None => crate::arguments::brief(&value.to_string()),
            };
            let attributes = span.attributes.iter().take(MOST_ITEMS);
            let attributes: Map<_, _> = attributes.map(|(key, value)| (key.clone(), brief(value).into())).collect();
            let seconds = span.end.map(|end| end.saturating_sub(span.start) as f64 / 1e9);
            json!({"name": span.name, "id": span.id, "parent": span.parent, "seconds": seconds, "error": span.error, "attributes": attributes})
        }
        LayerData::Detections(found) => {
            json!({"count": found.len(), "detections": plain(&found[..found.len().min(MOST_ITEMS)])})
        }
        LayerData::Boxes(boxes) => {
            let one = |OrientedBox { center, size, label }: &OrientedBox| json!({"center": center.position, "size": plain(size), "rotation": center.rotation, "label": label});
            json!({"count": boxes.len(), "boxes": boxes.iter().take(MOST_ITEMS).map(one).collect::<Value>()})
        }
        LayerData::Trajectory(path) => {
            let all = &path.positions;
            let length = all.windows(2).fold(0.0, |sum, pair| sum + pair[0].distance(pair[1]));
            let positions: Vec<_> = spread(all.len(), MOST_ITEMS).map(|index| all[index]).collect();
            json!({"count": all.len(), "length": length, "positions": positions})
        }
        LayerData::Points(points) => {
            let bounds = Bounds::around(points.positions.iter().map(|offset| points.origin + offset.as_dvec3()));
            json!({"count": points.positions.len(), "bounds": corners(bounds)})
        }
        LayerData::Mesh(mesh) => json!({"triangles": mesh.triangles().count(), "bounds": corners(mesh.bounds())}),
        LayerData::Image(image) => json!({"width": image.width, "height": image.height, "encoding": image.encoding}),
        LayerData::Depth(depth) => {
            let hits = || depth.metres.iter().filter(|metres| **metres > 0.0 && metres.is_finite());
            let holes = depth.metres.len() - hits().count();
            let metres = statistics(hits().map(|metres| f64::from(*metres)));
            json!({"width": depth.width, "height": depth.height, "holes": holes, "metres": metres})
        }
        LayerData::Occupancy(map) => {
            let count = |state| map.cells.iter().filter(|cell| **cell == state).count();
            let [unknown, free, occupied] = [Occupancy::UNKNOWN, Occupancy::FREE, Occupancy::OCCUPIED].map(count);
            let cells = json!({"unknown": unknown, "free": free, "occupied": occupied});
            grid(map.corner, map.resolution, [map.columns, map.rows], "cells", cells)
        }
        LayerData::ValueMap(map) => {
            let mut values = statistics(map.values.iter().map(|value| f64::from(*value)));
            let finite = (0..map.columns * map.rows).zip(map.values.iter()).filter(|(_, value)| value.is_finite());
            let peak = finite.max_by(|a, b| a.1.total_cmp(b.1)).map(|(index, _)| {
                let cell = DVec3::new(f64::from(index % map.columns) + 0.5, 0.0, f64::from(index / map.columns) + 0.5);
                map.corner.affine().transform_point3(cell * f64::from(map.resolution))
            });
            values.insert("max_at".into(), json!(peak));
            grid(map.corner, map.resolution, [map.columns, map.rows], "values", values.into())
        }
        LayerData::ClassMap(map) => {
            grid(map.corner, map.resolution, [map.columns, map.rows], "cells", census(&map.ids, &map.classes))
        }
        LayerData::Mask(mask) => {
            json!({"width": mask.width, "height": mask.height, "pixels": census(&mask.ids, &mask.classes)})
        }
        LayerData::Board(board) => json!({"title": board.title, "components": board.components.len()}),
    }
}

/// JSON has no NaN or infinity, so those are words.
pub(super) fn number(value: f64) -> Value {
    if value.is_finite() { value.into() } else { value.to_string().into() }
}

/// Over the finite values.
pub(super) fn statistics(values: impl Iterator<Item = f64> + Clone) -> Map<String, Value> {
    let finite = values.clone().filter(|value| value.is_finite());
    let count = finite.clone().count();
    let not_finite = values.count() - count;
    let mut figures = Map::from_iter([
        ("min".into(), finite.clone().reduce(f64::min).into()),
        ("max".into(), finite.clone().reduce(f64::max).into()),
        ("mean".into(), (finite.sum::<f64>() / count as f64).into()),
    ]);
    figures.extend((not_finite > 0).then(|| ("not_finite".into(), not_finite.into())));
    figures
}

/// Up to `most` indices, evenly from the first to the last.
pub(super) fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    (0..count.min(most)).map(move |index| if count <= most { index } else { index * (count - 1) / (most - 1) })
}

/// By way of text, an f32's 0.1 stays 0.1.
fn plain(value: &(impl serde::Serialize + ?Sized)) -> Value {
    serde_json::to_string(value).and_then(|text| serde_json::from_str(&text)).unwrap_or_default()
}

fn corners(bounds: Option<Bounds>) -> Option<[DVec3; 2]> {
    bounds.map(|bounds| [bounds.min, bounds.max])
}

fn grid(corner: Pose, resolution: f32, [columns, rows]: [u32; 2], name: &str, content: Value) -> Value {
    json!({"columns": columns, "rows": rows, "resolution": plain(&resolution), "corner": corner, name: content})
}

/// How much each of the commonest classes covers.
fn census(ids: &[u32], classes: &[Class]) -> Value {
    let (mut by_id, mut by_name) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
    ids.iter().for_each(|id| *by_id.entry(id).or_default() += 1);
    let names: BTreeMap<_, _> = classes.iter().map(|class| (class.id, &class.name)).collect();
    for (id, count) in by_id {
        *by_name.entry(names.get(id).map_or_else(|| id.to_string(), |name| name.to_string())).or_default() += count;
    }
    let mut counts = Vec::from_iter(by_name);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().take(MOST_ITEMS).collect()
}
