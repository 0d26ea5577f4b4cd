use canvas_model::{ChatState::*, *};
use serde_json::{Value, json};

use crate::{bench::*, script::*, turns::metric};

impl Bench {
    fn make_board(&self, agent: &str, name: &str) -> String {
        self.tool(
            agent,
            "canvas_push",
            json!({"canvas_id": name, "id": "rate", "type": "metric", "data": {"value": 1}}),
        );
        Board::id_of(agent, name)
    }

    fn refresh(&self, board: &str) {
        self.command(Command::Refresh(RefreshOrder::Now(board.into()))).unwrap();
    }

    fn refreshed(&self, board: &str) -> RefreshState {
        until(|| Some(self.board(board).refreshed).filter(|state| state.running_since.is_none()))
    }

    /// Returns the newest conversation, which is the errand's if there is one.
    pub fn click(&self, board: &str, dispatch: Dispatch) -> Option<ConversationId> {
        let deed = Deed::Clicked { component: "rate".into(), label: "Go".into(), dispatch };
        self.command(Command::Tell { board: board.into(), deed }).unwrap();
        self.status().conversations.iter().map(|one| one.id).max()
    }
}

fn update(value: u32) -> Vec<Piece> {
    call("canvas_update", json!({"component_id": "rate", "data": {"value": value}}))
}

fn orchestrator(tools: Option<&[&str]>) -> Dispatch {
    let tools = tools.map(|tools| tools.iter().map(|tool| tool.to_string()).collect());
    Dispatch::Orchestrator { scope: "Review the rate".into(), tools, context: json!({"run": 7}) }
}

#[test]
fn a_refresh_shows_its_success_or_its_failure_on_the_board() {
    let bench = Bench::new();
    let board = bench.make_board(ASSISTANT, "ci");
    bench.script.then([status(403, "No access"), text("I have no\ndata."), update(2), text("Done.")]);
    for cause in ["403 Forbidden: No access", "did not write the board. It said: I have no data."] {
        bench.refresh(&board);
        holds(bench.refreshed(&board).failed.unwrap().1, cause);
    }
    bench.refresh(&board);
    assert!(matches!(bench.refreshed(&board), RefreshState { succeeded: Some(_), failed: None, .. }));
    assert_eq!(bench.board(&board).board.components[0].data["value"], 2);
    assert!(bench.status().conversations.iter().all(|one| one.is_errand && one.title == "Refresh ci"));
}

#[test]
fn a_template_is_set_up() {
    let bench = Bench::new();
    bench.script.then([call("canvas_push", metric(5)), text("Filled.")]);
    let made = bench.command(Command::Library(LibraryOrder::FromTemplate {
        template: "project-health".into(),
        agent: ASSISTANT.into(),
    }));
    let Ok(Reply::Library(LibraryReply::Made(board))) = made else { panic!("{made:?}") };
    assert!(bench.refreshed(&board).succeeded.is_some());
    holds(bench.request(0), "Fill each card");
    assert_eq!(bench.board(&board).board.components.last().unwrap().data["value"], 5);
}

#[test]
fn another_agents_board_is_its_own_until_it_is_handed_over() {
    let bench = Bench::new();
    let board = bench.make_board("analyst", "ci");
    assert_eq!(bench.click(&board, orchestrator(None)), None);
    bench.refresh(&board);
    assert_eq!(bench.tool("analyst", "canvas_events", json!({}))["events"].as_array().unwrap().len(), 2);
    bench.make_board("analyst", "ci");
    bench.refreshed(&board);
    assert!(bench.script.heard().is_empty());

    bench.set_up("stands_in_for = [\"analyst\"]", "");
    bench.script.then([update(2), text("Done.")]);
    bench.refresh(&board);
    assert_eq!(
        (bench.refreshed(&board).failed, &bench.board(&board).board.components[0].data["value"]),
        (None, &json!(2))
    );
}

