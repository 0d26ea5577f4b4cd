//! A model's server that follows a script, in the streaming formats of OpenAI, Anthropic and Gemini.
//! For an AG-UI agent and for speech, it sends its texts as they are.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

pub const PROVIDERS: [&str; 3] = ["openai", "anthropic", "gemini"];

/// Of one answer. Each uses 1,000 tokens of input, 600 of them cached, and 50 of output.
#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Thought(&'static str),
    Call(&'static str, String),
    /// The connection is closed here.
    Break,
    /// Nothing more is sent until the client leaves.
    Stall,
    /// An error within the stream.
    Fault(String),
    /// In place of a stream, with further headers and a message.
    Status(u16, String, String),
    /// The answer ends without a count of tokens.
    Uncounted,
}

pub fn text(text: &str) -> Vec<Piece> {
    vec![Piece::Text(text.into())]
}

pub fn call(tool: &'static str, arguments: Value) -> Vec<Piece> {
    vec![Piece::Call(tool, arguments.to_string())]
}

pub fn status(code: u16, message: &str) -> Vec<Piece> {
    vec![Piece::Status(code, "Retry-After: 0\r\n".into(), message.into())]
}

#[derive(Clone, Debug)]
pub struct Heard {
    /// The request's line and headers.
    pub head: String,
    pub body: Value,
    /// The body, also if it is not JSON.
    pub text: String,
}

#[derive(Default)]
struct Shared {
    answers: VecDeque<Vec<Piece>>,
    heard: Vec<Heard>,
    hung_up: usize,
}

pub struct Script {
    pub address: SocketAddr,
    shared: Arc<Mutex<Shared>>,
}

impl Script {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Self { address: listener.local_addr().unwrap(), shared: Arc::default() };
        let shared = script.shared.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || serve(stream, &shared));
            }
        });
        script
    }

    pub fn then(&self, answers: impl IntoIterator<Item = Vec<Piece>>) {
        self.shared.lock().unwrap().answers.extend(answers);
    }

    pub fn heard(&self) -> Vec<Heard> {
        self.shared.lock().unwrap().heard.clone()
    }

    /// How many stalled answers their clients have left.
    pub fn hung_up(&self) -> usize {
        self.shared.lock().unwrap().hung_up
    }
}

