use canvas_model::Component;
use egui::Ui;
use serde_json::Value;

use super::{Kind, document::Document};
use crate::{
    cards::{Card, Content, FeedData, Reader, Stage, fields},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "markdown",
    about: "Prose, with tables, task lists, images and the html kit's markup. \
        A fence named chart, kpi or table (with that type's JSON) or mermaid is drawn as a figure.",
    example: r###"{"markdown":"## Findings\nSuccess rose to **91%**.\n\n- [x] Fix the stair check\n- [ ] Rerun `val_unseen`"}"###,
    read,
    append: None,
};

/// A layer's text is read while it is drawn, and more than this would hold up a frame.
const LONGEST_FED: usize = 200_000;

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    if reader.fed {
        return Ok(Box::new(Fed));
    }
    let source = if data.is_object() { fields::first(data, &["markdown", "text", "body", "content"]) } else { data };
    if !source.is_string() && !source.is_number() {
        return Err("\"markdown\" must be a string of Markdown".into());
    }
    Ok(Box::new(Document::from_markdown(&fields::text(source), reader)?))
}

/// Shows a text layer's latest row.
struct Fed;

#[derive(Default)]
struct Latest(Option<(String, Card)>);

impl Content for Fed {
    fn columns(&self) -> u32 {
        4
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let source = match stage.feeds.first().map(|feed| (feed.path, &feed.data)) {
            Some((_, FeedData::Lines(lines))) => lines.last().map_or("", |(_, line)| line.text.as_str()),
            Some((path, _)) => {
                let problem = format!("Markdown needs a text layer, and {path:?} is not one");
                ui.colored_label(Palette::current(ui).warning, problem);
                return;
            }
            None => return ui.add_space(56.0),
        };
        let shown = &source[..source.floor_char_boundary(LONGEST_FED)];
        stage.remember(ui.id(), |Latest(latest), stage| {
            latest.take_if(|(known, _)| known != shown);
            let (_, card) = latest.get_or_insert_with(|| {
                let data = Value::from(shown).into();
                (shown.into(), Card::read(&Component { kind: KIND.name.into(), data, ..Default::default() }))
            });
            card.show_nested(ui, 0, false, stage);
        });
        if shown.len() < source.len() {
            ui.weak(format!("{} more bytes are not shown.", source.len() - shown.len()));
        }
    }

    fn markdown(&self) -> String {
        "*Text from a world's layer.*".into()
    }
}
