//! What sets a refresh off, and refreshes that go in an agent's mail.

use std::time::Duration;

use canvas_engine::Options;
use canvas_model::*;
use jiff::tz::{TimeZone, offset};
use serde_json::json;

use crate::{MINUTE, Machine, assert_says};

const CI: &str = "bot/ci";

fn event(machine: &Machine, name: &str, agent: Option<&str>) -> Outcome {
    machine.call(Command::Refresh(RefreshOrder::Event { name: name.into(), agent: agent.map(Into::into) }))
}

#[test]
fn a_refresh_succeeds_when_its_agent_has_read_it_and_written() {
    let machine = Machine::new();
    machine.writes(CI);
    (0..3).for_each(|_| machine.refreshes(CI));
    machine.writes(CI);
    assert_eq!(machine.state(CI), RefreshState { running_since: Some(machine.now()), ..Default::default() });
    let plain = "Bring the board with the canvas_id \"ci\" up to date.";
    assert_eq!(machine.reads(CI), [(plain.into(), "manual".into())]);
    let started = machine.now();
    machine.passes(5);
    machine.writes(CI);
    assert_eq!(machine.state(CI), RefreshState { succeeded: Some(started + 5 * MINUTE), ..Default::default() });
    assert_eq!(machine.reads(CI), []);
}

#[test]
fn a_refresh_that_nobody_answers_fails_and_can_still_be_answered() {
    let machine = Machine::new();
    machine.keeps(CI, json!({"prompt": "Count builds", "schedule": "1m"}));
    (0..3).for_each(|_| machine.passes(1));
    assert_says(&machine.state(CI).failed.unwrap().1, "agent-canvas refresh command bot --");
    machine.keeps(CI, json!({"prompt": "Count builds"}));
    machine.passes(60);
    assert_eq!(machine.reads(CI), [("Count builds".into(), "schedule".into())]);
    machine.passes(15);
    assert_says(&machine.state(CI).failed.unwrap().1, "did not write the board within 15 minutes");

    machine.refreshes(CI);
    machine.passes(2);
    assert_eq!((machine.state(CI).running_since, machine.reads(CI).len()), (None, 1));
    machine.writes(CI);
    assert_eq!(machine.state(CI), RefreshState { succeeded: Some(machine.now()), ..Default::default() });
}

#[test]
fn triggers_during_a_run_become_one_more() {
    let machine = Machine::new();
    machine.keeps(CI, json!({"event": "push"}));
    machine.refreshes(CI);
    machine.reads(CI);
    (0..50).for_each(|_| _ = event(&machine, "push", None).unwrap());
    assert_eq!(machine.reads(CI), []);
    machine.writes(CI);
    assert_eq!(machine.reads(CI).into_iter().map(|(_, cause)| cause).collect::<Vec<_>>(), ["event push"]);
    machine.writes(CI);
    assert_eq!((machine.state(CI).running_since, machine.reads(CI)), (None, vec![]));
}

#[test]
fn an_interval_keeps_step_and_missed_runs_become_one() {
    let mut machine = Machine::new();
    let start = machine.now();
    machine.keeps(CI, json!({"schedule": "30m"}));
    let runs_within = |minutes| {
        machine.passes(minutes);
        let count = machine.reads(CI).len();
        machine.writes(CI);
        (count + machine.reads(CI).len(), (machine.state(CI).next.unwrap() - start) / MINUTE)
    };
    assert_eq!([29, 2, 600, -600, 30].map(runs_within), [(0, 30), (1, 60), (1, 661), (0, 61), (1, 91)]);

    // Years pass while it is stopped.
    machine.restart(Options::default());
    assert_eq!(machine.reads(CI).len(), 1);
    let next = machine.state(CI).next.unwrap();
    assert!(next > jiff::Timestamp::now().as_millisecond());
    machine.restart(Options::default());
    assert_eq!((machine.state(CI).next, machine.reads(CI)), (Some(next), vec![]));
    assert_says(&machine.state(CI).failed.unwrap().1, "stopped during the refresh");
}

