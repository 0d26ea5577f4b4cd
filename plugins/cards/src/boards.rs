use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::{Duration, Instant},
};

use bevy::{math::DAffine3, prelude::*};
use canvas_layers::pictures::Pictured;
use canvas_link::{BoardState, Directory, Layers, Pace, Playhead, Preferences, RowCache, Selection, Worlds};
use canvas_model::{Bounds, Slot, Theme};
use canvas_recording::Newest;
use canvas_render::{Drawn, Face, Lens, Picture, Quad, Scene};
use canvas_space::{CardOf, Viewport};
use canvas_widgets::{
    cards::{self, CardState},
    fonts, labels,
    theme::RADIUS,
};

use crate::{
    feeds::Sources,
    live::Live,
    painter::{Job, Painter},
    zoom::{self, Zoom},
};

/// After this long in a frame, cards keep their stale pictures until the next.
const BUDGET: Duration = Duration::from_millis(5);
/// In logical pixels per point: below the first a board shows only its headline, and below the second only its shape.
const READABLE: f32 = 0.26;
const RECOGNISABLE: f32 = 0.05;

/// A painted sheet, and what it was painted from.
#[derive(Default)]
struct Surface {
    face: Face,
    zoom: Option<Zoom>,
    content: u64,
    /// The frame on which it was painted.
    painted: u64,
}

#[derive(Component, Default)]
pub(crate) struct BoardFace {
    cards: Vec<(String, Entity)>,
    /// The components as last seen, and how often they have changed. Moving a board changes neither.
    components: Vec<canvas_model::Component>,
    revision: u32,
    header: Surface,
    summary: Surface,
}

#[derive(Component, Default)]
pub(crate) struct CardFace {
    surface: Surface,
    picture: Newest<Pictured>,
    pub state: CardState,
}

/// Keeps an entity for each component. One that keeps its id keeps its scroll and other state.
pub(crate) fn sync_cards(
    mut commands: Commands,
    mut boards: Query<(Entity, &BoardState, &mut BoardFace), Changed<BoardState>>,
) {
    for (board, placed, mut face) in &mut boards {
        if face.components == placed.board.components {
            continue;
        }
        face.components.clone_from(&placed.board.components);
        let mut old: std::collections::HashMap<_, _> = face.cards.drain(..).collect();
        for (index, component) in placed.board.components.iter().enumerate() {
            let card =
                old.remove(&component.id).unwrap_or_else(|| commands.spawn((CardFace::default(), ChildOf(board))).id());
            commands.entity(card).insert(CardOf { board, index });
            face.cards.push((component.id.clone(), card));
        }
        old.into_values().for_each(|card| commands.entity(card).despawn());
        face.revision += 1;
    }
}

/// A click on a chart or a log line goes to its moment.
pub(crate) fn seek(
    mut cards: Query<(&CardOf, &mut CardFace)>,
    boards: Query<&BoardState>,
    directory: Res<Directory>,
    mut worlds: Query<(&Layers, &mut Playhead)>,
) {
    for (card, mut face) in &mut cards {
        if let Some(seconds) = face.state.seek.take()
            && let Some(world) = boards.get(card.board).ok().and_then(|board| directory.world(board.world?))
            && let Ok((layers, mut playhead)) = worlds.get_mut(world)
        {
            playhead.seek(layers.nanos(seconds));
        }
    }
}

struct Easel<'a> {
    painter: &'a Painter,
    scene: &'a mut Scene,
    pace: &'a mut Pace,
    theme: Theme,
    deadline: Option<Instant>,
}

/// Something to paint on a board.
struct Subject {
    id: Entity,
    /// From its own points to the canvas.
    to_canvas: DAffine3,
    size: Vec2,
    content: DefaultHasher,
    pictures: Vec<Arc<Picture>>,
    events: Option<Vec<egui::Event>>,
}

impl Subject {
    fn new(id: Entity, board: &DAffine3, slot: Slot, content: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        let to_canvas = *board * DAffine3::from_translation(slot.min.as_dvec2().extend(0.0));
        Self { id, to_canvas, size: slot.size, content: hasher, pictures: Vec::new(), events: None }
    }
}

impl Easel<'_> {
    fn refresh(&mut self, surface: &mut Surface, mut subject: Subject, mut show: impl FnMut(&mut egui::Ui)) {
        (self.theme, fonts::generation(), subject.size.to_array().map(f32::to_bits), subject.events.is_some())
            .hash(&mut subject.content);
        let zoom = Zoom::choose(&self.scene.lens, &subject.to_canvas, subject.size, surface.zoom);
        let has_input = subject.events.as_ref().is_some_and(|events| !events.is_empty());
        if (surface.content, surface.zoom) == (subject.content.finish(), Some(zoom)) && !has_input {
            return;
        }
        if !has_input && self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            self.pace.moving = true;
            return;
        }
        let Subject { id, size, pictures, events, content, .. } = subject;
        let job = Job {
            id,
            theme: self.theme,
            size,
            pixels_per_point: zoom.pixels_per_point,
            slanted: zoom.slanted,
            pictures,
            events,
        };
        let painted = self.painter.paint(self.scene, job, |ui| {
            show(ui);
            zoom.region
        });
        self.pace.moving |= painted.unfinished;
        let content = if painted.unfinished { 0 } else { content.finish() };
        *surface = Surface {
            face: Face::Sheet(painted.sheet, painted.region),
            zoom: Some(zoom),
            content,
            painted: self.pace.frames,
        };
    }
}

