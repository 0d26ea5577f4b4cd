//! The panel at the right, with the span's detail at its foot, and the enlarged flame graph.

use std::sync::Arc;

use bevy::prelude::{Resource, Vec2};
use canvas_cards::Guest;
use canvas_inspector::Subject;
use canvas_link::{Link, Waker};
use canvas_model::{BoardLayout, ChatState, Form, Spot, Step};
use canvas_recording::Cache;
use canvas_render::Picture;
use canvas_space::{Handed, on_its_own, standing_at};
use canvas_widgets::{
    cards::{Intent, Stage},
    inspector::{Inspected, Inspection, Mount, Room, Section, Wish, heading, stack},
};
use egui::{Margin, Panel, Rect, ScrollArea, Ui, UiBuilder};

use super::{Inspecting, USUAL_WIDTH, head, picker::Picker};
use crate::{Shell, actions::Action, controls::panel_frame, properties};

const NARROWEST: f32 = 300.0;
/// The canvas keeps this much of the window's width.
const CANVAS: f32 = 320.0;
const GRIP: f32 = 5.0;
const MARGIN: i8 = 14;

#[derive(Resource, Default)]
pub(crate) struct Panels {
    guest: Guest,
    /// Those that this frame's panels show.
    pub pictures: Vec<Arc<Picture>>,
    picker: Option<Picker>,
    /// What the panels left of the window in the last frame.
    pub free: Option<Rect>,
    /// A panel of versions or of a tour's stop was there too.
    pub has_neighbour: bool,
}

impl Panels {
    /// The strips of the canvas in which a drag resizes a panel.
    pub fn edges(shell: &Shell, free: Rect) -> impl Iterator<Item = Rect> + use<> {
        let right = shell.preferences.traces_shown.then(|| free.with_min_x(free.right() - GRIP));
        right
            .into_iter()
            .chain(right.filter(|_| shell.inspector.is_enlarged).map(|_| free.with_min_y(free.bottom() - GRIP)))
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        shell: &Shell,
        link: &mut Link,
        services: (&mut Cache, &Waker),
        asked: &mut Vec<Action>,
    ) {
        let Self { guest, pictures, picker, free, has_neighbour } = self;
        pictures.clear();
        if !shell.preferences.traces_shown || *has_neighbour && shell.inspector.is_crowded {
            *picker = None;
            return;
        }
        let (room, subject) = (ui.available_width() - free.map_or(0.0, |free| free.left()), shell.inspector.subject);
        let widest = (room - CANVAS).max(room * 0.55);
        let width = shell.preferences.traces_width.unwrap_or(USUAL_WIDTH).max(NARROWEST).min(widest);
        let viewed = shell.traces.view(subject, &shell.worlds, &shell.engine);
        let (mut inspected, chat) = (viewed.inspected(), &shell.engine.chat);
        inspected
            .assistant
            .take_if(|_| chat.model.is_none() && chat.conversations.is_empty() && chat.state == ChatState::Idle);
        let is_enlarged = shell.inspector.is_enlarged && Section::Flame.tally(&inspected).is_some();

        let wish = guest.draw(services, pictures, |stage| {
            let mut wish = None;
            stage.focused = true;
            let frame = panel_frame(Margin::ZERO);
            let panel = Panel::right("inspector")
                .resizable(true)
                .default_size(width)
                .size_range(NARROWEST.min(widest)..=widest);
            let whole = panel.frame(frame).show(ui, |ui| {
                stage.begin(ui);
                ui.spacing_mut().item_spacing.y = 0.0;
                padded(ui, |ui| {
                    head::tabs(ui, shell, asked);
                    if shell.inspector.shows_properties {
                        return properties::content(ui, shell, asked);
                    } else if head::subject(ui, shell, picker.is_some()) && picker.take().is_none() {
                        *picker = Some(Picker::default());
                    }
                    ui.add_space(6.0);
                    picker.take_if(|picker| subject.is_none() || picker.show(ui, shell, link, asked));
                });
                if !shell.inspector.shows_properties && picker.is_none() {
                    wish = body(ui, shell, stage, &inspected, is_enlarged, asked);
                }
            });
            let dragged_to = whole.response.rect.width().round();
            if (dragged_to - width).abs() > 1.0
                && ui.input(|input| input.pointer.any_down() || input.pointer.any_released())
            {
                asked.push(Inspecting::Resize(dragged_to).into());
            }
            wish.or(is_enlarged.then(|| enlarged(ui, shell, stage, &inspected)).flatten())
        });
        asked.extend(guest.state.intents.drain(..).filter_map(|intent| match intent {
            Intent::Choose(span) => Some(Inspecting::Choose(span).into()),
            _ => None,
        }));
        asked.extend(wish.map(|wish| grant(shell, wish, free.unwrap_or(ui.max_rect()) * ui.pixels_per_point())));
    }
}

fn padded<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> R {
    panel_frame(Margin::symmetric(MARGIN, 0)).show(ui, add).inner
}

