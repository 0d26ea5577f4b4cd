//! What a sample tells of a whole log.

use std::sync::Arc;

use canvas_model::{LayerKind, LayerSpec, UpAxis, WorldInfo};

use crate::{
    bounds,
    convert::{Converter, agent_path},
    fields::Fields,
    piece::Rows,
    plan::Plan,
    storage::{Message, Store},
};

fn interest(spec: &LayerSpec) -> impl Ord + use<> {
    use LayerKind::*;
    let order = [Image, Depth, Points, Occupancy, Trajectory, Mesh, Scalar, Text];
    (spec.style.hidden, order.iter().position(|kind| *kind == spec.key.kind).unwrap_or(order.len()))
}

/// The layers come with the most interesting first.
pub(crate) fn of(store: &mut Store, plan: &Arc<Plan>, sample: &[Message]) -> (WorldInfo, Vec<LayerSpec>, Fields) {
    let (mut converter, mut rows, mut fields) = (Converter::new(plan.clone()), Rows::default(), Fields::default());
    let warnings = &mut store.catalog.warnings;
    for message in sample {
        if let Err(cause) = converter.take(message, &mut rows, warnings).and(fields.look(message, warnings)) {
            warnings.add(&message.topic.name, cause);
        }
    }
    converter.flush(&mut rows);
    fields.choose_charts(&store.catalog.topics.all);
    let agent = plan.base.as_deref().map(agent_path);
    let bounds = Some(bounds::of(&rows.piece, agent.as_deref(), warnings));
    if sample.is_empty() && store.seek(Default::default()).is_none() {
        store.catalog.warnings.add("", "the log has no messages");
    }
    // A camera that no transform carries is the world's frame itself.
    let is_optical = |root: &str| {
        root.contains("optical") || plan.parents.is_empty() && plan.cameras.iter().any(|camera| camera.frame == root)
    };
    let up = if converter.root().is_some_and(is_optical) { UpAxis::NegativeY } else { UpAxis::Z };
    let info = WorldInfo { name: store.name.clone(), up, bounds, agent, ..Default::default() };
    let mut layers: Vec<_> = rows.piece.into_values().map(|(spec, _)| spec).chain(fields.specs()).collect();
    layers.sort_by_key(interest);
    (info, layers, fields)
}
