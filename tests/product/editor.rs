//! The graph editor in the real window: every button and key reaches it, and none of its keys reaches the canvas.

use canvas_graph::board::{GraphBoard, Verdict};
use serde_json::json;

use crate::{
    desktop::{Desktop, wait_for},
    sandbox, skip,
    user::User,
};

#[test]
fn a_person_builds_runs_and_allows_in_the_editor() {
    let Ok(desktop) = Desktop::start().map_err(skip) else { return };
    let sandbox = sandbox();
    let hook = json!({"event": "GraphStart", "command": "true"});
    let empty = json!({"name": "Mine", "nodes": [], "edges": [], "hooks": [hook]});
    std::fs::write(sandbox.path("mine.json"), empty.to_string()).unwrap();
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &["open", "mine.json"]) };
    let board = || {
        sandbox
            .snapshot()
            .boards
            .iter()
            .find_map(|placed| GraphBoard::read(&placed.board.component("graph")?.data).ok())
    };
    let until = |what: &str, holds: &dyn Fn(&GraphBoard) -> bool| wait_for(what, || board().filter(holds));
    until("the graph's board", &|_| true);
    user.window.fall_asleep();

    // A double click, and then a wire from the new node's first output into nothing.
    user.does("@400 300 click --repeat 2 --delay 0 1");
    user.does("key c o n s t a n t Return");
    until("a node", &|board| board.graph.nodes.len() == 1);
    user.does("@600 347 mousedown 1 @800 420 mouseup 1");
    user.does("key o u t p u t Return");
    until("a wired node", &|board| board.graph.edges.len() == 1);

    let camera = user.view().camera;
    user.does("@400 440 key ctrl+a ctrl+c");
    user.does("key ctrl+v");
    until("the pasted nodes", &|board| board.graph.edges.len() == 2);
    user.does("key Delete ctrl+z ctrl+z s d x");
    let undone = until("the undoing", &|board| board.can_redo && board.revision == 6);
    assert_eq!(undone.graph.nodes.len(), 2);
    // The middle button pans the graph, so the node is no longer where it was; the right one opens its menu there.
    user.does("@480 316 mousedown 2 @480 396 mouseup 2 click 3");
    user.does("@560 444 click 1");
    until("a breakpoint", &|board| board.graph.nodes[0].breakpoint);
    assert_eq!((user.view().camera, sandbox.snapshot().boards.len()), (camera, 1));

    user.does("key b ctrl+s space");
    let ran = until("the run's end", &|board| board.run.verdict.is_some());
    assert_eq!((ran.run.verdict, ran.saved), (Some(Verdict::Completed), true));
    assert_eq!(canvas_graph::Graph::parse(std::fs::read(sandbox.path("mine.json")).unwrap()).unwrap(), ran.graph);

    // Review, Allow, and the window's own Confirm.
    user.does("@908 128 click 1");
    user.does("@1060 326 click 1");
    assert!(!board().unwrap().hooks_awaiting.is_empty(), "the window asks first");
    user.window.fall_asleep();
    user.does("@817 396 click 1");
    until("the hooks to be allowed", &|board| board.hooks_awaiting.is_empty());

    user.does("key Escape");
    assert!(user.view().active_tab.is_some(), "the first Esc only closes the settings");
    user.does("key Escape");
    assert_eq!(user.view().active_tab, None);
    user.does("key ctrl+shift+n");
    wait_for("a second graph", || {
        (sandbox.snapshot().boards.iter().filter(|placed| placed.board.component("graph").is_some()).count() == 2)
            .then_some(())
    });
}