fn in_sight(lens: &Lens, to_canvas: &DAffine3, slot: Slot) -> bool {
    let flat = Bounds { min: slot.min.as_dvec2().extend(0.0), max: (slot.min + slot.size).as_dvec2().extend(0.0) };
    lens.cover(&(lens.pixel_from_canvas() * *to_canvas), &flat, 0.0).is_some()
}

pub(crate) fn draw(
    mut boards: Query<(Entity, &BoardState, &mut BoardFace)>,
    mut faces: Query<&mut CardFace>,
    worlds: Worlds,
    (mut scene, mut pace, mut cache, mut live): (ResMut<Scene>, ResMut<Pace>, ResMut<RowCache>, ResMut<Live>),
    (painter, preferences, selection, viewport): (Res<Painter>, Res<Preferences>, Res<Selection>, Res<Viewport>),
) {
    let (lens, palette) = (scene.lens, preferences.palette());
    // Slow frames can afford more: a fixed few milliseconds would leave their cards many frames behind.
    let budget = BUDGET.max(Duration::from_secs_f64(pace.delta * 0.25));
    let deadline = (!viewport.headless).then(|| Instant::now() + budget);
    let mut easel = Easel { painter: &painter, scene: &mut scene, pace: &mut pace, theme: preferences.theme, deadline };
    for (entity, placed, mut face) in boards.iter_mut().filter(|_| !viewport.clean) {
        let (board, world, face) = (&placed.board, worlds.by_id(placed.world), &mut *face);
        let layout = board.layout();
        let (to_canvas, whole) = (placed.to_canvas(layout.size), Slot { min: Vec2::ZERO, size: layout.size });
        let from_front = to_canvas.inverse().transform_point3(lens.pose.position).z > 0.0;
        let magnification = zoom::magnification(&lens, &to_canvas, layout.size / 2.0) / lens.scale;
        let seen = in_sight(&lens, &to_canvas, whole);
        let readable = seen && from_front && magnification >= READABLE;
        let quad = |owner, slot: Slot, face: &Face, fill, framed: bool| {
            let border = if selection.0 == Some(owner) { palette.accent } else { palette.border };
            let draw = Quad {
                radius: f32::from(RADIUS) * if slot == whole { 2.0 } else { 1.0 },
                fill,
                border: if framed { border } else { egui::Color32::TRANSPARENT },
                face: face.clone(),
                lift: if slot == whole { 0.0 } else { 0.5 },
                solid: true,
                ..Quad::new(Vec2::ZERO, slot.size)
            };
            Drawn {
                owner: Some(owner),
                to_canvas: to_canvas * DAffine3::from_translation(slot.min.as_dvec2().extend(0.0)),
                draw,
            }
        };
        if !readable {
            face.header = Surface::default();
            for (_, card) in &face.cards {
                faces.get_mut(*card).into_iter().for_each(|mut face| face.surface = Surface::default());
            }
            if seen && from_front && magnification >= RECOGNISABLE {
                let metric = board.components.iter().find(|component| component.kind == "metric");
                let headline = metric.and_then(|one| cards::headline(&Sources::rows(one, world).card()));
                let subject = Subject::new(entity, &to_canvas, whole, (&board.title, &headline));
                easel.refresh(&mut face.summary, subject, |ui| {
                    labels::board_summary(ui, &board.title, headline.clone())
                });
            } else {
                face.summary = Surface::default();
            }
            easel.scene.quads.extend(seen.then(|| quad(entity, whole, &face.summary.face, palette.card, true)));
            continue;
        }

        let is_live = world.is_some_and(|world| world.is_live());
        let subject = Subject::new(entity, &to_canvas, layout.header, (&board.title, is_live));
        easel.refresh(&mut face.header, subject, |ui| labels::board_header(ui, &board.title, is_live));
        easel.scene.quads.push(quad(entity, whole, &Face::Plain, palette.panel, true));
        easel.scene.quads.push(quad(entity, layout.header, &face.header.face, egui::Color32::TRANSPARENT, false));
        let mut cards: Vec<_> =
            face.cards.iter().map(|(_, card)| *card).zip(board.components.iter().zip(&layout.cards)).collect();
        let in_order = cards.clone();
        // The stalest first, so that each gets its turn when the budget is short.
        cards.sort_by_key(|(card, _)| faces.get(*card).map_or(0, |face| face.surface.painted));
        for (card, (component, slot)) in cards {
            let Ok(CardFace { surface, picture, state }) = faces.get_mut(card).map(Mut::into_inner) else { continue };
            if !in_sight(&lens, &to_canvas, *slot) {
                *surface = Surface::default();
                continue;
            }
            let sources = Sources::gather(component, world, picture, &mut cache);
            let mut subject = Subject::new(card, &to_canvas, *slot, (face.revision, &state.hidden_series));
            sources.hash(&mut subject.content);
            subject.pictures = sources.pictures();
            subject.events = (live.card == Some(card)).then(|| std::mem::take(&mut live.events));
            easel.refresh(surface, subject, |ui| sources.card().show(ui, state));
            easel.pace.moving |= state.seek.is_some();
        }
        for (card, (_, slot)) in in_order {
            easel
                .scene
                .quads
                .extend(faces.get(card).ok().map(|face| quad(card, *slot, &face.surface.face, palette.card, true)));
        }
    }
}
