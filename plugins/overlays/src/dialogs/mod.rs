//! What asks a person for more than one click. At most one is open.

mod branch;
mod manage;
mod naming;
mod note;
mod picker;
mod render;
mod schedule;
mod share;
mod versions;

use bevy::prelude::Resource;
use canvas_link::{Link, Waker};
use canvas_model::{Command, Outcome, Placement};
use canvas_widgets::{fonts, theme::Palette};
use egui::{Align, Align2, Area, Button, Color32, Context, Id, Key, Layout, Modal, RichText, TextEdit, Ui, vec2};

pub(crate) use self::naming::Naming;
use crate::{
    Shell,
    actions::Action,
    controls::{floating_frame, main_button},
};

/// Boards are named by their ids.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Wanted {
    /// At the playhead of the active world.
    Branch,
    Manage,
    Picker,
    Render(crate::rendering::Product),
    Save(String),
    /// With a prompt from an imported template, which is not sent until a person has read it.
    Schedule(String, Option<String>),
    Share(String),
    Versions(String),
    /// With the name to start from.
    Name(Naming, String),
    NewNote(Placement),
    Note(String),
    /// With the board's title, and what closes its tab.
    ClosePinned(String, Vec<Action>),
}

struct Desk<'a, 'w, 's> {
    shell: &'a Shell<'w, 's>,
    link: &'a mut Link,
    asked: &'a mut Vec<Action>,
    waker: &'a Waker,
}

trait Dialog: Send + Sync {
    fn width(&self) -> f32 {
        380.0
    }

    /// Returns whether it is done.
    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool;

    /// For one that lies on the canvas, the middle of its bottom edge.
    fn place(&self, _: &Shell) -> Option<bevy::math::Vec2> {
        None
    }

    /// It was left with Esc, or by a click beside it.
    fn leave(&mut self, _: &mut Desk) {}
}

#[derive(Resource, Default)]
pub(crate) struct Dialogs {
    pub wanted: Option<Wanted>,
    open: Option<Box<dyn Dialog>>,
    /// It stands in the place of Properties, so that its board stays in sight.
    versions: Option<versions::Versions>,
    /// Each has an id of its own, or it would start out at the size of the last.
    opened: u64,
}

impl Dialogs {
    pub fn is_modal(&self) -> bool {
        self.open.is_some() || self.wanted.as_ref().is_some_and(|wanted| !matches!(wanted, Wanted::Versions(_)))
    }

    /// Returns whether there is one.
    pub fn show_panel(&mut self, ui: &mut Ui, shell: &Shell, link: &mut Link, asked: &mut Vec<Action>) -> bool {
        if self.versions.take_if(|versions| versions.show(ui, shell, link, asked)).is_some() {
            link.preview(None);
            ui.request_repaint();
        }
        self.versions.is_some()
    }

    pub fn show(&mut self, context: &Context, shell: &Shell, link: &mut Link, asked: &mut Vec<Action>, waker: &Waker) {
        let desk = &mut Desk { shell, link, asked, waker };
        if let Some(wanted) = self.wanted.take() {
            (self.open, self.opened) = (self.begin(wanted, desk), self.opened + 1);
            context.request_repaint();
        }
        let Some(dialog) = &mut self.open else { return };
        let id = Id::new(("dialog", self.opened));
        let (area, modal) = (Area::new(id).order(egui::Order::Foreground).fade_in(false), Modal::new(id));
        let modal = match dialog.place(shell).map(|pixel| pixel / context.pixels_per_point()) {
            Some(at) => modal
                .area(area.pivot(Align2::CENTER_BOTTOM).fixed_pos(at.to_array()))
                .backdrop_color(Color32::TRANSPARENT),
            None => modal.area(area.anchor(Align2::CENTER_TOP, vec2(0.0, 72.0))),
        };
        let shown = modal.frame(floating_frame(&context.global_style(), 16)).show(context, |ui| {
            ui.set_width(dialog.width().min(ui.content_rect().width() - 64.0));
            ui.spacing_mut().item_spacing.y = 8.0;
            // Boxes to tick are otherwise lost on this ground.
            ui.visuals_mut().widgets.inactive.bg_fill =
                Palette::current(ui).raised.lerp_to_gamma(Palette::current(ui).muted, 0.3);
            dialog.show(ui, desk)
        });
        if shown.inner || shown.should_close() {
            (!shown.inner).then(|| dialog.leave(desk));
            self.open = None;
            context.request_repaint();
        }
    }

