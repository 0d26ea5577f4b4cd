//! Colours, lines and marks. Sizes are in ems, so that a poster's figure looks like a paper's.

use std::f32::consts::PI;

use canvas_export::{
    Sheet,
    markup::{Number, Outline, Paint, Place},
};
use egui::{Color32, Pos2, Rect, Stroke, Vec2};

pub const TEXT: Color32 = Color32::from_gray(17);
pub const MUTED: Color32 = Color32::from_gray(85);
pub const RULE: Color32 = Color32::from_gray(150);
const GOLD: Color32 = Color32::from_rgb(0xff, 0xd4, 0x2e);
/// Of the start and the goal.
pub const MARK_RADIUS: f32 = 0.7;
/// The opacity of what lies on another storey.
pub const FAINT: f32 = 0.4;

#[derive(Clone, Copy)]
pub struct Pen {
    pub color: Color32,
    /// Of its halo.
    edge: Color32,
    width: f32,
    /// In line widths.
    dashes: &'static [f32],
}

const fn pen(color: u32, dashes: &'static [f32]) -> Pen {
    let [_, red, green, blue] = color.to_be_bytes();
    Pen { color: Color32::from_rgb(red, green, blue), edge: Color32::WHITE, width: 0.19, dashes }
}

/// Okabe and Ito's colours, less the green that is the reference's. The dashes tell them apart in grey.
pub const PENS: [Pen; 6] = [
    pen(0x0072b2, &[]),
    pen(0xd55e00, &[2.2, 2.0]),
    pen(0x111111, &[0.01, 1.8]),
    pen(0xcc79a7, &[3.5, 1.9, 0.01, 1.9]),
    pen(0xe69f00, &[6.0, 2.2]),
    pen(0x56b4e9, &[2.5, 1.8, 0.01, 1.8, 0.01, 1.8]),
];
/// A pale band, which still shows under a path that follows it. In grey, its edges part it from a floor.
pub const REFERENCE: Pen = Pen { width: 0.46, edge: Color32::from_rgb(0x00, 0x85, 0x61), ..pen(0xa5e3cd, &[]) };
pub const ELSEWHERE: Pen = pen(0x555555, &[]);

impl Pen {
    pub fn line(&self, points: &[Pos2], em: f32) -> String {
        let width = self.width * em;
        let dashes: Vec<_> = self.dashes.iter().map(|dash| Number(dash * width).to_string()).collect();
        let dashes =
            if dashes.is_empty() { String::new() } else { format!(r#" stroke-dasharray="{}""#, dashes.join(" ")) };
        stroked(points, Stroke::new(width, self.color), &dashes)
    }

    /// Tells which way the line runs.
    pub fn arrowhead(&self, at: Pos2, ahead: Vec2, em: f32) -> String {
        let corners =
            [ahead * 0.42, ahead.rot90() * 0.34 - ahead * 0.36, ahead * -0.16, ahead.rot90() * -0.34 - ahead * 0.36];
        let outline = Outline::of_lines(&corners.map(|corner| at + corner * 1.15 * em), true);
        outline.element(Paint(self.color, Stroke::new(0.04 * em, Color32::WHITE)))
    }

    /// Lies under the line, and parts it from a busy ground.
    pub fn halo(&self, points: &[Pos2], em: f32) -> String {
        stroked(points, Stroke::new((self.width + 0.12) * em, self.edge), "")
    }
}

pub fn stroked(points: &[Pos2], stroke: Stroke, more: &str) -> String {
    let paint = Paint(Color32::TRANSPARENT, stroke);
    Outline::of_lines(points, false).element(format!(r#"{paint} stroke-linecap="round" stroke-linejoin="round"{more}"#))
}

pub fn faint(markup: &str) -> String {
    format!(r#"<g opacity="{FAINT}">{markup}</g>"#)
}

pub fn circle(center: Pos2, radius: f32, paint: impl std::fmt::Display) -> String {
    format!(r#"<circle cx="{}" cy="{}" r="{}"{paint}/>"#, Number(center.x), Number(center.y), Number(radius))
}

pub fn rectangle(rect: Rect, fill: Color32, stroke: Stroke) -> String {
    format!("<rect{}{}/>", Place(rect), Paint(fill, stroke))
}

/// A hairline just inside `rect`.
pub fn border(rect: Rect, em: f32) -> String {
    rectangle(rect.shrink(0.025 * em), Color32::TRANSPARENT, Stroke::new(0.05 * em, RULE))
}

pub fn start(at: Pos2, em: f32) -> String {
    circle(at, 0.4 * em, Paint(Color32::WHITE, Stroke::new(0.16 * em, TEXT)))
}

pub fn goal(at: Pos2, em: f32) -> String {
    let corner =
        |index: u8| at + Vec2::angled((f32::from(index) / 5.0 - 0.5) * PI) * [0.75, 0.33][usize::from(index % 2)] * em;
    let paint = Paint(GOLD, Stroke::new(0.07 * em, TEXT));
    Outline::of_lines(&Vec::from_iter((0..10).map(corner)), true).element(format!(r#"{paint} stroke-linejoin="round""#))
}

pub fn goal_ring(at: Pos2, radius: f32, em: f32) -> String {
    let paint = Paint(GOLD.gamma_multiply(0.2), Stroke::new(0.06 * em, TEXT));
    circle(at, radius, format!(r#"{paint} stroke-dasharray="{}""#, Number(0.2 * em)))
}

pub fn end(at: Pos2, color: Color32, em: f32) -> String {
    rectangle(Rect::from_center_size(at, Vec2::splat(0.52 * em)), color, Stroke::new(0.07 * em, Color32::WHITE))
}

/// A camera's field of view.
pub fn wedge(at: Pos2, ahead: Vec2, half_angle: f32, color: Color32, em: f32) -> String {
    let rim = (-6..=6_i8).map(|step| at + Vec2::angled(ahead.angle() + half_angle * f32::from(step) / 6.0) * 1.35 * em);
    let outline = Outline::of_lines(&Vec::from_iter([at].into_iter().chain(rim)), true);
    let paint = Paint(Color32::WHITE.lerp_to_gamma(color, 0.3), Stroke::new(0.04 * em, color));
    outline.element(format!(r#"{paint} opacity="0.7""#))
}

/// `highest` is the figure's last number, so that all its badges are alike.
pub fn badge_radius(highest: usize, em: f32) -> f32 {
    em * [0.66, 0.8, 1.05][(highest.max(1).ilog10() as usize).min(2)]
}

pub fn badge(sheet: &mut Sheet, number: usize, at: Pos2, radius: f32, color: Color32) -> String {
    let is_pale = 0.3 * f32::from(color.r()) + 0.59 * f32::from(color.g()) + 0.11 * f32::from(color.b()) > 140.0;
    let words = sheet.words(&number.to_string(), "", if is_pale { TEXT } else { Color32::WHITE }, 10.0 * radius);
    circle(at, radius, Paint(color, Stroke::new(0.1 * radius, Color32::WHITE))) + &words.at(at - words.size / 2.0)
}
