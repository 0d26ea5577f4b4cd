use canvas_graph::{Firing, NodeType, Port, Registry, Wire};
use canvas_model::{LayerData, Mode, Style, Text};
use serde_json::json;

use super::{CATEGORY, Pen};
use crate::values::words;

pub fn add(registry: &mut Registry) {
    let text = || Port::new("text", Wire::TEXT);
    let viewers = [
        ("textViewer", "Show text", "Puts the latest text on the board, as Markdown.", text(), Mode::Latest),
        ("textScroll", "Log text", "Adds each text to a log on the board.", text(), Mode::Accumulate),
        (
            "actionLog",
            "Log actions",
            "Adds each action to a log on the board.",
            Port::new("action", Wire::ANY),
            Mode::Accumulate,
        ),
    ];
    for (id, title, about, port, mode) in viewers {
        registry.add(NodeType::new(id, title, CATEGORY, about).input(port), move |_| {
            Ok(move |firing: &mut Firing| {
                let Some(value) = firing.input("text").or(firing.input("action")) else { return Ok(()) };
                let (text, mut pen) = (Text { text: words(value), ..Default::default() }, Pen::of(firing)?);
                let layer = pen.draw("", mode, Style::default(), LayerData::Text(text))?;
                pen.card(if mode == Mode::Latest { "markdown" } else { "log" }, pen.title, &layer, [6, 3], json!({}));
                Ok(())
            })
        });
    }
}
