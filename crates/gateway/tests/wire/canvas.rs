//! What a stream puts on the canvas.

use super::*;

fn cards(board: &PlacedBoard) -> Vec<&str> {
    board.board.components.iter().map(|card| card.id.as_str()).collect()
}

#[test]
fn episodes_of_one_name_share_a_place() {
    let bench = Bench::new();
    let mut worker = bench.worker(1);
    let mut recordings = vec![worker.open(0, "house")];
    worker.log(0, json!([scalar(0)]));
    worker.close(0);
    let (world, board) = (bench.world().id, bench.snapshot().boards[0].board.id.clone());
    let placement = |scale| Placement { scale, ..Default::default() };
    let look = WorldLook { cut: Cut::Off, ..Default::default() };
    bench.call(Step::place(Item::World(world), placement(2.0)).into());
    bench.call(Step::place(Item::Board(board), placement(3.0)).into());
    bench.call(Step::SetLook { world, look: look.clone() }.into());

    for episode in 1..4 {
        recordings.push(worker.open(episode, "house"));
        worker.log(episode, json!([scalar(episode)]));
        worker.close(episode);
    }
    let (world, boards) = (bench.world(), bench.snapshot().boards);
    assert_eq!((world.placement, world.look, &world.recording), (placement(2.0), look, &recordings[3]));
    assert_eq!((boards.len(), boards[0].placement, boards[0].world), (1, placement(3.0), Some(world.id)));
    assert_eq!(recordings.iter().map(|file| steps(file)).collect::<Vec<_>>(), [[0], [1], [2], [3]]);
}

#[test]
fn a_live_world_keeps_its_place_and_an_error_cuts_one_short() {
    let bench = Bench::new();
    let (mut first, mut second) = (bench.worker(1), bench.worker(2));
    assert_ne!(first.open(1, "house"), second.open(1, "house"));
    first.numbered(json!({"type": "close", "world": 1, "error": "ValueError: no goal\nand more"}), &[]);
    first.settle();
    let statuses: Vec<_> = bench.snapshot().worlds.into_iter().map(|world| world.status).collect();
    assert_eq!(statuses, [WorldStatus::Stopped("ValueError: no goal".into()), WorldStatus::Live]);
}

#[test]
fn a_worker_is_told_once_that_its_world_was_closed() {
    let bench = Bench::new();
    let mut worker = bench.worker(1);
    let recording = worker.open(1, "house");
    worker.log(1, json!([scalar(0)]));
    worker.settle();
    bench.call(Step::Delete(Item::World(bench.world().id)).into());
    (1..4).for_each(|step| worker.log(1, json!([scalar(step)])));
    assert_eq!(worker.settle(), ["house is no longer recorded: it was taken off the canvas"]);
    assert!(Recording::open(&recording).unwrap().finished && steps(&recording) == [0]);

    let mut worker = bench.worker(1);
    worker.log(1, json!([scalar(4)]));
    worker.close(1);
    assert_eq!(bench.snapshot().worlds, []);
}

#[test]
fn the_board_grows_with_the_layers_until_the_worker_brings_its_own() {
    let bench = Bench::new();
    let mut worker = bench.worker(1);
    worker.open(1, "house");
    let mut boards_after = |entry: Value| {
        worker.log(1, json!([entry]));
        assert_eq!(worker.settle(), [""; 0]);
        bench.snapshot().boards
    };
    let dot = |path| image(path, 1, json!({"bin": [1, 2, 3]}));
    let first = boards_after(scalar(0)).remove(0);
    assert_eq!(cards(&first), ["metric-0", "chart-0"]);
    let second = boards_after(dot("rgb")).remove(0);
    assert_eq!((cards(&second), second.placement), (vec!["image-0", "metric-0", "chart-0"], first.placement));

    let own = json!({"id": "mine", "title": "Mine", "columns": 6, "components": [{"id": "own", "type": "metric"}]});
    boards_after(row("board", 0, json!({"board": own})));
    let boards = boards_after(dot("later"));
    assert_eq!((boards.len(), cards(&boards[0])), (1, vec!["own"]));
    bench.call(Step::Delete(Item::Board(first.board.id)).into());
    assert_eq!(boards_after(row("board", 1, json!({"board": own}))), []);
}

#[test]
fn a_recording_without_a_board_opens_with_one() {
    let bench = Bench::new();
    let mut worker = bench.worker(1);
    let path = worker.open(1, "house");
    worker.log(1, json!([scalar(0)]));
    worker.close(1);
    bench.call(Step::Delete(Item::World(bench.world().id)).into());
    bench.call(Command::OpenFile { path, up: None, reading: None });
    assert_eq!(cards(&bench.snapshot().boards[0]), ["metric-0", "chart-0"]);
}
