//! A tap or a quick swipe turns to another stop. A finger that stays, or two, move the camera.

use std::time::{Duration, Instant};

use bevy::{input::touch::TouchPhase, prelude::*, window::PrimaryWindow};
use canvas_model::ShowOrder;
use canvas_space::Viewport;

use crate::{Plan, Role, Show, keys::Typed};

const QUICK: Duration = Duration::from_millis(350);
/// In logical pixels.
const STILL: f32 = 16.0;
const SWIPE: f32 = 60.0;

#[derive(Default)]
pub struct Fingers {
    down: Vec<u64>,
    /// Where and when the only finger came down.
    alone: Option<(Vec2, Instant)>,
}

impl Fingers {
    /// `width` is the window's.
    pub fn feel(&mut self, touch: &TouchInput, now: Instant, width: f32) -> Option<ShowOrder> {
        match touch.phase {
            TouchPhase::Moved => return None,
            TouchPhase::Started => {
                self.alone = self.down.is_empty().then_some((touch.position, now));
                self.down.push(touch.id);
                return None;
            }
            TouchPhase::Ended | TouchPhase::Canceled => self.down.retain(|id| *id != touch.id),
        }
        let is_quick = self.is_undecided(now) && touch.phase == TouchPhase::Ended;
        let way = touch.position - self.alone.take().filter(|_| is_quick)?.0;
        let forwards = match () {
            _ if way.length() < STILL => touch.position.x > width / 3.0,
            _ if way.x.abs() > SWIPE.max(way.y.abs()) => way.x < 0.0,
            _ => return None,
        };
        Some(if forwards { ShowOrder::Next } else { ShowOrder::Previous })
    }

    /// It may yet be a tap or a swipe, so the camera must wait.
    pub fn is_undecided(&self, now: Instant) -> bool {
        self.alone.is_some_and(|(_, since)| now - since < QUICK)
    }
}

pub(crate) fn read(
    mut touches: MessageReader<TouchInput>,
    window: Single<&Window, With<PrimaryWindow>>,
    (mut typed, mut viewport): (ResMut<Typed>, ResMut<Viewport>),
    (plan, show): (Res<Plan>, Res<Show>),
    mut fingers: Local<Fingers>,
) {
    if show.standing.is_unattended || plan.role == Role::Notes {
        return;
    }
    let now = Instant::now();
    typed.orders.extend(touches.read().filter_map(|touch| fingers.feel(touch, now, window.width())));
    viewport.pointer_taken |= fingers.is_undecided(now);
}
