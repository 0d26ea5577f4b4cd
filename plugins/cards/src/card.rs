//! One card's entity: what it remembers, and how it is painted.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use bevy::prelude::*;
use canvas_inspector::Viewed;
use canvas_layers::pictures::Pictured;
use canvas_link::{BoardState, CardEntry, Waker, WorldRef};
use canvas_recording::{Cache, Newest, Weigh};
use canvas_render::Picture;
use canvas_space::CardOf;
use canvas_widgets::cards::{CardState, Host, Maker, Stage, Texture};
use image::RgbaImage;

use crate::{
    boards::BoardFace,
    easel::{Easel, Subject, Surface},
    feeds::Sources,
    painter::Drawing,
};

#[derive(Component, Default)]
pub(crate) struct CardFace {
    pub surface: Surface,
    pub state: CardState,
    /// The number of the last command that it sent, until that is answered.
    pub unanswered: Option<u64>,
    layer_picture: Newest<Pictured>,
    /// A reading whose pictures are being made. It is shown before any later one, or a fast stream would show none.
    awaited: Option<CardEntry>,
    last_frame: Option<(Arc<RgbaImage>, Arc<Picture>)>,
    /// Another thread has news for it.
    alarmed: Arc<AtomicBool>,
    due: Option<Instant>,
}

/// Keeps an entity for each card. One that keeps its id keeps its scroll and other state.
pub(crate) fn sync_cards(
    mut commands: Commands,
    mut boards: Query<(Entity, &BoardState, &mut BoardFace), Changed<BoardState>>,
) {
    for (board, state, mut face) in &mut boards {
        let keys = || state.cards.iter().map(|entry| (entry.is_prompt, entry.component.id.clone()));
        if keys().eq(face.cards.iter().map(|(key, _)| key.clone())) {
            continue;
        }
        let mut old: HashMap<_, _> = face.cards.drain(..).collect();
        for (index, key) in keys().enumerate() {
            let card = old.remove(&key).unwrap_or_else(|| commands.spawn((CardFace::default(), ChildOf(board))).id());
            commands.entity(card).insert(CardOf { board, index });
            face.cards.push((key, card));
        }
        old.into_values().for_each(|card| commands.entity(card).despawn());
    }
}

impl CardFace {
    pub fn tell(&mut self, command: canvas_widgets::kinds::field::Command) {
        self.state.told.push(command);
        self.surface.outdate();
    }

    pub fn put_away(&mut self) {
        (self.surface, self.awaited, self.last_frame) = (Surface::default(), None, None);
    }

    pub fn refresh(
        &mut self,
        easel: &mut Easel,
        mut subject: Subject,
        newest: &CardEntry,
        (world, viewed): (Option<WorldRef>, Option<Viewed>),
        (cache, waker): (&mut Cache, &Waker),
    ) {
        let Self { surface, state, unanswered, layer_picture, awaited, last_frame, alarmed, due } = self;
        if alarmed.swap(false, Ordering::Relaxed) | due.take_if(|due| *due <= Instant::now()).is_some() {
            surface.outdate();
        }
        let earlier = awaited.take();
        let entry = earlier.as_ref().unwrap_or(newest);
        let sources = Sources::gather(entry, world, layer_picture, cache);
        let (focused, is_open) = subject.seat.as_ref().map_or((false, false), |seat| (seat.focused, seat.is_open));
        let awaits_engine = unanswered.is_some();
        std::hash::Hash::hash(&(entry.revision, focused, is_open, awaits_engine), &mut subject.content);
        sources.hash(&mut subject.content);
        if let Some((viewed, inspection)) = viewed.as_ref().zip(entry.card.inspects()) {
            viewed.fingerprint(inspection.section, &mut subject.content);
        }
        let mut lacks_picture = earlier.is_some();
        easel.refresh(surface, subject, |ui| {
            let drawing = Drawing { pictures: sources.pictures(), ..default() };
            let (mut host, mut feeds) = (Services { drawing, cache, last_frame, alarmed, waker }, sources.feeds());
            feeds.extend(viewed.iter().map(|viewed| viewed.inspected().into()));
            let mut stage = Stage::new(state, &mut host, &feeds);
            (stage.focused, stage.playhead) = (focused, sources.playhead());
            (stage.is_open, stage.awaits_engine) = (is_open, awaits_engine);
            entry.card.show(ui, &mut stage);
            *due = state.again.map(|delay| Instant::now() + delay);
            lacks_picture = host.drawing.lacks_picture && !state.has_stand_ins;
            Drawing { has_stand_ins: state.has_stand_ins, ..host.drawing }
        });
        *awaited = lacks_picture.then(|| entry.clone());
        easel.pace.moving |= !state.intents.is_empty() || !lacks_picture && entry.revision != newest.revision;
        due.iter().for_each(|due| waker.wake_after(due.saturating_duration_since(Instant::now())));
    }
}

