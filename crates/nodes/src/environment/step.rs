use anyhow::Result;
use canvas_graph::{Firing, NodeType, Port, PortRule, Registry, Wire};
use schemars::JsonSchema;
use serde::Serialize;

use super::{CATEGORY, patiently};
use crate::Host;

pub const ID: &str = "envStep";

#[derive(Serialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// ANY for an environment whose actions are arrays of numbers.
    #[schemars(extend("enum" = ["DISCRETE_ACTION", "CONTROL", "ANY"]))]
    action_type: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { action_type: Wire::DISCRETE_ACTION.to_string() }
    }
}

pub fn add(registry: &mut Registry) {
    let about = "Takes one action in the environment. Wire it to a loop's end.";
    let action = "stop, move_forward, turn_left, turn_right, look_up or look_down, or a number. With none, it waits.";
    let node_type = NodeType::new(ID, "Act", CATEGORY, about)
        .input(Port::new("action", Wire::DISCRETE_ACTION).required().about(action))
        .output(
            Port::new("metrics", Wire::METRICS).privileged().about("Success, SPL, the distance to the goal and so on."),
        )
        .output(Port::new("done", Wire::BOOL).about("Whether the episode is over. Wire it to the loop's stop."))
        .output(Port::new("reward", Wire::ANY).privileged().about("Gymnasium's, or else 0."))
        .rule(PortRule::Typed { setting: "action_type".into(), port: "action".into() })
        .settings::<Settings>()
        .acts();
    registry.add(node_type, |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    let host = Host::of(firing)?;
    host.with_episode(|episode| {
        patiently(firing, |patience| episode.step(firing.input("action"), patience, host))?;
        firing.output("metrics", episode.metrics.clone());
        firing.output("done", episode.is_over);
        firing.output("reward", episode.reward);
        Ok(())
    })
}
