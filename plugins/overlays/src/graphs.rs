//! The window's part in graphs: the examples that it offers, and the dialog for a graph's file.

use std::sync::LazyLock;

use bevy::prelude::{MessageReader, Res, ResMut};
use canvas_cards::UnsavedGraph;
use canvas_link::Waker;
use canvas_model::{Command, GraphOrder};

use crate::{
    actions::Action,
    saving::{Destination, Saves},
};

pub(crate) const ICON: &str = egui_phosphor::regular::TREE_STRUCTURE;

pub(crate) struct Example {
    pub name: String,
    pub file: &'static str,
    pub action: Action,
}

pub(crate) static EXAMPLES: LazyLock<Vec<Example>> = LazyLock::new(|| {
    let example = |(file, text): (&'static str, &'static str)| {
        let graph: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        Example { name: graph["name"].as_str().unwrap_or(file).into(), file, action: Action::NewGraph(Some(text)) }
    };
    canvas_nodes::EXAMPLES.map(example).into()
});

pub(crate) fn name_unsaved(mut unsaved: MessageReader<UnsavedGraph>, mut saves: ResMut<Saves>, waker: Res<Waker>) {
    for UnsavedGraph { board, name } in unsaved.read().cloned() {
        saves.start(Destination { name, format: "Graph", ending: "json" }, &waker, |path| {
            Ok(Some(Command::Graph { board: Some(board), order: GraphOrder::Save(Some(path.into())) }))
        });
    }
}
