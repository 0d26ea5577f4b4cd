//! An engine with an assistant, in a home of its own.

use std::{
    path::Path,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::Result;
use canvas_engine::{Home, Options};
use canvas_gateway::Client;
use canvas_model::*;
use serde_json::Value;

use crate::script::Script;

/// Nothing here starts it.
const PROGRAM: &str = "/nonexistent/agent-canvas";

pub struct Bench {
    pub home: Home,
    pub script: Script,
    engine: Option<JoinHandle<()>>,
    pub folder: tempfile::TempDir,
}

#[track_caller]
pub fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting");
        std::thread::sleep(Duration::from_millis(15));
    }
}

impl Bench {
    pub fn new() -> Self {
        Self::with("", "")
    }

    pub fn with(top: &str, model: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut bench =
            Self { home: Home::at(&folder.path().join("home")), script: Script::new(), engine: None, folder };
        bench.home.create().unwrap();
        bench.set_up(top, model);
        bench.start();
        bench
    }

    /// With lines for the top of the settings, and for their model.
    pub fn set_up(&self, top: &str, model: &str) {
        let named = if model.contains("model =") { "" } else { "model = \"scripted\"" };
        let text = format!(
            "version = 1\n{top}\n[models.m]\n{named}\nbase_url = \"http://{}/v1\"\n{model}\n",
            self.script.address
        );
        std::fs::write(self.home.path().join("assistant.toml"), text).unwrap();
    }

    pub fn start(&mut self) {
        let options = Options {
            program: Some(PROGRAM.into()),
            assistance: Some(canvas_assistant::ASSISTANCE),
            ..Default::default()
        };
        let home = self.home.clone();
        self.engine = Some(std::thread::spawn(move || canvas_gateway::serve(&home, options).unwrap()));
        until(|| canvas_gateway::is_running(&self.home).then_some(()));
    }

    pub fn stop(&mut self) {
        if let Some(engine) = self.engine.take() {
            canvas_gateway::stop(&self.home).unwrap();
            engine.join().unwrap();
        }
    }

    pub fn client(&self) -> Client {
        Client::connect(&self.home, Path::new(PROGRAM)).unwrap()
    }

    pub fn command(&self, command: Command) -> Result<Reply> {
        Client::for_calls(&self.home, Path::new(PROGRAM))?.call(command)
    }

    #[track_caller]
    pub fn order(&self, order: ChatOrder) -> Option<ChatReply> {
        if let Reply::Chat(reply) = self.command(Command::Chat(order)).unwrap() { Some(*reply) } else { None }
    }

    pub fn status(&self) -> ChatStatus {
        let Some(ChatReply::Status(status)) = self.order(ChatOrder::Status) else { panic!("no status") };
        status
    }

    pub fn begin(&self) -> ConversationId {
        let Some(ChatReply::Conversation(id)) = self.order(ChatOrder::Begin(Partner::Assistant)) else {
            panic!("no id")
        };
        id
    }

    pub fn say(&self, conversation: ConversationId, text: &str) {
        self.order(ChatOrder::Say { conversation, text: text.into(), about: About::default(), is_spoken: false });
    }

    pub fn read(&self, conversation: ConversationId) -> (Vec<Said>, Conversation) {
        let Some(ChatReply::Lines { lines, conversation }) =
            self.order(ChatOrder::Read { conversation, after: 0, wait_ms: 0 })
        else {
            panic!("no lines")
        };
        (lines.into_iter().map(|line| line.said).collect(), conversation)
    }

    /// Once it is no longer busy, when it must be in this state.
    #[track_caller]
    pub fn lines(&self, id: ConversationId, state: ChatState) -> Vec<Said> {
        // A turn that waits on a question does so until its stop has reached it.
        let is_passing = |now| now == ChatState::Busy || (now, state) == (ChatState::Blocked, ChatState::Interrupted);
        let (lines, conversation) = until(|| Some(self.read(id)).filter(|(_, one)| !is_passing(one.state)));
        assert_eq!(conversation.state, state, "{lines:#?}");
        lines
    }

    /// A new conversation's first turn.
    #[track_caller]
    pub fn ask(&self, text: &str, state: ChatState) -> (ConversationId, Vec<Said>) {
        let id = self.begin();
        self.say(id, text);
        (id, self.lines(id, state))
    }

    /// Answers the question that it waits on.
    #[track_caller]
    pub fn decide(&self, conversation: ConversationId, verdict: Verdict) {
        let line = self.lines(conversation, ChatState::Blocked).len() as u32 - 1;
        self.order(ChatOrder::Decide { conversation, line, verdict });
        let is_open = |said: &Said| matches!(said, Said::Tool { state: ToolState::Asking, .. });
        until(|| (!is_open(&self.read(conversation).0[line as usize])).then_some(()));
    }

    #[track_caller]
    pub fn tool(&self, agent: &str, tool: &str, arguments: Value) -> Value {
        let (home, agent) = (self.home.clone(), Some(agent.into()));
        let options =
            canvas_tools::Options { home, program: PROGRAM.into(), agent, workspace: None, has_display: false };
        canvas_tools::Agent::new(options).unwrap().call_until(tool, arguments, Default::default()).unwrap().json
    }

    #[track_caller]
    pub fn board(&self, id: &str) -> PlacedBoard {
        let Reply::Board(placed) = self.command(Command::FindBoard { name: id.into(), agent: String::new() }).unwrap()
        else {
            panic!("no board")
        };
        *placed
    }

    /// The body of the model's request of this number.
    pub fn request(&self, number: usize) -> Value {
        self.script.heard().swap_remove(number).body
    }

    /// The tools that a request offered, in OpenAI's format.
    pub fn offered(&self, number: usize) -> Vec<String> {
        let tools = self.request(number)["tools"].as_array().unwrap().clone();
        tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().into()).collect()
    }

    /// Of its latest turn, in the order in which they began, once all have ended.
    pub fn spans(&self, id: ConversationId) -> Vec<Span> {
        let read = Command::Traces(TraceOrder::Read { trace: self.read(id).1.trace.unwrap(), after: 0 });
        let mut spans = until(|| match self.command(read.clone()) {
            Ok(Reply::Traces(TraceReply::Spans { spans, .. })) => {
                let is_whole =
                    spans.iter().any(|span| span.parent.is_none()) && spans.iter().all(|span| span.end.is_some());
                is_whole.then_some(spans)
            }
            _ => None,
        });
        spans.sort_by_key(|span| span.start);
        spans
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.stop();
    }
}

#[track_caller]
pub fn last_note(lines: &[Said]) -> &str {
    let Some(Said::Note(_, text)) = lines.last() else { panic!("the last line is no note: {lines:#?}") };
    text
}

pub fn tool_states(lines: &[Said]) -> Vec<ToolState> {
    lines
        .iter()
        .filter_map(|said| if let Said::Tool { state, .. } = said { Some(state.clone()) } else { None })
        .collect()
}

#[track_caller]
pub fn holds(text: impl ToString, wanted: &str) {
    let text = text.to_string();
    assert!(text.contains(wanted), "{wanted:?} is not in {text}");
}

#[track_caller]
pub fn lacks(text: impl ToString, unwanted: &str) {
    let text = text.to_string();
    assert!(!text.contains(unwanted), "{unwanted:?} is in {text}");
}
