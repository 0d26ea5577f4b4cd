//! A person's edits, through a real engine and store.

use canvas_engine::{Engine, Home, Options};
use canvas_model::*;
use glam::DVec3;
use serde_json::json;

struct Bench {
    engine: Option<Engine>,
    folder: tempfile::TempDir,
}

fn metric(id: &str, value: u32) -> Component {
    Component { id: id.into(), kind: "metric".into(), data: json!({ "value": value }).into(), ..Default::default() }
}

fn card(board: &str, component: &str) -> CardId {
    CardId { board: board.into(), component: component.into() }
}

fn board(id: &str) -> Item {
    Item::Board(id.into())
}

fn at(x: f64) -> Placement {
    Placement { position: DVec3::X * x, ..Default::default() }
}

fn loose(id: &str) -> Step {
    Step::NewBoard { id: id.into(), name: "Loose".into(), form: Form::Card, columns: 3, placement: at(-9.0) }
}

impl Bench {
    /// With the boards `a/one` and `a/two`, each of the cards `x`, `y` and `z`.
    fn new() -> Self {
        let mut bench = Self { engine: None, folder: tempfile::tempdir().unwrap() };
        bench.restart();
        bench.set("one", &["x", "y", "z"], 1);
        bench.set("two", &["x", "y", "z"], 2);
        bench
    }

    fn restart(&mut self) {
        self.engine.take().into_iter().for_each(|engine| engine.stop().unwrap());
        self.engine = Some(Engine::start(&Home::at(self.folder.path()), Options::default()).unwrap());
    }

    fn call(&self, command: Command) -> Outcome {
        self.engine.as_ref().unwrap().handle.call(command)
    }

    fn act(&self, canvas: &str, act: Act) -> Outcome {
        self.call(Command::Agent(AgentCall { agent: "a".into(), canvas: Some(canvas.into()), act }))
    }

    fn set(&self, canvas: &str, ids: &[&str], value: u32) {
        let components = ids.iter().map(|id| metric(id, value)).collect();
        self.act(canvas, Act::Set { title: None, template: None, audience: None, components }).unwrap();
    }

    fn update(&self, canvas: &str, id: &str, value: u32) {
        let data = Some(DataUpdate::Merge(json!({ "value": value }).into()));
        self.act(canvas, Act::Update(Update { id: id.into(), data, ..Default::default() }.into())).unwrap();
    }

    /// Returns what undoes them.
    fn edit(&self, steps: Vec<Step>) -> Result<Vec<Step>, String> {
        match self.call(Command::Arrange { steps, by: Actor::Owner })? {
            Reply::Arranged(arranged) => Ok(arranged.undo),
            other => panic!("{other:?}"),
        }
    }

    fn snapshot(&self) -> Snapshot {
        match self.engine.as_ref().unwrap().handle.connect().messages.recv().unwrap() {
            Message::Event { event: Event::Snapshot(snapshot), .. } => *snapshot,
            other => panic!("{other:?}"),
        }
    }

    fn placed(&self, id: &str) -> PlacedBoard {
        self.snapshot().boards.into_iter().find(|placed| placed.board.id == id).unwrap()
    }

    /// As `x=1`, where a guest has the id that its agent gave it.
    fn shown(&self, id: &str) -> String {
        let placed = self.placed(id);
        let name = |shown: Shown| {
            format!(
                "{}={}",
                shown.origin.map_or(&shown.component.id, |home| &home.component),
                shown.component.data["value"]
            )
        };
        placed.shown().into_iter().map(name).collect::<Vec<_>>().join(" ")
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.engine.take().map(Engine::stop);
    }
}

#[test]
fn an_agents_writes_move_nothing_that_a_person_placed() {
    let mut bench = Bench::new();
    let first = Spot { board: "a/one".into(), beside: Some(("x".into(), false)) };
    let narrowed = Step::Columns { board: "a/one".into(), columns: 8, by_person: true };
    bench
        .edit(vec![
            Step::place(board("a/one"), at(50.0)),
            narrowed,
            Step::MoveCard { card: card("a/one", "z"), to: first },
        ])
        .unwrap();
    bench.set("one", &["x", "new", "y", "z"], 3);
    assert!(bench.act("one", Act::Place(Placing { position: Some(DVec3::ZERO), ..Default::default() })).is_err());
    assert!(bench.act("one", Act::Place(Placing { columns: Some(20), ..Default::default() })).is_err());
    bench.restart();
    assert_eq!(bench.shown("a/one"), "z=3 x=3 new=3 y=3");
    assert_eq!((bench.placed("a/one").placement, bench.placed("a/one").board.columns), (at(50.0), 8));
}