fn body(
    ui: &mut Ui,
    shell: &Shell,
    stage: &mut Stage,
    inspected: &Inspected,
    is_enlarged: bool,
    asked: &mut Vec<Action>,
) -> Option<Wish> {
    let (mut wish, subject, height) = (None, shell.inspector.subject, ui.available_height());
    let is_looked_at = inspected.glance.is_some_and(|glance| glance.chosen.is_some() || glance.beat.is_some());
    if is_looked_at && Section::Span.tally(inspected).is_some() {
        let foot = Panel::bottom("span")
            .resizable(true)
            .default_size(height * 0.52)
            .size_range(80.0..=(height - 60.0).max(80.0));
        foot.frame(panel_frame(Margin::ZERO)).show(ui, |ui| {
            let is_chosen = inspected.glance.is_some_and(|glance| glance.chosen.is_some());
            let (tally, mount) = if is_chosen { ("", Mount::Closable) } else { ("at the playhead", Mount::Alone) };
            padded(ui, |ui| heading(ui, Section::Span, tally, mount, &mut wish));
            let room = Room { height: ui.available_height(), is_its_own: false, takes_wheel: false };
            let area = ScrollArea::vertical()
                .id_salt(inspected.glance.and_then(|glance| Some(glance.entry(glance.chosen?).key())));
            area.auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
                padded(ui, |ui| {
                    ui.scope_builder(UiBuilder::new().id(egui::Id::new("span's detail")), |ui| {
                        Section::Span.show(ui, stage, inspected, room)
                    })
                });
                ui.add_space(8.0);
            });
        });
    }
    let is_stacked = |section: &Section| *section != Section::Span && !(is_enlarged && *section == Section::Flame);
    let sections: Vec<_> = Section::ALL.into_iter().filter(is_stacked).collect();
    ScrollArea::vertical().id_salt(subject).auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        padded(ui, |ui| {
            match inspected.glance {
                _ if subject.is_none() => _ = ui.scope(|ui| head::empty(ui, shell, asked)),
                Some(glance) if !glance.digest.items.is_empty() => {}
                glance => {
                    ui.add_space(12.0);
                    ui.weak(if glance.is_none() {
                        "Reading…"
                    } else {
                        "This trace has no spans, or has been forgotten."
                    });
                    ui.add_space(12.0);
                }
            }
            wish = stack(ui, stage, inspected, &sections).or(wish);
        })
    });
    wish
}

fn enlarged(ui: &mut Ui, shell: &Shell, stage: &mut Stage, inspected: &Inspected) -> Option<Wish> {
    let (mut wish, height) = (None, ui.available_height());
    let rows = inspected.glance.map_or(0, |glance| glance.digest.flame.rows.len());
    let panel = Panel::bottom("flame")
        .resizable(true)
        .default_size((120.0 + 18.0 * rows as f32).min(height * 0.55))
        .size_range(130.0..=(height - 120.0).max(130.0));
    panel.frame(panel_frame(Margin::symmetric(MARGIN, 0))).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        heading(ui, Section::Flame, &Section::Flame.tally(inspected).unwrap_or_default(), Mount::Alone, &mut wish);
        let room = Room { height: ui.available_height() - 4.0, is_its_own: true, takes_wheel: true };
        ui.push_id(shell.inspector.subject, |ui| Section::Flame.show(ui, stage, inspected, room));
    });
    wish
}

/// `canvas` is in pixels.
fn grant(shell: &Shell, wish: Wish, canvas: Rect) -> Action {
    let section = match wish {
        Wish::Carry(section) | Wish::Place(section) => section,
        Wish::EnlargeFlame => return Inspecting::ToggleEnlarged.into(),
        Wish::Close => return Inspecting::Choose(None).into(),
    };
    let subject = shell.inspector.subject;
    let trace = if let Some(Subject::Trace(trace)) = subject { Some(trace) } else { None };
    let world = subject.and_then(|subject| shell.traces.world(subject)).filter(|_| section != Section::Assistant);
    let component = Inspection { section, trace }.component(subject.map_or("", |subject| head::name(shell, subject)));
    let size = Vec2::new(BoardLayout::width(section.card_size().0), section.card_size().1 + 36.0);
    if wish == Wish::Carry(section) {
        return Action::Hand(Handed::Card(component.into(), world, size));
    }
    let faced =
        shell.rig.faced().and_then(|board| shell.items.board_of(board)).filter(|(_, board)| board.form == Form::Board);
    let (made, to) = match faced {
        Some((_, board)) => (None, Spot::end_of(&board.board.id)),
        None => {
            let (lens, room) = (&shell.scene.lens, 0.8 * Vec2::new(canvas.width(), canvas.height()));
            let scale = (room / (size * lens.scale)).min_element().min(1.0);
            let foot = Vec2::new(canvas.center().x, canvas.center().y + 0.45 * size.y * lens.scale * scale);
            let mut placement = standing_at(lens, &shell.rig, foot);
            placement.scale *= f64::from(scale);
            let (made, to) = on_its_own(&component.title, size.x, placement);
            (Some(made), to)
        }
    };
    Action::Edit(made.into_iter().chain([Step::AddCard { component, world, to }]).collect())
}
