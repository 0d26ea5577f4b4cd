//! JSON-RPC lines to and from rmcp. It runs requests side by side, so each tool call is held back here until the one
//! before has finished or begun to wait.

use std::{
    collections::HashMap,
    io::{self, Read},
    sync::{Arc, Mutex},
};

use crossbeam_channel::Sender;
use rmcp::{
    RoleServer,
    model::{
        CallToolRequest, ClientJsonRpcMessage, ErrorCode, GetExtensions, JsonRpcMessage, RequestId,
        ServerJsonRpcMessage,
    },
    transport::Transport,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use crate::{
    call::Call,
    lines::{BadLine, Lines},
    outbox::Outbox,
};

/// Calls that wait at once. Each has a thread and a connection.
const MOST_RUNNING: usize = 64;
const EXAMPLE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;

/// What goes with a tool call. If rmcp refuses the call it drops this, and the next goes ahead.
pub(super) struct Job {
    /// They go round rmcp, which would copy them for each kind of message that it tries.
    pub arguments: Value,
    pub turn: Sender<()>,
    pub running: Arc<Sender<()>>,
}

#[derive(Clone)]
pub(super) struct Ticket(Arc<Mutex<Option<Job>>>);

impl Ticket {
    pub fn redeem(&self) -> Option<Job> {
        self.0.lock().ok()?.take()
    }
}

/// The calls whose events are in a response that has yet to be sent.
#[derive(Clone, Default)]
pub(super) struct Deliveries(Arc<Mutex<HashMap<RequestId, Call>>>);

impl Deliveries {
    pub fn put(&self, id: RequestId, call: Call) {
        self.0.lock().map(|mut calls| calls.insert(id, call)).ok();
    }

    pub fn take(&self, id: &RequestId) -> Option<Call> {
        self.0.lock().ok()?.remove(id)
    }
}

pub(super) struct Wire {
    pub incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    pub outbox: Outbox,
    pub deliveries: Deliveries,
}

impl Transport<RoleServer> for Wire {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let call =
            if let JsonRpcMessage::Response(response) = &message { self.deliveries.take(&response.id) } else { None };
        self.outbox.send(&[message], call);
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns when the input has ended and every call is done: rmcp would give them only a few seconds.
pub(super) fn read(
    input: impl Read,
    server: &mpsc::Sender<ClientJsonRpcMessage>,
    outbox: &Outbox,
    reading: watch::Sender<()>,
) -> io::Result<()> {
    let refuse = |id: Value, code: ErrorCode, message: String| {
        let id = Some(id).filter(|id| id.is_string() || id.is_number());
        outbox.send(&[json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})], None);
    };
    let (running, all_done) = crossbeam_channel::bounded(0);
    let (running, mut lines, mut previous) = (Arc::new(running), Lines::new(input, "id"), None);
    let ending = loop {
        let mut line = match lines.read() {
            Ok(Some(_)) if !outbox.has_room() => break Ok(()),
            Ok(Some(Ok(line))) => line,
            Ok(Some(Err(BadLine { reason, id }))) => {
                refuse(id, ErrorCode::PARSE_ERROR, reason);
                continue;
            }
            end => break end.map(drop),
        };
        let (id, is_call) = (line.get("id").cloned(), line["method"] == "tools/call");
        let arguments = line.get_mut("params").filter(|_| is_call).and_then(Value::as_object_mut);
        let arguments = arguments.and_then(|params| params.shift_remove("arguments")).unwrap_or_default();
        let mut message = match as_tool_call(&line).map_or_else(|| serde_json::from_value(line), Ok) {
            // This server asks nothing, so nothing can be an answer.
            Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) => continue,
            Ok(message @ JsonRpcMessage::Request(_)) => message,
            Ok(notification) if id.is_none() => notification,
            _ => {
                let reason = format!("a line must be one JSON-RPC message, such as {EXAMPLE}");
                refuse(id.unwrap_or_default(), ErrorCode::INVALID_REQUEST, reason);
                continue;
            }
        };
        if is_call && let ClientJsonRpcMessage::Request(request) = &mut message {
            let (turn, turn_over) = crossbeam_channel::bounded(0);
            previous.replace(turn_over).map(|previous| previous.recv());
            if Arc::strong_count(&running) > MOST_RUNNING {
                let reason = format!("{MOST_RUNNING} calls are already waiting; cancel one");
                refuse(id.unwrap_or_default(), ErrorCode::INTERNAL_ERROR, reason);
                continue;
            }
            let job = Job { arguments, turn, running: running.clone() };
            request.request.extensions_mut().insert(Ticket(Arc::new(Mutex::new(Some(job)))));
        }
        if server.blocking_send(message).is_err() {
            break Ok(());
        }
    };
    drop((reading, running));
    all_done.recv().ok();
    ending
}

/// A short cut: rmcp tries a dozen other kinds of request first, which costs more than most calls do.
fn as_tool_call(line: &Value) -> Option<ClientJsonRpcMessage> {
    let is_plain = line["jsonrpc"] == "2.0" && line.as_object()?.len() == 4;
    let id = RequestId::deserialize(&line["id"]).ok().filter(|_| is_plain)?;
    Some(JsonRpcMessage::request(CallToolRequest::deserialize(line).ok()?.into(), id))
}
