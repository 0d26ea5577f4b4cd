//! The engine's own `tracing` spans, which are exported if the environment asks.

use canvas_model::Command;
use tracing::{debug_span, field::Empty};

use crate::handle::Respond;

/// Gives a command a span that lasts until it is answered. It holds nothing that the command says.
///
/// Commands that come many times a second have none. Nor has taking spans, or two engines could keep each other busy.
pub(crate) fn told(command: &Command, respond: Respond) -> Respond {
    let name = match command {
        Command::Agent(_) => "agent call",
        Command::OpenFile { .. } => "open file",
        Command::SaveCanvas(_) => "save canvas",
        Command::OpenWorld { .. } => "open world",
        Command::FinishWorld(_) => "finish world",
        Command::Query { .. } => "query",
        Command::Compare { .. } => "compare",
        Command::StartDemo(_) => "start demo",
        Command::Worker { .. } => "worker order",
        Command::Refresh(_) => "refresh order",
        _ => return respond,
    };
    let span =
        debug_span!("command", otel.name = name, otel.status_code = Empty, agent = Empty, file.extension = Empty);
    if span.is_disabled() {
        return respond;
    }
    match command {
        Command::Agent(call) => span.record("agent", &call.agent),
        Command::OpenFile { path, .. } => span.record("file.extension", path.extension().and_then(|end| end.to_str())),
        _ => &span,
    };
    Box::new(move |outcome| {
        span.record("otel.status_code", outcome.is_err().then_some("error"));
        drop(span);
        respond(outcome);
    })
}
