//! The graph editor through its accessibility tree, with a stand-in for the engine that does the real edits and checks.

mod building;
mod pictures;
mod running;
mod settings;

use std::sync::Arc;

use canvas_graph::{
    Catalogue, Edit, Graph, NodeType, Port, PortRule, Wire,
    board::{BOARD_VERSION, GraphBoard},
};
use canvas_model::{GraphOrder, Span, Theme};
use canvas_widgets::{
    cards::{Card, CardState, Feed, FeedData, Host, Intent, Maker, Stage, Texture},
    theme,
};
use egui::{Event, Key, Modifiers, PointerButton, Pos2, pos2};
use egui_kittest::{Harness, kittest::Queryable};
use serde_json::{Value, json};

fn catalogue() -> Catalogue {
    let settings = json!({"type": "object", "properties": {
        "template": {"type": "string", "format": "multiline", "default": ""},
        "mode": {"oneOf": [{"const": "single"}, {"const": "chat"}], "default": "single"},
        "maxTokens": {"type": ["integer", "null"], "minimum": 1, "default": 256},
        "stream": {"type": "boolean", "default": false},
    }});
    let model = NodeType::new("model", "Model", "Language", "Answers a prompt.")
        .input(Port::new("image", Wire::IMAGE))
        .output(Port::new("response", Wire::TEXT))
        .rule(PortRule::TemplateInputs { setting: "template".into(), required: true, except: Vec::new() });
    let camera = NodeType::new("camera", "Camera", "Environment", "Looks around.")
        .output(Port::new("rgb", Wire::IMAGE))
        .output(Port::new("depth", Wire::DEPTH))
        .output(Port::new("path", Wire::ANY).privileged());
    let mapper = NodeType::new("mapper", "Mapper", "Navigation", "Fuses depth.")
        .input(Port::new("depth", Wire::DEPTH).required())
        .output(Port::new("depth", Wire::DEPTH))
        .output(Port::new("done", Wire::BOOL));
    let wheels =
        NodeType::new("wheels", "Wheels", "Environment", "Drives.").input(Port::new("action", Wire::ANY)).acts();
    vec![NodeType { settings, ..model }, camera, mapper, wheels].into()
}

/// Decodes pictures at once, and keeps their sizes.
#[derive(Default)]
struct Pictures(Vec<[u32; 2]>);

impl Host for Pictures {
    fn picture(&mut self, _: u64, plan: &dyn Fn() -> Maker) -> Option<Result<Texture, String>> {
        plan()().map(|pixels| self.frame(&pixels.into())).transpose()
    }

    fn frame(&mut self, pixels: &Arc<image::RgbaImage>) -> Option<Texture> {
        self.0.push(pixels.dimensions().into());
        Some(Texture { id: egui::TextureId::User(0), size: egui::Vec2::splat(1.0) })
    }

    fn alarm(&self) -> Arc<dyn Fn() + Send + Sync> {
        Arc::new(|| {})
    }
}

#[derive(Default)]
struct Engine {
    board: GraphBoard,
    card: Option<Card>,
    state: CardState,
    pictures: Pictures,
    undo: Vec<Graph>,
    /// All but the edits and undoings.
    asked: Vec<Intent>,
    /// It leaves intents unanswered.
    is_slow: bool,
    is_closed: bool,
    spans: Vec<(f64, Span)>,
    playhead: Option<f64>,
}

impl Engine {
    fn publish(&mut self) {
        self.board.problems = canvas_graph::check(&self.board.graph, &self.board.catalogue);
        self.board.can_undo = !self.undo.is_empty();
        self.card = Some(Card::read(&self.board.board("graph".into(), String::new()).components[0]));
    }

    fn answer(&mut self) {
        for intent in std::mem::take(&mut self.state.intents) {
            match intent {
                Intent::Graph(GraphOrder::Edit(edits)) => {
                    self.undo.push(self.board.graph.clone());
                    self.board.graph.edit(&Edit::list(&edits).unwrap(), &self.board.catalogue).unwrap();
                }
                Intent::Graph(GraphOrder::Undo) => self.board.graph = self.undo.pop().unwrap(),
                other => self.asked.push(other),
            }
            self.publish();
        }
    }

    fn show(&mut self, ui: &mut egui::Ui) {
        (!self.is_slow).then(|| self.answer());
        let spans = self.spans.iter().map(|(seconds, span)| (*seconds, span)).collect();
        let feeds =
            [Feed { path: "spans", unit: "", data: FeedData::Spans { spans, version: self.spans.len() as u64 } }];
        let mut stage = Stage::new(&mut self.state, &mut self.pictures, &feeds);
        (stage.is_open, stage.focused, stage.playhead) = (!self.is_closed, true, self.playhead);
        self.card.iter().for_each(|card| card.show(ui, &mut stage));
    }
}

