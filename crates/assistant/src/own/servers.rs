//! The MCP servers that a person has set up. Each is started when it is first needed, and lasts as long as the engine.

use std::{
    collections::HashMap,
    path::Path,
    process::Stdio,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Context, Error, Result, anyhow};
use canvas_providers::{Image, Keys, McpServer, ToolSpec, http_client};
use rmcp::{
    RoleClient,
    model::{CallToolRequestParams, ProtocolVersion},
    service::{ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::{StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig},
};
use serde_json::{Value, json};
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, Command},
    time::timeout,
};

use crate::turn::ToolResult;

/// What a program gets of the environment without asking.
const PLAIN_VARIABLES: &[&str] =
    &["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];
/// A first start may download the server.
const STARTING: Duration = Duration::from_secs(120);
const LONGEST_CALL: Duration = Duration::from_secs(600);
/// Providers take no longer name.
const NAME_BYTES: usize = 64;
const LOG_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct Servers(Mutex<HashMap<String, Arc<Connection>>>);

/// What a server is started with: its settings, and the values of the variables that they name.
type Setup = (McpServer, Vec<String>);

struct Connection {
    setup: Setup,
    service: RunningService<RoleClient, ()>,
    _process: Option<Child>,
}

/// A server's tool.
pub(super) struct Outside {
    /// Its name is `server__tool`.
    pub spec: ToolSpec,
    pub server: String,
    own_name: String,
    connection: Arc<Connection>,
}

impl Servers {
    /// A program is run in `folder`. It is started again if it has ended, or its settings have changed.
    pub(super) async fn tools(
        &self,
        name: &str,
        server: &McpServer,
        keys: &Keys,
        folder: &Path,
    ) -> Result<Vec<Outside>> {
        let values =
            server.pass_env.iter().chain(&server.key_env).map(|variable| keys.get(&variable.0).map(Into::into));
        let setup = (server.clone(), values.collect::<Result<_, _>>().map_err(Error::msg)?);
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            all().get(name).filter(|known| known.setup == setup && !known.service.is_transport_closed()).cloned();
        let list = async {
            let connection = match known {
                Some(connection) => connection,
                None => Arc::new(connect(setup, folder).await?),
            };
            anyhow::Ok((connection.service.list_all_tools().await?, connection))
        };
        let listed = timeout(STARTING, list)
            .await
            .unwrap_or_else(|_| Err(anyhow!("it did not answer within {} s", STARTING.as_secs())));
        let (tools, connection) = listed.inspect_err(|_| drop(all().remove(name)))?;
        all().insert(name.into(), connection.clone());

        let mut named = Vec::<Outside>::new();
        for tool in tools {
            let plain = tool.name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
            let mut full_name = format!("{name}__{plain}");
            full_name.truncate(NAME_BYTES);
            let mut schema = Value::Object((*tool.input_schema).clone());
            let description = keys.scrub(tool.description.unwrap_or_default());
            keys.scrub_json(&mut schema);
            // Leave given to one tool must not pass to another.
            if named.iter().all(|known| known.spec.name != full_name) {
                let spec = ToolSpec { name: full_name, description, schema };
                named.push(Outside {
                    spec,
                    server: name.into(),
                    own_name: tool.name.into(),
                    connection: connection.clone(),
                });
            }
        }
        Ok(named)
    }
}

/// The library's own choice between the two greetings takes a server that is slow to start for an old one, and fails.
async fn connect(setup: Setup, folder: &Path) -> Result<Connection> {
    let newer = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
    match greet(setup.clone(), folder, ClientLifecycleMode::Initialize).await {
        Err(error) => greet(setup, folder, newer).await.map_err(|_| error),
        connected => connected,
    }
}

async fn greet(setup: Setup, folder: &Path, lifecycle: ClientLifecycleMode) -> Result<Connection> {
    let (server, values) = &setup;
    if let Some(address) = &server.url {
        let mut config = StreamableHttpClientTransportConfig::with_uri(address.0.as_str());
        config.auth_header = server.key_env.as_ref().and(values.last().cloned());
        let transport = StreamableHttpClientTransport::with_client(http_client(&address.0)?, config);
        let service = ().serve_with_lifecycle(transport, lifecycle).await.map_err(|error| anyhow!("{error}"))?;
        return Ok(Connection { setup, service, _process: None });
    }
    let (program, arguments) = server.command.split_first().context("it has no command")?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).env_clear().kill_on_drop(true);
    command.envs(PLAIN_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs(server.pass_env.iter().map(|variable| &variable.0).zip(values));
    let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut process = process.with_context(|| format!("could not start {program}"))?;
    let last_words = tokio::spawn(last_line(process.stderr.take().context("it has no pipe")?));
    let pipes = process.stdout.take().zip(process.stdin.take()).context("it has no pipes")?;
    match ().serve_with_lifecycle(pipes, lifecycle).await {
        Ok(service) => Ok(Connection { setup, service, _process: Some(process) }),
        Err(error) => {
            let said = timeout(Duration::from_secs(2), last_words).await.ok().and_then(Result::ok).flatten();
            Err(said.map_or_else(|| anyhow!("{error}"), |said| anyhow!("it ended with: {said}")))
        }
    }
}

/// What a server logs is kept out of the engine's log, since it may hold its keys.
async fn last_line(mut log: ChildStderr) -> Option<String> {
    let (mut end, mut piece) = (Vec::new(), [0; LOG_BYTES]);
    while let Ok(length @ 1..) = log.read(&mut piece).await {
        end.extend_from_slice(&piece[..length]);
        end.drain(..end.len().saturating_sub(LOG_BYTES));
    }
    String::from_utf8_lossy(&end).lines().rfind(|line| !line.trim().is_empty()).map(Into::into)
}

impl Outside {
    pub fn is_reachable(&self) -> bool {
        !self.connection.service.is_transport_closed()
    }

    /// Dropping it tells the server that the call is cancelled.
    pub async fn call(&self, arguments: Value) -> Result<ToolResult> {
        let mut request = CallToolRequestParams::new(self.own_name.clone());
        request.arguments = arguments.as_object().cloned();
        let answer = timeout(LONGEST_CALL, self.connection.service.call_tool(request)).await;
        let answer = answer.map_err(|_| anyhow!("the tool did not end within {} s", LONGEST_CALL.as_secs()))?;
        let answer = answer.map_err(|error| anyhow!("the MCP server {} failed: {error}", self.server))?;
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        for block in answer.content.iter().map(|block| json!(block)) {
            let field = |pointer: &str| block.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
            match (block["type"].as_str().unwrap_or_default(), field("/mimeType").zip(field("/data"))) {
                ("image", Some((mime, base64))) if ["image/png", "image/jpeg", "image/webp"].contains(&&*mime) => {
                    images.push(Image { mime, base64 });
                }
                (kind, _) => texts.push(
                    ["/text", "/resource/text", "/uri"]
                        .into_iter()
                        .find_map(field)
                        .unwrap_or_else(|| format!("({kind} left out)")),
                ),
            }
        }
        if texts.is_empty() {
            texts.push(answer.structured_content.map_or("Done.".into(), |content| content.to_string()));
        }
        Ok(ToolResult { text: texts.join("\n"), images, is_error: answer.is_error == Some(true) })
    }
}
