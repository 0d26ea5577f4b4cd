//! Puts each board in the scene, in as much detail as its size on screen deserves.

use std::time::{Duration, Instant};

use bevy::{
    math::{DAffine3, DMat4, DVec3},
    prelude::*,
};
use canvas_inspector::Traces;
use canvas_link::{
    BoardState, Directory, EngineState, Link, Pace, Preferences, RowCache, Selection, Waker, WorldRef, Worlds,
};
use canvas_model::{Command, Form, Level, RefreshState, Slot};
use canvas_render::{Drawn, Face, Quad, Scene};
use canvas_space::{CameraMode, Rig, Viewport};
use canvas_widgets::{
    cards::Headline,
    labels::{self, Heading},
    text,
    theme::RADIUS,
};
use egui::Color32;

use crate::{
    card::CardFace,
    easel::{Easel, Subject, Surface, slot_to_canvas},
    feeds::Sources,
    live::Live,
    painter::{Drawing, Painter},
};

/// After this long in a frame, cards keep their stale pictures until the next.
const BUDGET: Duration = Duration::from_millis(5);
/// In logical pixels per point. Below it a board shows only its title and headline.
const READABLE: f32 = 0.26;
/// In logical pixels. A narrower board shows only its shape.
const RECOGNISABLE: f32 = 56.0;
/// A board counts as seen once it has been this large, in logical pixels per point, for this long.
const LEGIBLE: (f32, Duration) = (0.45, Duration::from_millis(600));
const NOTE_TINT: f32 = 0.16;
/// How often, at most, the engine hears that a board which keeps changing has been seen.
const SEEN_EVERY: Duration = Duration::from_secs(1);

#[derive(Component, Default)]
pub(crate) struct BoardFace {
    /// By whether it is a prompt, and its id.
    pub cards: Vec<((bool, String), Entity)>,
    header: Surface,
    summary: Surface,
    /// Its cards may hold sheets.
    detailed: bool,
    legible_since: Option<Instant>,
    /// The last time of update that the engine was told is seen, and when it was told.
    reported: Option<(i64, Instant)>,
}

fn heading<'a>(board: &'a BoardState, world: Option<WorldRef>) -> Heading<'a> {
    Heading {
        title: board.title(),
        agent: board.agent.as_deref().filter(|agent| *agent != board.title()),
        icon: board.keeping.saved.as_ref().and_then(|saved| canvas_widgets::icon_named(&saved.icon)),
        pinned: board.keeping.pinned,
        standing: standing(board),
        updated: (board.agent.is_some() || board.world.is_none() && board.updated > 0).then_some(board.updated / 1000),
        live: world.is_some_and(|world| world.is_live()),
        unseen: board.is_unseen(),
        questions: board.prompts.len(),
    }
}

/// What the header says of refreshing, or of an earlier version.
fn standing(board: &BoardState) -> Option<(Level, String)> {
    let moment = |time: i64| text::moment(time / 1000);
    Some(match &board.refreshed {
        _ if board.is_preview => (Level::Warning, "Earlier version".into()),
        RefreshState { running_since: Some(_), .. } => (Level::Info, "Refreshing…".into()),
        RefreshState { failed: Some((time, cause)), .. } => {
            (Level::Error, format!("Refresh failed {}: {cause}", moment(*time)))
        }
        RefreshState { succeeded: Some(time), .. } => (Level::Success, format!("Refreshed {}", moment(*time))),
        RefreshState { next, .. } => (Level::Info, format!("First refresh {}", moment((*next)?))),
    })
}

/// The first metric's, or else the first that any card has, or else the count of cards.
fn headline(board: &BoardState, worlds: &Worlds) -> Headline {
    let figures = board.cards.iter().filter(|entry| matches!(entry.component.kind.as_str(), "metric" | "kpi"));
    let unfed = board.cards.iter().filter(|entry| entry.component.layers.is_empty());
    let found = figures
        .chain(unfed)
        .find_map(|entry| entry.card.headline(&Sources::rows(entry, worlds.by_id(entry.world)).feeds()));
    if !board.is_read || board.layout.is_bare() && found.is_none() {
        return Headline::default();
    }
    let count = board.cards.len() - board.prompts.len();
    found
        .unwrap_or_else(|| Headline { name: format!("{count} card{}", if count == 1 { "" } else { "s" }), ..default() })
}

