//! The keys of a show. They are the same in each of its windows, and reach the leader from any.

use std::time::{Duration, Instant};

use bevy::{
    input::keyboard::{Key, KeyboardFocusLost, KeyboardInput},
    prelude::*,
    window::WindowCloseRequested,
};
use canvas_link::{Presented, Waker};
use canvas_model::{Beam, Blank, Presenting, ShowNews, ShowOrder};

use crate::{Line, Plan, Role, Show};

/// A second Esc within this time ends the show. A clicker sends Esc and F5 by turns, so it never sends two.
pub(crate) const SECOND_ESCAPE: Duration = Duration::from_millis(1500);
/// A number that was typed is forgotten after this.
pub(crate) const NUMBER_KEPT: Duration = Duration::from_secs(4);
/// Lets an order reach the other viewers before this one goes.
const FAREWELL: Duration = Duration::from_millis(500);

#[derive(Resource, Default)]
pub(crate) struct Typed {
    /// This frame's.
    pub orders: Vec<ShowOrder>,
    pub number: Option<(usize, Instant)>,
    pub escaped: Option<Instant>,
    pub shows_help: bool,
    /// A key has been pressed, so the greeting has done its work.
    pub is_used: bool,
    pub resets_timer: bool,
    /// Whether Ctrl, Alt, Shift and Cmd are down. They are followed key by key, since a slow frame may hold a whole chord.
    held: [bool; 4],
    ends_at: Option<Instant>,
}

impl Typed {
    fn press(&mut self, key: &Key) -> Option<ShowOrder> {
        let (number, escaped) = (self.number.take().map(|(number, _)| number), self.escaped.take());
        self.is_used = true;
        let was_helping = std::mem::take(&mut self.shows_help);
        let letter = if let Key::Character(text) = key { text.to_lowercase().chars().next() } else { None };
        if let Some(digit) = letter.and_then(|letter| letter.to_digit(10)) {
            self.number = Some((number.unwrap_or(0) % 1000 * 10 + digit as usize, Instant::now()));
            return None;
        }
        Some(match (key, letter) {
            (Key::Enter, _) if let Some(number) = number => ShowOrder::Go(number.saturating_sub(1)),
            (Key::Escape, _) if was_helping => return None,
            (Key::Escape | Key::Backspace, _) if number.is_some() => return None,
            (Key::Escape, _) if escaped.is_some() => ShowOrder::End,
            (Key::Escape, _) => {
                self.escaped = Some(Instant::now());
                ShowOrder::Dismiss
            }
            (Key::ArrowRight | Key::ArrowDown | Key::PageDown | Key::Space | Key::Enter, _) | (_, Some('n')) => {
                ShowOrder::Next
            }
            (Key::ArrowLeft | Key::ArrowUp | Key::PageUp | Key::Backspace, _) | (_, Some('p')) => ShowOrder::Previous,
            (Key::Home, _) => ShowOrder::Go(0),
            (Key::End, _) => ShowOrder::Go(usize::MAX),
            (Key::F5, _) | (_, Some('r')) => ShowOrder::Resume,
            (_, Some('b' | '.')) => ShowOrder::Blank(Blank::Black),
            (_, Some('w' | ',')) => ShowOrder::Blank(Blank::White),
            (_, Some('l')) => ShowOrder::Beam(Beam::Laser),
            (_, Some('s')) => ShowOrder::Beam(Beam::Spotlight),
            (_, Some('+' | '=')) => ShowOrder::LargerText,
            (_, Some('-')) => ShowOrder::SmallerText,
            _ => {
                (self.shows_help, self.resets_timer) = (letter == Some('?') && !was_helping, letter == Some('t'));
                return None;
            }
        })
    }
}

pub(crate) fn read(
    (mut keys, mut closings): (MessageReader<KeyboardInput>, MessageReader<WindowCloseRequested>),
    mut lost_focus: MessageReader<KeyboardFocusLost>,
    (mut typed, show): (ResMut<Typed>, Res<Show>),
    mut exit: MessageWriter<AppExit>,
) {
    let is_unattended = show.standing.is_unattended;
    typed.number.take_if(|(_, time)| time.elapsed() > NUMBER_KEPT);
    typed.escaped.take_if(|time| time.elapsed() > SECOND_ESCAPE);
    if lost_focus.read().count() > 0 {
        typed.held = default();
    }
    if closings.read().count() > 0 && !is_unattended {
        exit.write(AppExit::Success);
    }
    for input in keys.read().filter(|input| !input.repeat) {
        use KeyCode::*;
        let modifiers =
            [[ControlLeft, ControlRight], [AltLeft, AltRight], [ShiftLeft, ShiftRight], [SuperLeft, SuperRight]];
        if let Some(index) = modifiers.iter().position(|pair| pair.contains(&input.key_code)) {
            typed.held[index] = input.state.is_pressed();
        } else if input.state.is_pressed() {
            let is_q = matches!(&input.logical_key, Key::Character(text) if text.eq_ignore_ascii_case("q"));
            let order = match typed.held {
                [true, true, true, _] if is_q || input.key_code == KeyQ => {
                    exit.write(AppExit::Success);
                    None
                }
                _ if is_unattended => None,
                [true, ..] | [.., true] if is_q => Some(ShowOrder::End),
                _ => typed.press(&input.logical_key),
            };
            typed.orders.extend(order);
        }
    }
}

/// Leaves in [`Typed`] what this viewer is to do itself.
pub(crate) fn pass_on(
    (mut typed, mut heard): (ResMut<Typed>, MessageReader<Presented>),
    (plan, show, line, waker): (Res<Plan>, Res<Show>, Res<Line>, Res<Waker>),
    mut exit: MessageWriter<AppExit>,
) {
    let typed = &mut *typed;
    for order in typed.orders.extract_if(.., |order| plan.role != Role::Leader || *order == ShowOrder::End) {
        line.order(order);
        typed.ends_at = typed.ends_at.or((order == ShowOrder::End).then(|| Instant::now() + FAREWELL));
    }
    for Presented(Presenting { news, .. }) in heard.read() {
        match news {
            _ if show.standing.is_unattended => {}
            ShowNews::Order(ShowOrder::End) => typed.ends_at = Some(Instant::now()),
            ShowNews::Order(order) if plan.role == Role::Leader => typed.orders.push(*order),
            _ => {}
        }
    }
    match typed.ends_at.map(|time| time.saturating_duration_since(Instant::now())) {
        Some(Duration::ZERO) => _ = exit.write(AppExit::Success),
        left => left.into_iter().for_each(|left| waker.wake_after(left)),
    }
}
