//! The colours, shapes and icons of wires and nodes.

use std::f32::consts::TAU;

use canvas_graph::{
    Wire, WireKind,
    board::{GraphBoard, Phase, Verdict},
};
use canvas_model::Level;
use egui::{Color32, Painter, Pos2, Shape, Ui, Vec2, vec2};
use egui_phosphor::regular as icon;

use crate::{text::counted, theme::Palette};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Hue {
    Blue,
    Orange,
    Teal,
    Pink,
    Yellow,
    #[default]
    Grey,
    Lime,
    Coral,
    Sky,
    /// State, and nothing else.
    Violet,
}

impl Hue {
    pub fn of_wire(wire: Wire) -> Self {
        match wire.kind {
            WireKind::Image => Self::Blue,
            WireKind::Depth => Self::Teal,
            WireKind::Pose => Self::Orange,
            WireKind::DiscreteAction => Self::Pink,
            WireKind::Control => Self::Coral,
            WireKind::Text => Self::Yellow,
            WireKind::Bool => Self::Lime,
            WireKind::Metrics => Self::Sky,
            WireKind::Any => Self::Grey,
        }
    }

    pub fn color(self, ui: &Ui) -> Color32 {
        const MORE: [[u32; 2]; 4] =
            [[0x4d8a12, 0xa3d977], [0xb5482a, 0xf2927a], [0x0a7ea8, 0x7fd8f7], [0x6d45d1, 0xb49bff]];
        Palette::current(ui).series.get(self as usize).copied().unwrap_or_else(|| {
            let [_, red, green, blue] =
                MORE[self as usize - Self::Lime as usize][usize::from(ui.visuals().dark_mode)].to_be_bytes();
            Color32::from_rgb(red, green, blue)
        })
    }
}

/// What stands for a category.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Badge {
    pub icon: &'static str,
    pub hue: Hue,
}

pub const STATE: &str = "State";
pub const LOOP: &str = "Loop";
pub const COMPOSITE: &str = "Composite";

/// In the catalogue's order. Any other category is a node set's.
const CATEGORIES: [(&str, &str, Hue); 9] = [
    ("Environment", icon::GLOBE_SIMPLE, Hue::Teal),
    (LOOP, icon::REPEAT, Hue::Orange),
    ("Navigation", icon::PATH, Hue::Pink),
    ("Language", icon::CHAT_TEXT, Hue::Yellow),
    ("Viewers", icon::EYE, Hue::Sky),
    (STATE, icon::DATABASE, Hue::Violet),
    ("Basics", icon::SHAPES, Hue::Grey),
    (COMPOSITE, icon::STACK, Hue::Lime),
    ("Saved", icon::BOOKMARK_SIMPLE, Hue::Lime),
];

impl Badge {
    pub const MISSING: Self = Self { icon: icon::PLUGS, hue: Hue::Grey };

    pub fn of(category: &str) -> Self {
        let (_, icon, hue) = CATEGORIES.get(rank(category)).copied().unwrap_or(("", icon::PUZZLE_PIECE, Hue::Coral));
        Self { icon, hue }
    }
}

pub fn rank(category: &str) -> usize {
    CATEGORIES.iter().position(|(known, ..)| *known == category).unwrap_or(CATEGORIES.len())
}

/// Each type has a shape of its own, so that none is known by its colour alone. A list has a second one behind it.
pub fn paint_port(painter: &Painter, at: Pos2, radius: f32, wire: Wire, color: Color32, fill: Color32) {
    let (corners, turn, stretch) = match wire.kind {
        WireKind::Image => (4, 0.125, Vec2::splat(1.25)),
        WireKind::Depth => (3, 0.25, Vec2::splat(1.25)),
        WireKind::Pose => (4, 0.0, Vec2::splat(1.2)),
        WireKind::DiscreteAction => (3, 0.0, Vec2::splat(1.25)),
        WireKind::Control => (5, 0.75, Vec2::splat(1.15)),
        WireKind::Text => (4, 0.125, vec2(1.6, 0.75)),
        WireKind::Bool => (4, 0.125, vec2(0.75, 1.6)),
        WireKind::Metrics => (3, 0.75, Vec2::splat(1.25)),
        WireKind::Any => (12, 0.0, Vec2::splat(0.95)),
    };
    // A full port is as large without its outline, which would triple its triangles.
    let edge = (radius * 0.33).max(1.0);
    let (reach, edge) =
        if fill == color { (stretch * radius + Vec2::splat(edge * 0.7), 0.0) } else { (stretch * radius, edge) };
    let corner = |index| Vec2::angled((index as f32 / corners as f32 + turn) * TAU) * reach;
    let behind = wire.is_list.then_some(at + vec2(0.55, -0.55) * radius);
    for middle in behind.into_iter().chain([at]) {
        let outline = (0..corners).map(|index| middle + corner(index)).collect();
        painter.add(Shape::convex_polygon(outline, fill, (edge, color)));
    }
}

/// How its run stands, in a word or two.
pub fn standing(board: &GraphBoard) -> (String, Option<Level>) {
    let (words, level) = match (board.run.phase, board.run.verdict) {
        (Phase::Running, _) => ("Running", Some(Level::Success)),
        (Phase::Paused, _) if board.run.at_breakpoint => ("At a breakpoint", Some(Level::Warning)),
        (Phase::Paused, _) => ("Paused", Some(Level::Warning)),
        _ if !board.problems.is_empty() => return (counted(board.problems.len(), "problem"), Some(Level::Warning)),
        (_, Some(Verdict::Error)) => ("Failed", Some(Level::Error)),
        (_, Some(Verdict::OutOfSteps)) => ("Out of steps", Some(Level::Warning)),
        (_, Some(Verdict::Stopped)) => ("Stopped", None),
        (_, Some(Verdict::Completed)) => ("Finished", Some(Level::Success)),
        _ if board.graph.nodes.is_empty() => ("Empty", None),
        _ => ("Ready", None),
    };
    (words.into(), level)
}
