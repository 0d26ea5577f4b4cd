//! Arranging boards, tabs and windows in the real window, judged by what the engine then holds.

use bevy::math::{DVec3, Vec2};
use canvas_model::{Command, End, Form, Geometry, Item, PlacedBoard, Snapshot, TabOrder, View};
use serde_json::json;

use crate::{
    call,
    desktop::{Desktop, Sandbox, wait_for},
    sandbox, skip,
    user::{User, lay_out},
};

const NAMES: [&str; 3] = ["alpha", "beta", "gamma"];
/// The middle of each of the first tabs.
const TABS: [&str; 3] = ["@175 22", "@280 22", "@390 22"];

fn with_three_boards(test: impl FnOnce(&Desktop, &Sandbox, User)) {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    for name in NAMES {
        let metric = |id| json!({"id": id, "type": "metric", "title": id, "data": {"value": 1}});
        let text =
            json!({"id": "text", "type": "markdown", "data": {"markdown": format!("About {name}\n\nA\n\nB\n\nC")}});
        call(
            &sandbox,
            "set_canvas",
            json!({"canvas_id": name, "blocks": [metric("x"), metric("y"), metric("z"), metric("w"), text]}),
        );
    }
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &[]) };
    user.window.settle();
    // Without Properties, what is selected does not change what is in sight.
    user.does("key ctrl+i");
    test(&desktop, &sandbox, user);
}

fn item(name: &str) -> Item {
    Item::Board(format!("tester/{name}"))
}

fn find<'a>(snapshot: &'a Snapshot, name: &str) -> &'a PlacedBoard {
    snapshot.boards.iter().find(|placed| placed.name() == name).unwrap()
}

fn tabs(snapshot: &Snapshot) -> Vec<Item> {
    snapshot.tabs.open.iter().map(|tab| tab.item.clone()).collect()
}

impl User<'_> {
    /// A point of a board, given its layout, as a place for [`Self::does`].
    fn on(&self, name: &str, point: impl FnOnce(&canvas_model::BoardLayout) -> Vec2, offset: Vec2) -> String {
        let placed = find(&self.sandbox.snapshot(), name).clone();
        let layout = lay_out(&placed).1;
        self.sees(placed.to_canvas(layout.size).transform_point3(point(&layout).as_dvec2().extend(0.0)), offset)
    }

    fn header(&self, name: &str, offset: Vec2) -> String {
        self.on(name, |_| Vec2::new(400.0, 28.0), offset)
    }

    /// In steps, so that each is seen in a frame of its own.
    pub fn drags(&self, from: &str, to: &str) -> Snapshot {
        self.does(from);
        self.does("mousedown 1");
        self.does("mousemove_relative 9 9");
        self.window.desktop.xdotool(&self.script(&format!("{to} sleep 0.5")));
        self.does("mouseup 1")
    }
}

