//! JSON lines in and out. Each line gets one reply, in order, and a person's deeds come between them.

mod actions;

use std::{
    collections::HashMap,
    io::{Read, Write},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use canvas_model::{Act, AgentEvent, DEFAULT_BOARD};
use serde_json::{Value, json};

use crate::{
    Launch,
    agent::Link,
    call::Call,
    events,
    lines::{BadLine, Lines},
    outbox::Outbox,
    waiting::{Interrupt, LONGEST_WAIT},
};

const RETRY: Duration = Duration::from_secs(1);

/// Serves standard input and output until the input ends. Lines that name no board mean `canvas`, or else `main`.
pub fn serve_pipe(launch: impl Into<Launch>, canvas: Option<String>) -> Result<()> {
    serve_pipe_on(launch, canvas, std::io::stdin(), std::io::stdout())
}

pub fn serve_pipe_on(
    launch: impl Into<Launch>,
    canvas: Option<String>,
    input: impl Read,
    output: impl Write + Send + 'static,
) -> Result<()> {
    let launch = launch.into();
    let canvas = canvas.or(launch.refreshes.clone()).unwrap_or(DEFAULT_BOARD.into());
    let link = Link::new(launch, true)?;
    Call::new(&link).aim(Some(canvas.clone())).command(Act::Get).check()?;
    let (outbox, writer) = Outbox::open(output);
    let started = jiff::Timestamp::now().as_millisecond();
    let ending = Pipe { link, canvas, outbox, started, listeners: HashMap::new() }.serve(input);
    writer.finish()?;
    ending
}

struct Pipe {
    link: Arc<Link>,
    canvas: String,
    outbox: Outbox,
    started: i64,
    /// One for each board that it has used. The agent's other boards may have other readers.
    listeners: HashMap<String, Listener>,
}

impl Pipe {
    fn serve(mut self, input: impl Read) -> Result<()> {
        self.listen(self.canvas.clone());
        let mut lines = Lines::new(input, "_rid");
        while let Some(line) = lines.read()?.filter(|_| self.outbox.has_room()) {
            let (id, reply) = match line {
                Ok(mut line) => {
                    let id = line.as_object_mut().and_then(|fields| fields.shift_remove("_rid"));
                    (id.unwrap_or_default(), self.answer(line).map_err(|error| format!("{error:#}")))
                }
                Err(BadLine { reason, id }) => (id, Err(reason)),
            };
            let mut reply =
                reply.unwrap_or_else(|error| json!({"action": "error", "error": error, "line": lines.number}));
            if !id.is_null() {
                reply["_rid"] = id;
            }
            self.outbox.send(&[reply], None);
        }
        Ok(())
    }

    fn answer(&mut self, mut line: Value) -> Result<Value> {
        let (action, mut call) = (actions::take(&mut line)?, Call::new(&self.link));
        let result = action.perform(call.aim(Some(self.canvas.clone())), line)?.json;
        match call.canvas.take().filter(|canvas| *canvas != self.canvas) {
            Some(canvas) if action.name == "remove_panel" => drop(self.listeners.remove(&canvas)),
            Some(canvas) if !self.listeners.contains_key(&canvas) => self.listen(canvas),
            _ => {}
        }
        let mut reply = if action.name == "sync" {
            json!({"action": "state"})
        } else {
            json!({"action": "ack", "of": action.name})
        };
        if let (Some(reply), Value::Object(result)) = (reply.as_object_mut(), result) {
            reply.extend(result);
        }
        Ok(reply)
    }

    fn listen(&mut self, canvas: String) {
        let (link, outbox, started) = (self.link.clone(), self.outbox.clone(), self.started);
        let interrupt = Arc::<Interrupt>::default();
        self.listeners.insert(canvas.clone(), Listener(interrupt.clone()));
        let is_news = move |event: &AgentEvent| !events::is_close(event) || event.time >= started;
        std::thread::spawn(move || {
            while outbox.has_room() {
                let mut call = Call::new(&link);
                call.interrupt = interrupt.clone();
                match call.aim(Some(canvas.clone())).events(LONGEST_WAIT, None) {
                    Ok(events) => {
                        let lines: Vec<_> = events.into_iter().filter(is_news).map(events::to_line).collect();
                        outbox.send(&lines, Some(call));
                    }
                    // Each line's reply says what is wrong with the engine.
                    Err(_) if !interrupt.is_raised() => std::thread::sleep(RETRY),
                    Err(_) => {}
                }
                if interrupt.is_raised() {
                    break;
                }
            }
        });
    }
}

/// Its thread ends when it is dropped.
struct Listener(Arc<Interrupt>);

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.raise();
    }
}