pub(crate) fn draw(
    mut boards: Query<(Entity, &mut BoardState, &mut BoardFace)>,
    mut faces: Query<&mut CardFace>,
    worlds: Worlds,
    (mut scene, mut pace, mut cache, mut live): (ResMut<Scene>, ResMut<Pace>, ResMut<RowCache>, ResMut<Live>),
    (painter, preferences, selection, viewport): (Res<Painter>, Res<Preferences>, Res<Selection>, Res<Viewport>),
    (rig, waker, link, directory): (Res<Rig>, Res<Waker>, Res<Link>, Res<Directory>),
    (mut traces, engine): (ResMut<Traces>, Res<EngineState>),
) {
    let (lens, palette) = (scene.lens, preferences.palette());
    let pixel_from_canvas = lens.pixel_from_canvas();
    let in_sight = |to_pixel: &DMat4, slot: Slot| lens.cover(to_pixel, &slot.bounds(), 0.0).is_some();
    let faced = rig.faced().and_then(|entity| boards.get(entity).ok()).map(|(_, board, _)| board.to_canvas().inverse());
    let hides_agent = |to_canvas: &DAffine3, whole: Slot| {
        matches!(rig.mode, CameraMode::Follow(_)) && {
            let [eye, agent] =
                [lens.pose.position, rig.orbit.focus].map(|point| to_canvas.inverse().transform_point3(point));
            let crossing = eye.lerp(agent, eye.z / (eye.z - agent.z)).truncate().as_vec2();
            eye.z * agent.z < 0.0 && Rect::from_corners(Vec2::ZERO, whole.size).inflate(60.0).contains(crossing)
        }
    };
    // Slow frames can afford more: a fixed few milliseconds would leave their cards many frames behind.
    let budget = BUDGET.max(Duration::from_secs_f64(pace.delta * 0.25));
    let deadline = (!viewport.headless).then(|| Instant::now() + budget);
    let is_exact = viewport.headless || lens.tile.is_some();
    let mut easel =
        Easel { painter: &painter, scene: &mut scene, pace: &mut pace, theme: preferences.theme, deadline, is_exact };
    let (mut stale_first, mut wanted) = (Vec::new(), Vec::new());
    for entity in directory.boards().filter(|_| !viewport.clean && !viewport.hides_boards) {
        let Ok((_, mut board, mut face)) = boards.get_mut(entity) else { continue };
        let (board, face) = (board.bypass_change_detection(), &mut *face);
        let (to_canvas, whole) = (board.to_canvas(), Slot { min: Vec2::ZERO, size: board.layout.size });
        let (to_pixel, middle) = (pixel_from_canvas * to_canvas, (whole.size / 2.0).as_dvec2().extend(0.0));
        let is_faced = rig.faced() == Some(entity);
        let is_in_the_way =
            faced.is_some_and(|faced| faced.transform_point3(to_canvas.transform_point3(middle)).z > 1.0);
        let seen = in_sight(&to_pixel, whole) && !is_in_the_way && !hides_agent(&to_canvas, whole);
        let from_front = (lens.pose.position - to_canvas.translation).dot(to_canvas.transform_vector3(DVec3::Z)) > 0.0;
        // A long board is judged by its nearest part.
        let depths = [0.0, whole.size.y].map(|y| (to_pixel * middle.with_y(y.into()).extend(1.0)).w);
        let from_plane = (lens.pose.position - to_canvas.translation).dot(to_canvas.matrix3.z_axis.normalize()).abs();
        let depth = depths[0].min(depths[1]).max(from_plane.min(depths[0].max(depths[1])));
        let magnification = (lens.focal() / depth.max(1e-9) * to_canvas.matrix3.x_axis.length()) as f32 / lens.scale;
        board.in_view =
            seen && from_front && board.is_read && (magnification >= READABLE || is_faced && viewport.headless);
        let is_central =
            || lens.project(to_canvas.transform_point3(middle)).is_some_and(|pixel| viewport.free.contains(pixel));
        let is_legible = board.in_view
            && !viewport.headless
            && (is_faced || faced.is_none() && magnification >= LEGIBLE.0 && is_central());
        face.legible_since = is_legible.then(|| face.legible_since.unwrap_or_else(Instant::now));
        let until_watched = face.legible_since.map(|since| LEGIBLE.1.saturating_sub(since.elapsed()));
        let was_unseen = board.is_unseen();
        board.watched = until_watched.is_some_and(|rest| rest.is_zero());
        until_watched.filter(|_| board.is_unseen()).into_iter().for_each(|rest| waker.wake_after(rest));
        easel.pace.moving |= was_unseen != board.is_unseen();
        let world = board.world.and_then(|id| worlds.by_id(Some(id)));
        let quad = |slot: Slot, face: &Face, fill, border| {
            let draw = Quad {
                radius: f32::from(RADIUS) * if slot == whole && !board.layout.is_bare() { 2.0 } else { 1.0 },
                fill,
                border,
                face: face.clone(),
                lift: if slot == whole { 0.0 } else { 0.5 },
                solid: true,
                ..Quad::new(Vec2::ZERO, slot.size)
            };
            Drawn { owner: Some(entity), to_canvas: slot_to_canvas(&to_canvas, slot), draw }
        };
        let card_fill = match board.form {
            Form::Note => palette.card.lerp_to_gamma(palette.warning_fill, NOTE_TINT),
            // An application has cards of its own to stand out from it.
            _ if board.opens() && board.in_view => palette.ground,
            _ => palette.card,
        };
        let border = if selection.contains(entity) { palette.accent } else { palette.border };
        if !board.in_view {
            if std::mem::take(&mut face.detailed) {
                face.header = Surface::default();
                face.cards
                    .iter()
                    .for_each(|(_, card)| faces.get_mut(*card).into_iter().for_each(|mut card| card.put_away()));
            }
            let is_recognisable = seen && from_front && magnification * whole.size.x >= RECOGNISABLE;
            if is_recognisable {
                let (heading, headline) =
                    (Heading { updated: None, standing: None, ..heading(board, world) }, headline(board, &worlds));
                wanted.extend((!board.is_read).then(|| board.board.id.clone()));
                easel.refresh(
                    &mut face.summary,
                    Subject::new(entity, &to_canvas, whole, (&heading, &headline)),
                    |ui| {
                        labels::board_summary(ui, &heading, &headline);
                        Drawing::default()
                    },
                );
            } else {
                face.summary = Surface::default();
            }
            let tint = if board.is_unseen() && !is_recognisable { 0.25 } else { 0.0 };
            let fill = card_fill.lerp_to_gamma(palette.accent, tint);
            easel.scene.quads.extend(seen.then(|| quad(whole, &face.summary.face, fill, border)));
            continue;
        }

        (face.detailed, face.summary) = (true, Surface::default());
        if !board.layout.is_bare() {
            let (heading, header) = (heading(board, world), board.layout.header);
            easel.refresh(&mut face.header, Subject::new(entity, &to_canvas, header, &heading), |ui| {
                labels::board_header(ui, &heading);
                Drawing::default()
            });
            easel.scene.quads.push(quad(whole, &Face::Plain, palette.panel, border));
            easel.scene.quads.push(quad(header, &face.header.face, Color32::TRANSPARENT, Color32::TRANSPARENT));
        }
        for (index, ((_, card), slot)) in face.cards.iter().zip(&board.layout.cards).enumerate() {
            let Ok(mut card_face) = faces.get_mut(*card) else { continue };
            if in_sight(&to_pixel, *slot) {
                let border = match () {
                    () if board.cards[index].is_prompt => palette.accent,
                    () if board.layout.is_bare() => border,
                    () => palette.border,
                };
                stale_first.push((card_face.surface.painted, easel.scene.quads.len(), entity, index));
                easel.scene.quads.push(Drawn { owner: Some(*card), ..quad(*slot, &Face::Plain, card_fill, border) });
            } else {
                card_face.put_away();
            }
        }
    }
    if !wanted.is_empty() {
        link.hurry(wanted);
    }
    // So that each gets its turn when the budget is short.
    stale_first.sort_unstable();
    for (_, quad, board, index) in stale_first {
        let Ok((_, board, face)) = boards.get(board) else { continue };
        let (card, to_canvas): (_, DAffine3) = (face.cards[index].1, board.to_canvas());
        let Ok(mut face) = faces.get_mut(card) else { continue };
        face.unanswered.take_if(|id| !link.awaits(*id));
        let mut subject = Subject::new(card, &to_canvas, board.layout.cards[index], ());
        subject.seat = live.seat_of(card);
        let entry = &board.cards[index];
        let traced =
            entry.card.inspects().map(|inspection| canvas_inspector::Subject::of_card(inspection, entry.world));
        traced.flatten().into_iter().for_each(|traced| traces.want(traced));
        let viewed = traced.map(|traced| traces.view(traced, &worlds, &engine));
        face.refresh(&mut easel, subject, entry, (worlds.by_id(entry.world), viewed), (&mut cache, &waker));
        easel.scene.quads[quad].draw.face = face.surface.face.clone();
    }
}

/// Tells the engine which boards a person has in front of them.
pub(crate) fn report_seen(
    mut boards: Query<(&mut BoardState, &mut BoardFace)>,
    mut link: ResMut<Link>,
    waker: Res<Waker>,
) {
    for (mut board, mut face) in &mut boards {
        if board.watched && board.updated > board.seen {
            board.bypass_change_detection().seen = board.updated;
            face.reported.get_or_insert_with(|| (0, Instant::now() - SEEN_EVERY));
        }
        let Some((_, time)) = face.reported.filter(|(updated, _)| *updated < board.seen) else { continue };
        match SEEN_EVERY.checked_sub(time.elapsed()) {
            Some(rest) => waker.wake_after(rest),
            None => {
                link.send(Command::Saw { board: board.board.id.clone(), updated: board.seen });
                face.reported = Some((board.seen, Instant::now()));
            }
        }
    }
}
