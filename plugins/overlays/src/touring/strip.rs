//! The strip of a tour's stops, and the buttons that steer one that is playing.

use canvas_model::{Step, Stop, StopTime, StopView, Tour};
use canvas_tours::{Pacing, Run};
use canvas_widgets::{fonts, text, theme::Palette};
use egui::{Align, FontId, Id, Layout, Margin, Panel, Popup, Rect, Response, ScrollArea, Sense, StrokeKind, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Touring, store};
use crate::{
    Shell,
    actions::Action,
    controls::{action_button, menu_row, paint_icon, panel_frame},
    dialogs::{Naming, Wanted},
    menus,
    rendering::Product,
};

const STOP: egui::Vec2 = vec2(150.0, 52.0);

/// Its icon, and what it shows.
pub(super) fn subject<'a>(stop: &'a Stop, shell: &'a Shell) -> (&'static str, &'a str) {
    match &stop.view {
        StopView::Camera { .. } => (icon::CAMERA, "A view"),
        StopView::Board { id, .. } => {
            (icon::SQUARES_FOUR, shell.items.board(id).map_or(id.as_str(), |board| board.title()))
        }
        StopView::World(world) | StopView::Look(world, _) => (icon::GLOBE_SIMPLE, &world.name),
        StopView::Follow(..) => (icon::NAVIGATION_ARROW, "Following"),
        StopView::Eye(_) => (icon::VIDEO_CAMERA, "The agent's view"),
        StopView::Everything => (icon::CORNERS_OUT, "Everything"),
    }
}

pub(crate) fn show(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    if !shell.strip.is_open {
        return;
    }
    let id = shell.strip.tour_id(&shell.marks);
    let tour = id.as_ref().and_then(|id| Some((id.as_str(), shell.marks.tours.get(id)?)));
    let panel = Panel::bottom("strip").exact_size(106.0).resizable(false).frame(panel_frame(Margin::symmetric(10, 6)));
    panel.show(ui, |ui| {
        ui.horizontal(|ui| head(ui, shell, tour, asked));
        let Some((id, tour)) = tour.filter(|(_, tour)| !tour.stops.is_empty()) else {
            ui.add_space(14.0);
            ui.weak("Go to a view, a board or an agent, set the time and the layers, and press K.");
            return;
        };
        ScrollArea::horizontal()
            .auto_shrink(false)
            .show(ui, |ui| ui.horizontal(|ui| stops(ui, shell, id, tour, asked)));
    });
}

fn head(ui: &mut Ui, shell: &Shell, tour: Option<(&str, &Tour)>, asked: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.x = 4.0;
    let name =
        format!("{}  ▾", tour.map_or("New tour", |(_, tour)| &tour.name.as_str()[..tour.name.floor_char_boundary(40)]));
    Popup::menu(&ui.add(egui::Button::new(egui::RichText::new(name).font(fonts::strong(13.0))).frame(false))).show(
        |ui| {
            menus::prepare(ui);
            for (id, other) in &shell.marks.tours {
                let chosen = menu_row(ui, icon::PATH, &other.name, other.author.as_deref().unwrap_or(""));
                asked.extend(chosen.then(|| Action::Tour(Touring::Choose(id.clone()))));
            }
            asked.extend(menu_row(ui, icon::PLUS, "New tour", "").then_some(Action::Tour(Touring::NewTour)));
            let Some((id, tour)) = tour else { return };
            ui.separator();
            let rename = || Action::Dialog(Wanted::Name(Naming::Tour(id.into(), tour.clone()), tour.name.clone()));
            asked.extend(menu_row(ui, icon::PENCIL_SIMPLE, "Rename…", "").then(rename));
            asked.extend(menu_row(ui, icon::TRASH, "Delete the tour", "").then(|| Step::Tour(id.into(), None).into()));
        },
    );
    if let Some((_, tour)) = tour {
        ui.weak(format!("  {:.0} s", canvas_tours::length(tour, &shell.items, &shell.worlds)));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        action_button(ui, asked, Action::Tour(Touring::ToggleStrip), icon::X, "", false);
        action_button(ui, asked, Action::Tour(Touring::Present), icon::PRESENTATION, "Present", false);
        action_button(ui, asked, Action::Dialog(Wanted::Render(Product::TourVideo)), icon::FILM_STRIP, "Video", false);
        action_button(ui, asked, Action::Tour(Touring::Play), icon::PLAY, "Play", false);
        action_button(ui, asked, Action::Tour(Touring::AddStop), icon::PLUS, "Add a stop", false);
    });
}

