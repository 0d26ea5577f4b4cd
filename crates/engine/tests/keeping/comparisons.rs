//! Comparisons, and the worlds and files that they make.

use canvas_runs::{Choice, Episode, Summary};
use glam::DVec3;

use super::*;

/// Three episodes, all of which the second run fails.
fn compares(machine: &Machine) -> String {
    let [a, b] = [("old", 1), ("new", 0)].map(|(name, success)| {
        let episode = |id: usize| Episode {
            episode_id: id.to_string(),
            positions: vec![DVec3::ZERO, DVec3::X, DVec3::new(2.0, 0.0, success as f64)],
            actions: vec![Choice::Number(1), Choice::Number(success)],
            metrics: [("success".into(), Some(success as f64))].into(),
            ..Episode::default()
        };
        std::fs::create_dir_all(machine.path(name)).unwrap();
        Summary { episodes: (0..3).map(episode).collect(), ..Summary::default() }.write(&machine.path(name)).unwrap();
        machine.path(name)
    });
    let Reply::Run(reply) = machine.does(Command::Run(RunOrder::Compare { a, b })) else { panic!("no board") };
    reply["board"].as_str().unwrap().into()
}

fn contrast(machine: &Machine, board: &str, id: usize) -> Outcome {
    let episode = EpisodeKey { scene: String::new(), id: id.to_string() };
    let outcome = machine.call(Command::Run(RunOrder::Contrast { board: board.into(), episode }));
    wait_for("the frames", || machine.snapshot().tasks.is_empty().then_some(()));
    outcome
}

#[test]
fn going_through_episodes_leaves_one_world_and_one_file_also_after_a_restart() {
    let mut machine = Machine::new();
    let board = compares(&machine);
    assert_eq!((compares(&machine), machine.snapshot().boards.len()), (board.clone(), 1));
    let holds_only = |machine: &Machine, id: usize| {
        let [world] = &machine.snapshot().worlds[..] else { panic!("{:?}", machine.snapshot().worlds) };
        let contrast = world.contrast.as_ref().unwrap();
        assert_eq!((contrast.episode.id.clone(), contrast.parting), (id.to_string(), Some(1)));
        let files = world.recording.parent().unwrap().read_dir().unwrap().map(|file| file.unwrap().path());
        assert_eq!(Vec::from_iter(files), std::slice::from_ref(&world.recording));
        assert_eq!(world.recorded_bytes, world.recording.metadata().unwrap().len());
        world.id
    };
    for id in [0, 1] {
        contrast(&machine, &board, id).unwrap();
        holds_only(&machine, id);
    }
    assert_says(&contrast(&machine, &board, 7).unwrap_err(), "share no episode \"7\"");
    machine.does(Step::Delete(Item::World(holds_only(&machine, 1))));
    contrast(&machine, &board, 0).unwrap();
    machine.restart(Options::default());
    holds_only(&machine, 0);
    contrast(&machine, &board, 2).unwrap();
    holds_only(&machine, 2);
}

#[test]
fn a_comparison_from_a_canvas_file_is_shown_and_reads_no_folder() {
    let (machine, other) = (Machine::new(), Machine::new());
    let board = compares(&machine);
    contrast(&machine, &board, 0).unwrap();
    other.open(&machine.saves("both.canvas", false)).unwrap();
    let Snapshot { boards, worlds, .. } = other.snapshot();
    assert_eq!((boards[0].title(), worlds[0].contrast.as_ref().unwrap().parting), ("new against old", Some(1)));
    assert_says(&contrast(&other, &boards[0].board.id, 1).unwrap_err(), "compare the runs again");
    let missing = RunOrder::Compare { a: machine.path("old"), b: machine.path("absent") };
    assert_says(&machine.call(Command::Run(missing)).unwrap_err(), "absent");
}
