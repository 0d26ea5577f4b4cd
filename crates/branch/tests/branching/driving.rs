//! A person at the keyboard.

use anyhow::Result;
use canvas_branch::{Request, Wheel};
use canvas_graph::board::{Phase, Verdict};
use canvas_model::{Action, Control, Transport};
use canvas_runner::{Launch, Run};
use serde_json::json;

use crate::{Bench, Played, at, example, graph, start, with};

pub fn control(wheel: &Wheel, control: Control) -> Result<()> {
    let (sender, answer) = crossbeam_channel::bounded(1);
    wheel.control(control, move |result| drop(sender.send(result)));
    answer.recv().unwrap()
}

/// Has `drive` steer a branch once that has reached its step.
pub fn driven(bench: &Bench, original: &Played, step: u32, drive: impl FnOnce(&Wheel, &Run)) -> Played {
    let (branch, path) = bench.plan(&original.path, Request { by_keyboard: true, ..at(step) }).unwrap();
    let run = start(branch.launch);
    while !branch.wheel.gauge().is_restored() && !run.has_ended() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    drive(&branch.wheel, &run);
    Played { path, status: run.wait().unwrap(), tally: branch.replies.tally() }
}

#[test]
fn a_person_drives_and_hands_back_to_a_graph_that_has_kept_its_map() {
    let bench = Bench::new();
    let original = bench.run(&example("pointnav"));
    let branch = driven(&bench, &original, 4, |wheel, _| {
        [Action::LookUp, Action::LookDown].into_iter().for_each(|key| control(wheel, Control::Act(key)).unwrap());
        assert!(control(wheel, Control::Step(json!("fly"))).unwrap_err().to_string().contains("an action is 0 to 5"));
        assert!(control(wheel, Control::Reset(json!(null))).is_err());
        control(wheel, Control::Step(json!(null))).unwrap();
        control(wheel, Control::HandBack).unwrap();
    });
    let branch = branch.whole();
    assert_eq!((branch.parting(&original), &branch.status.metrics["success"]), (Some(4), &json!(1.0)));
    assert_eq!(branch.texts("action")[4..6], ["look_up", "look_down"]);
    assert_eq!(branch.rows("map")[..5], original.rows("map")[..5]);
    assert!(branch.texts("log").contains(&"The graph took over".into()));
}

#[test]
fn a_branch_that_waits_for_a_key_can_be_stopped() {
    let bench = Bench::new();
    let original = bench.run(&example("pointnav"));
    let branch = driven(&bench, &original, 3, |_, run| run.steer(Transport::Stop));
    assert_eq!((branch.status.verdict, branch.steps()), (Some(Verdict::Stopped), 3));
    // It was called off, so it can go on from its last step.
    assert_eq!(bench.branch(&branch, at(3)).whole().parting(&original), None);
}

#[test]
fn it_pauses_at_the_step_for_an_edit_and_not_at_a_breakpoint_before() {
    let (bench, mut navigator) = (Bench::new(), example("pointnav"));
    navigator["nodes"][4]["breakpoint"] = true.into();
    let original = bench.run(&navigator);
    for step in [0, 6] {
        let (branch, path) = bench.plan(&original.path, Request { pauses: true, ..at(step) }).unwrap();
        let ((tell, heard), registry) = (crossbeam_channel::unbounded(), branch.launch.stock.registry.clone());
        let listener = Box::new(move |status: &canvas_graph::board::RunStatus| drop(tell.send(status.clone())));
        let run = start(Launch { listener, ..branch.launch });
        let paused = heard.iter().find(|status| status.phase == Phase::Paused).unwrap();
        assert_eq!((paused.step, paused.takes_edits, paused.next.as_deref()), (step, true, Some("loop")));

        let mut stopping = example("pointnav");
        stopping["nodes"][5]["type"] = "constant".into();
        let edges = stopping["edges"].as_array_mut().unwrap();
        edges.retain(|edge| edge["target"] != "follow");
        edges.push(
            json!({"id": "a", "source": "observe", "sourceHandle": "pose", "target": "follow", "targetHandle": "when"}),
        );
        edges
            .iter_mut()
            .filter(|edge| edge["source"] == "follow")
            .for_each(|edge| edge["sourceHandle"] = "value".into());
        run.edit(graph(&with(stopping, "follow", "value", json!("stop"))), registry, false);
        run.steer(Transport::Play);
        let branch = Played { path, status: run.wait().unwrap(), tally: Default::default() }.whole();
        assert_eq!((branch.steps(), branch.parting(&original)), (step + 1, Some(step)));
        bench.assert_reproduces(&branch, 0, &["agent", "action"]);
    }
}
