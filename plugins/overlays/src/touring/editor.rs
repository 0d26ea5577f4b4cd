//! One stop's words and times, in the place of Properties.

use canvas_model::{Stop, StopTime, limits};
use canvas_widgets::{fonts, theme::Palette};
use egui::{DragValue, Margin, Panel, RichText, ScrollArea, TextEdit, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Touring, store, strip::subject};
use crate::{
    Shell,
    actions::Action,
    controls::{action_button, choice, fact, heading, panel_frame, property},
};

/// What is typed is stored when the field is left, as one edit.
#[derive(Default)]
pub(crate) struct Editor(Option<Draft>);

struct Draft {
    tour: String,
    index: usize,
    stored: Stop,
    stop: Stop,
}

impl Editor {
    /// Returns whether there is a stop to show.
    pub fn show(&mut self, ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) -> bool {
        let chosen = shell.strip.tour_id(&shell.marks).zip(shell.strip.chosen).filter(|_| shell.selection.0.is_none());
        let stop_at = |id: &str, index: usize| shell.marks.tours.get(id)?.stops.get(index);
        self.0.take_if(|draft| stop_at(&draft.tour, draft.index) != Some(&draft.stored));
        let is_busy = ui.text_edit_focused() || ui.input(|input| input.pointer.any_down());
        if let Some(draft) = self.0.take_if(|draft| !is_busy || chosen != Some((draft.tour.clone(), draft.index)))
            && draft.stop != draft.stored
        {
            let mut tour = shell.marks.tours[&draft.tour].clone();
            tour.stops[draft.index] = draft.stop.clone();
            // Before whatever was clicked to leave the field.
            asked.insert(0, store(&draft.tour, tour));
            self.0 = Some(draft).filter(|draft| chosen == Some((draft.tour.clone(), draft.index)));
        }
        let Some(((tour, index), stop)) =
            chosen.and_then(|(id, index)| Some((id.clone(), index)).zip(stop_at(&id, index)))
        else {
            return false;
        };
        let draft = self.0.get_or_insert_with(|| Draft { tour, index, stored: stop.clone(), stop: stop.clone() });
        let panel =
            Panel::right("stop").exact_size(264.0).resizable(false).frame(panel_frame(Margin::symmetric(14, 12)));
        panel.show(ui, |ui| {
            ScrollArea::vertical()
                .id_salt(index)
                .auto_shrink(false)
                .show(ui, |ui| fill(ui, shell, index, &mut draft.stop, asked))
        });
        true
    }
}

fn fill(ui: &mut Ui, shell: &Shell, index: usize, stop: &mut Stop, asked: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.label(RichText::new(format!("Stop {}", index + 1)).font(fonts::strong(13.5)).strong());
    fact(ui, "Shows", subject(stop, shell).1);
    if !canvas_tours::is_whole(stop, &shell.items, &shell.worlds) {
        ui.colored_label(Palette::current(ui).warning, "That is not on the canvas, so this stop is skipped.");
    }
    action_button(ui, asked, Action::Tour(Touring::Retake(index)), icon::CAMERA, "Use the present view", false);
    let fields = [
        ("Caption", &mut stop.caption, 2, limits::TITLE_CHARACTERS),
        ("Notes, for the presenter", &mut stop.notes, 3, limits::NOTES_CHARACTERS),
    ];
    for (name, text, rows, most) in fields {
        heading(ui, name);
        let field = TextEdit::multiline(text).desired_rows(rows).char_limit(most).margin(vec2(8.0, 6.0));
        ui.add(field.background_color(Palette::current(ui).card).desired_width(f32::INFINITY));
    }
    ui.add_space(6.0);
    property(ui, "Flight", |ui| ui.add(seconds(&mut stop.flight, 0.0, limits::STOP_SECONDS)));
    property(ui, "Stay", |ui| ui.add(seconds(&mut stop.stay, 0.1, limits::STOP_SECONDS)));
    for (number, (name, time)) in stop.clocks.iter_mut().enumerate() {
        heading(ui, &name.name);
        let world = name
            .find(shell.worlds.all().iter().map(|world| world.state))
            .and_then(|found| shell.worlds.by_id(Some(found.id)));
        let end = world.map_or(0.0, |world| world.seconds(world.time_range().1));
        let (from, to) = match *time {
            StopTime::At(at) => (at, end.max(at)),
            StopTime::Range(from, to) => (from, to),
            StopTime::Live => (0.0, end),
        };
        let options = [
            (StopTime::At(from), "A moment"),
            (StopTime::Range(from, to), "A range, played"),
            (StopTime::Live, "Live, or the end"),
        ];
        ui.push_id(number, |ui| choice(ui, "Time", time, &options.map(|(time, name)| (time, name.into()))));
        match time {
            StopTime::At(at) => _ = property(ui, "At", |ui| ui.add(seconds(at, 0.0, f64::MAX))),
            StopTime::Range(start, finish) => {
                property(ui, "From, to", |ui| {
                    (ui.add(seconds(start, 0.0, to)), ui.add(seconds(finish, from, f64::MAX)))
                });
            }
            StopTime::Live => {}
        }
    }
}

fn seconds(value: &mut f64, least: f64, most: f64) -> DragValue<'_> {
    DragValue::new(value).range(least..=most).speed(0.05).max_decimals(1).suffix(" s")
}
