//! The canvas's own tools, for a partner.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use canvas_providers::{Image, ToolSpec};
use canvas_tools::{Agent, Interrupt, Launch, Options};
use serde_json::Value;

use crate::turn::{ToolResult, Turn};

pub(crate) struct CanvasTool {
    pub spec: ToolSpec,
    pub is_read_only: bool,
}

pub(crate) static CANVAS_TOOLS: LazyLock<Vec<CanvasTool>> = LazyLock::new(|| {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let read = |tool: &Value| CanvasTool {
        spec: ToolSpec {
            name: text(&tool["name"]),
            description: text(&tool["description"]),
            schema: tool["inputSchema"].clone(),
        },
        is_read_only: tool["annotations"]["readOnlyHint"] == true,
    };
    canvas_tools::list()["tools"].as_array().into_iter().flatten().map(read).collect()
});

/// An agent's run on the canvas.
pub(crate) struct Hands(Arc<Agent>);

struct Raised(Arc<Interrupt>);

impl Drop for Raised {
    fn drop(&mut self) {
        self.0.raise();
    }
}

impl Hands {
    /// `board` is what calls mean by default. Without it, the first write brings its board to the person's notice.
    pub fn new(turn: &Turn, agent: &str, board: Option<String>) -> Result<Self> {
        let (home, program) = (turn.keeper.home.clone(), turn.keeper.program.clone());
        let options = Options { home, program, agent: Some(agent.into()), workspace: None, has_display: false };
        Ok(Self(Arc::new(Agent::for_run(Launch { options, refreshes: board })?)))
    }

    /// To be given to [`Turn::use_tool`]. Dropping it ends a wait for the person.
    pub async fn call(&self, name: &str, arguments: Value) -> ToolResult {
        let (agent, name, interrupt) = (self.0.clone(), name.to_owned(), Arc::<Interrupt>::default());
        let _when_dropped = Raised(interrupt.clone());
        let output = tokio::task::spawn_blocking(move || agent.call_until(&name, arguments, interrupt)).await;
        match output.unwrap_or_else(|_| Err(anyhow::anyhow!("the tool failed"))) {
            Ok(mut output) => {
                // It is long, and for agents whose person has no other way to learn it.
                output.json.as_object_mut().map(|fields| fields.shift_remove("visibility_note"));
                let images = output.png.iter().map(|png| Image::new("image/png", png)).collect();
                ToolResult { text: output.json.to_string(), images, is_error: false }
            }
            Err(error) => Err(error).into(),
        }
    }
}
