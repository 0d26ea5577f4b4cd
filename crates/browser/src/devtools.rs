//! The Chrome DevTools Protocol over a pair of pipes: JSON messages, each ended by a zero byte.

use std::{
    io::{BufRead, BufReader, PipeReader, PipeWriter, Read, Write},
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use serde_json::{Value, json};

const LONGEST_MESSAGE: u64 = 64 << 20;
const START_TIME: Duration = Duration::from_secs(60);
pub(crate) const GONE: &str = "The browser stopped.";

pub(crate) struct DevTools {
    commands: PipeWriter,
    pub messages: Receiver<Value>,
    last_id: u64,
    /// Once attached, commands go to the tab.
    tab: Option<Value>,
}

impl DevTools {
    /// Attaches to a new, blank tab.
    pub fn attach(commands: PipeWriter, replies: PipeReader) -> Result<Self, String> {
        let (sender, messages) = crossbeam_channel::bounded(16);
        std::thread::spawn(move || {
            let mut replies = BufReader::with_capacity(1 << 16, replies);
            loop {
                let mut bytes = Vec::new();
                let read = replies.by_ref().take(LONGEST_MESSAGE).read_until(0, &mut bytes);
                if read.is_err() || bytes.pop() != Some(0) {
                    return;
                }
                // A page can log half of a surrogate pair, which is not JSON to us.
                if sender.send(serde_json::from_slice(&bytes).unwrap_or_default()).is_err() {
                    return;
                }
            }
        });
        let mut tools = Self { commands, messages, last_id: 0, tab: None };
        tools.call("Browser.setDownloadBehavior", json!({"behavior": "deny"}))?;
        let target = tools.call("Target.createTarget", json!({"url": "about:blank"}))?;
        let tab = tools.call("Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}))?;
        tools.tab = Some(tab["sessionId"].clone());
        Ok(tools)
    }

    /// Returns the id that the reply will have. If the browser is gone, `messages` ends.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method});
        message["params"] = params;
        if let Some(tab) = &self.tab {
            message["sessionId"] = tab.clone();
        }
        _ = self.commands.write_all((message.to_string() + "\0").as_bytes());
        self.last_id
    }

    /// Waits for the reply and drops all events meanwhile, so it is for use before the page loads.
    pub fn call(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let (id, deadline) = (self.send(method, params), Instant::now() + START_TIME);
        loop {
            let mut message = self.messages.recv_deadline(deadline).map_err(|error| match error {
                RecvTimeoutError::Timeout => "The browser does not answer.",
                RecvTimeoutError::Disconnected => GONE,
            })?;
            if message["id"] == id {
                return match message["error"]["message"].as_str() {
                    Some(error) => Err(format!("The browser refused {method}: {error}.")),
                    None => Ok(message["result"].take()),
                };
            }
        }
    }
}
