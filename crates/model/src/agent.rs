//! What an agent asks of the engine, and what comes back to it. Every tool, over any wire, becomes these.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Anchor, Audience, Blueprint, Component, Entry, Keeping, LibraryAct, Media, PlacedBoard, Placement, Position,
    Prompt, RefreshState, Template, TemplateSummary, Theme, World, WorldInfo,
};

pub const DEFAULT_BOARD: &str = "main";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentCall {
    pub agent: String,
    /// One of the agent's own boards. Without it: the one that it loaded or that a person has open, or else `main`.
    pub canvas: Option<String>,
    pub act: Act,
}

/// Each is done whole or not at all. `Set`, `Add` and `Prompt` make the board if there is none.
/// A component with an empty id is given one: `b1`, `b2` and so on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Act {
    /// Replaces every component and the template. Gives `Components`.
    Set {
        title: Option<String>,
        template: Option<Template>,
        audience: Option<Audience>,
        components: Vec<Component>,
    },
    /// Adds at the end, or replaces in place where the id is known. Gives `Components`.
    Add {
        board_title: Option<String>,
        components: Vec<Component>,
    },
    /// Replaces in place, and refuses an unknown id. Gives `Components`.
    Replace(Vec<Component>),
    /// Gives `Component`: the result, if it is small and its data was patched or replaced.
    Update(Box<Update>),
    Remove(String),
    /// Gives `Board`, which is `None` if there is no such board.
    Get,
    /// Gives `Component`.
    GetComponent(String),
    /// Gives `Listing`.
    List,
    /// Gives `Existed`.
    Clear,
    /// Brings back the version that the last `Set`, `Clear` or `Restore` replaced. Gives `Components`.
    Restore,
    /// Gives `Placed`.
    Place(Placing),
    Prompt(Prompt),
    /// Takes back the prompt with this id. Gives `Existed`.
    Withdraw(String),
    /// Gives `Events` as soon as there are any, or none after the wait. With `canvas`, only that board's; with
    /// `prompt`, only its answer and closes. They are lent to this connection: unless it acknowledges them before
    /// it ends, the next reader gets them.
    Events {
        wait_ms: u64,
        prompt: Option<String>,
    },
    Acknowledge(Vec<u64>),
    /// Gives `Flight`.
    FlyTo(Target),
    /// Gives `Picture`.
    Screenshot(ShotRequest),
    /// Follows an agent's first write: brings the board to a person's notice, and gives `OpenWindow`. It acts once
    /// for each agent, and again whenever `new_session` is set.
    Summon {
        new_session: bool,
        has_display: bool,
    },
    /// Answers as soon as a window is open, or after the wait.
    AwaitWindow {
        wait_ms: u64,
    },
    World(WorldAct),
    Tour(crate::TourAct),
    /// Gives `Graph`. The graph's files must lie in `workspace`.
    Graph {
        order: crate::GraphOrder,
        workspace: std::path::PathBuf,
    },
    /// Its files must lie in `workspace`.
    Eval {
        act: crate::EvalAct,
        workspace: std::path::PathBuf,
    },
    Library(Box<LibraryAct>),
    /// The agent's run began at this time, in milliseconds since 1970, and lasts as long as this connection.
    Run {
        started: i64,
    },
}

