//! What the viewers of one show tell each other. The engine passes it on, and stores none of it.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Vec2};
use serde::{Deserialize, Serialize};

use crate::{Orbit, Pose, Refusal, Style, Theme, WorldId};

const LONGEST_NAME: usize = 200;
/// In bytes, of a caption or of all the names in a cue.
const MOST_TEXT: usize = 1 << 20;
const MOST_CLOCKS: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Presenting {
    pub show: String,
    pub news: ShowNews,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ShowNews {
    /// Joins the show, and asks for one cue: the newest, as soon as there is one that the sender has not had.
    Ready,
    /// From the leader, who is the first to send one for as long as it stays connected.
    Cue(Box<Cue>),
    /// For all who have joined.
    Order(ShowOrder),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ShowOrder {
    Next,
    Previous,
    /// To the stop of this index, or else to the last.
    Go(usize),
    Resume,
    /// These two turn it off if it is on.
    Blank(Blank),
    Beam(Beam),
    LargerText,
    SmallerText,
    /// Takes back a blank screen, a beam and a free flight.
    Dismiss,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Blank {
    Black,
    White,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Beam {
    Laser,
    Spotlight,
}

/// All that a viewer needs, besides the canvas, to draw what the leader does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    pub standing: Standing,
    pub camera: CameraCue,
    /// Each world's playhead, in nanoseconds, and whether it keeps to the newest row.
    pub clocks: Vec<(WorldId, u64, bool)>,
    pub styles: Vec<(WorldId, BTreeMap<String, Style>)>,
    pub active_world: Option<WorldId>,
    /// With its opacity.
    pub caption: Option<(String, f32)>,
    /// Where the beam points, in shares of the picture's width and height.
    pub aim: Option<Vec2>,
}

/// How a show stands. It changes only now and then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// A tour's id, and the index of a stop.
    pub stop: Option<(String, usize)>,
    pub is_interrupted: bool,
    pub is_unattended: bool,
    pub blank: Option<Blank>,
    pub beam: Option<Beam>,
    pub theme: Theme,
    /// Over the size that the picture's height gives to text and lines.
    pub text_scale: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CameraCue {
    pub pose: Pose,
    pub optics: Optics,
    /// From the picture's middle to the camera's axis, in shares of the picture's height.
    pub shift: DVec2,
    pub orbit: Orbit,
    pub tie: Option<Tie>,
    /// The view is a plan: from above, or else from a side.
    pub plan_is_top: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Optics {
    Perspective { spread: f64, near: f64 },
    Parallel { height: f64, depth: f64 },
}

/// What the camera is tied to, which is drawn differently for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tie {
    Follow(WorldId),
    Eye(WorldId),
    Board(String),
}

impl Standing {
    pub const TEXT_SCALES: std::ops::RangeInclusive<f32> = 0.25..=4.0;
}

impl Presenting {
    pub fn check(&self) -> Result<(), Refusal> {
        if !(1..=LONGEST_NAME).contains(&self.show.len()) {
            return Err(Refusal(format!("a show's name must be 1 to {LONGEST_NAME} bytes long")));
        }
        let ShowNews::Cue(cue) = &self.news else { return Ok(()) };
        cue.fault().map_or(Ok(()), |fault| Err(Refusal(format!("a cue's {fault}"))))?;
        cue.styles.iter().flat_map(|(_, styles)| styles.values()).try_for_each(Style::check)
    }
}

impl Cue {
    fn fault(&self) -> Option<&'static str> {
        let CameraCue { pose, optics, shift, tie, orbit, .. } = &self.camera;
        let (Optics::Perspective { spread: across, near: along } | Optics::Parallel { height: across, depth: along }) =
            *optics;
        let is_lens = [across, along, orbit.radius].iter().all(|length| length.is_normal() && *length > 0.0)
            && [pose.position, orbit.focus].iter().all(|place| place.abs().cmplt(DVec3::splat(1e15)).all())
            && (orbit.yaw + orbit.pitch).is_finite()
            && pose.rotation.is_normalized()
            && shift.abs().cmplt(DVec2::splat(100.0)).all();
        let is_share = |share: f32| (0.0..=1.0).contains(&share);
        let board = if let Some(Tie::Board(id)) = tie { Some(id) } else { None };
        let names = self.styles.iter().flat_map(|(_, styles)| styles.keys()).chain(board);
        let texts = names.chain(self.standing.stop.iter().map(|(tour, _)| tour));
        let bytes: usize = texts.chain(self.caption.iter().map(|(text, _)| text)).map(|text| text.len() + 1).sum();
        let rules = [
            (is_lens, "camera is not finite"),
            (Standing::TEXT_SCALES.contains(&self.standing.text_scale), "text scale must be 0.25 to 4"),
            (self.aim.is_none_or(|aim| is_share(aim.x) && is_share(aim.y)), "beam points outside the picture"),
            (self.caption.as_ref().is_none_or(|(_, opacity)| is_share(*opacity)), "opacity must be 0 to 1"),
            (self.clocks.len().max(self.styles.len()) <= MOST_CLOCKS, "worlds are over the limit of 20,000"),
            (bytes <= MOST_TEXT, "text is over the limit of 1 MB"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, fault)| fault)
    }
}