#[test]
fn arrange_undo_reorder_pop_out_quit_and_find_all_as_it_was() {
    with_three_boards(|desktop, sandbox, user| {
        let start = user.does("@700 120 click 5 click 5");
        let position = |snapshot: &Snapshot, name| find(snapshot, name).placement.position;

        // A board that is dragged a little off its row snaps back into it.
        let nudged = user.drags(&user.header("gamma", Vec2::ZERO), &user.header("gamma", Vec2::new(40.0, 3.0)));
        let moved = position(&nudged, "gamma") - position(&start, "gamma");
        assert!(moved.x > 0.3 && moved.with_x(0.0).length() < 1e-9, "{moved}");
        let staggered = user.drags(&user.header("beta", Vec2::ZERO), &user.header("beta", Vec2::new(0.0, 150.0)));
        assert!(position(&staggered, "beta").z > position(&start, "beta").z + 1.0);

        // A box takes all three, and the palette stands them up as a wall.
        user.does("key Escape v");
        user.drags("@230 60", "@1270 560");
        user.does("key ctrl+k");
        let wall = user.does("key w a l l Return");
        for name in NAMES {
            assert!((find(&wall, name).placement.rotation * DVec3::Y).abs_diff_eq(DVec3::Y, 1e-9), "{name} is upright");
        }
        let placements =
            |snapshot: &Snapshot| snapshot.boards.iter().map(|placed| placed.placement).collect::<Vec<_>>();
        assert_eq!(placements(&user.does("key ctrl+z")), placements(&staggered));
        assert_eq!(placements(&user.does("key ctrl+z ctrl+z")), placements(&start));
        assert_eq!(placements(&user.does("key ctrl+shift+z ctrl+shift+z ctrl+shift+z")), placements(&wall));
        user.does("key ctrl+g");
        let grouped = user.does("key t r i o Return");
        assert_eq!(
            grouped.marks.groups.values().map(|g| (g.name.as_str(), g.members.len())).collect::<Vec<_>>(),
            [("trio", 3)]
        );

        // Tabs: the last goes first, and then the middle one is torn off.
        NAMES.iter().for_each(|name| _ = sandbox.client().call(Command::Tabs(TabOrder::Open(item(name)))).unwrap());
        assert_eq!(tabs(&user.drags(TABS[2], "@140 22")), ["gamma", "alpha", "beta"].map(item));
        let torn = user.drags(TABS[1], "@400 300");
        assert!(tabs(&torn) == ["gamma", "beta"].map(item) && torn.tabs.is_out(&item("alpha")));
        let popped_window = || desktop.xdotool("search --onlyvisible --name ^alpha.*Canvas$");
        let popped = wait_for("the popped-out window", popped_window);
        desktop.xdotool(&format!("windowsize {popped} 500 300 windowmove {popped} 850 560"));
        let geometry = || sandbox.snapshot().tabs.window(&item("alpha")).unwrap().geometry;
        wait_for("its place to be stored", || {
            geometry().filter(|at| at.size == [500, 300] && at.position.unwrap()[0] > 800)
        });
        let frame = |id: &str| {
            desktop.xdotool(&format!("getwindowgeometry {id}")).unwrap().split_once('\n').unwrap().1.to_owned()
        };
        let stood = frame(&popped);

        // It stays in sync.
        let row = || (600..860).step_by(4).flat_map(|y| desktop.pixels([870, y], 460)).collect::<Vec<_>>();
        wait_for("its board", || row().iter().any(|pixel| pixel[0] > 200).then_some(()));
        let is_red = |pixel: &[u8; 3]| pixel[0] > 200 && pixel[1] < 150;
        assert!(!row().iter().any(is_red));
        let alarm = json!({"type": "status", "title": "Build", "data": {"status": "error", "text": "FAILED"}});
        call(sandbox, "set_canvas", json!({"canvas_id": "alpha", "blocks": [alarm]}));
        wait_for("the update", || row().iter().any(is_red).then_some(()));

        desktop.xdotool(&format!("windowactivate --sync {}", user.window.id));
        let left = user.does(&format!("{} click 1 sleep 1", TABS[1]));
        assert_eq!(left.view.as_ref().unwrap().active_tab, Some(item("beta")));
        assert!(!user.window.log().contains("ERROR"), "{}", user.window.log());
        assert_eq!(user.quits(), Some(0));
        wait_for("both windows to close", || popped_window().is_none().then_some(()));
        canvas_gateway::stop(&sandbox.home()).unwrap();

        let user = User { sandbox, window: desktop.open(sandbox, &[]) };
        let popped = wait_for("the popped-out window again", popped_window);
        desktop.xdotool(&format!("windowactivate --sync {}", user.window.id));
        user.window.settle();
        let back = sandbox.snapshot();
        assert_eq!((placements(&back), &back.marks, &back.tabs), (placements(&left), &left.marks, &left.tabs));
        assert_eq!((back.view, frame(&popped)), (left.view, stood));

        desktop.xdotool(&format!("windowactivate --sync {popped} key alt+F4"));
        wait_for("it to be a tab again", || {
            (tabs(&sandbox.snapshot()) == ["gamma", "beta", "alpha"].map(item)).then_some(())
        });
    });
}

