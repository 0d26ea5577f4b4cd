//! Where an agent is, and one request to it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_providers::{Failure, Settings, WebAddress, http_client};
use reqwest::{Client, Response, Url, header};
use serde::Deserialize;
use serde_json::Value;

use super::{event::Reader, run::Run, sequence::Sequence, sse::Splitter};

/// Comments that keep a stream alive count as word from it.
const SILENCE: Duration = Duration::from_secs(300);
const CATCHING_UP: Duration = Duration::from_millis(250);
const INPUT_BYTES: usize = 64 << 20;
/// Tools that begin so would show another host a person's data, or spend their keys, so the settings must name them.
const WITHHELD: [&str; 4] = ["world_", "graph_", "eval_", "view_screenshot"];

pub(super) struct Remote {
    /// Its boards are this agent's.
    pub name: String,
    /// The canvas tools that it is offered, if the settings list them.
    pub tools: Option<Vec<String>>,
    address: Url,
    token: Option<String>,
    client: Client,
}

/// It is stored and shown, so it may hold no key.
pub(crate) fn address(url: &str) -> Result<Url> {
    let advice = "an agent's address looks like http://127.0.0.1:8000/agent, and holds no password or key: \
        for a token, give `url` and `key_env` under [agents.NAME] in assistant.toml";
    Ok(WebAddress::deserialize(Value::from(url.trim())).ok().context(advice)?.0)
}

/// From its entry in the settings, or else from its address.
pub(super) fn name(address: &Url, settings: &Settings) -> String {
    let known = settings.agents.iter().find(|(_, agent)| agent.url.0 == *address).map(|(name, _)| name.clone());
    let port = address.port().map(|port| port.to_string()).unwrap_or_default();
    let words = known.unwrap_or_else(|| [address.host_str().unwrap_or_default(), &port, address.path()].join(" "));
    let words = words.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.fold("agui".to_owned(), |name, word| format!("{name}-{word}")).to_lowercase().chars().take(64).collect()
}

impl Remote {
    pub fn is_offered(&self, tool: &str) -> bool {
        match &self.tools {
            Some(listed) => listed.iter().any(|name| name == tool),
            None => !WITHHELD.iter().any(|start| tool.starts_with(start)),
        }
    }

    pub fn find(url: &str, settings: &Settings) -> Result<Self> {
        let (address, keys) = (address(url)?, settings.keys());
        let known = settings.agents.iter().find(|(_, agent)| agent.url.0 == address);
        let variable = known.and_then(|(_, agent)| agent.key_env.as_ref());
        let token = variable.map(|name| keys.get(&name.0).map(String::from)).transpose().map_err(anyhow::Error::msg)?;
        let (tools, client) = (known.and_then(|(_, agent)| agent.tools.clone()), http_client(&address)?);
        Ok(Self { name: name(&address, settings), tools, address, token, client })
    }

    fn server(&self) -> String {
        self.address.origin().ascii_serialization()
    }

    async fn post(&self, input: &Value) -> Result<Response> {
        let (body, server) = (serde_json::to_vec(input)?, self.server());
        ensure!(body.len() <= INPUT_BYTES, "this conversation is over {} MB: begin a new one", INPUT_BYTES >> 20);
        let post = self.client.post(self.address.clone()).header(header::ACCEPT, "text/event-stream");
        let post = self.token.iter().fold(post, |post, token| post.bearer_auth(token));
        let sent =
            tokio::time::timeout(SILENCE, post.header(header::CONTENT_TYPE, "application/json").body(body).send());
        let sent = sent.await.ok().with_context(|| format!("{server} did not answer in {} s", SILENCE.as_secs()))?;
        let mut response =
            sent.map_err(|error| anyhow!("{server} cannot be reached: {}", anyhow!(error).root_cause()))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        if status.is_redirection() {
            bail!("{server} answered {status}. Redirects are not followed: talk to {:?}", text(header::LOCATION));
        } else if !status.is_success() {
            let said = tokio::time::timeout(Duration::from_secs(5), response.chunk()).await;
            let said = said.ok().and_then(Result::ok).flatten().unwrap_or_default();
            let said = self
                .token
                .iter()
                .fold(String::from_utf8_lossy(&said).into_owned(), |said, token| said.replace(token, "…"));
            let wants_token = status == reqwest::StatusCode::UNAUTHORIZED && self.token.is_none();
            let advice =
                if wants_token { ". Give its `url` and `key_env` under [agents.NAME] in assistant.toml" } else { "" };
            bail!("{}{advice}", Failure::of_status(&server, status, &headers, &said));
        }
        let kind = text(header::CONTENT_TYPE).to_lowercase();
        ensure!(kind.starts_with("text/event-stream"), "{} is no AG-UI agent: it answered with {kind:?}", self.address);
        Ok(response)
    }

    /// Gives the run each event, until the stream ends.
    pub async fn stream(&self, input: &Value, run: &mut Run<'_, '_>) -> Result<()> {
        const BROKEN: &str = "the agent's stream breaks AG-UI's rules";
        let mut response = self.post(input).await?;
        let (mut splitter, mut reader, mut sequence) = (Splitter::default(), Reader::default(), Sequence::default());
        let (mut heard, mut shown) = (Instant::now(), Instant::now());
        let cause = loop {
            match tokio::time::timeout(CATCHING_UP, response.chunk()).await {
                Ok(Ok(Some(chunk))) => {
                    let mut rest = &chunk[..];
                    while let Some(data) = splitter.next(&mut rest)? {
                        let events = reader.read(&data).and_then(|event| sequence.take(event)).context(BROKEN)?;
                        events.into_iter().try_for_each(|event| run.take(event))?;
                    }
                    heard = Instant::now();
                }
                Ok(Ok(None)) => break "it ended before its run did".into(),
                Ok(Err(error)) => break anyhow!(error).root_cause().to_string(),
                Err(_) if heard.elapsed() > SILENCE => break format!("it was silent for {} s", SILENCE.as_secs()),
                Err(_) => {}
            }
            if shown.elapsed() >= CATCHING_UP {
                run.catch_up();
                shown = Instant::now();
            }
        };
        ensure!(sequence.is_whole(), "the stream from {} broke off: {cause}", self.server());
        Ok(())
    }
}
