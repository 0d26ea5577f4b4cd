use std::sync::Arc;

use egui::Ui;
use serde_json::Value;

use super::{
    Kind,
    document::{Block, Document, Frame, Shape},
};
use crate::cards::{Card, Content, Feed, Headline, Reader, Stage, escaped, fields};

pub(super) const KIND: Kind = Kind {
    name: "layout",
    about: "Components within one card. direction is column (default), row, or grid with columns; \
        spacing is in points. Layouts nest. Rows wrap when narrow.",
    example: r#"{"direction":"row","children":[{"type":"markdown","title":"Before","data":{"markdown":"Stuck at **14** doors"}},{"type":"markdown","title":"After","data":{"markdown":"Stuck at **2** doors"}}]}"#,
    read,
    append: None,
};

const MOST_COLUMNS: usize = 12;

struct Layout {
    children: Vec<Arc<Card>>,
    page: Document,
    columns: u32,
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let listed = fields::list(data, crate::cards::prompts::CHILDREN);
    let listed = listed.ok_or("\"children\" must be a list of components, each with a type and data")?;
    let columns = fields::number(&data["columns"]).map(|columns| columns as usize);
    let across = match fields::text(&data["direction"]).trim().to_lowercase().as_str() {
        "row" | "horizontal" => listed.len(),
        "grid" => columns.unwrap_or(2),
        "" => columns.unwrap_or(1),
        "column" | "vertical" => 1,
        _ => return Err("\"direction\" must be row, column or grid".into()),
    };
    let across = across.clamp(1, MOST_COLUMNS);
    let gap = fields::number(fields::first(data, &["spacing", "gap"])).map_or(8.0, |gap| gap.clamp(0.0, 64.0) as f32);

    let (children, mut cells): (Vec<_>, Vec<_>) = listed.iter().map(|child| read_child(child, reader)).unzip();
    if cells.is_empty() {
        cells.push(Block::caption("Nothing here yet"));
    }
    let widest = children.iter().map(|child| child.columns()).max().unwrap_or(3);
    let least = (widest as f32 * 40.0).clamp(110.0, 220.0);
    let page = Document::of(Block::grid(cells, across, least, gap));
    Ok(Box::new(Layout { children, page, columns: (widest * across as u32).min(12) }))
}

fn read_child(child: &Value, reader: &mut Reader) -> (Arc<Card>, Block) {
    let kind =
        fields::first(child, &["type", "kind"]).as_str().unwrap_or(if child.is_string() { "markdown" } else { "" });
    // A child with no data of its own has its fields beside its type.
    let data = Some(fields::first(child, &["data", "payload"])).filter(|data| !data.is_null()).unwrap_or(child);
    let quoted = data.as_str().filter(|text| text.starts_with('{')).and_then(|text| serde_json::from_str(text).ok());
    let fed = std::mem::take(&mut reader.fed);
    let card = Arc::new(reader.nested(kind, &fields::text(&child["title"]), quoted.as_ref().unwrap_or(data)));
    reader.fed = fed;
    let block = Block::new(Shape::Figure { card: card.clone(), fence: String::new() });
    let is_bare = card.title.is_empty() && super::find(kind).is_some_and(|kind| kind.name == KIND.name);
    (card, if is_bare { block } else { block.framed(Frame::Outline) })
}

impl Content for Layout {
    fn columns(&self) -> u32 {
        self.columns
    }

    fn tallest(&self) -> f32 {
        960.0
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        self.page.fill(ui, stage);
    }

    fn markdown(&self) -> String {
        let section = |child: &Arc<Card>| match child.title.as_str() {
            "" => child.markdown().trim_end().to_owned(),
            title => format!("### {}\n\n{}", escaped(title), child.markdown().trim_end()),
        };
        Vec::from_iter(self.children.iter().map(section)).join("\n\n")
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        self.children.iter().find_map(|child| child.headline(&[]))
    }
}
