//! Everything that a person can ask for.

use std::path::PathBuf;

use bevy::{
    math::DVec3,
    prelude::{Entity, Vec2},
};
use canvas_model::{
    Action as Move, Align, Command, Item, Placement, Sight, Step, TabOrder, WorkerOrder, WorldId, WorldLook,
};
use canvas_space::{Aspect, CameraMove, Handed, Tool};

use crate::{chores::Chore, dialogs::Wanted, exporting::Export, rendering::Job, saving::Saving, touring::Touring};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    NewEpisode,
    /// A copy of the example with this JSON, or else an empty one.
    NewGraph(Option<&'static str>),
    OpenDialog,
    Open(PathBuf),
    /// Opens a file that is on the canvas again, in another of its readings.
    Reread(PathBuf, String),
    Palette,
    Shortcuts,
    Undo,
    Redo,
    Quit,
    FitAll,
    View(Aspect),
    Measure,
    Slice,
    ClipBox,
    SaveSelection,
    CompareSelection,

    FocusSelection,
    Follow,
    AgentEye,
    Back,
    PlayPause,
    StepBack,
    StepForward,
    ToStart,
    ToEnd,
    Slower,
    Faster,
    Loop,
    Drive,
    StepOnce,
    NextEpisode,
    ToggleTheme,
    ToggleOutline,
    Chat(crate::chat::Chatting),
    ToggleProperties,
    /// Opens the inspector on this trace.
    Inspect(canvas_model::TraceId),
    Inspector(crate::inspector::Inspecting),
    Contrast(crate::contrast::Contrasting),
    ShowUsage,
    Act(Move),
    Select(Entity),
    /// Beside what is selected.
    SelectAlso(Entity),
    Save(Box<Saving>),
    Send(Box<Command>),
    Hint(&'static str),
    Focus(Entity),
    Fly(CameraMove),
    Order(String, WorkerOrder),
    /// Frames a world with its boards, and puts it on the timeline.
    Visit(WorldId),
    Seek(u64),
    SetSpeed(f64),
    SetAlignment(Align),
    SetLook(WorldId, WorldLook),
    Place(Item, Placement),
    /// One step of undo.
    Edit(Vec<Step>),
    /// Of the selection, or else of the board that is faced.
    Chore(Chore),
    /// The chores that follow put things at this pixel, and not at the pointer.
    Aim(Vec2),
    Tool(Tool),
    /// It is being dragged out of a panel.
    Hand(Handed),
    SelectThese(Vec<Entity>),
    Tab(TabOrder),
    /// Goes to an item, as a click on its tab does, or back to the canvas.
    Show(Option<Item>),
    /// Flies there, once it is on the canvas and has been read.
    See(Sight),
    SlideTo(DVec3),
    SeekIn(WorldId, u64),
    Dialog(Wanted),
    Export(Export),
    /// To the clipboard.
    CopyText(String),
    ToggleMinimap,
    /// For the field that is open.
    Field(canvas_widgets::kinds::field::Command),
    Dive(canvas_cards::DiveWish),
    Tour(Touring),
    Run(Box<Job>),
}

impl From<Step> for Action {
    fn from(step: Step) -> Self {
        Self::Edit(vec![step])
    }
}
