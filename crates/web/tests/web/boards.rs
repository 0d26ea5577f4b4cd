//! What the routes for boards do.

use canvas_model::*;
use serde_json::{Value, json};

use crate::{bench::*, metric};

const CI: &str = "/api/agents/ci/canvas";

fn at(end: &str) -> String {
    format!("{CI}/{end}")
}

fn names(bench: &Bench, who: &Who) -> Value {
    bench.get(who, CI).json["canvases"].as_array().unwrap().iter().map(|row| row["canvas_id"].clone()).collect()
}

#[test]
fn a_board_is_written_patched_and_read_back() {
    let bench = Bench::new();
    let agent = bench.agent("ci");
    let blocks = json!([metric(1), {"kind": "markdown", "slot": "header", "payload": {"markdown": "Hi"}}]);
    let board =
        json!({"title": "CI", "template": "dashboard", "blocks": blocks, "execution_id": "e", "canvas_id": "x"});
    assert_eq!(bench.put(&agent, "main", board)["component_ids"], json!(["m", "b2"]));
    assert_eq!(names(&bench, &agent), json!(["main"]), "the path names the board, not the body");

    assert_eq!(bench.send(&agent, "PATCH", &at("main"), json!({"blocks": [metric(2)]})).status, 200);
    let unknown = json!({"blocks": [metric(3), {"id": "nope", "type": "metric", "data": {"value": 1}}]});
    let refusal = bench.send(&agent, "PATCH", &at("main"), unknown);
    assert!(refusal.status == 400 && refusal.text.contains("nope"), "{}", refusal.text);
    let read = bench.get(&agent, &at("main")).json;
    assert_eq!((&read["title"], &read["blocks"][0], &read["pinned"]), (&json!("CI"), &metric(2), &json!(false)));

    bench.put(&agent, "copy", read.clone());
    assert_eq!(bench.get(&agent, &at("copy")).json["blocks"], read["blocks"]);
}