/// Draws what cards draw somewhere else, such as in a panel.
#[derive(Default)]
pub struct Guest {
    pub state: CardState,
    last_frame: Option<(Arc<RgbaImage>, Arc<Picture>)>,
    alarmed: Arc<AtomicBool>,
}

impl Guest {
    /// `TextureId::User(n)` is the nth of `pictures`, which it adds to.
    pub fn draw<R>(
        &mut self,
        (cache, waker): (&mut Cache, &Waker),
        pictures: &mut Vec<Arc<Picture>>,
        show: impl FnOnce(&mut Stage) -> R,
    ) -> R {
        let Self { state, last_frame, alarmed } = self;
        let drawing = Drawing { pictures: std::mem::take(pictures), ..default() };
        let mut host = Services { drawing, cache, last_frame, alarmed, waker };
        let result = show(&mut Stage::new(state, &mut host, &[]));
        *pictures = host.drawing.pictures;
        state.again.into_iter().for_each(|delay| waker.wake_after(delay));
        result
    }
}

struct Services<'a> {
    drawing: Drawing,
    cache: &'a mut Cache,
    last_frame: &'a mut Option<(Arc<RgbaImage>, Arc<Picture>)>,
    alarmed: &'a Arc<AtomicBool>,
    waker: &'a Waker,
}

/// A bad image is the card's to explain, so its failure is kept as a value and raises no notice.
struct Made(Result<(Arc<Picture>, egui::Vec2), String>);

impl Weigh for Made {
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(64, |(picture, _)| picture.bytes())
    }
}

fn size_of(pixels: &RgbaImage) -> egui::Vec2 {
    egui::vec2(pixels.width() as f32, pixels.height() as f32)
}

impl Services<'_> {
    fn texture(&mut self, picture: Arc<Picture>, size: egui::Vec2) -> Texture {
        self.drawing.pictures.push(picture);
        Texture { id: egui::TextureId::User(self.drawing.pictures.len() as u64 - 1), size }
    }
}

impl Host for Services<'_> {
    fn picture(&mut self, key: u64, plan: &dyn Fn() -> Maker) -> Option<Result<Texture, String>> {
        let fetched = self.cache.fetch(key, || {
            let make = plan();
            move || {
                Ok(Made(
                    make()
                        .map(|pixels| (size_of(&pixels), pixels))
                        .map(|(size, pixels)| (Picture::new(pixels).into(), size)),
                ))
            }
        });
        match fetched {
            canvas_recording::Fetch::Ready(made) => {
                Some(made.0.clone().map(|(picture, size)| self.texture(picture, size)))
            }
            canvas_recording::Fetch::Failed => Some(Err("The picture could not be made".into())),
            canvas_recording::Fetch::Pending => {
                self.drawing.lacks_picture = true;
                None
            }
        }
    }

    fn frame(&mut self, pixels: &Arc<RgbaImage>) -> Option<Texture> {
        self.last_frame.take_if(|(known, _)| !Arc::ptr_eq(known, pixels));
        let (_, picture) =
            self.last_frame.get_or_insert_with(|| (pixels.clone(), Picture::new(RgbaImage::clone(pixels)).into()));
        let picture = picture.clone();
        Some(self.texture(picture, size_of(pixels)))
    }

    fn alarm(&self) -> Arc<dyn Fn() + Send + Sync> {
        let (alarmed, waker) = (self.alarmed.clone(), self.waker.clone());
        Arc::new(move || {
            alarmed.store(true, Ordering::Relaxed);
            waker.wake();
        })
    }
}
