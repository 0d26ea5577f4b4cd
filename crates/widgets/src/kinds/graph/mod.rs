//! An agent's graph. On a board that is faced it is an editor; anywhere else it is a picture of the graph at work.
//!
//! One level of the graph is measured into a [`Plan`], which `paint` draws through a pan and a zoom. `editor` turns
//! gestures and keys into the typed edits that agents use too, and `panels` is all that lies around and over it.

mod editor;
mod entries;
mod look;
mod outline;
mod paint;
mod panels;
mod plan;
mod poster;
mod replay;
mod values;
mod view;

use std::sync::Arc;

use canvas_graph::{
    Audit,
    board::{GRAPH_KIND, GraphBoard},
};
use egui::Ui;
use serde_json::Value;

use self::{editor::Editor, entries::Entry, plan::Plan, replay::Index};
pub(super) use self::{panels::parts, view::View};
use super::Kind;
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, print},
    text::counted,
};

pub(super) const KIND: Kind = Kind {
    name: GRAPH_KIND,
    about: "An agent's graph, which the graph_* tools put on a board of its own. Pushed as a card, it is only a picture: graph is the text of its file.",
    example: r#"{"graph":"{\"nodes\":[{\"id\":\"a\",\"type\":\"graphIn\"},{\"id\":\"b\",\"type\":\"graphOut\",\"position\":{\"x\":300,\"y\":0}}],\"edges\":[{\"id\":\"e\",\"source\":\"a\",\"sourceHandle\":\"value\",\"target\":\"b\",\"targetHandle\":\"value\"}]}"}"#,
    read,
    append: None,
};

/// A board's data, and what is worked out from it off the drawing thread.
#[derive(Default)]
struct Reading {
    board: GraphBoard,
    audit: Audit,
    top: Arc<Plan>,
    entries: Vec<Entry>,
}

struct GraphCard(Arc<Reading>);

fn read(data: &Value, _: &mut Reader) -> Result<Box<dyn Content>, String> {
    let board = GraphBoard::read(data).map_err(|cause| format!("The \"graph\" cannot be read: {cause}"))?;
    let audit = canvas_graph::audit(&board.graph, &board.catalogue);
    let top = Arc::new(Plan::of(&board.graph, &[], &board, &audit));
    Ok(Box::new(GraphCard(Arc::new(Reading { entries: entries::of(&board.catalogue), top, board, audit }))))
}

impl Content for GraphCard {
    fn columns(&self) -> u32 {
        12
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some(width * 0.5)
    }

    fn printed_height(&self, width: f32) -> Option<f32> {
        Some(poster::printed_height(&self.0.top, width))
    }

    /// Only the engine writes a version.
    fn opens(&self) -> bool {
        self.0.board.version > 0
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let id = ui.id();
        stage.remember(id, |(index, editor): &mut (Index, Editor), stage| {
            let moment = index.at(stage.feeds, stage.playhead);
            if stage.is_open && !print::is_on(ui) {
                editor.show(ui, &self.0, &moment, stage);
            } else {
                editor.put_away(stage);
                poster::show(ui, &self.0, &moment, stage);
            }
        });
    }

    fn markdown(&self) -> String {
        outline::markdown(&self.0.board)
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        let (figure, level) = look::standing(&self.0.board);
        Some(Headline { name: counted(self.0.board.graph.nodes.len(), "node"), figure, level })
    }
}
