//! The inspector's sections. One function draws each: in the panel, on a card and in a file.

mod assistant;
mod context;
mod delegation;
mod flame;
mod listing;
mod lists;
mod loaded;
mod look;
mod overview;
mod side_by_side;
mod span;
mod stack;

use canvas_digest::Glance;
use canvas_model::{ChatStatus, Component, TraceId};
use egui::Ui;

pub use self::{
    side_by_side::{side_by_side, two_columns},
    stack::{Mount, Wish, heading, stack},
};
use crate::{
    cards::{Feed, FeedData, Host, Stage, Texture},
    text::grouped,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Overview,
    Flame,
    Span,
    Firings,
    Context,
    Thinking,
    ToolCalls,
    ToolsLoaded,
    Memories,
    Rounds,
    Agents,
    Delegation,
    Phases,
    Assistant,
}

/// What a card shows. Without a trace, it shows the spans of its world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inspection {
    pub section: Section,
    pub trace: Option<TraceId>,
}

/// All that sections are drawn from.
#[derive(Clone, Copy, Default)]
pub struct Inspected<'a> {
    pub glance: Option<Glance<'a>>,
    pub sights: Option<&'a dyn Sights>,
    pub assistant: Option<Assistant<'a>>,
}

#[derive(Clone, Copy)]
pub struct Assistant<'a> {
    pub status: &'a ChatStatus,
    /// The titles of the boards that have a tab, where that is known.
    pub open_boards: Option<&'a [String]>,
}

/// The pictures of the spans' world.
pub trait Sights {
    /// The path of the agent's camera image.
    fn camera(&self) -> Option<&str>;

    /// As [`Host::picture`], of a layer at a moment.
    fn picture(&self, path: &str, nanos: u64, host: &mut dyn Host) -> Option<Result<Texture, String>>;
}

#[derive(Clone, Copy)]
pub struct Room {
    /// What would be taller is scrolled.
    pub height: f32,
    /// Nothing follows it, so it may as well take all of that.
    pub is_its_own: bool,
    /// The wheel zooms without Ctrl.
    pub takes_wheel: bool,
}

impl Section {
    pub const ALL: [Self; 14] = {
        use Section::*;
        [
            Overview,
            Flame,
            Span,
            Firings,
            Context,
            Thinking,
            ToolCalls,
            ToolsLoaded,
            Memories,
            Rounds,
            Agents,
            Delegation,
            Phases,
            Assistant,
        ]
    };

    /// Its name in a card's data, its title, and a card's columns and height.
    fn facts(self) -> (&'static str, &'static str, u32, f32) {
        match self {
            Self::Overview => ("overview", "Overview", 5, 112.0),
            Self::Flame => ("flame", "Flame graph", 8, 220.0),
            Self::Span => ("span", "Span", 5, 420.0),
            Self::Firings => ("firings", "Firings", 6, 380.0),
            Self::Context => ("context", "Context", 5, 128.0),
            Self::Thinking => ("thinking", "Thinking", 5, 260.0),
            Self::ToolCalls => ("tool_calls", "Tool calls", 6, 300.0),
            Self::ToolsLoaded => ("tools_loaded", "Tools loaded", 5, 112.0),
            Self::Memories => ("memories", "Recalled", 5, 220.0),
            Self::Rounds => ("rounds", "Rounds", 6, 260.0),
            Self::Agents => ("agents", "Agents", 5, 220.0),
            Self::Delegation => ("delegation", "Delegation", 6, 180.0),
            Self::Phases => ("phases", "Phases", 6, 220.0),
            Self::Assistant => ("assistant", "Assistant", 5, 132.0),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn title(self) -> &'static str {
        self.facts().1
    }

    /// In columns, and points down.
    pub fn card_size(self) -> (u32, f32) {
        (self.facts().2, self.facts().3)
    }

    /// A few words for its heading. Without data it has none, and is not to be shown.
    pub fn tally(self, inspected: &Inspected) -> Option<String> {
        if self == Self::Assistant {
            return inspected.assistant.map(|assistant| assistant::state(assistant.status).into());
        }
        let glance = inspected.glance.filter(|glance| !glance.digest.items.is_empty())?;
        let (digest, counted) = (glance.digest, |count: usize| (count > 0).then(|| grouped(count)));
        let is_team = digest.team.members.len() > 1;
        match self {
            Self::Overview => Some(String::new()),
            Self::Flame => counted(digest.items.len()),
            Self::Span => span::focus(&glance).map(|_| String::new()),
            Self::Context => context::tally(&glance),
            Self::ToolsLoaded => counted(glance.entry(glance.round?.item).offered.len()),
            Self::Delegation => (is_team && !digest.team.delegations.is_empty()).then(String::new),
            Self::Agents | Self::Phases if !is_team => None,
            Self::Phases => lists::count_phases(&glance),
            _ => counted(lists::of(self, glance)?.count),
        }
    }

    /// What a card says while it has no [tally](Self::tally).
    pub(crate) fn absence(self, inspected: Option<&Inspected>) -> &'static str {
        match inspected.and_then(|inspected| inspected.glance) {
            _ if self == Self::Assistant => "The assistant's state is not available here",
            None => "Its spans are not available here",
            Some(glance) if glance.digest.items.is_empty() => "There are no spans",
            Some(_) if self == Self::Span => "No span is chosen",
            Some(_) => "Nothing so far",
        }
    }

