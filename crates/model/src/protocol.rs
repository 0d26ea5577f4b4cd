//! What goes into the engine, and what comes out.

use std::{collections::BTreeMap, path::PathBuf};

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::*;

/// Raised with any change to the types in this file, or to those they hold.
pub const PROTOCOL_VERSION: u32 = 7;

/// Something that stands on the canvas.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Item {
    World(WorldId),
    Board(String),
}

/// Habitat's discrete actions, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Stop,
    MoveForward,
    TurnLeft,
    TurnRight,
    LookUp,
    LookDown,
}

impl Action {
    pub const ALL: [Self; 6] =
        [Self::Stop, Self::MoveForward, Self::TurnLeft, Self::TurnRight, Self::LookUp, Self::LookDown];

    pub fn name(self) -> &'static str {
        ["stop", "move_forward", "turn_left", "turn_right", "look_up", "look_down"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// Pauses the simulator's own policy.
    TakeOver,
    Act(Action),
    HandBack,
    /// One step with an action in the simulator's own terms, or with its policy's if this is null.
    Step(serde_json::Value),
    /// Ends the episode and starts another, with these options.
    Reset(serde_json::Value),
    SetState(serde_json::Value),
}

/// The demo's seed unless another is given: a long walk that maps most of the apartment.
pub const FIRST_SEED: u64 = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DemoOptions {
    pub seed: u64,
    /// A GLB or a scene description, in place of the built-in apartment.
    pub scene: Option<(PathBuf, UpAxis)>,
    pub record_to: Option<PathBuf>,
    /// Run as fast as possible, not at walking pace.
    pub unpaced: bool,
}

/// How an estimated trajectory is moved onto its reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Align {
    None,
    /// Turned and shifted.
    #[default]
    Se3,
    /// Also scaled, as a single camera's estimate must be.
    Sim3,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Starts a world and its recording.
    OpenWorld {
        info: WorldInfo,
        record_to: Option<PathBuf>,
    },
    /// Answered once the entries would survive the engine being killed.
    Log {
        world: WorldId,
        entries: Vec<Entry>,
    },
    FinishWorld(WorldId),
    /// Answered once the file stands on the canvas. `up` overrides the axis that its format implies.
    OpenFile {
        path: PathBuf,
        up: Option<UpAxis>,
        /// One of the file's [`Readings`](crate::Readings).
        reading: Option<String>,
    },
    /// Overlays two trajectories in a new world, and is answered once that stands on the canvas.
    Compare {
        reference: (WorldId, LayerKey),
        estimate: (WorldId, LayerKey),
        align: Align,
    },
    /// Adds a chart of a scalar layer to its world's board, or takes it off.
    Plot {
        world: WorldId,
        path: String,
        shown: bool,
    },
    /// Answered once the episode has a world.
    StartDemo(DemoOptions),
    Drive {
        world: WorldId,
        control: Control,
    },
    /// Adds or replaces a board. One that follows a live world also goes into its recording.
    PutBoard {
        board: Board,
        world: Option<WorldId>,
    },
    /// Done whole or not at all. Gives `Arranged`.
    Arrange {
        steps: Vec<Step>,
        by: Actor,
    },
    Tabs(TabOrder),
    /// Takes an open window there. Gives `Shown`.
    Navigate(Address),
    Library(LibraryOrder),
    Refresh(RefreshOrder),
    Sharing(SharingOrder),
    Traces(TraceOrder),
    Chat(ChatOrder),
    /// `board` is the id of a graph's board, for the orders that concern one.
    Graph {
        board: Option<String>,
        order: GraphOrder,
    },
    Run(RunOrder),
    /// Puts the tour that shows the product on the canvas, with what it needs. Answered once its episode has ended.
    Showcase,
    Present(Presenting),
    /// Answered once the file is whole.
    SaveCanvas(SaveCanvas),
    SaveView(View),
    /// Asks for a layer's rows from `from` to `to` nanoseconds, both included.
    Query {
        world: WorldId,
        layer: LayerKey,
        from: u64,
        to: u64,
    },
    Worker {
        name: String,
        order: WorkerOrder,
    },
    /// As `Drive`, for a worker by name, which need have no world. A pause lasts until it is handed back.
    Steer {
        name: String,
        control: Control,
    },
    Agent(AgentCall),
    /// Asks for a board by its id, or by its name among `agent`'s boards and then among all.
    FindBoard {
        name: String,
        agent: String,
    },
    /// A person answered, submitted or confirmed something on an agent's board.
    Tell {
        board: String,
        deed: Deed,
    },
    /// A person has seen a board as it was at this time.
    Saw {
        board: String,
        updated: i64,
    },