fn serve(mut stream: TcpStream, shared: &Mutex<Shared>) -> std::io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(stream.try_clone()?), String::new());
    while reader.read_line(&mut head)? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let (pieces, round) = {
        let mut shared = shared.lock().unwrap();
        let text = String::from_utf8_lossy(&body).into();
        shared.heard.push(Heard { head: head.clone(), text, body: serde_json::from_slice(&body).unwrap_or_default() });
        (shared.answers.pop_front().unwrap_or_else(|| status(400, "the script has ended")), shared.heard.len())
    };
    if let [Piece::Status(code, headers, message)] = &pieces[..] {
        let body = json!({"error": {"message": message}}).to_string();
        return write!(
            stream,
            "HTTP/1.1 {code} No\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
    }
    stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")?;
    let format = match head.split(' ').nth(1).unwrap_or_default() {
        "/v1/chat/completions" => openai,
        "/v1/messages" => anthropic,
        path if path.ends_with(":streamGenerateContent?alt=sse") => gemini,
        "/agent" | "/v1/audio/speech" | "/v1/audio/transcriptions" => verbatim,
        path => panic!("no provider has the path {path}"),
    };
    for place in 0..=pieces.len() {
        match pieces.get(place) {
            Some(Piece::Break) => break,
            Some(Piece::Stall) => {
                reader.read_to_end(&mut body).ok();
                shared.lock().unwrap().hung_up += 1;
                break;
            }
            _ => stream.write_all(format(&pieces[..place], pieces.get(place), round).as_bytes())?,
        }
    }
    Ok(())
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn calls(pieces: &[Piece]) -> usize {
    pieces.iter().filter(|piece| matches!(piece, Piece::Call(..))).count()
}

/// Each of these writes one piece, or the end.
fn openai(before: &[Piece], piece: Option<&Piece>, _round: usize) -> String {
    let chunk = |delta: Value, finish: Value| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
        format!("data: {}\n\n", json!({"id": "c", "object": "chat.completion.chunk", "choices": [choice]}))
    };
    let delta = |delta| chunk(delta, Value::Null);
    let index = calls(before);
    match piece {
        Some(Piece::Text(text)) => halves(text).map(|half| delta(json!({"content": half}))).concat(),
        Some(Piece::Thought(text)) => delta(json!({"reasoning_content": text})),
        // As some servers do, it gives the same ids in each round.
        Some(Piece::Call(name, arguments)) => {
            let start = json!({"index": index, "id": format!("call_{index}"), "type": "function", "function": {"name": name, "arguments": ""}});
            let rest = halves(arguments)
                .map(|half| delta(json!({"tool_calls": [{"index": index, "function": {"arguments": half}}]})));
            delta(json!({"tool_calls": [start]})) + &rest.concat()
        }
        Some(Piece::Fault(message)) => format!("data: {}\n\n", json!({"error": {"message": message}})),
        Some(_) => String::new(),
        None => {
            let usage = json!({"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 600}});
            let usage = if matches!(before.last(), Some(Piece::Uncounted)) { Value::Null } else { usage };
            let finish = chunk(json!({}), json!(if index > 0 { "tool_calls" } else { "stop" }));
            format!("{finish}data: {}\n\ndata: [DONE]\n\n", json!({"choices": [], "usage": usage}))
        }
    }
}

fn anthropic(before: &[Piece], piece: Option<&Piece>, round: usize) -> String {
    let event = |name: &str, mut data: Value| {
        data["type"] = name.into();
        format!("event: {name}\ndata: {data}\n\n")
    };
    let index = before.len();
    let block = |start: Value, deltas: [Value; 2]| {
        let deltas = deltas.map(|delta| event("content_block_delta", json!({"index": index, "delta": delta}))).concat();
        event("content_block_start", json!({"index": index, "content_block": start}))
            + &deltas
            + &event("content_block_stop", json!({"index": index}))
    };
    let usage = json!({"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": 1});
    let start =
        event("message_start", json!({"message": {"id": "m", "role": "assistant", "content": [], "usage": usage}}));
    let rest = match piece {
        Some(Piece::Text(text)) => block(
            json!({"type": "text", "text": ""}),
            halves(text).map(|half| json!({"type": "text_delta", "text": half})),
        ),
        Some(Piece::Thought(text)) => block(
            json!({"type": "thinking", "thinking": ""}),
            [
                json!({"type": "thinking_delta", "thinking": text}),
                json!({"type": "signature_delta", "signature": "SEAL"}),
            ],
        ),
        Some(Piece::Call(name, arguments)) => block(
            json!({"type": "tool_use", "id": format!("toolu_{round}_{index}"), "name": name, "input": {}}),
            halves(arguments).map(|half| json!({"type": "input_json_delta", "partial_json": half})),
        ),
        Some(Piece::Fault(message)) => {
            event("error", json!({"error": {"type": "overloaded_error", "message": message}}))
        }
        Some(_) => String::new(),
        None => {
            let reason = if calls(before) > 0 { "tool_use" } else { "end_turn" };
            event("message_delta", json!({"delta": {"stop_reason": reason}, "usage": {"output_tokens": 50}}))
                + &event("message_stop", json!({}))
        }
    };
    if index == 0 { start + &event("ping", json!({})) + &rest } else { rest }
}

fn verbatim(_before: &[Piece], piece: Option<&Piece>, _round: usize) -> String {
    if let Some(Piece::Text(text)) = piece { text.clone() } else { String::new() }
}

fn gemini(_before: &[Piece], piece: Option<&Piece>, _round: usize) -> String {
    let event = |data: Value| format!("data: {data}\r\n\r\n");
    let part = |part: Value| event(json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}));
    match piece {
        Some(Piece::Text(text)) => halves(text).map(|half| part(json!({"text": half}))).concat(),
        Some(Piece::Thought(text)) => part(json!({"text": text, "thought": true})),
        Some(Piece::Call(name, arguments)) => {
            let args = serde_json::from_str(arguments).unwrap_or(json!(arguments));
            part(json!({"functionCall": {"name": name, "args": args}, "thoughtSignature": "SEAL"}))
        }
        Some(Piece::Fault(message)) => event(json!({"error": {"code": 503, "message": message}})),
        Some(_) => String::new(),
        None => event(json!({
            "candidates": [{"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 600, "candidatesTokenCount": 30, "thoughtsTokenCount": 20},
        })),
    }
}
