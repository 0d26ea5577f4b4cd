//! A form for any object that a JSON Schema describes.

use canvas_graph::{Json, Op, Settings};
use egui::{Align, ComboBox, FontId, Frame, Id, Layout, Ui, text::CCursorRange};
use egui_phosphor::regular as icon;

use super::{
    parts::{self, Tip, Tool},
    schema::{Control, Notation, caption},
};
use crate::{
    cards::Stage,
    kinds::{
        controls::{TextField, tick_box},
        graph::editor::{Editor, Typing},
    },
    theme::Palette,
};

/// Of a list's items.
const MOST_SHOWN: usize = 64;

struct Form<'a, 'b> {
    editor: &'a mut Editor,
    stage: &'a mut Stage<'b>,
    /// Something was typed in this pass, and it may have been wrong.
    typed: Option<Result<(), String>>,
    is_left: bool,
}

/// `edits` is given the fields that a person has changed. A choice counts at once, and typing when its field is left.
pub fn show(
    ui: &mut Ui,
    editor: &mut Editor,
    stage: &mut Stage,
    schema: &Json,
    values: &Settings,
    edits: impl Fn(&Editor, Settings) -> Vec<Op>,
) {
    let mut changed = values.clone();
    let mut form = Form { editor, stage, typed: None, is_left: false };
    let id =
        ui.id().with((&form.editor.document.path, schema["properties"].as_object().and_then(|all| all.keys().next())));
    ui.add_enabled_ui(!form.editor.board().read_only, |ui| form.fields(ui, id, schema, &mut changed, false));
    let Form { typed, is_left, .. } = form;
    changed.retain(|name, value| values.get(name).unwrap_or(&Json::Null) != value);
    let ops = if changed.is_empty() { Vec::new() } else { edits(editor, changed) };
    match editor.typing.as_mut().zip(typed) {
        Some((typing, typed)) => typing.edit = typed.map(|()| ops),
        None if !ops.is_empty() => _ = editor.edit(ops),
        None => {}
    }
    is_left.then(|| editor.finish_typing());
}

