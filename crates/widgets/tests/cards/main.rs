//! Cards through their accessibility tree.

mod charts;
mod comparisons;
mod documents;
mod embeds;
mod every_kind;
mod field;
mod figures;
mod inputs;
mod inspector;
mod lists;
mod marks;

use std::{collections::HashMap, sync::Arc};

use canvas_model::{Component, Theme};
use canvas_widgets::{
    cards::{Card, CardState, Host, Maker, Stage, Texture},
    theme,
};
use egui_kittest::Harness;
use image::RgbaImage;
use serde_json::Value;

pub fn component(kind: &str, data: Value) -> Component {
    Component { id: "c".into(), kind: kind.into(), title: "Title".into(), data: data.into(), ..Default::default() }
}

pub fn read(kind: &str, data: Value) -> Card {
    Card::read(&component(kind, data))
}

/// Makes pictures at once. `TextureId::User(n)` is the nth of `shown`.
#[derive(Default)]
pub struct Pictures {
    made: HashMap<u64, Result<Arc<RgbaImage>, String>>,
    pub shown: Vec<Arc<RgbaImage>>,
}

impl Host for Pictures {
    fn picture(&mut self, key: u64, plan: &dyn Fn() -> Maker) -> Option<Result<Texture, String>> {
        let made = self.made.entry(key).or_insert_with(|| plan()().map(Arc::new)).clone();
        made.map(|pixels| self.frame(&pixels)).transpose()
    }

    fn frame(&mut self, pixels: &Arc<RgbaImage>) -> Option<Texture> {
        self.shown.push(pixels.clone());
        let size = egui::vec2(pixels.width() as f32, pixels.height() as f32);
        Some(Texture { id: egui::TextureId::User(self.shown.len() as u64 - 1), size })
    }

    fn alarm(&self) -> Arc<dyn Fn() + Send + Sync> {
        Arc::new(|| {})
    }
}

/// A test replaces `card` to play an agent's update.
pub struct Bench {
    pub card: Card,
    pub state: CardState,
    pub pictures: Pictures,
    pub focused: bool,
}

/// The card, drawn at 480 by 300 points.
pub fn shown(card: Card) -> Harness<'static, Bench> {
    let show = |ui: &mut egui::Ui, bench: &mut Bench| {
        if theme::apply(ui.ctx(), Theme::Dark) {
            bench.pictures.shown.clear();
            let mut stage = Stage::new(&mut bench.state, &mut bench.pictures, &[]);
            stage.focused = bench.focused;
            bench.card.show(ui, &mut stage);
        }
    };
    let bench = Bench { card, state: CardState::default(), pictures: Pictures::default(), focused: true };
    let mut harness = Harness::builder().with_size([480.0, 300.0]).build_ui_state(show, bench);
    harness.run();
    harness
}