    /// Says that this connection is an open window, and what its person is doing.
    Attend(Presence),
    /// From the windowless viewer. Answered when there is a picture to take.
    NextShot,
    Developed(Result<Photo, String>),
    Stop,
}

impl From<Step> for Command {
    fn from(step: Step) -> Self {
        Self::Arrange { steps: vec![step], by: Actor::Owner }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    /// The board that is faced.
    pub open_board: Option<String>,
    /// The person is flying, following, driving or typing, so the camera is theirs.
    pub busy: bool,
    /// The window shows one board or world, and is taken nowhere else.
    pub is_popped_out: bool,
}

/// Something to look at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sight {
    Board {
        id: String,
        component: Option<String>,
    },
    World(WorldId),
    /// From an eye towards a target, both in the world's own frame, at this many seconds on its clock.
    Moment {
        world: WorldId,
        look: Option<[DVec3; 2]>,
        seconds: Option<f64>,
    },
    Everything,
}

/// A picture for the windowless viewer to take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub sight: Sight,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub theme: Theme,
    /// For a world: the eye and its target, in the world's own frame.
    pub look: Option<[DVec3; 2]>,
    /// Seconds on the world's clock. Without it, the end.
    pub at: Option<f64>,
    /// It must show the event with this number.
    pub after: u64,
}

/// An agent would like a person to look at something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    pub agent: String,
    pub sight: Sight,
    /// It did not ask for the camera, so a person who is reading another board is left there.
    pub unasked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Agent(AgentReply),
    Board(Box<PlacedBoard>),
    Shot(Assignment),
    World(WorldId),
    Rows(Vec<Row>),
    Arranged(Arranged),
    /// Where a link leads, and whether a window was there to go.
    Shown(Sight, bool),
    Library(LibraryReply),
    /// The ids of the boards.
    Refreshing(Vec<String>),
    Sharing(SharingReply),
    Traces(TraceReply),
    Chat(Box<ChatReply>),
    Graph(serde_json::Value),
    Run(serde_json::Value),
}

/// A command's result. The error is a sentence for a person.
pub type Outcome = Result<Reply, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub level: Level,
    pub text: String,
}

/// Work that the engine does in the background.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: u32,
    pub label: String,
    /// From 0 to 1.
    pub progress: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub worlds: Vec<World>,
    pub boards: Vec<PlacedBoard>,
    /// Absent until a window has been open in this home.
    pub view: Option<View>,
    pub tasks: Vec<Task>,
    /// The home's latest recordings, newest first.
    pub recordings: Vec<PathBuf>,
    pub workers: Vec<Worker>,
    pub marks: Marks,
    pub tabs: Tabs,
    /// By agent.
    pub runs: BTreeMap<String, AgentRun>,
    pub boards_per_agent: usize,
    pub activity: Activity,
    pub chat: ChatStatus,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// Replaces all that came before. It is the first event that a viewer gets.
    Snapshot(Box<Snapshot>),
    World(Box<World>),
    Recorded {
        world: WorldId,
        bytes: u64,
    },
    Board(Box<PlacedBoard>),
    Edited {
        board: String,
        changes: Vec<Change>,
    },
    Invited(Invitation),
    Closed(Item),
    Tasks(Vec<Task>),
    Recordings(Vec<PathBuf>),
    Workers(Vec<Worker>),
    Marks(Marks),
    Tabs(Tabs),
    Activity(Box<Activity>),
    Chat(Box<ChatStatus>),
    Present(Presenting),
    /// A window has changed its theme, which popped-out ones follow.
    Theme(Theme),
    Ran {
        agent: String,
        run: AgentRun,
    },
    Notice(Notice),
    /// The engine was asked to stop, and this is its last event.
    Stopping,
}

/// A command, with a number of the client's choice that comes back with its outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub id: u64,
    pub command: Command,
}

/// What the engine sends to a client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    /// Each event after a snapshot is numbered one higher than the last.
    Event {
        number: u64,
        event: Event,
    },
    Outcome {
        id: u64,
        outcome: Outcome,
    },
}
