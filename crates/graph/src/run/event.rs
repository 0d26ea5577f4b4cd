//! What a host hears of a run.

use std::time::{Duration, Instant};

use canvas_model::Span;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::State;
use crate::{FlatNode, Json, Metrics, Settings, Value, Values, WireKind};

/// All calls come on the thread that steps the run, and none once it has been abandoned.
pub trait Observer {
    /// Before a node fires. With false it does not, and its inputs are spent. Gates cannot be held back.
    fn firing(&mut self, _node: &FlatNode, _step: u64, _inputs: &mut Values) -> bool {
        true
    }

    /// After a node has succeeded, and before its outputs are checked and sent.
    fn amend(&mut self, _node: &FlatNode, _outputs: &mut Values) {}

    fn fired(&mut self, _fired: &Fired<'_>) {}

    fn event(&mut self, _event: &Event<'_>) {}
}

/// Hears nothing.
impl Observer for () {}

pub struct Fired<'a> {
    pub node: &'a FlatNode,
    pub step: u64,
    pub started: Instant,
    pub took: Duration,
    pub inputs: &'a Values,
    /// Empty if it failed. A loop's end has none, but for an extra firing with its `final_` outputs.
    pub outputs: &'a Values,
    /// Its `changed` are the containers that were written or cleared since the firing before.
    pub state: &'a State,
    pub spans: &'a [Span],
    pub attributes: &'a Settings,
    pub failure: Option<&'a Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Error,
    Panic,
    TimedOut,
    /// A value did not fit its port.
    WrongValue,
    /// The run fired more often than its budgets can explain.
    FiringCap,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Its id in the flattened graph.
    pub node: String,
    pub step: u64,
    pub kind: FailureKind,
    pub cause: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} failed at step {}: {}", self.node, self.step, self.cause)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Ready,
    /// Whether it is paused is the host's matter, who then does not step it.
    Running,
    Done,
    Stopped,
    Error,
}

impl Status {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Ready | Self::Running)
    }
}

/// The last value that any node but a gate has put on a wire of each type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Latest {
    pub action: Value,
    pub pose: Value,
    pub image: Value,
    pub depth: Value,
    pub metrics: Value,
    /// Of an output with this name.
    pub response: Value,
}

impl Latest {
    pub(super) fn note(&mut self, port: &crate::Port, value: &Value) {
        let place = match port.wire.kind {
            _ if port.wire.is_list || value.is_null() => return,
            WireKind::DiscreteAction | WireKind::Control => &mut self.action,
            WireKind::Pose if !port.privileged || self.pose.is_null() => &mut self.pose,
            WireKind::Image => &mut self.image,
            WireKind::Depth => &mut self.depth,
            WireKind::Metrics => &mut self.metrics,
            WireKind::Text if &*port.name == "response" => &mut self.response,
            _ => return,
        };
        *place = value.clone();
    }
}

/// AgentCanvas's events of a single run.
pub enum Event<'a> {
    ViewerData {
        node: &'a FlatNode,
        step: u64,
        fields: &'a Values,
    },
    /// An iteration of an outermost loop has ended. `step` counts from 1.
    NavStep {
        step: u64,
        done: bool,
        latest: &'a Latest,
        state: &'a State,
    },
    NavStatus {
        status: Status,
        step: u64,
    },
    /// The run has ended without a failure.
    NavComplete {
        step: u64,
        metrics: &'a Metrics,
    },
    ExecLog(&'a Fired<'a>),
    Error(&'a Failure),
}

impl Event<'_> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::ViewerData { .. } => "viewer_data",
            Self::NavStep { .. } => "nav_step",
            Self::NavStatus { .. } => "nav_status",
            Self::NavComplete { .. } => "nav_complete",
            Self::ExecLog(_) => "exec_log",
            Self::Error(_) => "error_event",
        }
    }

    /// With summaries in place of bulky values. The host adds the envelope, and any encoded pictures.
    pub fn data(&self) -> Json {
        match self {
            Self::ViewerData { node, step, fields } => {
                json!({"node_id": node.id, "step": step, "fields": fields.summary()})
            }
            Self::NavStep { step, done, latest, state } => {
                let pose = latest.pose.as_pose();
                json!({
                    "step": step,
                    "action": latest.action.summary(),
                    "action_name": latest.action.as_text(),
                    "position": pose.map(|pose| pose.position),
                    "orientation": pose.map(|pose| pose.rotation),
                    "done": done,
                    "metrics": latest.metrics.summary(),
                    "response": latest.response.summary(),
                    "containers": state.summary(),
                })
            }
            Self::NavStatus { status, step } => json!({"status": status, "step": step}),
            Self::NavComplete { step, metrics } => json!({"step": step, "metrics": metrics}),
            Self::ExecLog(fired) => json!({
                "step": fired.step,
                "node_id": fired.node.id,
                "node_type": fired.node.node_type,
                "duration_ms": fired.took.as_secs_f64() * 1e3,
                "error": fired.failure.map(|failure| &failure.cause),
            }),
            Self::Error(failure) => json!({
                "severity": "error",
                "source": "node",
                "code": failure.kind,
                "title": format!("{} failed", failure.node),
                "message": failure.cause,
                "scope": {"node_id": failure.node, "step": failure.step},
            }),
        }
    }
}
