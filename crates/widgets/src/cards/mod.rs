//! Each kind of component is drawn by one function, from its own data or from a world's layers.

mod chart;
mod image;
mod log;
mod markdown;
mod metric;

use std::collections::BTreeSet;

use canvas_model::{Component, Text};
use egui::{FontId, RichText, ScrollArea, Ui, UiBuilder, scroll_area::ScrollAreaOutput, vec2};
use serde_json::Value;

pub use self::{image::embedded_image, metric::headline};
use crate::{text, theme::Palette};

type Draw = fn(&mut Ui, &Card, &mut CardState) -> Result<(), String>;

const KINDS: &[(&str, Draw)] = &[
    ("chart", chart::show),
    ("image", image::show),
    ("log", log::show),
    ("markdown", markdown::show),
    ("metric", metric::show),
];

const TITLE_HEIGHT: f32 = 20.0;

pub struct Card<'a> {
    pub component: &'a Component,
    /// One for each of the component's layers that exists.
    pub feeds: Vec<Feed<'a>>,
}

/// A layer up to the playhead. Times are seconds from the start of its world.
pub struct Feed<'a> {
    pub path: &'a str,
    pub unit: &'a str,
    pub data: FeedData<'a>,
}

pub enum FeedData<'a> {
    /// `until` is where the time axis ends.
    Series {
        points: Vec<[f64; 2]>,
        until: f64,
    },
    Lines(Vec<(f64, &'a Text)>),
    /// `TextureId::User(0)`. For depth, `range` is the metres that the colour map spans.
    Picture {
        size: [u32; 2],
        range: Option<(f32, f32)>,
    },
    Problem(String),
}

/// What a person has done to a card. It is kept here, because one egui context paints many cards.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CardState {
    /// `None` until scrolled, and for a log whenever it is back at its tail.
    pub scroll: Option<f32>,
    /// There is more than fits, so the wheel scrolls the card and not the camera.
    pub overflows: bool,
    pub hidden_series: BTreeSet<String>,
    /// A click asked for this moment. The host takes it.
    pub seek: Option<f64>,
}

impl Card<'_> {
    /// Fills `ui` with the title and the content. What cannot be drawn shows its data, and the reason.
    pub fn show(&self, ui: &mut Ui, state: &mut CardState) {
        let (component, palette) = (self.component, Palette::current(ui));
        let mut body = ui.max_rect().shrink2(vec2(12.0, 8.0));
        if !component.title.is_empty() {
            let title = body.with_max_y(body.top() + TITLE_HEIGHT - 4.0);
            text::paint_line(ui.painter(), title, &component.title, FontId::proportional(12.5), palette.muted);
            body.min.y += TITLE_HEIGHT;
        }
        let ui = &mut ui.new_child(UiBuilder::new().id_salt(&component.id).max_rect(body));
        let problem = self.feeds.iter().find_map(|feed| match &feed.data {
            FeedData::Problem(problem) => Some(problem.clone()),
            _ => None,
        });
        state.overflows = false;
        let drawn = match (problem, KINDS.iter().find(|(kind, _)| *kind == component.kind)) {
            (Some(problem), _) => Err(problem),
            (None, Some((_, draw))) => draw(ui, self, state),
            (None, None) => Err(format!("There is no component type {:?}", component.kind)),
        };
        if let Err(reason) = drawn {
            let data: String = format!("{:#}", component.data).chars().take(4000).collect();
            let output = scroll_area(state).show(ui, |ui| {
                ui.colored_label(palette.warning, reason);
                ui.label(RichText::new(data).monospace());
            });
            state.keep_scroll(&output, false);
        }
    }

    fn is_fed(&self) -> bool {
        !self.component.layers.is_empty()
    }

    fn field(&self, key: &str) -> &Value {
        &self.component.data[key]
    }
}

impl CardState {
    fn keep_scroll<R>(&mut self, output: &ScrollAreaOutput<R>, follows_tail: bool) {
        let end = output.content_size.y - output.inner_rect.height();
        self.overflows = end > 1.0;
        self.scroll = Some(output.state.offset.y).filter(|offset| !follows_tail || *offset < end - 1.0);
    }
}

fn scroll_area(state: &CardState) -> ScrollArea {
    ScrollArea::vertical()
        .auto_shrink(false)
        .animated(false)
        .min_scrolled_height(0.0)
        .vertical_scroll_offset(state.scroll.unwrap_or(0.0))
}

/// Agents write numbers as strings too.
fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