#[test]
fn an_orchestrator_has_only_its_tools_until_a_person_says_yes() {
    let bench = Bench::new();
    let board = bench.make_board(ASSISTANT, "ci");
    let escalate = || call("escalate", json!({"reason": "I must write"}));
    let tries = [
        update(2),
        call("request_tools", json!({"query": "canvas_update"})),
        escalate(),
        update(3),
        escalate(),
        update(4),
    ];
    bench.script.then(tries.into_iter().chain([text("Done.")]));
    let id = bench.click(&board, orchestrator(Some(&["get_canvas"]))).unwrap();
    bench.lines(id, Blocked);
    assert_eq!((bench.status().orchestrators, bench.status().state), (vec!["Review the rate".into()], Blocked));
    assert_eq!([0, 2].map(|round| bench.offered(round)), [["get_canvas", "escalate"]; 2]);
    holds(bench.request(0), r#"{\"run\":7}"#);
    bench.decide(id, Verdict::Decline);
    bench.lines(id, Blocked);
    assert_eq!(bench.board(&board).board.components[0].data["value"], 1);
    bench.decide(id, Verdict::Always);
    bench.lines(id, Idle);
    assert_eq!(bench.board(&board).board.components[0].data["value"], 4);
    assert!(matches!(bench.order(ChatOrder::Memory), Some(ChatReply::Memory { allowed, .. }) if allowed.is_empty()));
    let spans = bench.spans(id);
    let rounds_of = |agent: &Span| {
        spans.iter().filter(|span| span.parent == Some(agent.id) && span.name.starts_with("chat")).count()
    };
    assert_eq!((&*spans[1].name, rounds_of(&spans[1]), rounds_of(&spans[0])), ("invoke_agent orchestrator", 5, 2));
}

#[test]
fn an_actions_answer_lands_on_its_board() {
    let bench = Bench::new();
    let board = bench.make_board(ASSISTANT, "ci");
    let answer = || bench.board(&board).board.components[1].data["markdown"].clone();
    bench.script.then([call("clear_canvas", json!({"canvas_id": "ci"})), text("It is low."), text("Assigned.")]);
    let lines = bench.lines(bench.click(&board, orchestrator(None)).unwrap(), Idle);
    assert!(matches!(&tool_states(&lines)[..], [ToolState::Failed(why)] if why.contains("outside your scope")));
    assert_eq!(answer(), "It is low.");
    bench.lines(
        bench.click(&board, Dispatch::Agent { assignment: "Look into it".into(), context: Value::Null }).unwrap(),
        Idle,
    );
    assert_eq!(answer(), "Assigned.");
    let direct = Dispatch::Tool { tool: "list_canvases".into(), args: Value::Null, request_id: None };
    bench.lines(bench.click(&board, direct).unwrap(), Idle);
    holds(answer(), "max_canvases");
    assert_eq!(bench.script.heard().len(), 3);

    let mut viewer = bench.client();
    bench.click(&board, Dispatch::Named { action: "retrain".into(), args: Value::Null });
    let notice = until(|| if let Event::Notice(notice) = viewer.event().unwrap() { Some(notice) } else { None });
    holds(notice.text, "Go on ci failed: ");
}

#[test]
fn errands_wait_by_priority_and_leave_room_for_a_person() {
    let bench = Bench::new();
    let [first, second] = ["first", "second"].map(|name| bench.make_board(ASSISTANT, name));
    bench.script.then(vec![vec![Piece::Stall]; 5]);
    let heard = |count| until(|| (bench.script.heard().len() == count).then_some(()));
    let assign =
        |words: &str| bench.click(&first, Dispatch::Agent { assignment: words.into(), context: Value::Null }).unwrap();
    bench.refresh(&first);
    bench.refresh(&second);
    let running = assign("Sooner");
    assign("Later");
    assert_eq!(bench.status().queue, [0, 1, 1]);
    let person = bench.begin();
    bench.say(person, "Me first");
    heard(3);
    for id in [person, running] {
        bench.order(ChatOrder::Stop(Some(id)));
    }
    heard(4);
    holds(bench.request(3), "Later");
    bench.order(ChatOrder::Stop(None));
    for board in [first, second] {
        holds(bench.refreshed(&board).failed.unwrap().1, "Stopped");
    }
}