/// A world is named as in [`Target::World`]. An agent writes only to those that it opened and has not closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorldAct {
    /// Gives `Worlds`.
    List,
    /// Gives `World`. So do the next two.
    Find(String),
    /// As `Find`, among those that the agent may write to.
    FindOwn(String),
    /// Takes the place of the agent's open world of that name.
    Open(WorldInfo),
    Log {
        world: String,
        entries: Vec<Entry>,
    },
    Close(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    pub id: String,
    pub title: Option<String>,
    pub data: Option<DataUpdate>,
    /// Log lines, rows or points, in any shape that the component's kind takes.
    pub append: Option<Value>,
    pub media: Option<Media>,
    pub slot: Setting<String>,
    pub position: Setting<Position>,
    pub anchor: Setting<Anchor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DataUpdate {
    Merge(Arc<Value>),
    Replace(Arc<Value>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Setting<T> {
    #[default]
    Keep,
    Clear,
    Set(T),
}

impl<T> Setting<T> {
    pub fn over(self, old: Option<T>) -> Option<T> {
        match self {
            Self::Keep => old,
            Self::Clear => None,
            Self::Set(new) => Some(new),
        }
    }
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Placing {
    /// Of the middle of the bottom edge, in metres.
    pub position: Option<DVec3>,
    /// One of the agent's boards, or else a world's name: stand at its right.
    pub beside: Option<String>,
    /// Degrees about the vertical.
    pub yaw: Option<f64>,
    /// Degrees back from upright.
    pub lean: Option<f64>,
    pub scale: Option<f64>,
    pub columns: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    /// The call's board, or one card on it.
    Board {
        component: Option<String>,
    },
    /// By name, which means the newest that has it; or by `#` and its id.
    World(String),
    Everything,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShotRequest {
    pub target: Target,
    /// In pixels. What is left out follows from the target's shape.
    pub width: Option<u32>,
    pub height: Option<u32>,
    /// Without it, the window's.
    pub theme: Option<Theme>,
    /// For a world: the eye and its target, in the world's own frame.
    pub look: Option<[DVec3; 2]>,
    /// Seconds on the world's clock. Without it, the end.
    pub at: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentReply {
    /// The board that the call turned out to mean.
    pub canvas: String,
    /// That board's, after the call.
    pub template: Option<Template>,
    /// A window is open.
    pub watched: bool,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Done,
    /// Their ids, in the order given.
    Components(Vec<String>),
    Component(Option<Box<Component>>),
    Board(Option<Box<PlacedBoard>>),
    Listing {
        boards: Vec<BoardSummary>,
        worlds: Vec<String>,
        most_boards: usize,
    },
    Existed(bool),
    Placed {
        placement: Placement,
        columns: u32,
    },
    Events(Vec<AgentEvent>),
    Flight(Flight),
    Picture(Photo),
    World(Box<World>),
    Worlds(Vec<World>),
    Tours(Vec<crate::Tour>),
    Graph(Value),
    Eval(Value),
    /// Whether the caller is to start a window.
    OpenWindow(bool),
    Dashboard(Box<BoardSummary>),
    Saved {
        dashboard: Box<BoardSummary>,
        /// The cards of `main` took the place of those that it had.
        replaced: bool,
        /// The name that it had, if it was saved under another.
        renamed_from: Option<String>,
    },
    Templates(Vec<TemplateSummary>),
    Template(Box<(TemplateSummary, Blueprint)>),
    /// The skills that have a card of this agent's on Today, and whether the call's had one before.
    Skills {
        skills: Vec<String>,
        existed: bool,
    },
    /// The names of the boards.
    Refreshing(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoardSummary {
    pub name: String,
    pub title: String,
    pub audience: Audience,
    pub components: usize,
    pub prompts: usize,
    /// In milliseconds since 1970.
    pub updated: i64,
    /// A person has looked at it since.
    pub seen: bool,
    /// A person is facing it now.
    pub open: bool,
    pub keeping: Keeping,
    pub refreshed: RefreshState,
    pub lifecycle: String,
    /// When its agent last finished a run.
    pub agent_ran: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flight {
    Flown,
    /// The person is using the camera, and was offered a button instead.
    Offered,
    NoWindow,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Photo {
    pub size: [u32; 2],
    /// More than its height, if it was cut off.
    pub whole_height: u32,
    #[serde(with = "serde_bytes")]
    pub png: Vec<u8>,
}

/// Something that a person did, kept until the board's agent has read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentEvent {
    pub id: u64,
    /// In milliseconds since 1970.
    pub time: i64,
    /// Absent when it is the window that closed.
    pub canvas: Option<String>,
    pub deed: Deed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Deed {
    /// A string, or a list of them for checkboxes.
    Answered {
        prompt: String,
        value: Value,
    },
    /// With a dispatch, the values are also among the tool's arguments, or in the context.
    Submitted {
        component: String,
        values: Map<String, Value>,
        dispatch: Option<Dispatch>,
    },
    Clicked {
        component: String,
        label: String,
        dispatch: Dispatch,
    },
    ClosedBoard,
    ClosedWindow,
    /// The board is to be brought up to date. `cause` says what set it off.
    Refresh {
        prompt: String,
        cause: String,
    },
}

impl Deed {
    pub fn dispatch(&self) -> Option<&Dispatch> {
        match self {
            Self::Submitted { dispatch, .. } => dispatch.as_ref(),
            Self::Clicked { dispatch, .. } => Some(dispatch),
            _ => None,
        }
    }
}

/// What a button asks the board's agent to do. We run none of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dispatch {
    /// Only a name, which the agent chose.
    Named {
        action: String,
        args: Value,
    },
    Tool {
        tool: String,
        args: Value,
        request_id: Option<String>,
    },
    Orchestrator {
        scope: String,
        tools: Option<Vec<String>>,
        context: Value,
    },
    Agent {
        assignment: String,
        context: Value,
    },
}