#[test]
fn cards_notes_arrows_and_search() {
    with_three_boards(|_, sandbox, user| {
        let top =
            |card: usize| move |layout: &canvas_model::BoardLayout| layout.cards[card].min + Vec2::new(150.0, 10.0);
        let order = |snapshot: &Snapshot, name| {
            let shown = find(snapshot, name).shown();
            shown
                .iter()
                .map(|one| one.origin.map_or(&one.component.id, |home| &home.component).clone())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let left_of = |name, card: usize| user.on(name, |layout| layout.cards[card].min + 30.0, Vec2::ZERO);
        assert_eq!(
            order(&user.drags(&user.on("alpha", top(2), Vec2::ZERO), &left_of("alpha", 0)), "alpha"),
            "z x y w text"
        );
        let moved = user.drags(&user.on("alpha", top(0), Vec2::ZERO), &left_of("beta", 1));
        assert_eq!([order(&moved, "alpha"), order(&moved, "beta")], ["x y w text", "x z y z w text"]);
        let out = user.drags(&user.on("gamma", top(0), Vec2::ZERO), "@700 560");
        let alone = out.boards.iter().find(|placed| placed.form == Form::Card).unwrap();
        assert_eq!(alone.guests[0].origin.as_ref().unwrap().board, "tester/gamma");
        assert_eq!(user.does("key ctrl+z").boards.len(), 3);

        user.does("@420 580 key n");
        let noted = user.does("key w h y Escape");
        let note = noted.boards.iter().find(|placed| placed.form == Form::Note).unwrap();
        assert_eq!((note.title(), &note.guests[0].component.data["markdown"]), ("why", &json!("why")));
        user.does("key Escape shift+l");
        let arrows = user
            .drags(&user.on(note.name(), |layout| layout.size / 2.0, Vec2::ZERO), &user.header("beta", Vec2::ZERO))
            .marks
            .arrows;
        let ends = [End::Edge(Item::Board(note.board.id.clone())), End::Edge(item("beta"))];
        assert_eq!(arrows.into_values().map(|arrow| arrow.ends).collect::<Vec<_>>(), [ends]);

        user.does(&format!("{} click 1", user.header("alpha", Vec2::ZERO)));
        assert_eq!(find(&user.does("key ctrl+c @800 560 key ctrl+v"), "alpha-copy").title(), "alpha copy");
        assert_eq!(user.does("key Delete").boards.len(), 4);

        user.does("key ctrl+k");
        let found = user.does("key a b o u t space g a m m a Return");
        assert_eq!(found.view.unwrap().active_tab, Some(item("gamma")));
        crate::run(sandbox, &["open", "agent-canvas://dashboard/tester/beta"]);
        wait_for("the link to be followed", || (user.view().active_tab == Some(item("beta"))).then_some(()));
    });
}

#[test]
fn a_window_whose_monitor_has_gone_opens_in_sight() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    call(&sandbox, "canvas_push", json!({"canvas_id": "far", "type": "metric", "data": {"value": 1}}));
    let gone = Geometry { position: Some([5000, -2000]), size: [3000, 2000] };
    let view = View { window_position: gone.position, ..Default::default() };
    for command in [TabOrder::PopOut(item("far")), TabOrder::Remember(item("far"), gone)]
        .map(Command::Tabs)
        .into_iter()
        .chain([Command::SaveView(view)])
    {
        sandbox.client().call(command).unwrap();
    }
    let _window = desktop.open(&sandbox, &[]);
    let is_in_sight = |[x, y]: [i32; 2], [width, _]: [u32; 2]| x >= 0 && y >= 0 && x + width as i32 <= 1410;
    wait_for("both windows to be in sight", || {
        let now = sandbox.snapshot();
        let (view, popped) = (now.view?, now.tabs.windows[0].geometry?);
        (is_in_sight(view.window_position?, view.window_size?) && is_in_sight(popped.position?, popped.size))
            .then_some(())
    });
}