struct Person(Harness<'static, Engine>);

/// Nodes as `[id, type, x, y]`, and wires as `"node.port node.port"`.
fn graph(nodes: Value, wires: &[&str]) -> Graph {
    let node = |node: &Value| json!({"id": node[0], "type": node[1], "position": {"x": node[2], "y": node[3]}});
    let edge = |wire: &&str| {
        let ends: Vec<_> = wire.split([' ', '.']).collect();
        json!({"id": wire, "source": ends[0], "sourceHandle": ends[1], "target": ends[2], "targetHandle": ends[3]})
    };
    let nodes: Value = nodes.as_array().unwrap().iter().map(node).collect();
    Graph::from_json(&json!({"nodes": nodes, "edges": wires.iter().map(edge).collect::<Value>()})).unwrap()
}

fn camera_and_mapper(wires: &[&str]) -> Person {
    Person::at(graph(json!([["camera", "camera", 0, 0], ["mapper", "mapper", 400, 0]]), wires))
}

/// A place that no test's graph covers.
const EMPTY: Pos2 = pos2(700.0, 640.0);

impl Person {
    fn at(graph: Graph) -> Self {
        let board = GraphBoard { version: BOARD_VERSION, graph, catalogue: catalogue(), ..Default::default() };
        let mut engine = Engine { board, ..Default::default() };
        engine.publish();
        let show =
            |ui: &mut egui::Ui, engine: &mut Engine| _ = theme::apply(ui.ctx(), Theme::Dark).then(|| engine.show(ui));
        let builder = Harness::builder().with_size([1400.0, 900.0]).with_step_dt(0.04);
        let mut person = Self(builder.build_ui_state(show, engine));
        person.waits();
        person
    }

    /// Long enough for a flight, and for a click not to be half of a double one.
    fn waits(&mut self) {
        self.0.run_steps(12);
    }

    fn engine(&mut self) -> &mut Engine {
        self.0.state_mut()
    }

    fn graph(&self) -> &Graph {
        &self.0.state().board.graph
    }

    fn hears(&mut self, change: impl FnOnce(&mut Engine)) {
        change(self.engine());
        self.engine().publish();
        self.waits();
    }

    fn wires(&self) -> Vec<String> {
        let wire = |edge: &canvas_graph::Edge| {
            format!("{}.{} {}.{}", edge.source, edge.source_port, edge.target, edge.target_port)
        };
        let mut all: Vec<_> = self.graph().edges.iter().map(wire).collect();
        all.sort();
        all
    }

    fn sees(&self, words: &str) -> bool {
        self.0.query_all_by_label_contains(words).next().is_some()
    }

    fn finds(&self, label: &str) -> Pos2 {
        self.0.get_all_by_label(label).last().unwrap().rect().center()
    }

    fn sends(&mut self, events: impl IntoIterator<Item = Event>) {
        self.0.input_mut().events.extend(events);
        self.0.step();
    }

    fn presses(&mut self, pos: Pos2, button: PointerButton, pressed: bool) {
        self.sends([
            Event::PointerMoved(pos),
            Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE },
        ]);
    }

    fn clicks_at(&mut self, pos: Pos2, button: PointerButton, times: usize) {
        (0..2 * times).for_each(|half| self.presses(pos, button, half % 2 == 0));
        self.waits();
    }

    fn clicks(&mut self, label: &str) {
        self.clicks_at(self.finds(label), PointerButton::Primary, 1);
    }

    fn holds(&mut self, from: Pos2, to: Pos2) {
        self.presses(from, PointerButton::Primary, true);
        self.sends([Event::PointerMoved(to)]);
    }

    fn drags(&mut self, from: Pos2, to: Pos2) {
        self.holds(from, to);
        self.presses(to, PointerButton::Primary, false);
        self.waits();
    }

    fn joins(&mut self, from: &str, to: &str) {
        self.drags(self.finds(from), self.finds(to));
    }

    fn strikes(&mut self, modifiers: Modifiers, key: Key) {
        self.sends([true, false].map(|pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers,
        }));
        self.waits();
    }

    fn types(&mut self, words: &str) {
        self.sends([Event::Text(words.into())]);
    }

    /// Replaces what a field holds, and stays in it.
    fn fills(&mut self, label: &str, words: &str) {
        self.clicks(label);
        self.strikes(Modifiers::COMMAND, Key::A);
        self.types(words);
    }

    fn claims(&self, key: Key) -> bool {
        self.0.state().state.takes_shortcuts.iter().any(|shortcut| shortcut.logical_key == key)
    }
}
