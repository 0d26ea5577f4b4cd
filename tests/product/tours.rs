//! Tours: written by an agent, and made and played in the real window.

use canvas_model::{Item, Step, StopTime, StopView, Tour};
use serde_json::json;

use crate::{
    call,
    desktop::{Desktop, Sandbox, wait_for},
    sandbox, skip,
    user::User,
};

fn with_boards(names: &[&str]) -> Sandbox {
    let sandbox = sandbox();
    for name in names {
        call(&sandbox, "canvas_push", json!({"canvas_id": name, "id": "m", "type": "metric", "data": {"value": 1}}));
    }
    sandbox
}

fn only_tour(sandbox: &Sandbox) -> (String, Tour) {
    sandbox.snapshot().marks.tours.pop_first().unwrap()
}

#[test]
fn an_agent_writes_only_its_own_tours_and_hears_what_is_wrong() {
    let sandbox = with_boards(&["ci"]);
    call(&sandbox, "world_open", json!({"name": "kitchen"}));
    let stops = json!([{"caption": "All"}, {"canvas_id": "ci", "component_id": "m", "stay": 3},
        {"world": "kitchen", "view": "follow", "range": [4, 12], "hide": ["map"], "flight": 0}]);
    assert_eq!(call(&sandbox, "tour_set", json!({"name": "Review", "stops": stops}))["seconds"], 18.0);
    let (id, tour) = only_tour(&sandbox);
    assert_eq!(tour.stops[1].view, StopView::Board { id: "tester/ci".into(), component: Some("m".into()) });
    assert_eq!((tour.stops[2].clocks[0].1, tour.stops[2].layers[0].1["map"]), (StopTime::Range(4.0, 12.0), false));

    let refusal = |agent: &str, stop: serde_json::Value| {
        let arguments = json!({"name": "review", "stops": [{}, stop]}).to_string();
        let output = sandbox.command(&["call", "tour_set", &arguments, "--agent", agent]).output().unwrap();
        assert!(!output.status.success());
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let bad = [
        (json!({"canvas_id": "nothing"}), "stops[1]: there is no board"),
        (json!({"world": "attic"}), "stops[1]: there is no world"),
        (json!({"at": 3}), "need `world`"),
        (json!({"world": "kitchen", "range": [5, 1]}), "does not end before it starts"),
        (json!({"stay": 0}), "a stay takes"),
    ];
    for (stop, cause) in bad {
        let said = refusal("tester", stop);
        assert!(said.contains(cause), "{said}");
    }
    assert!(refusal("other", json!({})).contains("another's"));
    assert_eq!(only_tour(&sandbox).1, tour);
    sandbox.client().call(Step::Tour(id, Some(Tour { author: None, ..tour })).into()).unwrap();
    assert!(refusal("tester", json!({})).contains("a person has changed it"));
}

#[test]
fn stops_are_made_with_a_key_reordered_played_interrupted_and_skipped() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let names = ["one", "two", "six"];
    let sandbox = with_boards(&names);
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &[]) };
    user.window.settle();
    let board = |name: &str| Item::Board(format!("tester/{name}"));
    let arrives = |name: &str| wait_for(name, || (user.view().active_tab == Some(board(name))).then_some(()));
    for name in names {
        crate::run(&sandbox, &["open", &format!("agent-canvas://dashboard/{name}")]);
        arrives(name);
        user.does("key k");
    }
    let shown = || {
        let name =
            |view| if let StopView::Board { id, .. } = view { id.replace("tester/", "") } else { format!("{view:?}") };
        only_tour(&sandbox).1.stops.into_iter().map(|stop| name(stop.view)).collect::<Vec<_>>()
    };
    assert_eq!(shown(), names);
    user.drags("@400 680", "@20 680");
    assert_eq!(shown(), ["six", "one", "two"]);

    // A caption is stored when its field is left.
    user.does("@240 680 click 1");
    arrives("one");
    user.does("@1140 185 click 1");
    user.does("key h i");
    user.does("@700 640 click 1");
    assert_eq!(only_tour(&sandbox).1.stops[1].caption, "hi");

    sandbox.client().call(Step::Delete(board("one")).into()).unwrap();
    user.does("@80 680 click 1");
    arrives("six");
    user.does("key Next");
    arrives("two");
    let at_stop = user.does("key F12").view.unwrap().camera;
    assert_ne!(user.does("@700 300 click 5 click 5").view.unwrap().camera, at_stop);
    assert_eq!(user.does("key Next").view.unwrap().camera, at_stop, "at the end, it flies back to the last stop");
}
