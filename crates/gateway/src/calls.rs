//! A worker's calls of agent tools. Each runs on a thread of its own, since a tool may wait for a person.

use std::{io, sync::Arc};

use canvas_engine::Inlet;
use canvas_workers::wire::{Call, Link, Outgoing, Value};

const MOST_AT_ONCE: usize = 32;

/// Sends a tool's result, and a screenshot's PNG, to the worker.
pub type Deliver<'a> = &'a dyn Fn(&Value, Option<&[u8]>) -> io::Result<()>;
/// Runs a tool, and delivers its result once. The tools use this crate, so they are handed in.
pub type RunTool = Arc<dyn Fn(Call, Deliver) -> anyhow::Result<()> + Send + Sync>;

/// Each call that has not ended holds a copy.
#[derive(Default)]
pub(crate) struct Calls(Arc<()>);

impl Calls {
    /// The error is the reply.
    pub fn start(
        &self,
        id: Value,
        call: Result<Call, String>,
        run_tool: Option<RunTool>,
        inlet: &Inlet,
        link: Arc<Link>,
    ) -> Result<(), Outgoing> {
        let refuse = |error: String| Outgoing::Failure { id: id.clone(), error };
        let (call, run_tool) =
            (call.map_err(refuse)?, run_tool.ok_or_else(|| refuse("this engine has no tools".into()))?);
        if Arc::strong_count(&self.0) > MOST_AT_ONCE {
            return Err(refuse(format!("{MOST_AT_ONCE} calls are already waiting")));
        }
        let running = self.0.clone();
        let run = move || {
            let deliver = |result: &Value, png: Option<&[u8]>| {
                link.send(&Outgoing::Reply { id: id.clone(), result: result.clone().into() }, png.as_slice())
            };
            let attempt = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run_tool(call, &deliver)));
            if let Err(error) = attempt.unwrap_or_else(|_| Err(anyhow::anyhow!("the tool failed"))) {
                link.tell(&Outgoing::Failure { id, error: format!("{error:#}") });
            }
            drop(running);
        };
        inlet.then(|| drop(std::thread::spawn(run)));
        Ok(())
    }
}
