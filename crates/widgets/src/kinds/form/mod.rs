//! Fields that a person fills in and sends to the agent.

mod field;

use std::collections::{HashMap, HashSet};

use canvas_model::Dispatch;
use egui::{FontId, Ui};
use serde_json::{Map, Value};

use self::field::{Field, Input, chosen, is_true};
use super::{
    Kind,
    controls::{self, Emphasis, TextField, dispatch, paragraph},
    readout::{self, NOTE_SIZE, read_words},
};
use crate::{
    cards::{Content, Intent, Reader, Stage, escaped, fields, print},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "form",
    about: "Fields whose values reach you through canvas_events. Types: text, textarea, password, number, integer, \
            email, url, date, checkbox, select (with `options`, and `multiple`). A field may have `placeholder`, \
            `default`, `required`, `min`, `max` and `help`. `submit` is a label, or a card's action, whose args get \
            the values.",
    example: r#"{"fields":[{"name":"branch","label":"Branch","required":true},{"name":"episodes","label":"Episodes","type":"number","default":100,"min":1},{"name":"split","label":"Split","type":"select","options":["val","test"]}],"submit":"Start"}"#,
    read,
    append: None,
};

const MOST_FIELDS: usize = 100;
const OWN_KEYS: &[&str] = &["fields", "title", "description", "submit", "submit_label", "submitLabel"];

struct Form {
    description: String,
    fields: Vec<Field>,
    submit: String,
    dispatch: Option<Dispatch>,
}

#[derive(Default)]
struct Filling {
    /// By name, only what the person has touched: the rest follows the agent's defaults.
    entries: HashMap<String, Value>,
    shows_mistakes: bool,
    /// The next drawing gives the keyboard to the first field that is wrong.
    seeks_mistake: bool,
    is_sent: bool,
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let specs = fields::list(data, &["fields"]).filter(|specs| specs.len() <= MOST_FIELDS);
    let specs = specs.ok_or(format!("A form needs a list of at most {MOST_FIELDS} `fields`"))?;
    let (mut fields, mut names) = (Vec::new(), HashSet::new());
    for (index, spec) in specs.iter().enumerate() {
        let field = Field::read(spec, reader).map_err(|reason| format!("In `fields[{index}]`, {reason}"))?;
        if !names.insert(field.name.clone()) {
            return Err(format!("`fields[{index}]` has the `name` of an earlier field"));
        }
        fields.push(field);
    }
    let button = fields::first(data, &["submit", "submit_label", "submitLabel"]);
    let labels = [&data["submit_label"], &data["submitLabel"], button, &button["label"], &data["action"]["label"]];
    let submit =
        labels.into_iter().filter_map(Value::as_str).find(|label| !label.trim().is_empty()).unwrap_or("Submit");
    let of_button = |spec| dispatch::read(spec, dispatch::BUTTON_KEYS).transpose();
    let found =
        of_button(button).or_else(|| of_button(&data["action"])).or_else(|| dispatch::read(data, OWN_KEYS).transpose());
    let description = read_words(data, &["description"], reader);
    Ok(Box::new(Form { description, fields, submit: submit.into(), dispatch: found.transpose()? }))
}

impl Filling {
    fn entry<'a>(&'a self, field: &'a Field) -> &'a Value {
        self.entries.get(&field.name).unwrap_or(&field.default)
    }

