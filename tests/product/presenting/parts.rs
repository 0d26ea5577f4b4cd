//! What a show is made of, without a window.

use std::time::{Duration, Instant};

use bevy::{
    input::touch::{TouchInput, TouchPhase},
    math::{DVec2, DVec3, IVec2, UVec2, Vec2},
    prelude::Entity,
};
use canvas_model::*;
use canvas_present::{Fingers, Presenter, Screen, Seating};

use super::Seat;
use crate::{desktop::wait_for, sandbox};

fn cue(radius: f64) -> ShowNews {
    let orbit = Orbit { focus: DVec3::ZERO, yaw: 0.0, pitch: 0.0, radius };
    let optics = Optics::Perspective { spread: 0.6, near: 0.1 };
    let camera = CameraCue { pose: Pose::default(), optics, shift: DVec2::ZERO, orbit, tie: None, plan_is_top: None };
    let standing = Standing { text_scale: 1.0, ..Default::default() };
    let (clocks, styles, active_world, caption, aim) = Default::default();
    ShowNews::Cue(Cue { standing, camera, clocks, styles, active_world, caption, aim }.into())
}

#[test]
fn a_slow_viewer_gets_the_newest_cue_and_others_get_none() {
    let sandbox = sandbox();
    let [leader, slow, rival] = [(); 3].map(|()| Seat::at(&sandbox, "hall"));
    let (other, window) = (Seat::at(&sandbox, "lobby"), Seat::at(&sandbox, "unused"));
    let heard = |seat: &Seat| seat.says(ShowNews::Ready).unwrap();
    let told = |radius| Event::Present(Presenting { show: "hall".into(), news: cue(radius) });
    assert_eq!([heard(&slow), heard(&other)], [[], []]);
    // More than any queue holds.
    for batch in 0..10 {
        for radius in 300 * batch + 1..=300 * (batch + 1) {
            let command = Command::Present(Presenting { show: "hall".into(), news: cue(radius.into()) });
            leader.connection.requests.send(Request { id: 0, command }).unwrap();
        }
        let mut answers = leader.connection.messages.iter().take(300);
        assert!(answers.all(|answer| matches!(answer, Message::Outcome { outcome: Ok(_), .. })));
    }
    assert_eq!(heard(&slow), [told(1.0), told(3000.0)]);
    assert_eq!([heard(&slow), heard(&other), heard(&window)], [[], [], []]);

    assert!(leader.says(cue(f64::NAN)).unwrap_err().contains("camera is not finite"));
    assert!(rival.says(cue(1.0)).unwrap_err().contains("has a leader already"));
    drop(leader);
    assert_eq!(heard(&rival), [told(3000.0)]);
    wait_for("the next leader", || rival.says(cue(2.0)).ok());
}

#[test]
fn taps_and_swipes_turn_but_drags_and_pinches_do_not() {
    use TouchPhase::*;
    let orders = |events: &[(u64, TouchPhase, f32, u64)]| {
        let (mut fingers, start) = (Fingers::default(), Instant::now());
        let feel = |&(id, phase, x, millis): &(u64, TouchPhase, f32, u64)| {
            let touch = TouchInput { phase, position: Vec2::new(x, 9.0), window: Entity::PLACEHOLDER, force: None, id };
            fingers.feel(&touch, start + Duration::from_millis(millis), 900.0)
        };
        events.iter().filter_map(feel).collect::<Vec<_>>()
    };
    let stroke = |from, to, millis| orders(&[(1, Started, from, 0), (1, Moved, to, 10), (1, Ended, to, millis)]);
    assert_eq!([stroke(600.0, 603.0, 90), stroke(200.0, 50.0, 200)], [[ShowOrder::Next]; 2]);
    assert_eq!([stroke(100.0, 100.0, 90), stroke(500.0, 800.0, 200)], [[ShowOrder::Previous]; 2]);
    assert_eq!(stroke(500.0, 800.0, 900), []);
    assert_eq!(
        orders(&[(1, Started, 400.0, 0), (2, Started, 500.0, 20), (2, Ended, 700.0, 90), (1, Ended, 200.0, 99)]),
        []
    );
}

#[test]
fn the_show_goes_to_the_projector_and_the_notes_to_the_laptop() {
    let screen =
        |name: &str, x| Screen { name: name.into(), corner: IVec2::X * x, size: UVec2::ONE, is_primary: x == 0 };
    let choose = |all: &[Screen], monitor: Option<&str>, presenter| {
        let (presenter_command, failure) = Default::default();
        Seating { monitor: monitor.map(Into::into), is_windowed: false, presenter, presenter_command, failure }
            .choose(all)
    };
    let two = [screen("eDP-1", 0), screen("HDMI-1", 1920)];
    assert_eq!(choose(&two, None, Presenter::IfThereIsRoom), Ok((1, Some(Some(0)))));
    assert_eq!(choose(&two, Some("edp-1"), Presenter::IfThereIsRoom), Ok((0, Some(Some(1)))));
    assert_eq!(choose(&two, None, Presenter::Always(Some("2".into()))), Ok((0, Some(Some(1)))));
    assert_eq!(choose(&two[..1], None, Presenter::Always(None)), Ok((0, Some(None))));
    assert_eq!(choose(&[screen("a", 0), screen("mirror", 0)], None, Presenter::IfThereIsRoom), Ok((0, None)));
    assert!(choose(&two, Some("3"), Presenter::Never).unwrap_err().contains("1 (eDP-1), 2 (HDMI-1)"));
}
