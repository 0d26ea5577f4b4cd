//! The presenter window. It is a viewer too, and what it draws of the canvas is the next stop.

use std::time::{Duration, Instant};

use bevy::{prelude::*, window::PrimaryWindow};
use bevy_egui::{EguiContexts, helpers::egui_rect_into_rect};
use canvas_link::{MarksState, Pace, Waker, Worlds};
use canvas_model::{Beam, Blank, ShowOrder, Standing, Stop, StopView};
use canvas_render::Scene;
use canvas_space::{Items, Viewport};
use canvas_tours::{Pacing, Player, is_whole};
use canvas_widgets::{fonts, theme::Palette};
use egui::{
    Align, Align2, Button, FontId, Label, LayerId, Layout, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder, vec2,
};

use crate::{Line, Show, hints, keys::Typed};

/// The layout is made for this size, and grows with the window.
const USUAL_SIZE: Vec2 = Vec2::new(1100.0, 620.0);
const MARGIN: f32 = 24.0;
const HEAD: f32 = 56.0;
const FOOT: f32 = 92.0;
/// In pixels: the next stop is drawn as a picture of this height would be, so that its caption can be read.
const PICTURE_HEIGHT: f32 = 440.0;

/// The next stop's pixels in the window. The camera is aimed as if they were the whole picture.
#[derive(Resource, Default)]
pub(crate) struct Inset(URect);

/// Moves the camera's picture to its place in the window.
pub(crate) fn place_inset(
    window: Single<&Window, With<PrimaryWindow>>,
    (inset, mut viewport, mut scene): (Res<Inset>, ResMut<Viewport>, ResMut<Scene>),
) {
    (viewport.size, viewport.free) = (window.physical_size().max(UVec2::ONE), inset.0.as_rect());
    (scene.lens.size, scene.lens.center) = (viewport.size, scene.lens.center + inset.0.min.as_dvec2());
    scene.uncovered.iter_mut().for_each(|(pixels, _)| *pixels = inset.0);
}