fn stops(ui: &mut Ui, shell: &Shell, id: &str, tour: &Tour, asked: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.x = 6.0;
    let rects: Vec<_> = tour.stops.iter().map(|_| ui.allocate_space(STOP).1).collect();
    let playing = shell.player.run.as_ref().filter(|run| run.tour == id).map(|run| run.index);
    let edited = |edit: &dyn Fn(&mut Vec<Stop>)| {
        let mut tour = tour.clone();
        edit(&mut tour.stops);
        [Action::Tour(Touring::End), store(id, tour)]
    };
    for (index, (stop, rect)) in tour.stops.iter().zip(&rects).enumerate() {
        let response = ui.interact(*rect, Id::new(("stop", index)), Sense::click_and_drag());
        paint(ui, shell, stop, index, &response, shell.strip.chosen.or(playing) == Some(index));
        asked.extend(response.clicked().then_some(Action::Tour(Touring::Visit(index))));
        Popup::context_menu(&response).show(|ui| {
            menus::prepare(ui);
            asked.extend(
                menu_row(ui, icon::CAMERA, "Use the present view", "").then_some(Action::Tour(Touring::Retake(index))),
            );
            if menu_row(ui, icon::COPY_SIMPLE, "Duplicate", "") {
                asked.extend(edited(&|stops| stops.insert(index, stop.clone())));
            }
            if menu_row(ui, icon::TRASH, "Delete", "") {
                asked.extend(edited(&|stops| _ = stops.remove(index)));
            }
        });
        let Some(at) = response.interact_pointer_pos().filter(|_| response.dragged() || response.drag_stopped()) else {
            continue;
        };
        let gap = rects.partition_point(|other| other.center().x < at.x);
        if !response.drag_stopped() {
            let x = rects
                .get(gap)
                .map_or(rects[rects.len() - 1].right() + 2.0, |next| (next.left() - 4.0).max(rects[0].left()));
            let marker = Rect::from_x_y_ranges(x..=x + 2.0, rect.y_range());
            ui.painter().rect_filled(marker, 1, Palette::current(ui).accent);
            ui.scroll_to_rect(marker.expand(40.0), None);
        } else if gap != index && gap != index + 1 {
            asked.extend(edited(&|stops| {
                let moved = stops.remove(index);
                stops.insert(gap - usize::from(gap > index), moved);
            }));
        }
    }
}

fn paint(ui: &Ui, shell: &Shell, stop: &Stop, index: usize, response: &Response, is_current: bool) {
    let (rect, painter, palette) = (response.rect, ui.painter(), Palette::current(ui));
    let (fill, border) = (
        if response.hovered() { palette.raised } else { palette.card },
        if is_current { palette.accent } else { palette.border },
    );
    painter.rect(rect, 6, fill, (1.0, border), StrokeKind::Inside);
    let ((symbol, subject), is_whole) =
        (subject(stop, shell), canvas_tours::is_whole(stop, &shell.items, &shell.worlds));
    let line =
        |top: f32, left: f32| Rect::from_min_max(rect.min + vec2(left, top), rect.right_top() + vec2(-8.0, top + 18.0));
    let title = format!("{}  {}", index + 1, if stop.caption.is_empty() { subject } else { &stop.caption });
    text::paint_line(
        painter,
        line(7.0, 9.0),
        &title,
        fonts::strong(12.5),
        if is_whole { palette.text } else { palette.muted },
    );
    let time = match stop.clocks.first() {
        Some((_, StopTime::Live)) => ", live",
        Some((_, StopTime::Range(from, to))) if to > from => ", playing",
        _ => "",
    };
    let (symbol, words, color) = match is_whole {
        true => (
            symbol,
            format!("{} s{time}", text::number(stop.stay, (stop.stay.fract() != 0.0).then_some(1))),
            palette.muted,
        ),
        false => (icon::WARNING, "Gone, so skipped".into(), palette.warning),
    };
    paint_icon(ui, line(27.0, 16.0).left_center(), symbol, 13.0, color);
    text::paint_line(painter, line(27.0, 28.0), &words, FontId::proportional(11.5), color);
}

/// In place of the camera's buttons. Returns whether there are any.
pub(crate) fn transport(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) -> bool {
    let is_steered = |run: &&Run| run.pacing != Pacing::Manual || shell.strip.chosen.is_none();
    let Some(run) = shell.player.run.as_ref().filter(is_steered) else { return false };
    action_button(ui, asked, Action::Tour(Touring::Turn(false)), icon::CARET_LEFT, "", false);
    let count = shell.marks.tours.get(&run.tour).map_or(0, |tour| tour.stops.len());
    ui.weak(format!("{} of {count}", (run.index + 1).min(count)));
    action_button(ui, asked, Action::Tour(Touring::Turn(true)), icon::CARET_RIGHT, "", false);
    ui.separator();
    if run.is_interrupted {
        action_button(ui, asked, Action::Tour(Touring::Resume), icon::PLAY, "Resume", true);
    }
    action_button(ui, asked, Action::Tour(Touring::End), icon::X, "End the tour", false);
    true
}