    /// It scrolls by itself if it must.
    pub(crate) fn fills_its_room(self) -> bool {
        use Section::*;
        !matches!(self, Overview | Span | Context | ToolsLoaded | Delegation | Assistant)
    }

    /// For one that has a [tally](Self::tally).
    pub fn show(self, ui: &mut Ui, stage: &mut Stage, inspected: &Inspected, room: Room) {
        ui.spacing_mut().item_spacing.y = 0.0;
        match (self, inspected.glance) {
            (Self::Assistant, _) => inspected.assistant.into_iter().for_each(|own| assistant::show(ui, stage, own)),
            (_, None) => {}
            (Self::Overview, Some(glance)) => overview::show(ui, stage, &glance),
            (Self::Flame, Some(glance)) => flame::show(ui, stage, &glance, room),
            (Self::Span, Some(glance)) => span::show(ui, stage, &glance, inspected.sights, room),
            (Self::Context, Some(glance)) => context::show(ui, &glance),
            (Self::ToolsLoaded, Some(glance)) => loaded::show(ui, &glance),
            (Self::Delegation, Some(glance)) => delegation::show(ui, stage, &glance),
            (_, Some(glance)) => lists::of(self, glance).into_iter().for_each(|own| own.show(ui, stage, &glance, room)),
        }
    }

    pub fn markdown(self, inspected: &Inspected) -> String {
        let written = self.tally(inspected).and_then(|_| match (self, inspected.glance) {
            (Self::Assistant, _) => inspected.assistant.map(assistant::markdown),
            (Self::Overview, glance) => Some(overview::markdown(&glance?)),
            (Self::Flame, glance) => Some(flame::markdown(&glance?)),
            (Self::Span, glance) => span::markdown(&glance?),
            (Self::Context, glance) => context::markdown(&glance?),
            (Self::ToolsLoaded, glance) => Some(loaded::markdown(&glance?)),
            (Self::Delegation, glance) => Some(delegation::markdown(&glance?)),
            (_, glance) => Some(lists::of(self, glance?)?.markdown()),
        });
        written.unwrap_or_else(|| format!("*{}.*", self.absence(Some(inspected))))
    }
}

impl<'a> From<Inspected<'a>> for Feed<'a> {
    fn from(inspected: Inspected<'a>) -> Self {
        Self { path: "", unit: "", data: FeedData::Inspected(inspected) }
    }
}

impl Inspection {
    /// `subject` is what a person calls the trace or the world.
    pub fn component(self, subject: &str) -> Component {
        let (mut data, title) = (serde_json::json!({"section": self.section.name()}), self.section.title());
        let is_general = self.section == Section::Assistant;
        if let Some(trace) = self.trace.filter(|_| !is_general) {
            data["trace"] = trace.to_string().into();
        }
        let subject: String = subject.chars().filter(|letter| !letter.is_control()).take(60).collect();
        let title = if is_general || subject.is_empty() { title.into() } else { format!("{title} · {subject}") };
        Component { kind: "trace".into(), title, data: data.into(), ..Default::default() }
    }
}
