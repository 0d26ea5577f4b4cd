//! The few words that a show's own window has for the person at its keys. Other tiles of a wall do not show them.

use std::time::{Duration, Instant};

use bevy::{prelude::*, window::PrimaryWindow};
use bevy_egui::EguiContexts;
use canvas_link::{EngineState, Pace, Waker};
use canvas_widgets::{
    fonts,
    theme::{self, Palette},
};
use egui::{Align2, Area, Context, Frame, Margin, RichText, vec2};

use crate::{
    Plan, Role, Show,
    keys::{NUMBER_KEPT, SECOND_ESCAPE, Typed},
    wall::LOGICAL_HEIGHT,
};

const GREETING: Duration = Duration::from_secs(5);
const FIRST_SEEN: u64 = 8;
const REMINDER: Duration = Duration::from_secs(3);
/// A lower window than this has no room for the list of keys at its usual size.
const LIST_HEIGHT: f32 = 480.0;
const KEYS: [(&str, &str); 12] = [
    ("Next stop", "→  Space  Page Down"),
    ("Previous stop", "←  Page Up"),
    ("First stop, last stop", "Home  End"),
    ("Any stop", "Its number, then Enter"),
    ("Fly freely", "Drag or zoom"),
    ("Resume the tour", "R  F5"),
    ("Laser, spotlight", "L  S"),
    ("Black screen, white screen", "B  W"),
    ("Larger text, smaller text", "+  −"),
    ("Restart the presenter's timer", "T"),
    ("Back to the tour as it was", "Esc"),
    ("End the show", "Esc twice  Ctrl+Q"),
];

/// When the window first had the canvas, and when the tour was last left.
#[derive(Default)]
pub(crate) struct Times {
    began: Option<Instant>,
    left: Option<Instant>,
}

/// Sizes egui's text with the window. Until this returns `true`, nothing can be laid out.
pub(crate) fn prepare(context: &Context, show: &Show, zoom: f32, pace: &mut Pace) -> bool {
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.set_zoom_factor(zoom);
    let is_ready = theme::apply(context, show.standing.theme);
    pace.moving |= !is_ready;
    is_ready
}

pub(crate) fn show(
    mut contexts: EguiContexts,
    window: Single<&Window, With<PrimaryWindow>>,
    (typed, show, plan, engine): (Res<Typed>, Res<Show>, Res<Plan>, Res<EngineState>),
    (mut pace, waker): (ResMut<Pace>, Res<Waker>),
    mut times: Local<Times>,
) -> Result {
    let context = contexts.ctx_mut()?;
    let side = window.size().min_element();
    let zoom = (side / LOGICAL_HEIGHT).max((side / LIST_HEIGHT).clamp(0.5, 1.0));
    if !prepare(context, &show, zoom, &mut pace) || !engine.known {
        return Ok(());
    }
    pace.moving |= times.began.is_none();
    times.left = show.standing.is_interrupted.then(|| times.left.unwrap_or_else(Instant::now));
    // The first frames are slow, and are not seen.
    times.began = times.began.or((pace.frames > FIRST_SEEN).then(Instant::now));
    let began = times.began.unwrap_or_else(Instant::now);
    let is_led = plan.role == Role::Leader && show.standing.blank.is_none();
    let hints = [
        times.left.filter(|_| is_led).map(|left| (left + REMINDER, "Flying freely. R resumes the tour".into())),
        (is_led && !typed.is_used).then(|| (began + GREETING, "→ next  ·  ? keys  ·  Esc twice to end".into())),
        show.cue.is_none().then(|| (Instant::now() + GREETING, "Waiting for the wall's leading tile".into())),
    ];
    answer_keys(context, &typed, hints.into_iter().flatten(), &waker);
    Ok(())
}

/// Shows the list of keys, or else the first hint whose time is not up: one about what was typed, or one of `others`.
pub(crate) fn answer_keys(
    context: &Context,
    typed: &Typed,
    others: impl IntoIterator<Item = (Instant, String)>,
    waker: &Waker,
) {
    let floating = |name: &'static str, anchor, offset, margin: Margin, fill: &dyn Fn(&mut egui::Ui)| {
        Area::new(name.into()).anchor(anchor, offset).interactable(false).fade_in(false).show(context, |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            Frame::popup(ui.style()).inner_margin(margin).show(ui, fill);
        });
    };
    if typed.shows_help {
        return floating("keys", Align2::CENTER_CENTER, vec2(0.0, 0.0), Margin::symmetric(28, 22), &list_keys);
    }
    let number = typed.number.map(|(number, time)| (time + NUMBER_KEPT, format!("Enter goes to stop {number}")));
    let escape = typed.escaped.map(|time| (time + SECOND_ESCAPE, "Esc again ends the show".into()));
    let now = Instant::now();
    if let Some((until, words)) = number.into_iter().chain(escape).chain(others).find(|(until, _)| *until > now) {
        waker.wake_after(until - now);
        let say = |ui: &mut egui::Ui| _ = ui.label(RichText::new(&words).size(15.0).color(Palette::current(ui).text));
        floating("hint", Align2::CENTER_TOP, vec2(0.0, 18.0), Margin::symmetric(16, 9), &say);
    }
}

fn list_keys(ui: &mut egui::Ui) {
    let palette = Palette::current(ui);
    ui.label(RichText::new("Keys").font(fonts::strong(18.0)).color(palette.text));
    ui.add_space(6.0);
    egui::Grid::new("keys").spacing(vec2(40.0, 4.0)).show(ui, |ui| {
        for (deed, keys) in KEYS {
            ui.label(RichText::new(deed).size(15.0).color(palette.text));
            ui.label(RichText::new(keys.replace("  ", "  ·  ")).size(15.0).color(palette.muted));
            ui.end_row();
        }
    });
}
