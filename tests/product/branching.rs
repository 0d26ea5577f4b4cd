//! Branches of what the program records: from a terminal, through the engine, and in the window.

use std::path::Path;

use canvas_branch::Original;
use canvas_graph::board::{GraphBoard, Phase};
use canvas_model::*;
use serde_json::{Value, json};

use crate::{
    desktop::{Desktop, Sandbox, wait_for},
    reference_data, repository, run, run_json, sandbox, skip,
    user::User,
};

const SMALL: [&str; 4] = ["--set", "environment.width=32", "--set", "environment.step_limit=12"];

fn pointnav() -> String {
    repository().join("examples/graphs/pointnav.json").display().to_string()
}

fn branch(sandbox: &Sandbox, recording: impl AsRef<Path>, more: &str) -> Value {
    let more: Vec<_> = more.split(' ').collect();
    run_json(sandbox, &[&["branch", recording.as_ref().to_str().unwrap()], &more[..]].concat())
}

fn first_episode(run: &Path) -> std::path::PathBuf {
    run.join(canvas_runs::Summary::read(run).unwrap().episodes[0].recording.as_ref().unwrap())
}

fn world(sandbox: &Sandbox, what: &str, holds: impl Fn(&World) -> bool) -> World {
    wait_for(what, || sandbox.snapshot().worlds.into_iter().find(&holds))
}

fn has_ended(sandbox: &Sandbox, id: WorldId) -> Original {
    let ended = world(sandbox, "its end", |world| world.id == id && world.status == WorldStatus::Finished);
    Original::read(&ended.recording).unwrap()
}

#[test]
fn an_evaluations_poses_are_branched_after_its_folder_has_moved() {
    let sandbox = sandbox();
    run(&sandbox, &[&["eval", &pointnav(), "--seeds", "1", "--keep", "poses", "--out", "run"], &SMALL[..]].concat());
    std::fs::rename(sandbox.path("run"), sandbox.path("moved")).unwrap();
    let recording = first_episode(&sandbox.path("moved"));
    let same = branch(&sandbox, &recording, "--step 7");
    assert_eq!(
        [&same["reproduced"], &same["steps"], &same["verdict"]],
        [&json!(true), &json!(12), &json!("completed")]
    );
    let other = branch(&sandbox, &recording, "--step 7 --actions look_up,0 --record other.mcap");
    assert_eq!([&other["parted_at"], &other["steps"]], [7, 9]);
    assert_eq!(run_json(&sandbox, &["info", "other.mcap"])["topics"]["agent/camera/rgb:image"], 10);
    assert!(!sandbox.home().store().exists(), "it needs no engine");

    for (more, cause) in [
        (["--step=12", "--json"], "the last that can go on is 11"),
        (["--step=1", "--set=environment.seed=2"], "cannot be changed"),
    ] {
        let output = sandbox.command(&["branch", "--record", "none.mcap"]).arg(&recording).args(more).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains(cause) && !sandbox.path("none.mcap").exists(),
            "{said}"
        );
    }
}