pub(crate) fn show(
    mut contexts: EguiContexts,
    window: Single<&Window, With<PrimaryWindow>>,
    (mut typed, show, line, marks): (ResMut<Typed>, Res<Show>, Res<Line>, Res<MarksState>),
    (mut player, mut viewport, mut pace, waker): (ResMut<Player>, ResMut<Viewport>, ResMut<Pace>, Res<Waker>),
    (items, worlds): (Items, Worlds),
    (mut inset, mut timer): (ResMut<Inset>, Local<Option<Instant>>),
) -> Result {
    let context = contexts.ctx_mut()?;
    if !hints::prepare(context, &show, (window.size() / USUAL_SIZE).min_element().max(0.6), &mut pace) {
        return Ok(());
    }
    let whole = context.viewport_rect();
    let ui =
        &mut Ui::new(context.clone(), "root".into(), UiBuilder::new().layer_id(LayerId::background()).max_rect(whole));
    let (palette, inner) = (Palette::current(ui), whole.shrink(MARGIN));
    let cover = |ui: &Ui, rect: Rect, words: &str| {
        ui.painter().rect_filled(rect, 0, palette.ground);
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, words, FontId::proportional(18.0), palette.muted);
    };
    let current = show.standing.stop.as_ref().and_then(|(id, index)| Some((id, *index, marks.tours.get(id)?)));
    let Some((id, index, tour)) = current.filter(|(_, index, tour)| *index < tour.stops.len()) else {
        cover(ui, whole, "Waiting for the show");
        viewport.free = default();
        return Ok(());
    };
    let usable: Vec<_> = tour.stops.iter().map(|stop| is_whole(stop, &items, &worlds)).collect();
    let next = (index + 1..usable.len()).find(|index| usable[*index]);
    match next {
        Some(next) if player.run.as_ref().is_some_and(|run| (&run.tour, run.index) == (id, next)) => {}
        Some(next) => player.play(id, next, Pacing::Manual, false),
        None => player.end(),
    }

    let (head, rest) = inner.split_top_bottom_at_y(inner.top() + HEAD);
    let (body, foot) = rest.split_top_bottom_at_y(inner.bottom() - FOOT);
    let (left, right) = body.shrink2(vec2(0.0, 18.0)).split_left_right_at_fraction(0.56);
    for y in [head.bottom(), foot.top()] {
        ui.painter().hline(inner.x_range(), y, (1.0, palette.border));
    }
    let part = |ui: &mut Ui, rect, layout| ui.new_child(UiBuilder::new().max_rect(rect).layout(layout));
    let (row, column) = (Layout::left_to_right(Align::Center), Layout::top_down(Align::Min));

    let bar = &mut part(ui, head.with_max_y(head.bottom() - 14.0), Layout::right_to_left(Align::Center));
    let resets = clocks(bar, timer.get_or_insert_with(Instant::now).elapsed(), &waker);
    timer.take_if(|_| std::mem::take(&mut typed.resets_timer) || resets);
    pace.moving |= timer.is_none();
    bar.with_layout(row, |ui| {
        let place = format!("Stop {} of {}", index + 1, usable.len());
        ui.label(RichText::new(place).font(fonts::strong(26.0)).color(palette.text));
        ui.add_space(8.0);
        let (state, color) =
            state_of(&show.standing).map_or((&*tour.name, palette.muted), |state| (state, palette.warning));
        ui.add(Label::new(RichText::new(state).size(18.0).color(color)).truncate());
    });
    let page = &mut part(ui, left.with_max_x(left.right() - MARGIN), column);
    ScrollArea::vertical().id_salt((id, index)).show(page, |ui| read_out(ui, &tour.stops[index], &items));

    let side = &mut part(ui, right, column);
    let heading =
        next.map_or("Next".into(), |next| format!("Next: stop {}    {}", next + 1, subject(&tour.stops[next], &items)));
    side.add(Label::new(RichText::new(heading).size(16.0).color(palette.muted)).truncate());
    side.add_space(4.0);
    let size = vec2(right.width(), (right.width() * 9.0 / 16.0).min(side.available_height()).max(1.0));
    let (picture, _) = side.allocate_exact_size(size, Sense::hover());
    next.is_none().then(|| cover(ui, picture, "This is the last stop"));
    ui.painter().rect_stroke(picture, 0, (1.0, palette.border), egui::StrokeKind::Outside);
    inset.0 = egui_rect_into_rect(picture * context.pixels_per_point()).as_urect();
    viewport.size = inset.0.size().max(UVec2::ONE);
    viewport.free = bevy::math::Rect::from_corners(Vec2::ZERO, viewport.size.as_vec2());
    viewport.scale = (viewport.free.height() / PICTURE_HEIGHT).max(0.5);

    let (stops, buttons) = foot.with_min_y(foot.top() + 8.0).split_top_bottom_at_fraction(0.55);
    let chosen = choose_stop(&mut part(ui, stops, row), &usable, index);
    chosen.into_iter().chain(steer(&mut part(ui, buttons, row), &show.standing)).for_each(|order| line.order(order));
    hints::answer_keys(context, &typed, [], &waker);
    Ok(())
}

fn state_of(standing: &Standing) -> Option<&'static str> {
    match standing.blank {
        Some(Blank::Black) => Some("The screen is black"),
        Some(Blank::White) => Some("The screen is white"),
        None => standing.is_interrupted.then_some("Flying freely"),
    }
}

fn subject(stop: &Stop, items: &Items) -> String {
    match &stop.view {
        StopView::Board { id, .. } => items.board(id).map_or(id, |board| &board.board.title).clone(),
        StopView::Everything => "The whole canvas".into(),
        view => view.world().map(|world| world.name.clone()).unwrap_or_default(),
    }
}

