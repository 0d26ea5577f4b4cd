//! The whole graph as a picture: on a board that is not faced, on a card of an agent's, and in a file.

use canvas_graph::board::Phase;
use canvas_model::{GraphOrder, Transport};
use egui::{Align, Layout, Rect, Ui, UiBuilder, vec2};

use super::{
    Reading,
    paint::{Emphases, Picture},
    panels::parts,
    plan::Plan,
    replay::Moment,
    view::View,
};
use crate::{
    cards::{Intent, Stage, print},
    kinds::controls::{self, Emphasis},
};

/// Around the nodes, in the graph's points: for the way back of a loop, and for last values.
const MARGIN: f32 = 40.0;

pub fn printed_height(plan: &Plan, width: f32) -> f32 {
    let size = plan.bounds().expand(MARGIN).size();
    if plan.blocks.is_empty() { 60.0 } else { (size.y * (width / size.x).min(1.0)).clamp(60.0, 1.3 * width.max(60.0)) }
}

pub fn show(ui: &mut Ui, Reading { board, top, .. }: &Reading, moment: &Moment, stage: &mut Stage) {
    let mut room = ui.max_rect();
    if !print::is_on(ui) && board.version > 0 {
        let row = Rect::from_min_size(room.min + vec2(0.0, 4.0), vec2(room.width(), controls::HEIGHT));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(row).layout(Layout::right_to_left(Align::Center)));
        let opens = controls::button(ui, if board.read_only { "Open" } else { "Edit" }, Emphasis::Plain);
        stage.state.intents.extend(opens.then_some(Intent::Face));
        let (words, order) =
            if board.run.phase == Phase::Running { ("Pause", Transport::Pause) } else { ("Run", Transport::Play) };
        if !board.read_only && !top.blocks.is_empty() && controls::button(ui, words, Emphasis::Primary) {
            stage.state.intents.push(Intent::Graph(GraphOrder::Steer(order)));
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| parts::standing(ui, board, moment));
        room.min.y = row.bottom();
    }
    if top.blocks.is_empty() {
        parts::centred(
            ui,
            room,
            "An empty graph",
            if print::is_on(ui) { "" } else { "Double-click it to start building an agent." },
        );
    }
    let view = View::fitting(top.bounds().expand(MARGIN), room, if print::is_on(ui) { 1.0 } else { 1.5 });
    Picture::new(ui, room, top, view, (moment, &board.run), &Emphases::default()).paint(stage);
    ui.expand_to_include_rect(room);
}
