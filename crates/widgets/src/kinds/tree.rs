use std::collections::HashMap;

use egui::{Id, Ui};
use egui_phosphor::regular as icons;
use serde_json::Value;

use super::{
    Kind,
    rows::{
        self,
        items::{Item, List, Status, flag},
        outline::{Node, Outline},
        plain,
    },
};
use crate::cards::{Content, Reader, Stage, escaped};

pub(super) const KIND: Kind = Kind {
    name: "tree",
    about: "A hierarchy that folds. A node may also have `id`, `detail` and `status` (done, active, warning, failed). \
            `icon` is a Phosphor icon's name or an emoji.",
    example: r#"{"nodes":[{"label":"src","icon":"folder","expanded":true,"children":[{"label":"planner.rs","icon":"file"}]}]}"#,
    read,
    append: None,
};

const NODES: List = List { names: &["nodes", "items", "children", "tree", "root"], options: &[], item: "" };
const LABELS: &[&str] = &["label", "name", "text", "title"];

struct Entry {
    label: String,
    detail: String,
    icon: Option<&'static str>,
    status: Option<Status>,
}

struct Tree(Outline<Entry>);

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let is_node = |value: &&Value| LABELS[..2].iter().any(|name| value[name].is_string());
    let root = [&data["root"], &data["tree"], &data["nodes"]].into_iter().find(is_node);
    let roots = match root.or(Some(data).filter(is_node).filter(|data| data["nodes"].is_null())) {
        Some(root) => std::slice::from_ref(root),
        None => NODES.read(data, reader)?,
    };
    let mut nodes = Vec::new();
    add(&mut nodes, roots, 0, Id::NULL, reader);
    Ok(Box::new(Tree(Outline::new(nodes))))
}

fn add(nodes: &mut Vec<Node<Entry>>, siblings: &[Value], depth: usize, parent: Id, reader: &mut Reader) {
    let mut namesakes = HashMap::new();
    for value in siblings {
        let mut item = Item::new(value);
        let (id, label) = (item.text(&["id"]), item.label(LABELS));
        let path = parent.with(if id.is_empty() { &label } else { &id });
        let path = path.with(*namesakes.entry(path).and_modify(|count| *count += 1).or_insert(0));
        let mut label = if label.is_empty() { id } else { label }.into_owned();
        let children = item.take(&["children", "nodes", "items"], Value::as_array).map_or(&[][..], Vec::as_slice);
        let open = item.take(&["expanded", "open"], flag).or(item.take(&["collapsed"], flag).map(|closed| !closed));
        let name = item.text(&["icon"]);
        let icon = icon(&name);
        if !name.is_ascii() {
            label = format!("{name} {label}");
        } else if icon.is_none() && !name.is_empty() {
            reader.warn(format!("There is no `icon` {name:?}. Some are: folder, file, cube, gear, robot, flask"));
        }
        let status = item.take(&["status", "level"], |value| Status::of(value.as_str()?));
        let detail = item.text(&["detail", "description", "value"]);
        let entry = Entry { label, detail: item.rest(detail).into(), icon, status };
        Node::add(nodes, entry, depth, path, open, |nodes| add(nodes, children, depth + 1, path, reader));
    }
}

fn icon(name: &str) -> Option<&'static str> {
    let name = name.trim().to_uppercase().replace(['-', ' '], "_");
    let name = match name.as_str() {
        "" => return None,
        "DIR" | "DIRECTORY" => "FOLDER",
        "DOC" | "DOCUMENT" | "DESCRIPTION" => "FILE_TEXT",
        "SETTINGS" | "CONFIG" => "GEAR",
        "TEST" => "FLASK",
        "ERROR" => "X_CIRCLE",
        "SUCCESS" => "CHECK_CIRCLE",
        other => other,
    };
    icons::ICONS.iter().find(|(known, _)| *known == name).map(|(_, icon)| *icon)
}

impl Content for Tree {
    fn columns(&self) -> u32 {
        4
    }

    fn height(&self, _: f32) -> Option<f32> {
        Some(self.0.height())
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if self.0.nodes.is_empty() {
            return rows::empty(ui, ui.max_rect(), "No nodes yet");
        }
        self.0.show(ui, stage, |index, is_open, mut x, row| {
            let (entry, palette, mut right) = (&self.0.nodes[index].item, row.palette, row.width);
            if let Some(icon) = entry.icon.filter(|_| right - x > 80.0) {
                let icon = if icon == icons::FOLDER && is_open { icons::FOLDER_OPEN } else { icon };
                row.icon(x + 7.0, icon, 14.0, if self.0.has_children(index) { palette.accent } else { palette.muted });
                x += 20.0;
            }
            if let Some(status) = entry.status {
                let icon = [icons::CIRCLE, icons::CIRCLE_HALF, icons::CHECK_CIRCLE, icons::WARNING, icons::X_CIRCLE];
                row.icon(right - 7.0, icon[status as usize], 14.0, status.color(palette));
                row.name(row.first_line(right - 14.0..=right), status.name());
                right -= 20.0;
            }
            let wraps = is_open && !self.0.has_children(index);
            let end = row.words(x..=right, &entry.label, plain(12.5, palette.text), wraps).right() + 8.0;
            if wraps || (is_open || row.is_printed) && end + rows::rough_width(&entry.detail) > right {
                row.words_below(x..=right, &entry.detail, plain(12.0, palette.muted));
            } else if end + 16.0 < right {
                row.words(end..=right, &entry.detail, plain(12.0, palette.muted), false);
            } else {
                row.is_cut |= !entry.detail.is_empty();
            }
        });
    }

    fn markdown(&self) -> String {
        let line = |Node { item, depth, .. }: &Node<Entry>| {
            let status = item.status.map_or(String::new(), |status| format!(" ({})", status.name()));
            let detail = if item.detail.is_empty() { String::new() } else { format!(": {}", escaped(&item.detail)) };
            format!("{}- {}{status}{detail}\n", "  ".repeat(*depth), escaped(&item.label))
        };
        self.0.nodes.iter().map(line).collect()
    }
}
