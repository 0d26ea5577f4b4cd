//! Boards, marks and tabs on their way from one home to another.

use std::path::Path;

use canvas_engine::{Engine, Options};
use canvas_model::*;
use glam::DVec3;
use serde_json::json;

use crate::{Machine, card, holds};

const CI: &str = "bot/ci";
const CAMERA: Orbit = Orbit { focus: DVec3::X, yaw: 0.1, pitch: 0.7, radius: 9.0 };

/// One of everything.
pub fn furnished() -> Machine {
    let machine = Machine::new();
    let world = machine.records("kitchen");
    let board = Board { id: format!("world-{}-board-0", world.0), columns: 6, ..Default::default() };
    machine.does(Command::PutBoard { board, world: Some(world) });
    machine.does(Command::FinishWorld(world));
    machine.keeps(CI, json!({"prompt": "SECRET prompt", "schedule": "07:00", "event": "push"}));
    let actions =
        json!([{"label": "A", "_assignment": "SECRET one"}, {"label": "B", "tier": 1, "scope": "SECRET two"}]);
    machine.puts(CI, card("buttons", "card", json!({"actions": actions})));
    machine.puts(CI, card("plans", "table", json!({"rows": [{"tier": "gold", "scope": "global"}]})));
    let media = [("/home/someone/plot.png".into(), Ok("data:image/png;base64,".into()))].into();
    let anchor = Some(Anchor { world: format!("#{}", world.0), pose: None, point: DVec3::ZERO });
    machine.puts(CI, Component { media, anchor, ..card("plot", "image", json!({"src": "/home/someone/plot.png"})) });
    let (ci, note) = (Item::Board(CI.into()), Item::Board("note".into()));
    let placement = Placement { position: DVec3::new(-3.0, 1.0, 2.0), scale: 0.3, ..Default::default() };
    let steps = vec![
        Step::NewBoard { id: "note".into(), name: "Note".into(), form: Form::Note, columns: 4, placement },
        Step::MoveCard { card: CardId { board: CI.into(), component: "m".into() }, to: Spot::end_of("note") },
        Step::Pin { board: CI.into(), pinned: true },
        Step::Audience { board: CI.into(), audience: Audience::Roster },
        Step::SetLook { world, look: WorldLook { cut: Cut::At(1.5), ..Default::default() } },
        Step::Group("g".into(), Some(Group { name: "All".into(), members: vec![ci.clone(), Item::World(world)] })),
        Step::Arrow("a".into(), Some(Arrow { ends: [End::Edge(note), End::At(DVec3::Z)], label: "see".into() })),
        Step::Bookmark(
            "b".into(),
            Some(Bookmark { name: "Here".into(), viewpoint: Viewpoint { camera: CAMERA, moment: Some((world, 7)) } }),
        ),
    ];
    machine.does(Command::Arrange { steps, by: Actor::Owner });
    machine.does(Command::Tabs(TabOrder::PopOut(Item::World(world))));
    let playheads = [(world.0, 7)].into();
    machine.does(Command::SaveView(View {
        camera: Some(CAMERA),
        playheads,
        window_size: Some([9, 9]),
        ..Default::default()
    }));
    machine
}

/// What [`furnished`] becomes in an empty home, having been saved with its prompts.
fn assert_furnished(machine: &Machine) {
    let Snapshot { worlds, boards, marks, tabs, view, .. } = machine.snapshot();
    let (ci, note, world) = (machine.board(CI), machine.board("note"), &worlds[0]);
    assert_eq!((worlds.len(), boards.len(), world.info.name.as_str(), world.look.cut), (1, 3, "kitchen", Cut::At(1.5)));
    assert_eq!(canvas_recording::Recording::open(&world.recording).unwrap().messages(), 2);
    assert_eq!(
        (note.placement.position, note.form, &ci.lent[..]),
        (DVec3::new(-3.0, 1.0, 2.0), Form::Note, &["m".into()][..])
    );
    assert_eq!(ci.refreshed.offered.unwrap().prompt, "SECRET prompt");
    assert_eq!(
        (marks.groups["g"].members.len(), marks.arrows.len(), marks.bookmarks["b"].viewpoint.camera),
        (2, 1, CAMERA)
    );
    assert_eq!(
        tabs.open.into_iter().map(|tab| tab.item).collect::<Vec<_>>(),
        [Item::Board(CI.into()), Item::World(world.id)]
    );
    assert_eq!(view, Some(View { camera: Some(CAMERA), playheads: [(world.id.0, 7)].into(), ..Default::default() }));
}

