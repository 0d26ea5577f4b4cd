//! A run's field, as its folder changes and the engine starts again.

use std::path::Path;

use canvas_engine::Options;
use canvas_field::Field;
use canvas_model::*;
use canvas_recording::{Writer, WriterOptions};
use canvas_runs::{Claim, Episode, RunWriter};
use serde_json::json;

use crate::{Machine, assert_says, reward, wait_for};

const BOARD: &str = "run-trial";

fn writer(folder: &Path) -> RunWriter {
    RunWriter::claim(folder, &Claim { planned: Some(3), ..Default::default() }).unwrap()
}

fn episode(id: &str) -> Episode {
    let (metrics, recording) = ([("success".into(), Some(1.0))].into(), Some(format!("{id}.mcap")));
    Episode { episode_id: id.into(), metrics, recording, ..Default::default() }
}

impl Machine {
    fn field_comes_to(&self, what: &str, holds: impl Fn(&Field) -> bool) -> Field {
        wait_for(what, || Field::read(&self.board(BOARD).board.components[0].data).ok().filter(&holds))
    }

    fn replays(&self, board: &str, id: &str) -> Outcome {
        self.call(Command::Run(RunOrder::Replay { board: board.into(), episode: episode(id).key() }))
    }

    fn world_names(&self) -> Vec<String> {
        self.snapshot().worlds.into_iter().map(|world| world.info.name).collect()
    }
}

#[test]
fn a_field_follows_its_folder_through_a_restart_a_move_and_a_deletion() {
    let mut machine = Machine::new();
    let (folder, elsewhere) = (machine.path("trial"), machine.path("moved"));
    let run = writer(&folder);
    run.note(&episode("b")).unwrap();
    canvas_runs::summarise(&folder).unwrap();
    for path in [folder.clone(), folder.join("summary.json"), folder.join("writers/..")] {
        assert_eq!(machine.open(&path), Ok(Reply::Run(json!({"board": BOARD}))));
    }
    run.note(&episode("c")).unwrap();
    machine.field_comes_to("a second tile", |field| field.tiles.len() == 2);

    machine.stop();
    run.note(&Episode { index: Some(0), ..episode("a") }).unwrap();
    machine.restart(Options::default());
    let field = machine.field_comes_to("what was noted meanwhile", |field| field.head.ended == 3);
    assert_eq!(Vec::from_iter(field.tiles.iter().map(|tile| &tile.id)), ["b", "c", "a"]);

    std::fs::rename(&folder, &elsewhere).unwrap();
    let lost = machine.field_comes_to("word of the move", |field| field.head.problem.is_some());
    assert_says(&lost.head.problem.unwrap(), "trial has been moved or deleted");
    assert_eq!(lost.tiles.len(), 3);

    let Reply::Arranged(deleted) = machine.does(Step::Delete(Item::Board(BOARD.into()))) else { panic!("no undo") };
    std::fs::rename(&elsewhere, &folder).unwrap();
    machine.does(Command::Arrange { steps: deleted.undo, by: Actor::Owner });
    machine.field_comes_to("the folder's return", |field| field.head.problem.is_none());
    assert_eq!(machine.snapshot().boards.len(), 1);
}

#[test]
fn a_summary_that_is_no_runs_is_refused_by_name() {
    let machine = Machine::new();
    std::fs::write(machine.path("summary.json"), r#"{"loss": 0.1}"#).unwrap();
    assert_says(&machine.open(&machine.path("summary.json")).unwrap_err(), "summary.json: it is not a run's summary");
    assert!(machine.snapshot().boards.is_empty());
}

#[test]
fn a_replay_takes_the_place_of_the_last_unless_a_person_has_moved_that() {
    let machine = Machine::new();
    let (folder, options) = (machine.path("trial"), WriterOptions { disk_reserve: 0, shared: None });
    let run = writer(&folder);
    for id in ["a", "b"] {
        let info = WorldInfo { name: id.into(), ..Default::default() };
        let mut recording = Writer::create(&folder.join(format!("{id}.mcap")), &info, &options).unwrap();
        recording.append(&[reward(1.0)]).unwrap();
        recording.finish().unwrap();
        run.note(&episode(id)).unwrap();
    }
    run.note(&episode("lost")).unwrap();
    run.note(&Episode { recording: None, error: Some("no /home/someone/model.pt".into()), ..episode("bare") }).unwrap();
    machine.open(&folder).unwrap();
    for id in ["a", "b", "b", "a"] {
        let Ok(Reply::Run(reply)) = machine.replays(BOARD, id) else { panic!("no replay of {id}") };
        assert_eq!((machine.world_names(), machine.snapshot().boards.len()), (vec![id.to_owned()], 2));
        assert_eq!(reply["was_open"], false);
    }
    for (id, cause) in [("lost", "is not at"), ("bare", "kept no recording of episode bare"), ("z", "no episode \"z\"")]
    {
        assert_says(&machine.replays(BOARD, id).unwrap_err(), cause);
    }
    machine.does(Step::place(Item::World(machine.snapshot().worlds[0].id), Placement::default()));
    machine.replays(BOARD, "b").unwrap();
    assert_eq!(machine.world_names(), ["a", "b"]);

    // A copy shows the tiles, names no file of this machine, and opens none.
    let other = Machine::new();
    other.open(&machine.saves(&format!("all.{CANVAS_ENDING}"), false)).unwrap();
    let copy = other.field_comes_to("the copy", |field| field.tiles.len() == 4);
    assert!(copy.head.folder.is_none() && !copy.causes[0].contains("someone"));
    assert_says(&other.replays(BOARD, "a").unwrap_err(), "this is a copy of a field");
}
