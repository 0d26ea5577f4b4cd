//! A worker's health and the end of its log, as a board.

use anyhow::Result;
use canvas_model::*;
use canvas_workers::log_tail;
use serde_json::{Value, json};

use crate::{arrange, canvas::Canvas};

const LINES: usize = 200;
const COLUMNS: u32 = 8;

impl Canvas {
    pub(super) fn show_worker_board(&mut self, name: &str) -> Result<()> {
        let kind = if name.ends_with(NODE_SET_ENDING) { "Node set" } else { "Worker" };
        let (id, title, components) = (Worker::board_id(name), format!("{kind} {name}"), self.worker_cards(name));
        let board = Board { id, title, columns: COLUMNS, components, template: None };
        // It is sized as the last world's own board is, which would otherwise overshadow it.
        let last = self.worlds.values().filter_map(World::footprint).max_by(|a, b| a.max.x.total_cmp(&b.max.x));
        let free = || arrange::board(self.occupied(), last, &board);
        let placement = self.boards.get(&board.id).map_or_else(free, |known| known.placement);
        self.put_own_board(board, placement, None)
    }

    pub(super) fn refresh_worker_boards(&mut self) {
        let prefix = Worker::board_id("");
        let theirs =
            self.boards.range(prefix.clone()..).map_while(|(id, placed)| Some((id.strip_prefix(&prefix)?, placed)));
        let stale = theirs.filter(|(_, placed)| placed.agent.is_none()).map(|(name, placed)| {
            let changed = self.worker_cards(name).into_iter().filter(|card| !placed.board.components.contains(card));
            (placed.board.id.clone(), changed.map(Change::Put).collect::<Vec<_>>())
        });
        for (id, changes) in stale.filter(|(_, changes)| !changes.is_empty()).collect::<Vec<_>>() {
            self.change_board(&id, changes).unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
    }

    fn worker_cards(&self, name: &str) -> Vec<Component> {
        let worker = self.manager.published.iter().find(|worker| worker.name == name);
        let (level, text, detail) = match worker.map_or(&Health::Stopped, |worker| &worker.health) {
            Health::Stopped => ("info", "Stopped", ""),
            Health::Starting => ("info", "Starting", "It has not yet connected"),
            Health::Running => ("ok", "Running", ""),
            Health::Silent => ("warning", "Silent", "Its heartbeats have stopped"),
            Health::Failed(cause) => ("error", "Failed", cause.as_str()),
        };
        let lines = match worker.and_then(|worker| worker.log.as_ref()) {
            Some(log) => log_tail(log, LINES),
            None if name == BUILT_IN_WORKER => vec!["Each episode's log is on its own board.".into()],
            None if name.ends_with(NODE_SET_ENDING) => Vec::new(),
            None => vec!["There is a log only of a worker that the engine has started.".into()],
        };
        let card = |kind: &str, title: &str, rows, data: Value| Component {
            id: kind.into(),
            kind: kind.into(),
            title: title.into(),
            data: data.into(),
            span: Some([COLUMNS, rows]),
            ..Default::default()
        };
        let entries: Value = lines.iter().map(|line| json!({"text": line})).collect();
        vec![
            // A node set's cause is an exception with its place, which takes two lines.
            card(
                "status",
                "",
                if name.ends_with(NODE_SET_ENDING) { 3 } else { 2 },
                json!({"level": level, "text": text, "detail": detail}),
            ),
            card("log", "Log", 9, json!({"entries": entries})),
        ]
    }
}