#[test]
fn a_rollout_goes_on_with_its_list_or_a_graph_and_its_canvas_file_names_no_folder() {
    let Some(data) = reference_data() else { return };
    let (sandbox, elsewhere) = (sandbox(), sandbox());
    let episodes = data.join("habitat/episodes.json.gz").canonicalize().unwrap();
    std::fs::write(sandbox.path("actions.json"), r#"{"0": [1, 1, 2, 2, 1]}"#).unwrap();
    run(&sandbox, &["rollout", "--episodes", episodes.to_str().unwrap(), "--actions", "actions.json", "--out", "run"]);
    let recording = first_episode(&sandbox.path("run"));
    let same = branch(&sandbox, &recording, "--step 2");
    assert_eq!([&same["reproduced"], &same["verdict"]], [&json!(true), &json!("out_of_steps")]);
    let oracle = repository().join("examples/graphs/oracle.json");
    std::fs::write(
        sandbox.path("small.json"),
        std::fs::read_to_string(oracle).unwrap().replace(r#""simulator""#, r#""width": 16, "simulator""#),
    )
    .unwrap();
    assert_eq!(branch(&sandbox, &recording, "--step 4 --graph small.json")["metrics"]["success"], 1.0);

    let saving = SaveCanvas { path: elsewhere.path("all.canvas"), with_prompts: true };
    sandbox.client().call(Command::OpenFile { path: recording, up: None, reading: None }).unwrap();
    sandbox.client().call(Command::SaveCanvas(saving.clone())).unwrap();
    elsewhere.client().call(Command::OpenFile { path: saving.path, up: None, reading: None }).unwrap();
    let unpacked = world(&elsewhere, "the world", |_| true).recording;
    let refusal = elsewhere.client().call(Command::Run(RunOrder::Branchable { recording: unpacked.clone(), step: 1 }));
    assert!(refusal.unwrap_err().to_string().contains(": episodes.json.gz has gone"));
    assert_eq!(
        branch(&elsewhere, unpacked, &format!("--step 2 --episodes {}", episodes.display()))["reproduced"],
        true
    );
}

#[test]
fn a_demo_that_a_person_drove_is_reproduced_and_edited_in_the_engine() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let mut start = |command| match client.call(command).unwrap() {
        Reply::World(world) => world,
        other => panic!("{other:?}"),
    };
    let demo = start(Command::StartDemo(DemoOptions { seed: 3, ..Default::default() }));
    let turned = json!({"rotation": [0, 1, 0, 0]});
    let keys = [Action::TurnLeft, Action::MoveForward, Action::Stop].map(Control::Act);
    for control in [Control::Step(Value::Null), Control::SetState(turned)].into_iter().chain(keys) {
        sandbox.client().call(Command::Drive { world: demo, control }).unwrap();
    }
    let (original, recording) = (has_ended(&sandbox, demo), world(&sandbox, "the demo", |_| true).recording);
    let order = |step, onward| {
        Command::Run(RunOrder::Branch(Branching { recording: recording.clone(), step, onward, ..Default::default() }))
    };
    let same = start(order(0, Onward::ByGraph));
    assert_eq!(has_ended(&sandbox, same).parting(&original), None);

    let step = original.steps() - 1;
    let edited = start(order(step, Onward::InEditor));
    let editor = wait_for("the editor", || {
        sandbox
            .snapshot()
            .boards
            .into_iter()
            .find(|placed| placed.world == Some(edited) && placed.board.component("graph").is_some())
    });
    let board = GraphBoard::read(&editor.board.components[0].data).unwrap();
    assert_eq!((board.run.phase, board.run.takes_edits, board.read_only), (Phase::Paused, true, false));
    let edit = GraphOrder::Edit(json!([{"op": "remove", "ids": ["show_path"]}]));
    client.call(Command::Graph { board: Some(editor.board.id), order: edit }).unwrap();
    client.call(Command::Drive { world: edited, control: Control::Act(Action::Stop) }).unwrap();
    let edited = has_ended(&sandbox, edited);
    let shows_path = |step| edited.graph_at(step).unwrap().node("show_path").is_some();
    assert!(shows_path(step - 1) && !shows_path(step) && edited.parting(&original).is_none());
}

#[test]
fn a_person_branches_at_the_playhead_and_drives() {
    let Ok(desktop) = Desktop::start().map_err(skip) else { return };
    let sandbox = sandbox();
    run(&sandbox, &[&["run", &pointnav(), "--record", "a.mcap"], &SMALL[..]].concat());
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &["open", "a.mcap"]) };
    world(&sandbox, "the recording", |_| true);
    user.window.fall_asleep();
    user.does("key Home Right Right Right");
    user.does("key y");
    user.window.fall_asleep();
    user.does("key Return");
    let branch = world(&sandbox, "the branch", |world| world.driver == Some(Driver::Person));
    wait_for("its step", || sandbox.snapshot().tasks.is_empty().then_some(()));
    user.does("key Prior");
    user.does("key m");
    let (branch, original) = (has_ended(&sandbox, branch.id), Original::read(&sandbox.path("a.mcap")).unwrap());
    assert_eq!((branch.parting(&original), branch.steps()), (Some(3), 12));
}
