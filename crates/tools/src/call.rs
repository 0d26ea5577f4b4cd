//! One tool call's talk with the engine, on a connection of its own.

use std::sync::{Arc, PoisonError};

use anyhow::{Error, Result, bail};
use canvas_engine::STOPPED;
use canvas_gateway::{Client, Gone};
use canvas_model::{Act, Address, AgentCall, Board, Body, Command, LibraryAct, Reply, Template};
use crossbeam_channel::Sender;
use serde_json::{Map, Value};

use crate::{
    agent::{Link, Output},
    waiting::Interrupt,
};

const ATTEMPTS: usize = 3;
const MOST_WARNINGS: usize = 40;
const UNSEEN: &str = "No window is open, so nobody sees this yet. Ask the person to run `agent-canvas`. Boards are \
    stored meanwhile, and view_screenshot and `agent-canvas export CANVAS_ID -o board.md` work without a window.";

/// Takes the expected part out of a reply's body.
macro_rules! unpack {
    ($body:expr, $pattern:pat) => {
        let $pattern = $body else { anyhow::bail!("the engine gave an answer of the wrong kind") };
    };
}
pub(crate) use unpack;

pub(crate) fn library(act: LibraryAct) -> Act {
    Act::Library(act.into())
}

pub(crate) fn link_to(board: &str) -> String {
    Address::of_board(board).to_string()
}

/// A failure that is not the arguments' fault, so no example would help.
#[derive(Debug)]
pub(crate) struct Trouble(pub String);

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Trouble {}

pub(crate) struct Call {
    pub link: Arc<Link>,
    pub client: Option<Client>,
    /// The board that is meant. The first reply settles it, so that a person who moves on cannot split a call.
    pub canvas: Option<String>,
    pub template: Option<Template>,
    pub watched: bool,
    pub warnings: Vec<String>,
    pub png: Option<Vec<u8>>,
    /// Events that are lent to `client`. Dropping it gives them back.
    pub lent: Vec<u64>,
    pub interrupt: Arc<Interrupt>,
    /// The next call starts when this is dropped.
    pub turn: Option<Sender<()>>,
}

impl Call {
    pub fn new(link: &Arc<Link>) -> Self {
        Self {
            link: link.clone(),
            client: None,
            canvas: link.board.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            template: None,
            watched: false,
            warnings: Vec::new(),
            png: None,
            lent: Vec::new(),
            interrupt: Arc::default(),
            turn: None,
        }
    }

    pub fn aim(&mut self, canvas: Option<String>) -> &mut Self {
        self.canvas = canvas.or(self.canvas.take());
        self
    }

    /// A process that has a default board of its own takes this call's in its place.
    pub fn stay(&self) {
        let mut board = self.link.board.lock().unwrap_or_else(PoisonError::into_inner);
        *board = board.as_ref().and(self.canvas.clone());
    }

    pub fn link_to_own(&self, canvas: &str) -> String {
        link_to(&Board::id_of(&self.link.name, canvas))
    }

    pub fn command(&self, act: Act) -> Command {
        Command::Agent(AgentCall { agent: self.link.name.clone(), canvas: self.canvas.clone(), act })
    }

    /// For an act that does no harm when it is done twice.
    pub fn read(&mut self, act: Act) -> Result<Body> {
        self.persist(act, true)
    }

    pub fn change(&mut self, act: Act) -> Result<Body> {
        self.persist(act, false)
    }

    /// A change that a person should see.
    pub fn write(&mut self, act: Act) -> Result<Body> {
        let body = self.change(act)?;
        self.summon();
        Ok(body)
    }

    fn persist(&mut self, act: Act, is_repeatable: bool) -> Result<Body> {
        for _ in 0..ATTEMPTS {
            match self.attempt(act.clone())? {
                Ok(body) => return Ok(body),
                Err(Gone::BeforeAnswering) if !is_repeatable => bail!(Trouble(
                    "the engine ended before it answered, so this write may or may not be there; \
                     read it back before you repeat it"
                        .into()
                )),
                Err(_) => {}
            }
        }
        bail!(Trouble(format!("the engine keeps ending; see {}", self.link.options.home.log_file().display())))
    }

    pub fn connect(&mut self) -> Result<&mut Client> {
        let client = self.client.take().map_or_else(|| self.link.connection(), Ok);
        Ok(self.client.insert(client.map_err(|error| Trouble(format!("{error:#}")))?))
    }

    /// The outer error is a refusal.
    pub fn attempt(&mut self, act: Act) -> Result<Result<Body, Gone>> {
        let command = self.command(act);
        let gone = match self.connect()?.call(command).map_err(Error::downcast::<Gone>) {
            Ok(reply) => {
                unpack!(reply, Reply::Agent(reply));
                (self.canvas, self.template, self.watched) = (Some(reply.canvas), reply.template, reply.watched);
                return Ok(Ok(reply.body));
            }
            Err(Ok(gone)) => gone,
            Err(Err(error)) if error.to_string() == STOPPED => Gone::BeforeSending,
            Err(Err(refusal)) => return Err(refusal),
        };
        // The idle connections led to the same engine.
        self.client = None;
        self.link.idle.1.try_iter().for_each(drop);
        Ok(Err(gone))
    }

    /// Adds to a tool's own fields what every result says.
    pub fn output(&mut self, fields: Value) -> Output {
        let mut json = Map::new();
        json.extend(self.canvas.clone().map(|canvas| ("canvas_id".into(), canvas.into())));
        if let Value::Object(fields) = fields {
            json.extend(fields);
        }
        let mut warnings = std::mem::take(&mut self.warnings);
        if warnings.len() > MOST_WARNINGS {
            let rest = warnings.split_off(MOST_WARNINGS);
            warnings.push(format!("And {} more", rest.len()));
        }
        json.extend((!warnings.is_empty()).then(|| ("warnings".into(), warnings.into())));
        json.insert("visible_to_requester".into(), self.watched.into());
        json.extend((!self.watched).then(|| ("visibility_note".into(), UNSEEN.into())));
        Output { json: json.into(), png: self.png.take() }
    }

    /// The agent has the events. If this fails it gets them again, which is better than never.
    pub fn acknowledge(mut self) {
        if !self.lent.is_empty() {
            match self.read(Act::Acknowledge(self.lent.clone())) {
                Ok(_) => self.lent.clear(),
                Err(error) => tracing::warn!("events stay unread: {error:#}"),
            }
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if let Some(client) = self.client.take().filter(|_| self.lent.is_empty()) {
            self.link.idle.0.try_send(client).ok();
        }
    }
}