/// Returns whether the timer is to start again.
fn clocks(ui: &mut Ui, elapsed: Duration, waker: &Waker) -> bool {
    let (palette, font, seconds) = (Palette::current(ui), fonts::figures(&fonts::strong(26.0)), elapsed.as_secs());
    waker.wake_after(Duration::from_secs(seconds + 1) - elapsed);
    ui.label(RichText::new(jiff::Zoned::now().strftime("%H:%M").to_string()).font(font.clone()).color(palette.muted));
    ui.add_space(20.0);
    let icon = RichText::new(egui_phosphor::regular::ARROW_COUNTER_CLOCKWISE).font(fonts::icons(18.0));
    let reset = ui.add(Button::new(icon).frame_when_inactive(false).sense(Sense::CLICK));
    ui.label(RichText::new(format!("{}:{:02}", seconds / 60, seconds % 60)).font(font).color(palette.text));
    reset.on_hover_text("Restart the timer (T)").clicked()
}

fn read_out(ui: &mut Ui, stop: &Stop, items: &Items) {
    let palette = Palette::current(ui);
    let caption = if stop.caption.is_empty() { subject(stop, items) } else { stop.caption.clone() };
    if !caption.is_empty() {
        ui.label(RichText::new(caption).font(fonts::strong(18.0)).color(palette.accent));
        ui.add_space(8.0);
    }
    ui.label(match stop.notes.trim() {
        "" => RichText::new("This stop has no notes.").size(18.0).color(palette.muted),
        notes => RichText::new(notes).size(26.0).line_height(Some(36.0)).color(palette.text),
    });
}

/// The buttons take no focus, or Space and Enter would press them as well as turn.
fn button(words: RichText, is_on: bool, width: f32) -> Button<'static> {
    Button::new(words.size(15.0)).selected(is_on).min_size(vec2(width, 34.0)).sense(Sense::CLICK)
}

fn choose_stop(ui: &mut Ui, usable: &[bool], current: usize) -> Option<ShowOrder> {
    const WIDTH: f32 = 44.0;
    let room = (ui.available_width() / (WIDTH + ui.spacing().item_spacing.x)) as usize;
    let first = current.saturating_sub(room / 2).min(usable.len().saturating_sub(room));
    let mut chosen = None;
    for (index, is_usable) in usable.iter().enumerate().skip(first).take(room) {
        let number = RichText::new((index + 1).to_string());
        let number = if *is_usable { number } else { number.strikethrough().color(Palette::current(ui).warning) };
        let response = ui.add_enabled(*is_usable, button(number, index == current, WIDTH));
        if response.on_disabled_hover_text("Skipped: what it shows is not on the canvas").clicked() {
            chosen = Some(ShowOrder::Go(index));
        }
    }
    chosen
}

fn steer(ui: &mut Ui, standing: &Standing) -> Option<ShowOrder> {
    let buttons = [
        ("←  Previous", ShowOrder::Previous, false),
        ("Next  →", ShowOrder::Next, false),
        ("Resume", ShowOrder::Resume, false),
        ("Blank", ShowOrder::Blank(Blank::Black), standing.blank.is_some()),
        ("Laser", ShowOrder::Beam(Beam::Laser), standing.beam == Some(Beam::Laser)),
        ("Spotlight", ShowOrder::Beam(Beam::Spotlight), standing.beam == Some(Beam::Spotlight)),
    ];
    let mut pressed = None;
    for (words, order, is_on) in buttons {
        let is_enabled = order != ShowOrder::Resume || standing.is_interrupted;
        pressed = pressed.or(ui.add_enabled(is_enabled, button(words.into(), is_on, 112.0)).clicked().then_some(order));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let end = ui.add(button("End the show".into(), false, 112.0));
        ui.add_space(8.0);
        ui.weak(RichText::new("? lists the keys").size(14.0));
        pressed.or(end.clicked().then_some(ShowOrder::End))
    })
    .inner
}
