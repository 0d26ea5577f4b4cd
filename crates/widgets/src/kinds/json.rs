use egui::{Id, Ui};
use serde_json::Value;

use super::{
    Kind,
    rows::{
        self, Texts, code,
        outline::{Node, Outline},
    },
};
use crate::{
    cards::{Content, Reader, Stage, fenced},
    text::counted,
};

pub(super) const KIND: Kind = Kind {
    name: "json",
    about: "Any JSON value, coloured, with objects and lists that fold.",
    example: r#"{"planner":"frontier","max_steps":500,"sensors":["rgb","depth"]}"#,
    read,
    append: None,
};

enum Sort {
    String,
    Number,
    Keyword,
    Group,
}

struct Json {
    outline: Outline<Sort>,
    /// Each node's key, and then its value or how many it holds.
    texts: Texts,
    pretty: String,
}

fn read(data: &Value, _: &mut Reader) -> Result<Box<dyn Content>, String> {
    let (mut nodes, mut texts) = (Vec::new(), Texts::default());
    add_members(&mut nodes, &mut texts, data, 0, Id::NULL);
    if nodes.is_empty() {
        add(&mut nodes, &mut texts, "", data, 0, Id::NULL);
    }
    Ok(Box::new(Json { outline: Outline::new(nodes), texts, pretty: format!("{data:#}") }))
}

fn add_members(nodes: &mut Vec<Node<Sort>>, texts: &mut Texts, value: &Value, depth: usize, path: Id) {
    for (key, member) in value.as_object().into_iter().flatten() {
        add(nodes, texts, if key.is_empty() { "\"\"" } else { key }, member, depth, path.with(key));
    }
    for (index, member) in value.as_array().into_iter().flatten().enumerate() {
        add(nodes, texts, &index.to_string(), member, depth, path.with(index));
    }
}

fn add(nodes: &mut Vec<Node<Sort>>, texts: &mut Texts, key: &str, value: &Value, depth: usize, path: Id) {
    texts.push(format_args!("{key}{}", if key.is_empty() { "" } else { ":" }));
    match value {
        Value::Object(members) if !members.is_empty() => {
            texts.push(format_args!("{{{}}}", counted(members.len(), "key")))
        }
        Value::Array(members) if !members.is_empty() => {
            texts.push(format_args!("[{}]", counted(members.len(), "item")))
        }
        _ => texts.push(value),
    }
    let sort = match value {
        Value::String(_) => Sort::String,
        Value::Number(_) => Sort::Number,
        Value::Bool(_) | Value::Null => Sort::Keyword,
        Value::Array(_) | Value::Object(_) => Sort::Group,
    };
    Node::add(nodes, sort, depth, path, None, |nodes| add_members(nodes, texts, value, depth + 1, path));
}

impl Content for Json {
    fn columns(&self) -> u32 {
        4
    }

    fn height(&self, _: f32) -> Option<f32> {
        Some(self.outline.height())
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        self.outline.show(ui, stage, |index, is_open, x, row| {
            let (key, value, palette) = (self.texts.get(2 * index), self.texts.get(2 * index + 1), row.palette);
            let color = match self.outline.nodes[index].item {
                Sort::String => palette.series[2],
                Sort::Number => palette.accent,
                Sort::Keyword => palette.series[3],
                Sort::Group => palette.muted,
            };
            let wraps = is_open && !self.outline.has_children(index);
            let right = if wraps {
                row.width
            } else {
                row.width - (value.len() as f32 * rows::CODE_WIDTH + 8.0).min((row.width - x) * 0.4)
            };
            let end = row.words(x..=right, key, code(palette.text), wraps).right();
            if wraps && !key.is_empty() {
                row.words_below(x..=row.width, value, code(color));
            } else {
                row.words(if key.is_empty() { x } else { end + 6.0 }..=row.width, value, code(color), wraps);
            }
        });
    }

    fn markdown(&self) -> String {
        fenced("json", &self.pretty)
    }
}