#[test]
fn a_card_that_is_taken_elsewhere_stays_live_and_stays_there() {
    let mut bench = Bench::new();
    let to = Spot { board: "a/two".into(), beside: Some(("x".into(), true)) };
    bench.edit(vec![Step::MoveCard { card: card("a/one", "y"), to }]).unwrap();
    bench.update("one", "y", 7);
    assert_eq!([bench.shown("a/one"), bench.shown("a/two")], ["x=1 z=1", "x=2 y=7 y=2 z=2"]);

    bench.set("two", &["x", "z"], 4);
    bench.set("one", &["x"], 5);
    assert_eq!(bench.shown("a/two"), "x=4 z=4", "its agent has removed it");
    bench.restart();
    bench.set("one", &["y", "x"], 6);
    assert_eq!([bench.shown("a/one"), bench.shown("a/two")], ["x=6", "x=4 y=6 z=4"]);

    let undo = bench.edit(vec![Step::Delete(board("a/two"))]).unwrap();
    assert_eq!(bench.shown("a/one"), "y=6 x=6", "it goes home when its host goes");
    bench.update("one", "y", 8);
    bench.edit(undo).unwrap();
    bench.edit(vec![Step::Delete(board("a/one"))]).unwrap();
    assert_eq!(bench.shown("a/two"), "x=4 y=8 z=4", "it outlives its own board");
}

#[test]
fn a_card_on_its_own_leaves_nothing_behind_when_it_goes_home() {
    let bench = Bench::new();
    bench.edit(vec![loose("mine"), Step::MoveCard { card: card("a/one", "x"), to: Spot::end_of("mine") }]).unwrap();
    bench.update("one", "x", 9);
    assert_eq!(bench.shown("mine"), "x=9");
    let guest = bench.placed("mine").guests[0].component.id.clone();
    bench.edit(vec![Step::MoveCard { card: card("mine", &guest), to: Spot::end_of("a/one") }]).unwrap();
    assert_eq!((bench.shown("a/one").as_str(), bench.snapshot().boards.len()), ("y=1 z=1 x=9", 2));
}

#[test]
fn restoring_a_deleted_board_over_a_new_one_brings_back_its_pin() {
    let bench = Bench::new();
    bench.edit(vec![Step::Pin { board: "a/one".into(), pinned: true }]).unwrap();
    let pinned = bench.placed("a/one");
    bench.act("one", Act::Clear).unwrap();
    // A board is told from the one before it by the millisecond in which it was made.
    std::thread::sleep(std::time::Duration::from_millis(2));
    bench.set("one", &["x"], 5);
    let Ok(Reply::Library(LibraryReply::Versions(versions))) =
        bench.call(Command::Library(LibraryOrder::Versions("a/one".into())))
    else {
        panic!()
    };
    let undo = bench.edit(vec![Step::Restore { board: "a/one".into(), number: versions[0].number }]).unwrap();
    assert_eq!(bench.placed("a/one"), pinned);
    bench.edit(undo).unwrap();
    assert_eq!((bench.shown("a/one").as_str(), bench.placed("a/one").keeping.pinned), ("x=5", false));
}

#[test]
fn a_list_with_one_bad_step_changes_nothing() {
    let bench = Bench::new();
    let before = bench.snapshot();
    let steps = vec![Step::Delete(board("a/one")), loose("mine"), Step::place(board("nobody"), at(1.0))];
    assert!(bench.edit(steps).unwrap_err().contains("nobody"));
    assert!(bench.edit(vec![Step::place(board("a/one"), at(f64::NAN))]).is_err());
    assert_eq!(bench.snapshot(), before);
}

#[test]
fn copies_bring_their_group_and_their_arrow() {
    let bench = Bench::new();
    let (members, ends) =
        (vec![board("a/one"), board("a/two")], [End::Edge(board("a/one")), End::Edge(board("a/two"))]);
    let group = Step::Group("g".into(), Some(Group { name: "Both".into(), members: members.clone() }));
    bench.edit(vec![group, Step::Arrow("r".into(), Some(Arrow { ends, label: String::new() }))]).unwrap();
    bench.edit(members.into_iter().map(|item| Step::Duplicate { item, placement: at(30.0) }).collect()).unwrap();
    bench.update("one", "x", 9);
    let (marks, copies) = (bench.snapshot().marks, [board("a/one-copy"), board("a/two-copy")]);
    assert_eq!(marks.groups.values().filter(|group| group.members == copies).count(), 1);
    assert_eq!(marks.arrows.values().filter(|arrow| arrow.ends == copies.clone().map(End::Edge)).count(), 1);
    assert_eq!(bench.shown("a/one-copy"), "x=1 y=1 z=1");
}

