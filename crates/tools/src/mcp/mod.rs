//! The tools over MCP. rmcp speaks the protocol; `transport` frames it and keeps calls in order.

mod transport;

use std::{
    io::{Read, Write},
    sync::Arc,
};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde_json::json;
use tokio::sync::watch;

use self::transport::{Deliveries, Job, Ticket, Wire};
use crate::{Launch, Output, agent::Link, call::Call, guide, outbox::Outbox, tools};

/// As much as the main thread has, where `call` and `pipe` read cards.
const STACK_BYTES: usize = 8 << 20;

/// Serves standard input and output until the input ends.
pub fn serve_mcp(launch: impl Into<Launch>) -> Result<()> {
    serve_mcp_on(launch, std::io::stdin(), std::io::stdout())
}

pub fn serve_mcp_on(
    launch: impl Into<Launch>,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<()> {
    let link = Link::new(launch.into(), true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().thread_stack_size(STACK_BYTES).build()?;
    let (outbox, writer) = Outbox::open(output);
    let (reading, input_ended) = watch::channel(());
    let (sender, incoming) = tokio::sync::mpsc::channel(16);
    let wire = Wire { incoming, outbox: outbox.clone(), deliveries: Deliveries::default() };
    let server = Server { link, input_ended, deliveries: wire.deliveries.clone() };
    let reader = std::thread::spawn(move || transport::read(input, &sender, &outbox, reading));
    runtime.block_on(async {
        match rmcp::serve_server(server, wire).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => anyhow::Ok(()),
            Err(error) => Err(error.into()),
        }
    })?;
    drop(runtime);
    writer.finish()?;
    Ok(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
}

struct Server {
    link: Arc<Link>,
    /// Its sender is dropped when the input ends.
    input_ended: watch::Receiver<()>,
    deliveries: Deliveries,
}

fn internal(error: impl ToString) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("agent-canvas", env!("CARGO_PKG_VERSION")))
            .with_instructions(guide::instructions(&self.link.workspace))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        serde_json::from_value(tools::list()["tools"].take()).map(ListToolsResult::with_all_items).map_err(internal)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        RequestContext { ct: cancellation, id, extensions, .. }: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::find(&request.name).map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let job = extensions.get::<Ticket>().and_then(Ticket::redeem);
        let Job { arguments, turn, running: _running } = job.ok_or_else(|| internal("the call has no arguments"))?;
        let mut call = Call::new(&self.link);
        call.turn = Some(turn);
        let (interrupt, mut input_ended) = (call.interrupt.clone(), self.input_ended.clone());
        let mut work = tokio::task::spawn_blocking(move || {
            let output = tool.perform(&mut call, arguments);
            // The connection is back in the pool before the next call starts.
            let (turn, borrower) = (call.turn.take(), (!call.lent.is_empty()).then_some(call));
            drop(turn);
            (result(output), borrower)
        });
        let finished = tokio::select! {
            finished = &mut work => Some(finished),
            _ = cancellation.cancelled() => None,
            _ = input_ended.changed() => None,
        };
        interrupt.raise();
        let (result, borrower) = if let Some(finished) = finished { finished } else { work.await }.map_err(internal)?;
        if let Some(call) = borrower {
            self.deliveries.put(id.clone(), call);
            // rmcp also cancels the token when it sends the response, which by then has taken the call along.
            let deliveries = self.deliveries.clone();
            tokio::spawn(async move {
                cancellation.cancelled().await;
                deliveries.take(&id);
            });
        }
        Ok(result.into())
    }
}

fn result(output: Result<Output>) -> CallToolResult {
    match output {
        Ok(Output { json, png }) => {
            let mut result = CallToolResult::structured(json);
            result.content.extend(png.map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png")));
            result
        }
        Err(error) => {
            let error = format!("{error:#}");
            let mut result = CallToolResult::error(vec![ContentBlock::text(&error)]);
            result.structured_content = Some(json!({"error": error}));
            result
        }
    }
}