#[test]
fn an_empty_home_gets_the_canvas_as_it_was_saved() {
    let (here, mut there) = (furnished(), Machine::new());
    let window = there.engine().handle.connect();
    there.open(&here.saves("all.canvas", true)).unwrap();
    let is_invitation = |message| matches!(message, Message::Event { event: Event::Invited(_), .. });
    assert!(window.messages.try_iter().any(is_invitation));
    let places =
        |machine: &Machine| machine.snapshot().boards.iter().map(|placed| placed.placement).collect::<Vec<_>>();
    assert_eq!(places(&there), places(&here));
    drop(here);
    there.restart(Options::default());
    assert_furnished(&there);
}

#[test]
fn a_released_file_opens_whole() {
    let file = Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap()).join("tests/released/version-1.canvas");
    let machine = Machine::new();
    machine.open(&file).unwrap();
    assert_furnished(&machine);
    let about = Engine::describe_canvas_file(&file).unwrap();
    assert_eq!(
        [&about["format_version"], &about["notes"], &about["worlds"]],
        [&json!(1), &json!(1), &json!({"#1": "kitchen"})]
    );
}

#[test]
fn opening_overwrites_nothing_and_references_follow_the_new_names() {
    let machine = furnished();
    let (file, before) = (machine.saves("all.canvas", false), machine.snapshot());
    machine.open(&file).unwrap();
    let after = machine.snapshot();
    assert!(before.boards.iter().all(|placed| after.boards.contains(placed)) && after.worlds[0] == before.worlds[0]);
    let (world, copy, note) = (after.worlds[1].id, machine.board("bot/ci-2"), machine.board("my-note"));
    assert_eq!(machine.board(&format!("world-{}-board-0", world.0)).world, Some(world));
    assert_eq!(note.guests[0].origin.as_ref().unwrap().board, "bot/ci-2");
    assert_eq!(copy.board.component("plot").unwrap().anchor.as_ref().unwrap().world, format!("#{}", world.0));
    assert_eq!(after.marks.groups["g-2"].members, [Item::Board("bot/ci-2".into()), Item::World(world)]);
    assert!(after.tabs.has(&Item::Board("bot/ci-2".into())) && after.tabs.has(&Item::World(world)));

    let shift = note.placement.position - machine.board("note").placement.position;
    assert_eq!(after.marks.arrows["a-2"].ends, [End::Edge(Item::Board("my-note".into())), End::At(DVec3::Z + shift)]);
    let across = |placed: &PlacedBoard| placed.canvas_bounds(BoardLayout::rough_size(&placed.board));
    let right = before.boards.iter().map(|placed| across(placed).max.x).fold(f64::MIN, f64::max);
    assert!(after.boards.iter().all(|placed| before.boards.contains(placed) || across(placed).min.x > right));
    assert_eq!(after.view.unwrap().window_size, Some([9, 9]));
}

#[test]
fn prompts_and_this_machines_paths_stay_behind() {
    let machine = furnished();
    let child = json!({"actions": [{"label": "C", "_assignment": "Go", "context": "SECRET three"}]}).to_string();
    machine.puts(CI, card("nested", "layout", json!({"children": [{"type": "card", "data": child}]})));
    let (plain, full) = (machine.saves("plain.canvas", false), machine.saves("full.canvas", true));
    assert!(!holds(&plain, "SECRET") && holds(&plain, "global"));
    assert!(["SECRET prompt", "SECRET one", "SECRET two"].iter().all(|secret| holds(&full, secret)));
    assert!(!holds(&full, "/home/someone") && !holds(&full, machine.path("").to_str().unwrap()));
    machine.open(&plain).unwrap();
    let plot = machine.board("bot/ci-2").board.component("plot").cloned().unwrap();
    assert!(plot.media[plot.data["src"].as_str().unwrap()].is_ok());
}

#[test]
fn nothing_arrives_armed() {
    let (here, there) = (furnished(), Machine::new());
    there.open(&here.saves("all.canvas", true)).unwrap();
    let placed = there.board(CI);
    let expected = Keeping { saved: Some(Saved::default()), pin_suggested: true, ..Default::default() };
    assert_eq!((placed.keeping, placed.audience), (expected, Audience::Operator));
    there.passes(2000);
    there.does(Command::Refresh(RefreshOrder::Event { name: "push".into(), agent: None }));
    assert_eq!(there.reads(CI), []);
    there.refreshes(CI);
    assert!(there.reads(CI)[0].0.starts_with("Bring the board"));
    assert!(!holds(&there.saves("again.canvas", false), "SECRET"));

    there.does(Step::Schedule { board: CI.into(), refresh: placed.refreshed.offered.map(|offered| *offered) });
    assert!(there.state(CI).next.is_some() && there.state(CI).offered.is_none());
}