#[test]
fn bad_bodies_and_limits_have_their_statuses() {
    let mut bench = Bench::unserved("[limits]\nboards_per_agent = 1\ncomponents_per_board = 1");
    bench.serve(None);
    let owner = bench.person("olga", Clearance::Owns, "*");
    bench.put(&owner, "main", json!({"blocks": [metric(1)]}));
    let two = json!({"blocks": [metric(1), {"type": "metric", "data": {"value": 1}}]}).to_string();
    let long = json!({"pinned": true}).to_string() + &" ".repeat((1 << 20) - 14);
    let cases = [
        ("PUT", "second", r#"{"blocks": []}"#, 409, "retire one"),
        ("PUT", "main", &two, 413, "the limit is 1"),
        ("PUT", "main", "{", 400, "line 1 column 1"),
        ("PUT", "main", "[]", 400, "object"),
        ("PUT", "main", "", 400, "blocks"),
        ("PUT", "main", &"[".repeat(10_000), 400, "recursion"),
        ("PUT", "main", r#"{"blocks": [], "audience": "all"}"#, 400, "audience"),
        ("PUT", "a%0Ab", r#"{"blocks": []}"#, 400, "canvas_id"),
        ("PUT", "main/pin", r#"{"pinned": "yes"}"#, 400, "pinned"),
        ("PUT", "main/pin", &long, 413, "1 MB"),
        ("POST", "main/share", r#"{"scope": "world"}"#, 400, "scope"),
        ("POST", "main/share", r#"{"expires": "2999-01-01T00:00:00Z"}"#, 400, "expires_at"),
        ("POST", "main/share", r#"{"expires_at": "soon"}"#, 400, "expires_at"),
        ("POST", "main/share", r#"{"expires_at": "2001-01-01T00:00:00Z"}"#, 400, "passed"),
        ("POST", "bulk-delete", r#"{"canvas_ids": "main"}"#, 400, "canvas_ids"),
    ];
    for (method, end, body, status, words) in cases {
        let answer = bench.send(&owner, method, &at(end), body);
        assert!(answer.status == status && answer.text.contains(words), "{end}: {} {}", answer.status, answer.text);
    }
    assert_eq!(bench.send(&owner, "PUT", "/api/agents/..%2Fx/canvas/main", r#"{"blocks": []}"#).status, 400);
    assert_eq!(bench.get(&owner, &at("main")).json["blocks"], json!([metric(1)]));
    assert_eq!(bench.audit().len(), 1, "only the key was recorded");
    bench.put(&owner, "main", json!({"blocks": []}));
}

#[test]
fn the_audience_decides_who_reads_and_the_writer_is_told() {
    let bench = Bench::new();
    let agent = bench.agent("ci");
    let write = |who, audience| {
        let result = bench.put(who, "main", json!({"blocks": [], "audience": audience}));
        (result["visible_to_requester"].as_bool(), result["visibility_note"].as_str().unwrap_or_default().to_owned())
    };
    assert!(matches!(write(&agent, "operator"), (Some(false), note) if note.contains("nobody has a key")));
    let client = bench.person("carl", Clearance::Sees, "ci");
    assert!(matches!(write(&agent, "operator"), (Some(false), note) if note.contains("roster")));
    assert_eq!(names(&bench, &client), json!([]));
    assert_eq!(write(&agent, "roster").0, None);
    assert_eq!(names(&bench, &client), json!(["main"]));
    let operator = bench.person("otto", Clearance::Operates, "ci");
    assert_eq!(write(&operator, "operator").0, Some(true));

    let context = |who, query| {
        let json = bench.get(who, &at(&format!("context{query}"))).json;
        json!([json["canvas_id"], json["source"], json["open_canvas_id"], json["default_canvas_id"]])
    };
    bench.put(&agent, "secret", json!({"blocks": []}));
    assert_eq!(context(&agent, "?execution_id=1"), json!(["main", "default", null, "main"]));
    let mut window = bench.client();
    window.call(Command::Attend(Presence { open_board: Some("ci/secret".into()), ..Default::default() })).unwrap();
    assert_eq!(context(&agent, ""), json!(["secret", "open", "secret", "main"]));
    assert_eq!(context(&agent, "?canvas_id=x"), json!(["x", "explicit", "secret", "main"]));
    assert_eq!(context(&client, ""), json!(["main", "default", null, "main"]));
    assert_eq!(write(&agent, "operator"), (Some(true), String::new()));
}

#[test]
fn pins_and_deletions_are_recorded_with_who_made_them() {
    let bench = Bench::new();
    let (agent, owner) = (bench.agent("ci"), bench.person("olga", Clearance::Owns, "ci"));
    ["z", "a", "b", "c"].into_iter().for_each(|canvas| _ = bench.put(&agent, canvas, json!({"blocks": [metric(1)]})));
    let pin = |pinned: bool| bench.send(&owner, "PUT", &at("z/pin"), json!({"pinned": pinned}));
    pin(true);
    bench.put(&agent, "z", json!({"blocks": [], "pinned": false}));
    bench.put(&agent, "a", json!({"blocks": [], "pinned": true}));
    let rows = bench.get(&agent, CI).json["canvases"].take();
    assert_eq!(json!([rows[0]["canvas_id"], rows[0]["pinned"], rows[1]["pinned"]]), json!(["z", true, false]));
    pin(false);

    let share = bench.send(&owner, "POST", &at("z/share"), "").json;
    bench.send(&owner, "DELETE", &at(&format!("shares/{}", share["id"].as_str().unwrap())), "");
    let many = bench.send(&owner, "POST", &at("bulk-delete"), json!({"canvas_ids": ["a", "b", "b", "absent"]}));
    assert_eq!(many.json, json!({"requested": 3, "deleted": 2, "deleted_ids": ["a", "b"]}));
    assert_eq!([(); 2].map(|()| bench.send(&agent, "DELETE", &at("c"), "").json["deleted"] == true), [true, false]);
    assert_eq!(names(&bench, &owner), json!(["z"]));
    bench.order(SharingOrder::RevokeKey("olga".into())).unwrap();

    let olga = json!({"Person": "olga"});
    let wanted = json!([
        ["Owner", "add_key", "ci"], ["Owner", "add_key", "olga"], [olga, "pin", "ci/z"], [olga, "unpin", "ci/z"],
        [olga, "share", "ci/z"], [olga, "revoke", "ci/z"], [olga, "delete", "ci/a"], [olga, "delete", "ci/b"],
        [{"Agent": "ci"}, "delete", "ci/c"], ["Owner", "revoke_key", "olga"],
    ]);
    assert_eq!(json!(bench.audit()), wanted);
}

#[test]
fn a_webhook_sets_off_only_what_its_key_reaches_and_adds_nothing_to_the_prompt() {
    let bench = Bench::new();
    let (agent, admin) = (bench.agent("ci"), bench.person("ada", Clearance::Owns, "*"));
    let refresh = Some(Refresh { prompt: "Count again".into(), event: Some("deploy".into()), ..Default::default() });
    for name in ["ci", "docs"] {
        bench.send(&admin, "PUT", &format!("/api/agents/{name}/canvas/main"), json!({"blocks": []}));
        bench.arrange(vec![Step::Schedule { board: format!("{name}/main"), refresh: refresh.clone() }]);
    }
    let events = |agent: &str| {
        let act = Act::Events { wait_ms: 0, prompt: None };
        format!("{:?}", bench.client().call(Command::Agent(AgentCall { agent: agent.into(), canvas: None, act })))
    };
    let fire = |who| bench.send(who, "POST", "/api/events/deploy?prompt=planted", json!({"prompt": "planted"})).json;
    assert_eq!(fire(&agent), json!({"refreshing": ["ci/main"]}));
    let heard = until("the event", || Some(events("ci")).filter(|heard| heard.contains("Count again")));
    assert!(!heard.contains("planted") && !events("docs").contains("Count again"), "{heard}");
    assert!(fire(&admin)["refreshing"].as_array().unwrap().contains(&json!("docs/main")));

    bench.put(&agent, "main", json!({"blocks": [metric(1)]}));
    let ran = until("the run's end", || {
        bench.get(&agent, CI).json["canvases"][0]["agent_last_run_at"].as_str()?.parse().ok()
    });
    assert!(jiff::Timestamp::now() >= ran);
}
