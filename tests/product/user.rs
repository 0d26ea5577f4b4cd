//! A person at the real window: real pointer and key events, aimed by what the engine holds.

use bevy::math::{DVec3, UVec2, Vec2};
use canvas_model::{BoardLayout, Component, PlacedBoard, Sizes, Snapshot, Theme, View};
use canvas_render::{Lens, Projection};
use canvas_widgets::{
    cards::{Blind, Card, CardState, Ruler, Stage},
    theme::Palette,
};
use egui_kittest::{Harness, kittest::Queryable};

use crate::desktop::{Sandbox, Window, wait_for};

pub struct User<'a> {
    pub sandbox: &'a Sandbox,
    pub window: Window<'a>,
}

struct Read(Vec<Card>, Ruler);

impl Sizes for Read {
    fn columns(&self, card: usize) -> u32 {
        self.0[card].columns()
    }

    fn height(&mut self, card: usize, width: f32) -> f32 {
        self.1.height(&self.0[card], width)
    }
}

/// The prompts' cards, then the components', and where they lie.
pub fn lay_out(placed: &PlacedBoard) -> (Vec<Card>, BoardLayout) {
    let (shown, prompts): (Vec<_>, _) =
        (placed.shown().into_iter().map(|one| one.component).collect(), placed.prompts.len());
    let cards = placed.prompts.iter().map(Card::of_prompt).chain(shown.iter().map(Card::read));
    let mut read = Read(cards.collect(), Ruler::default());
    let all = [vec![Component::default(); prompts], shown].concat();
    let layout = placed.lay_out(&all, prompts, placed.board.columns, &mut read);
    (read.0, layout)
}

impl User<'_> {
    /// Runs an xdotool script, in which `@` starts a place in the window, and lets the window come to rest.
    pub fn does(&self, script: &str) -> Snapshot {
        self.window.desktop.xdotool(&self.script(script)).unwrap();
        self.window.settle();
        self.sandbox.snapshot()
    }

    pub fn script(&self, script: &str) -> String {
        script.replace('@', &format!("mousemove --window {} ", self.window.id))
    }

    pub fn view(&self) -> View {
        self.sandbox.snapshot().view.unwrap()
    }

    pub fn pixel(&self, point: DVec3) -> Vec2 {
        let view = self.view();
        let projection = Projection::Perspective { spread: canvas_space::SPREAD, near: 0.01 };
        let (pose, size) = (canvas_space::orbit_pose(&view.camera.unwrap()), UVec2::from(view.window_size.unwrap()));
        Lens::new(pose, projection, size).project(point).unwrap()
    }

    /// Where a point of the canvas is on screen, as a place for [`Self::does`].
    pub fn sees(&self, point: DVec3, offset: Vec2) -> String {
        let pixel = (self.pixel(point) + offset).round();
        format!("@{} {}", pixel.x, pixel.y)
    }

    pub fn pixel_on_board(&self, points: Vec2) -> Vec2 {
        self.pixel(self.on_board(points))
    }

    /// Of the first board, as are the places below.
    pub fn layout(&self) -> BoardLayout {
        lay_out(&self.sandbox.snapshot().boards[0]).1
    }

    fn on_board(&self, points: Vec2) -> DVec3 {
        let placed = self.sandbox.snapshot().boards.remove(0);
        placed.to_canvas(lay_out(&placed).1.size).transform_point3(points.as_dvec2().extend(0.0))
    }

    pub fn sees_on_board(&self, points: Vec2, offset: Vec2) -> String {
        self.sees(self.on_board(points), offset)
    }

    /// The last widget with this label in the first board's nth card, in points on the board.
    pub fn finds(&self, card: usize, label: &str) -> Vec2 {
        let (cards, layout) = lay_out(&self.sandbox.snapshot().boards[0]);
        let slot = layout.cards[card];
        let rect = egui::Rect::from_min_max(slot.min.to_array().into(), slot.max().to_array().into());
        let mut harness = Harness::builder().with_size(layout.size.to_array()).build_ui(|ui| {
            if canvas_widgets::theme::apply(ui.ctx(), Theme::Dark) {
                let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(rect));
                cards[card].show(ui, &mut Stage::new(&mut CardState::default(), &mut Blind, &[]));
            }
        });
        harness.run();
        <[f32; 2]>::from(harness.get_all_by_label(label).last().unwrap().rect().center()).into()
    }

    pub fn clicks(&self, card: usize, label: &str) -> Snapshot {
        self.does(&format!("{} click 1", self.sees_on_board(self.finds(card, label), Vec2::ZERO)))
    }

    /// As a hand does it: the window has gone to sleep by the press, and draws again before the release.
    pub fn clicks_after_a_rest(&self, [x, y]: [f32; 2]) -> Snapshot {
        self.does(&format!("@{x} {y}"));
        self.window.fall_asleep();
        self.does("mousedown 1 sleep 0.1 mouseup 1")
    }

    /// Waits until the filled button with its middle here can be pressed, which shows in its colour.
    pub fn waits_for_button(&self, [x, y]: [f32; 2]) {
        let accent = Palette::of(Theme::Dark).accent.to_array();
        wait_for("the button to be enabled", || (self.window.color_at([x + 27.0, y]) == accent[..3]).then_some(()));
    }

    /// The first launch must be offering it.
    pub fn declines_the_tour(&self) {
        let offer = || self.window.color_at([1240.0, 103.0]);
        let shown = offer();
        self.does("@1046 103 sleep 0.3 click 1");
        wait_for("the offer to be declined", || (offer() != shown).then_some(()));
    }

    pub fn quits(mut self) -> Option<i32> {
        self.window.desktop.xdotool("key ctrl+q");
        wait_for("the window to close", || self.window.process.0.try_wait().unwrap()).code()
    }
}