fn random_steps(random: &mut fastrand::Rng, now: &Snapshot) -> Vec<Step> {
    let mut pick = || {
        let placed = random.choice(&now.boards).unwrap();
        let shown = random.choice(placed.shown()).map(|shown| shown.component.id);
        card(&placed.board.id, &shown.unwrap_or_default())
    };
    let (one, other) = (pick(), pick());
    let (id, item, place) = (one.board.clone(), board(&one.board), at(random.f64()));
    let (to, name) =
        (Spot { board: other.board, beside: Some((other.component, random.bool())) }, random.u32(..).to_string());
    match random.u8(..11) {
        0 => vec![Step::place(item, place)],
        1..=3 => vec![Step::MoveCard { card: one, to }],
        4 => vec![Step::CopyCard { card: one, to }],
        5 => vec![loose(&name), Step::MoveCard { card: one, to: Spot::end_of(&name) }],
        6 => vec![Step::Duplicate { item, placement: place }],
        7 if now.boards.len() > 2 => vec![Step::Delete(item)],
        8 => vec![Step::Pin { board: id, pinned: random.bool() }],
        9 => vec![Step::RemoveCard(one)],
        _ => vec![Step::Group(name.clone(), Some(Group { name, members: vec![item] }))],
    }
}

#[test]
fn any_edits_can_be_undone_and_redone_and_outlast_the_engine() {
    for seed in 0..8 {
        let (mut bench, mut random) = (Bench::new(), fastrand::Rng::with_seed(seed));
        let state = |bench: &Bench| (bench.snapshot().boards, bench.snapshot().marks);
        let (mut states, mut undos) = (vec![state(&bench)], Vec::new());
        for _ in 0..30 {
            if let Ok(undo) = bench.edit(random_steps(&mut random, &bench.snapshot())) {
                states.push(state(&bench));
                undos.push(undo);
            }
        }
        assert!(undos.len() > 15, "seed {seed}");
        let (last, mut redos) = (states.pop().unwrap(), Vec::new());
        bench.restart();
        assert_eq!(state(&bench), last, "seed {seed}");
        while let Some((undo, before)) = undos.pop().zip(states.pop()) {
            redos.push(bench.edit(undo).unwrap());
            assert_eq!(state(&bench), before, "seed {seed}, undoing {}", undos.len());
        }
        redos.into_iter().rev().for_each(|redo| _ = bench.edit(redo).unwrap());
        assert_eq!(state(&bench), last, "seed {seed}");
    }
}

#[test]
fn a_worlds_tab_window_and_live_card_go_on_to_its_next_episode() {
    let bench = Bench::new();
    let open = || {
        bench.act("one", Act::World(WorldAct::Open(WorldInfo { name: "room".into(), ..Default::default() }))).unwrap();
        bench.snapshot().worlds[0].id
    };
    let first = open();
    let add = Step::AddCard { component: metric("", 0), world: Some(first), to: Spot::end_of("mine") };
    bench.edit(vec![loose("mine"), add, Step::place(Item::World(first), at(40.0))]).unwrap();
    bench.call(Command::Tabs(TabOrder::PopOut(Item::World(first)))).unwrap();
    let second = open();
    let now = bench.snapshot();
    assert!(first != second && now.tabs.is_out(&Item::World(second)) && now.worlds[0].placement == at(40.0));
    assert_eq!(bench.placed("mine").guests[0].world, Some(second));
}

#[test]
fn a_link_reaches_only_the_canvas_and_the_homes_recordings() {
    let bench = Bench::new();
    let follow = |link: &str| bench.call(Command::Navigate(Address::parse(link).unwrap()));
    let sight = Sight::Board { id: "a/one".into(), component: Some("y".into()) };
    assert_eq!(follow("agent-canvas://dashboard/one?card=y"), Ok(Reply::Shown(sight, false)));

    let info = WorldInfo { name: "walk".into(), ..Default::default() };
    let Ok(Reply::World(world)) = bench.call(Command::OpenWorld { info, record_to: None }) else { panic!() };
    bench.call(Command::FinishWorld(world)).unwrap();
    let recording = bench.snapshot().worlds[0].recording.clone();
    bench.edit(vec![Step::Delete(Item::World(world))]).unwrap();
    let outside = bench.folder.path().join("outside.mcap");
    std::fs::copy(&recording, &outside).unwrap();
    for name in ["../outside.mcap", "..%2Foutside.mcap", outside.to_str().unwrap()] {
        assert!(follow(&format!("agent-canvas://recording/{name}")).unwrap_err().contains("neither"), "{name}");
    }
    assert_eq!(bench.snapshot().worlds, []);
    let shown = follow(&format!("agent-canvas://recording/{}?t=2", recording.file_name().unwrap().display()));
    let world = bench.snapshot().worlds[0].id;
    assert_eq!(shown, Ok(Reply::Shown(Sight::Moment { world, look: None, seconds: Some(2.0) }, false)));
}
