//! What a card is drawn with besides its content: its state, its layers, and the host's services.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::Arc,
    time::Duration,
};

use canvas_model::{Detection, Dispatch, GraphOrder, Probabilities, Text};
use egui::{Color32, Id, KeyboardShortcut, Rect, ScrollArea, Sense, TextureId, Ui, Vec2, style::ScrollStyle, vec2};
use image::RgbaImage;
use serde_json::{Map, Value};

use crate::kinds::field;

/// The width of the strip at a scrolling area's edge where a drag is the scroll bar's, in points.
const SCROLL_BAR: f32 = 14.0;

/// A layer up to the playhead. Times are seconds from the start of its world.
pub struct Feed<'a> {
    pub path: &'a str,
    pub unit: &'a str,
    pub data: FeedData<'a>,
}

pub enum FeedData<'a> {
    /// `until` is where the time axis ends.
    Series {
        points: Vec<[f64; 2]>,
        until: f64,
    },
    Lines(Vec<(f64, &'a Text)>),
    /// `range` is what its colour map spans, and `classes` what a mask's colours mean.
    Picture {
        texture: Texture,
        range: Option<(f32, f32)>,
        classes: Vec<(String, Color32)>,
    },
    Detections(&'a [Detection]),
    Probabilities(&'a Probabilities),
    /// All of a layer's spans, also those after the playhead, each with its moment. `version` changes when they do.
    Spans {
        spans: Vec<(f64, &'a canvas_model::Span)>,
        version: u64,
    },
    Inspected(crate::inspector::Inspected<'a>),
    Problem(String),
}

#[derive(Clone, Copy, Debug)]
pub struct Texture {
    pub id: TextureId,
    /// In pixels.
    pub size: Vec2,
}

/// Makes pixels with premultiplied alpha, on another thread.
pub type Maker = Box<dyn FnOnce() -> Result<RgbaImage, String> + Send>;

/// What a card needs of whoever draws it.
pub trait Host {
    /// The picture that `key` names. If it has not been made, `plan`'s job is started, this gives `None`, and the
    /// card is drawn again when it is ready.
    fn picture(&mut self, key: u64, plan: &dyn Fn() -> Maker) -> Option<Result<Texture, String>>;

    /// A picture that is ready, such as one frame of a moving one. Its alpha is premultiplied.
    fn frame(&mut self, pixels: &Arc<RgbaImage>) -> Option<Texture>;

    /// A function that any thread can call to have this card drawn again.
    fn alarm(&self) -> Arc<dyn Fn() + Send + Sync>;
}

/// A host that shows no pictures.
pub struct Blind;

impl Host for Blind {
    fn picture(&mut self, _: u64, _: &dyn Fn() -> Maker) -> Option<Result<Texture, String>> {
        None
    }

    fn frame(&mut self, _: &Arc<RgbaImage>) -> Option<Texture> {
        None
    }

    fn alarm(&self) -> Arc<dyn Fn() + Send + Sync> {
        Arc::new(|| {})
    }
}

/// What a person asked of a card, for the host to carry out.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// Go to this many seconds into the board's world.
    Seek(f64),
    /// As `Seek`, in another reading of the file that the world came from.
    Visit {
        reading: String,
        seconds: f64,
    },
    /// Open this run, of the search that the board shows.
    Variant(String),
    /// Choose this span, or none, and go to its moment.
    Choose(Option<canvas_digest::Key>),
    /// Show both agents of this episode of the board's comparison.
    Contrast(canvas_model::EpisodeKey),
    /// A prompt's answer.
    Answer(Value),
    /// The host has the person confirm a dispatch before it goes anywhere.
    Submit {
        values: Map<String, Value>,
        dispatch: Option<Dispatch>,
    },
    Click {
        label: String,
        dispatch: Dispatch,
    },
    /// For the board's graph. The host has the person confirm the allowing of hooks.
    Graph(GraphOrder),
    /// Have the person choose a file for the board's graph, which has this name.
    SaveGraphAs(String),
    /// Fly to the board.
    Face,
    /// Show the board and its world together.
    Watch,
    /// Turn the tile at the card's [spot](CardState::spot) into its episode in 3D.
    Replay(field::Walk),
}

/// What a person has done to a card. It is kept here, because one egui context paints many cards,
/// and it outlasts changes to the card's data.
#[derive(Default)]
pub struct CardState {
    memory: HashMap<(Id, TypeId), Box<dyn Any + Send + Sync>>,
    /// The host takes these.
    pub intents: Vec<Intent>,
    /// The host leaves these for an open field to take.
    pub told: Vec<field::Command>,
    /// As of the last drawing: where the thing lies that is chosen in it.
    pub spot: Option<Rect>,
    /// As of the last drawing: where the wheel, the wheel with Ctrl or Cmd, and a drag are the card's and not the camera's.
    pub takes_wheel: Vec<Rect>,
    pub takes_zoom: Vec<Rect>,
    pub takes_drag: Vec<Rect>,
    /// It wants every key, though no egui text field has the focus.
    pub takes_keys: bool,
    /// While it [is open](Stage::is_open), these do not reach the window.
    pub takes_shortcuts: Vec<KeyboardShortcut>,
    /// It is worth showing before all its pictures have been made.
    pub has_stand_ins: bool,
    /// It changes by itself this long after the last drawing.
    pub again: Option<Duration>,
}

pub struct Stage<'a> {
    pub state: &'a mut CardState,
    pub host: &'a mut dyn Host,
    /// One for each of the component's layers that exists.
    pub feeds: &'a [Feed<'a>],
    /// It is the card that the person last clicked, and it gets the keyboard's events.
    pub focused: bool,
    /// It fills the window, a point to a logical pixel, and all the pointer's buttons and the wheel are its own.
    pub is_open: bool,
    /// The engine has not yet answered all that the card asked of it.
    pub awaits_engine: bool,
    pub now: jiff::Timestamp,
    /// Seconds into the board's world, if it has one.
    pub playhead: Option<f64>,
    /// What is still free of the title's row, if there is one.
    pub(super) header: Option<Rect>,
}

#[derive(Default)]
struct Scrolled(Vec2);

impl<'a> Stage<'a> {
    pub fn new(state: &'a mut CardState, host: &'a mut dyn Host, feeds: &'a [Feed<'a>]) -> Self {
        let (focused, is_open, awaits_engine, now) = (false, false, false, jiff::Timestamp::now());
        Self { state, host, feeds, focused, is_open, awaits_engine, now, playhead: None, header: None }
    }

    /// Before each drawing. A card does this itself.
    pub fn begin(&mut self, ui: &mut Ui) {
        let CardState { memory, intents, told, .. } = std::mem::take(self.state);
        *self.state = CardState { memory, intents, told, ..Default::default() };
        ui.spacing_mut().scroll = ScrollStyle {
            bar_width: 6.0,
            floating_width: 3.0,
            foreground_color: true,
            dormant_handle_opacity: 0.25,
            active_handle_opacity: 0.35,
            interact_handle_opacity: 0.6,
            active_background_opacity: 0.0,
            interact_background_opacity: 0.0,
            ..ScrollStyle::floating()
        };
    }

    /// Lends out the state of this type that belongs to `id`, which is usually `ui.id()`.
    pub fn remember<T: Any + Default + Send + Sync, R>(
        &mut self,
        id: Id,
        with: impl FnOnce(&mut T, &mut Self) -> R,
    ) -> R {
        let key = (id, TypeId::of::<T>());
        let mut kept: Box<T> = self.state.memory.remove(&key).and_then(|kept| kept.downcast().ok()).unwrap_or_default();
        let result = with(&mut kept, self);
        self.state.memory.insert(key, kept);
        result
    }

    /// Room for controls or a legend, at the right of the title if `width` fits there, and else in a row at the cursor.
    pub fn take_header(&mut self, ui: &mut Ui, width: f32) -> Rect {
        if let Some(free) = self.header.as_mut().filter(|free| free.width() >= width) {
            let taken = free.with_min_x(free.right() - width);
            free.max.x = taken.left() - 8.0;
            return taken;
        }
        let row = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover()).0;
        row.with_min_x((row.right() - width).max(row.left()))
    }

    pub fn draw_again_in(&mut self, delay: Duration) {
        self.state.again = Some(self.state.again.map_or(delay, |known| known.min(delay)));
    }

    /// Scrolls what `add` draws, which is told the part in sight.
    pub fn scroll<R>(&mut self, ui: &mut Ui, area: ScrollArea, add: impl FnOnce(&mut Ui, Rect, &mut Self) -> R) -> R {
        if super::print::is_on(ui) {
            let all = Rect::from_min_max(egui::Pos2::ZERO, (ui.clip_rect().max - ui.cursor().min).to_pos2());
            return add(ui, all, self);
        }
        self.remember(ui.id(), |Scrolled(offset), stage| {
            let area = area.auto_shrink(false).animated(false).min_scrolled_height(0.0).scroll_offset(*offset);
            let output = area.show_viewport(ui, |ui, in_sight| add(ui, in_sight, stage));
            let (rect, end) = (output.inner_rect, (output.content_size - output.inner_rect.size()).max(Vec2::ZERO));
            *offset = output.state.offset;
            if end.max_elem() > 1.0 {
                stage.state.takes_wheel.push(rect.intersect(ui.clip_rect()));
            }
            let bars = [rect.with_min_y(rect.bottom() - SCROLL_BAR), rect.with_min_x(rect.right() - SCROLL_BAR)];
            stage.state.takes_drag.extend((0..2).filter(|axis| end[*axis] > 1.0).map(|axis| bars[axis].expand(3.0)));
            output.inner
        })
    }
}