impl Form<'_, '_> {
    /// The fields of a list's item are set closely, and explain themselves under the pointer.
    fn fields(&mut self, ui: &mut Ui, id: Id, schema: &Json, values: &mut Settings, is_item: bool) {
        for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
            let (id, label, about) =
                (id.with(name), caption(name, schema), schema["description"].as_str().unwrap_or_default());
            let mut value = values.get(name).cloned().unwrap_or_default();
            let control = Control::of(schema, &value);
            let field = ui.scope(|ui| {
                ui.spacing_mut().item_spacing.y = 4.0;
                let name = egui::RichText::new(&label).font(FontId::proportional(12.0));
                match control {
                    Control::Tick => self.control(ui, id, &label, schema, control, &mut value),
                    _ if is_item => {
                        _ = ui.horizontal(|ui| {
                            ui.allocate_ui_with_layout(
                                [72.0, 28.0].into(),
                                Layout::left_to_right(Align::Center),
                                |ui| {
                                    ui.set_width(72.0);
                                    ui.add(egui::Label::new(name).truncate());
                                },
                            );
                            self.control(ui, id, &label, schema, control, &mut value);
                        })
                    }
                    _ => {
                        ui.label(name);
                        self.control(ui, id, &label, schema, control, &mut value);
                    }
                }
                (!is_item).then(|| parts::quiet(ui, about));
            });
            if is_item
                && !about.is_empty()
                && ui.rect_contains_pointer(field.response.rect)
                && self.editor.typing.is_none()
            {
                Tip { title: &label, lines: vec![about.into()], ..Tip::default() }.show(ui, field.response.rect, None);
            }
            ui.add_space(if is_item { 0.0 } else { 4.0 });
            if values.get(name).unwrap_or(&Json::Null) != &value {
                values.insert(name.clone(), value);
            }
        }
    }

    fn control(&mut self, ui: &mut Ui, id: Id, label: &str, schema: &Json, control: Control, value: &mut Json) {
        match control {
            Control::Tick => _ = tick_box(ui, id, label, *value == true).then(|| *value = (*value != true).into()),
            Control::Choice(options) => {
                let words = |option: &Json| Notation::Line.write(option);
                let shown = if value.is_null() { "Default".into() } else { words(value) };
                let choice = ComboBox::from_id_salt(id)
                    .width(ui.available_width())
                    .truncate()
                    .selected_text(shown)
                    .show_ui(ui, |ui| {
                        options
                            .into_iter()
                            .for_each(|option| _ = ui.selectable_value(value, option.clone(), words(option)));
                    });
                ui.ctx().accesskit_node_builder(choice.response.id, |node| node.set_label(label));
            }
            Control::List(item) => self.list(ui, id, label, item, value),
            Control::Typed(notation) => self.typed(ui, id, label, schema, notation, value),
        }
    }

    fn list(&mut self, ui: &mut Ui, id: Id, label: &str, schema: &Json, value: &mut Json) {
        let (palette, before) = (Palette::current(ui), value.as_array().cloned().unwrap_or_default());
        let (mut items, mut removed) = (before.clone(), None);
        for (index, item) in items.iter_mut().enumerate().take(MOST_SHOWN) {
            Frame::new().stroke((1.0, palette.border)).corner_radius(6).inner_margin(8).show(ui, |ui| {
                item.as_object_mut().into_iter().for_each(|item| self.fields(ui, id.with(index), schema, item, true));
                let name = format!("Remove {}", item["name"].as_str().unwrap_or("it"));
                removed = removed.or(Tool {
                    icon: icon::TRASH,
                    name: &name,
                    words: &name,
                    ink: Some(palette.muted),
                    ..Tool::default()
                }
                .show(ui)
                .clicked()
                .then_some(index));
            });
        }
        removed.into_iter().for_each(|index| _ = items.remove(index));
        if (Tool { icon: icon::PLUS, name: &format!("Add to {label}"), words: "Add", ..Tool::default() })
            .show(ui)
            .clicked()
        {
            let is_free = |name: &String| items.iter().all(|item| item["name"] != **name);
            let name = (1..)
                .map(|number| format!("item_{number}"))
                .find(is_free)
                .filter(|_| schema["properties"].get("name").is_some());
            let defaults = schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(name, field)| Some((name.clone(), field.get("default")?.clone())));
            items.push(Json::Object(
                name.map(|name| ("name".into(), name.into())).into_iter().chain(defaults).collect(),
            ));
        }
        if items != before {
            *value = items.into();
        }
    }

    fn typed(&mut self, ui: &mut Ui, id: Id, label: &str, schema: &Json, notation: Notation, value: &mut Json) {
        let own = self.editor.typing.as_ref().filter(|typing| typing.id == id);
        let (mut text, is_wrong) =
            own.map_or((notation.write(value), false), |typing| (typing.text.clone(), typing.edit.is_err()));
        let is_multiline =
            notation == Notation::Lines || notation == Notation::Json && notation.write(value).len() > 32;
        if std::mem::take(&mut self.editor.is_renaming) {
            ui.memory_mut(|memory| memory.request_focus(id));
            let all = CCursorRange::two(egui::text::CCursor::new(0), egui::text::CCursor::new(text.chars().count()));
            self.stage
                .remember(id, |state: &mut egui::text_edit::TextEditState, _| state.cursor.set_char_range(Some(all)));
        }
        let placeholder = schema["placeholder"].as_str().unwrap_or_default();
        let (response, _) = TextField { label, placeholder, is_multiline, is_wrong, is_secret: false }
            .show(ui, id, &mut text, self.stage);
        if response.changed() {
            if self.editor.typing.as_ref().is_some_and(|typing| typing.id != id) {
                self.editor.finish_typing();
            }
            self.typed = Some(
                notation.read(&text, schema).map(|read| *value = read).map_err(|cause| format!("{label} {cause}")),
            );
            self.editor.typing = Some(Typing { id, rect: response.rect, text, edit: Ok(Vec::new()) });
        }
        if let Some(typing) = self.editor.typing.as_mut().filter(|typing| typing.id == id) {
            typing.rect = response.rect;
            self.is_left |= !response.has_focus();
        }
    }
}