    /// Returns whether Enter was pressed in it.
    fn show_field(&mut self, ui: &mut Ui, field: &Field, stage: &mut Stage) -> bool {
        let (palette, id) = (Palette::current(ui), ui.id().with(&field.name));
        let mistake = self.shows_mistakes.then(|| field.check(self.entry(field)).err()).flatten();
        if mistake.is_some() && std::mem::take(&mut self.seeks_mistake) {
            let target = if let Input::Choice { choices, .. } = &field.input { choices.first_id(id) } else { id };
            ui.memory_mut(|memory| memory.request_focus(target));
            // Options that are out of sight are not drawn, so they cannot scroll to themselves.
            ui.scroll_to_rect(
                egui::Rect::from_min_size(ui.cursor().min, egui::vec2(1.0, 2.0 * controls::HEIGHT)),
                None,
            );
        }
        let entry = self.entry(field);
        let label = format!("{}{}", readout::shown(&field.label), if field.is_required { " *" } else { "" });
        if !matches!(field.input, Input::Flag) {
            paragraph(ui, &label, FontId::proportional(NOTE_SIZE), palette.text);
        }
        let (changed, is_entered) = match &field.input {
            Input::Flag => {
                (controls::tick_box(ui, id, &label, is_true(entry)).then(|| (!is_true(entry)).into()), false)
            }
            Input::Choice { choices, values } => {
                let mut chosen = chosen(values, entry);
                chosen.truncate(if choices.takes_many { usize::MAX } else { 1 });
                let pressed = choices.show(ui, id, &|index| chosen.contains(&index), stage).map(|pressed| {
                    let is_cleared = chosen.contains(&pressed) && (choices.takes_many || !field.is_required);
                    chosen.retain(|index| choices.takes_many && *index != pressed);
                    chosen.extend((!is_cleared).then_some(pressed));
                    chosen.iter().map(|index| values[*index].clone()).collect()
                });
                (pressed, false)
            }
            input => {
                let text_field = TextField {
                    label: &field.label,
                    placeholder: &field.placeholder,
                    is_multiline: matches!(input, Input::Lines),
                    is_secret: matches!(input, Input::Password),
                    is_wrong: mistake.is_some(),
                };
                let mut typed = fields::text(entry);
                let (response, is_entered) = text_field.show(ui, id, &mut typed, stage);
                (response.changed().then(|| typed.into()), is_entered)
            }
        };
        let (note, color) = mistake.as_ref().map_or((&field.help, palette.muted), |mistake| (mistake, palette.bad));
        paragraph(ui, note, FontId::proportional(11.5), color);
        if let Some(changed) = changed {
            self.entries.insert(field.name.clone(), changed);
            self.is_sent = false;
        }
        is_entered
    }
}

impl Form {
    /// `None` while any field is wrong.
    fn values(&self, filling: &Filling) -> Option<Map<String, Value>> {
        let mut values = Map::new();
        for field in &self.fields {
            values.extend(field.check(filling.entry(field)).ok()?.map(|value| (field.name.clone(), value)));
        }
        Some(values)
    }

    fn send(&self, filling: &mut Filling, stage: &mut Stage) {
        let values = self.values(filling);
        // A dispatch has yet to be confirmed, so it is not for the form to say that it went.
        (filling.shows_mistakes, filling.is_sent) = (values.is_none(), values.is_some() && self.dispatch.is_none());
        filling.seeks_mistake = values.is_none();
        if let Some(values) = values {
            let dispatch = self.dispatch.clone().map(|dispatch| dispatch::with_values(dispatch, &values));
            stage.state.intents.push(Intent::Submit { values, dispatch });
        }
    }
}

impl Content for Form {
    fn columns(&self) -> u32 {
        4
    }

    fn tallest(&self) -> f32 {
        640.0
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let palette = Palette::current(ui);
        ui.spacing_mut().item_spacing.y = 3.0;
        paragraph(ui, &self.description, FontId::proportional(13.0), palette.muted);
        ui.add_space(4.0);
        stage.remember(ui.id(), |filling: &mut Filling, stage| {
            let mut is_submitted = false;
            for field in &self.fields {
                is_submitted |= filling.show_field(ui, field, stage);
                ui.add_space(7.0);
            }
            if print::is_on(ui) {
                return;
            }
            // An id of its own, so that the button keeps the focus as messages come and go above it.
            let footer = egui::UiBuilder::new().id(ui.id().with("footer"));
            ui.scope_builder(footer, |ui| {
                ui.horizontal_wrapped(|ui| {
                    is_submitted |= controls::button(ui, &self.submit, Emphasis::Primary);
                    if filling.is_sent {
                        ui.weak("Sent");
                    } else if filling.shows_mistakes && self.values(filling).is_none() {
                        ui.colored_label(palette.bad, "Check the fields above");
                    }
                })
            });
            ui.add_space(2.0);
            if is_submitted {
                self.send(filling, stage);
                ui.ctx().request_repaint();
            }
        });
    }

    fn markdown(&self) -> String {
        let fields: Vec<_> = self.fields.iter().map(|field| format!("- {}", field.markdown())).collect();
        let dispatch = self.dispatch.as_ref().map(dispatch::describe).unwrap_or_default();
        let button = readout::summary("Button", &self.submit, None, &[&dispatch]);
        readout::joined(&[&escaped(&self.description), &fields.join("\n"), &button], "\n\n")
    }
}