    fn begin(&mut self, wanted: Wanted, desk: &mut Desk) -> Option<Box<dyn Dialog>> {
        let board = |id: &str| desk.shell.items.board(id);
        Some(match wanted {
            Wanted::Branch => {
                let Some(world) = desk.shell.active() else {
                    desk.asked.push(Action::Hint("Open a recording, and move the playhead to the step to branch from"));
                    return None;
                };
                Box::new(branch::Brancher::new(&world, desk.link))
            }
            Wanted::Manage => Box::new(manage::Manage::default()),
            Wanted::Picker => Box::new(picker::Picker::new(desk)),
            Wanted::Render(product) => Box::new(render::order(product)),
            Wanted::Save(id) => Box::new(naming::Save::new(board(&id)?)),
            Wanted::Schedule(id, prompt) => Box::new(schedule::Scheduling::new(board(&id)?, prompt)),
            Wanted::Share(id) => Box::new(share::Sharing::new(id, desk.link)),
            Wanted::Name(naming, name) => Box::new(naming::Name { naming, name }),
            Wanted::NewNote(placement) => Box::new(note::Editor::new(placement)),
            Wanted::Note(id) => Box::new(note::Editor::of(board(&id)?)),
            Wanted::ClosePinned(title, actions) => Box::new(ClosePinned(title, actions)),
            Wanted::Versions(id) => {
                self.versions = Some(versions::Versions::new(id, desk));
                return None;
            }
        })
    }
}

struct ClosePinned(String, Vec<Action>);

impl Dialog for ClosePinned {
    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        head(ui, "Close a pinned tab?");
        ui.label(format!("{} stays pinned in the outline, and on the canvas.", self.0));
        decision(ui, "Close", true).inspect(|agreed| desk.asked.extend(self.1.drain(..).filter(|_| *agreed))).is_some()
    }
}

/// A question to the engine, and its answer once that has come.
#[derive(Default)]
struct Inquiry {
    ticket: Option<u64>,
    answer: Option<Outcome>,
}

impl Inquiry {
    fn of(link: &mut Link, command: Command) -> Self {
        Self { ticket: Some(link.ask(command)), answer: None }
    }

    /// The last answer stays until the new one has come.
    fn ask(&mut self, link: &mut Link, command: Command) {
        self.ticket = Some(link.ask(command));
    }

    /// Returns whether the answer has just come.
    fn poll(&mut self, link: &mut Link) -> bool {
        let answer = self.ticket.and_then(|ticket| link.answer(ticket));
        answer.map(|answer| (self.ticket, self.answer) = (None, Some(answer))).is_some()
    }

    fn reply(&self) -> Option<&canvas_model::Reply> {
        self.answer.as_ref()?.as_ref().ok()
    }

    fn show_refusal(&self, ui: &mut Ui) {
        if let Some(Err(cause)) = &self.answer {
            ui.colored_label(Palette::current(ui).bad, cause);
        }
    }
}

fn head(ui: &mut Ui, words: &str) {
    ui.add(egui::Label::new(RichText::new(words).font(fonts::strong(15.0)).strong()).truncate());
}

fn field<'a>(text: &'a mut String, hint: &str) -> TextEdit<'a> {
    TextEdit::singleline(text).hint_text(hint).margin(vec2(8.0, 6.0)).desired_width(f32::INFINITY)
}

/// A field that has the keyboard from the start, with its text selected.
fn name_field(ui: &mut Ui, name: &mut String) {
    let (id, length) = (ui.id().with("name"), name.chars().count());
    if TextEdit::load_state(ui.ctx(), id).is_none() {
        let mut state = egui::text_edit::TextEditState::default();
        let ends = [0, length].map(egui::text::CCursor::new);
        state.cursor.set_char_range(Some(egui::text::CCursorRange::two(ends[0], ends[1])));
        state.store(ui.ctx(), id);
    }
    ui.memory_mut(|memory| memory.request_focus(id));
    ui.add(field(name, "Name").id(id).char_limit(canvas_model::limits::TITLE_CHARACTERS));
}

/// The two buttons at the foot. Enter agrees, unless a field of several lines has taken it.
fn decision(ui: &mut Ui, yes: &str, is_possible: bool) -> Option<bool> {
    let buttons = |ui: &mut Ui| {
        let agreed = main_button(ui, yes, is_possible).clicked();
        let cancelled = ui.add(Button::new("Cancel").min_size(vec2(72.0, 28.0))).clicked();
        let entered = is_possible && ui.input(|input| input.key_pressed(Key::Enter));
        (agreed || entered).then_some(true).or(cancelled.then_some(false))
    };
    ui.add_space(2.0);
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), buttons).inner).inner
}

/// How long ago a time in milliseconds since 1970 was, roughly.
fn age(time: i64) -> String {
    match (jiff::Timestamp::now().as_millisecond().saturating_sub(time)) / 60_000 {
        _ if time == 0 => String::new(),
        ..1 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