#[test]
fn a_time_of_day_follows_the_zone_and_is_not_repeated_by_a_correction() {
    let machine = Machine::new();
    let six = machine.now();
    machine.keeps(CI, json!({"schedule": "07:00"}));
    machine.passes(61);
    assert_eq!(machine.reads(CI).len(), 1);
    machine.writes(CI);
    [-5, 10].into_iter().for_each(|minutes| machine.passes(minutes));
    assert_eq!((machine.reads(CI), machine.state(CI).next), (vec![], Some(six + 25 * 60 * MINUTE)));
    let travelled = machine.clock.lock().unwrap().with_time_zone(TimeZone::fixed(offset(9)));
    *machine.clock.lock().unwrap() = travelled;
    machine.settle();
    assert_eq!(machine.state(CI).next, Some(six + 16 * 60 * MINUTE));
}

#[test]
fn an_event_reaches_the_boards_that_wait_for_it() {
    let machine = Machine::new();
    [(CI, "push"), ("bot/docs", "deploy"), ("other/ci", "push")]
        .into_iter()
        .for_each(|(id, on)| machine.keeps(id, json!({"event": on})));
    assert_eq!(event(&machine, "push", Some("other")), Ok(Reply::Refreshing(vec!["other/ci".into()])));
    assert_eq!(machine.state(CI).running_since, None);
    assert_eq!(event(&machine, "push", None), Ok(Reply::Refreshing(vec![CI.into(), "other/ci".into()])));
    assert_eq!(event(&machine, "unheard", None), Ok(Reply::Refreshing(vec![])));
    assert_eq!([CI, "bot/docs", "other/ci"].map(|id| machine.reads(id).len()), [1, 0, 1]);
}

#[test]
fn refreshes_that_fire_each_others_events_come_to_an_end() {
    let machine = Machine::new();
    let ring = [("bot/a", "a", "b"), ("bot/b", "b", "a")];
    ring.into_iter().for_each(|(id, on, _)| machine.keeps(id, json!({"event": on})));
    event(&machine, "a", None).unwrap();
    let mut outcomes = ring.into_iter().cycle().take(100).enumerate().map(|(round, (id, _, fired))| {
        assert_eq!(machine.reads(id).len(), 1);
        machine.writes(id);
        event(&machine, fired, None).map_err(|cause| (round, cause))
    });
    let (round, cause) = outcomes.find_map(Result::err).unwrap();
    assert_eq!(round, 19);
    assert_says(&cause, "10 refreshes in a row");
    machine.passes(1);
    assert!(event(&machine, "a", None).is_ok());
}

#[test]
fn a_refresh_that_asks_for_itself_comes_to_an_end() {
    let machine = Machine::new();
    machine.writes(CI);
    let (ask, answer) = (|| machine.call(Command::Refresh(RefreshOrder::Now(CI.into()))), || machine.writes(CI));
    for _ in 0..20 {
        assert!(ask().is_ok() && machine.reads(CI).len() == 1);
        answer();
    }
    machine.refreshes(CI);
    let rounds = (0..100).take_while(|_| !machine.reads(CI).is_empty()).inspect(|_| _ = (ask(), answer())).count();
    assert_eq!((rounds, machine.state(CI).running_since), (10, None));
    machine.refreshes(CI);
}

#[test]
fn a_deleted_board_is_not_refreshed_until_it_is_put_back() {
    let machine = Machine::new();
    machine.keeps(CI, json!({"schedule": "5m"}));
    machine.refreshes(CI);
    let Reply::Arranged(Arranged { undo, .. }) = machine.does(Step::Delete(Item::Board(CI.into()))) else { panic!() };
    machine.passes(10);
    assert_eq!(machine.reads(CI), []);
    machine.does(Command::Arrange { steps: undo, by: Actor::Owner });
    assert_eq!(machine.state(CI), RefreshState { next: Some(machine.now() + 5 * MINUTE), ..Default::default() });
}

#[test]
fn only_a_schedule_keeps_an_idle_engine() {
    let mut machine = Machine::new();
    machine.keeps(CI, json!({"schedule": "07:00"}));
    machine.restart(Options { idle_exit: Some(Duration::from_millis(300)), ..Options::default() });
    machine.reads(CI);
    machine.writes(CI);
    let (engine, session) = machine.running.take().unwrap();
    drop(session);
    std::thread::sleep(Duration::from_secs(1));
    engine.handle.call(Step::Schedule { board: CI.into(), refresh: None }.into()).unwrap();
    engine.wait().unwrap();
}
