use anyhow::{Result, ensure};
use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};
use canvas_model::Pose;

use super::CATEGORY;
use crate::Host;

pub fn add(registry: &mut Registry) {
    let about = "Reads the task's own sensors. Places are measured from the episode's start, with −Z ahead.";
    let node_type = NodeType::new("envObserve", "Observe", CATEGORY, about)
        .input(Port::new("when", Wire::ANY).required().about("Any value makes it look. Wire the loop's step here."))
        .output(Port::new("rgb", Wire::IMAGE).about("What the camera sees."))
        .output(Port::new("depth", Wire::DEPTH).about("In metres, and 0 where nothing is hit."))
        .output(Port::new("pose", Wire::POSE).about("GPS and compass."))
        .output(Port::new("goal", Wire::POSE).about("The point goal."))
        .output(Port::new("instruction", Wire::TEXT).about("The task in words, if it has any."))
        .output(Port::new("observation", Wire::ANY).about("Gymnasium's, as it is."));
    registry.add(node_type, |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    Host::of(firing)?.with_episode(|episode| {
        let senses = &episode.senses;
        let sensed = [
            ("rgb", senses.rgb.clone().map(Value::from)),
            ("depth", senses.depth.clone().map(Value::from)),
            ("pose", senses.pose.map(|pose| episode.localise(pose).into())),
            ("goal", senses.goal.map(|goal| Pose::at(episode.localise_point(goal)).into())),
            ("instruction", Some(senses.instruction.as_deref().unwrap_or_default().into())),
            ("observation", senses.observation.clone()),
        ];
        give(firing, sensed)
    })
}

/// A wire that can get nothing is an error, or its loop would end without a word.
pub(super) fn give<'a>(firing: &mut Firing, all: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Result<()> {
    for (port, value) in all {
        ensure!(value.is_some() || !firing.is_wired(port), "`{port}` is wired, but this episode has none");
        value.into_iter().for_each(|value| firing.output(port, value));
    }
    Ok(())
}
