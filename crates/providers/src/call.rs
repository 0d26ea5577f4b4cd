//! One streaming call, tried again where that can help.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use futures_util::StreamExt;
use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatStreamEvent, JsonSpec, ReasoningEffort},
    resolver::{AuthData, Endpoint},
};
use tokio::runtime::{Builder, Runtime};

use crate::{Answer, Failure, Keys, Model, Provider, Request, Settings, http_client, wire};

const RETRIES: u8 = 3;
const FIRST_WAIT: Duration = Duration::from_secs(1);
/// A server that asks for more is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// A model on a processor can take minutes to read its prompt.
const STALL_SECONDS: u32 = 300;
const MOST_BYTES: usize = 8 << 20;

static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("models").enable_all().build());

#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Text(&'a str),
    Thinking(&'a str),
    /// What came before is void. `attempt` is the one that will follow the wait, from 2.
    Retrying {
        why: &'a str,
        wait: Duration,
        attempt: u32,
        attempts: u32,
    },
}

/// Calls one model. It keeps its connection between calls.
#[derive(Clone)]
pub struct Caller {
    /// Its name in the settings.
    pub name: String,
    pub model: Model,
    keys: Keys,
    client: Client,
    target: ServiceTarget,
}

impl Settings {
    /// Without a name, the default. The error says what is missing and how to get it. Nothing is contacted yet.
    pub fn open(&self, name: Option<&str>) -> Result<Caller> {
        let ((name, model), keys) = (self.model(name)?, self.keys());
        // The library has no way to send no key. Servers that need none ignore this one.
        let key = model.variable().map_or(Ok("none"), |variable| keys.get(variable)).map_err(|why| anyhow!(why))?;
        let (kind, space) = match model.provider {
            Provider::OpenAi => (AdapterKind::OpenAI, "openai"),
            Provider::Anthropic => (AdapterKind::Anthropic, "anthropic"),
            Provider::Gemini => (AdapterKind::Gemini, "gemini"),
        };
        // The library takes what comes before the first `::` for a namespace.
        let full_name =
            if model.model.contains("::") { format!("{space}::{}", model.model) } else { model.model.clone() };
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(model.address().to_string()),
            auth: AuthData::from_single(key),
            model: ModelIden::new(kind, full_name),
        };
        let client = Client::builder().with_reqwest(http_client(&model.address())?).build()?;
        Ok(Caller { name: name.into(), model: model.clone(), keys, client, target })
    }
}

impl Caller {
    /// To cancel it, drop it.
    pub async fn call(&self, request: &Request, mut progress: impl FnMut(Progress)) -> Result<Answer, Failure> {
        let attempts = u32::from(self.model.retries.unwrap_or(RETRIES)) + 1;
        let mut attempt = 1;
        loop {
            let (why, retry_after) = match self.attempt(request, &mut progress).await {
                Err(Failure::Passing { why, retry_after }) if attempt < attempts => (why, retry_after),
                outcome => return outcome,
            };
            let wait = retry_after.unwrap_or(FIRST_WAIT * (1 << (attempt - 1).min(5)));
            if wait > LONGEST_WAIT {
                return Err(Failure::Passing {
                    why: format!("{why} (it asks to wait {} s)", wait.as_secs()),
                    retry_after,
                });
            }
            attempt += 1;
            progress(Progress::Retrying { why: &why, wait, attempt, attempts });
            tokio::time::sleep(wait).await;
        }
    }

    /// For a thread that runs no async code. `is_cancelled` is asked many times a second.
    pub fn call_blocking(
        &self,
        request: &Request,
        is_cancelled: impl Fn() -> bool,
        progress: impl FnMut(Progress),
    ) -> Result<Answer, Failure> {
        let runtime = RUNTIME.as_ref().map_err(|error| Failure::Refused(error.to_string()))?;
        runtime.block_on(async {
            let cancelled = async {
                while !is_cancelled() {
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
            };
            tokio::select! {
                biased;
                () = cancelled => Err(Failure::Cancelled),
                outcome = self.call(request, progress) => outcome,
            }
        })
    }

    async fn attempt(&self, request: &Request, progress: &mut impl FnMut(Progress)) -> Result<Answer, Failure> {
        let (began, server) = (Instant::now(), self.model.address().origin().ascii_serialization());
        let failed = |error| Failure::of_library(&server, &error, &self.keys);
        let (sent, options) = (wire::request(request, &self.model), self.options(request));
        let mut stream =
            self.client.exec_chat_stream(self.target.clone(), sent, Some(&options)).await.map_err(failed)?.stream;
        let (mut first_token, mut bytes, mut call_bytes) = (None, 0, 0);
        while let Some(event) = stream.next().await {
            match event.map_err(failed)? {
                ChatStreamEvent::Chunk(chunk) => {
                    bytes += chunk.content.len();
                    progress(Progress::Text(&chunk.content));
                }
                ChatStreamEvent::ReasoningChunk(chunk) => {
                    bytes += chunk.content.len();
                    progress(Progress::Thinking(&chunk.content));
                }
                // Each holds the whole call so far.
                ChatStreamEvent::ToolCallChunk(chunk) => {
                    call_bytes = chunk.tool_call.fn_arguments.as_str().map_or(0, str::len)
                }
                // Gemini's stream has no last word but the reason.
                ChatStreamEvent::End(end)
                    if self.model.provider == Provider::Gemini && end.captured_stop_reason.is_none() =>
                {
                    break;
                }
                ChatStreamEvent::End(end) => {
                    return Ok(self.scrubbed(Answer { first_token, ..wire::answer(end, &self.model, request) }));
                }
                _ => continue,
            }
            first_token.get_or_insert_with(|| began.elapsed());
            if bytes + call_bytes > MOST_BYTES {
                return Err(Failure::Refused(format!("the answer from {server} is longer than 8 MB")));
            }
        }
        Err(Failure::passing(match first_token {
            Some(_) => format!("the answer from {server} broke off"),
            None => format!("{server} sent no answer; are `provider` and `base_url` right?"),
        }))
    }

    fn options(&self, request: &Request) -> ChatOptions {
        let stall = Duration::from_secs(self.model.stall_seconds.map_or(STALL_SECONDS, |seconds| seconds.get()).into());
        let mut options = ChatOptions::default()
            .with_stream_header_timeout(stall)
            .with_stream_read_timeout(stall)
            .with_max_tokens(request.max_output.unwrap_or(self.model.max_output()))
            .with_capture_usage(true)
            .with_capture_content(true)
            .with_capture_reasoning_content(true)
            .with_capture_tool_calls(true);
        // Given no effort, the library would take the end of a name like `magistral-medium` for one. This sends none.
        options.reasoning_effort = (self.model.provider == Provider::OpenAi).then_some(ReasoningEffort::Budget(0));
        options.temperature = request.temperature.or(self.model.temperature);
        options.extra_body = self.model.extra.clone().map(Into::into);
        options.response_format = request.schema.clone().map(|schema| JsonSpec::new("answer", schema).into());
        options
    }

    fn scrubbed(&self, mut answer: Answer) -> Answer {
        let said = &mut answer.said;
        for text in [&mut said.text, &mut said.thinking] {
            *text = self.keys.scrub(std::mem::take(text));
        }
        let sealed = said.sealed.iter_mut().map(|sealed| &mut sealed.parts);
        said.calls
            .iter_mut()
            .map(|call| &mut call.arguments)
            .chain(sealed)
            .for_each(|value| self.keys.scrub_json(value));
        answer
    }
}
