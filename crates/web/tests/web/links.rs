//! A link's life, and what it gives away.

use canvas_model::*;
use serde_json::json;

use crate::{bench::*, saying};

fn status(bench: &Bench, link: &Link) -> String {
    bench.get(NOBODY, &link.api).json["status"].as_str().unwrap().into()
}

#[test]
fn a_link_is_listed_without_its_token_until_it_is_revoked_or_expires() {
    let bench = Bench::new();
    let owner = bench.person("olga", Clearance::Owns, "ci");
    ["main", "other"].into_iter().for_each(|canvas| _ = bench.put(&owner, canvas, saying("Hello")));
    let made = bench
        .send(&owner, "POST", "/api/agents/ci/canvas/other/share", json!({"expires_at": "2999-01-01T01:00:00+01:00"}))
        .json;
    assert_eq!(json!([made["scope"], made["expires_at"]]), json!(["authorized", "2999-01-01T00:00:00Z"]));
    assert_eq!(made["url"], format!("http://{}/share/{}", bench.address, made["token"].as_str().unwrap()));

    let (link, brief) = (bench.link("ci/main", Scope::Public), bench.brief_link("ci/main"));
    until("the expiry", || (status(&bench, &brief) == "expired").then_some(()));
    let list = || bench.get(&owner, "/api/agents/ci/canvas/shares?canvas_id=main");
    assert!(list().json["shares"].as_array().unwrap().len() == 1 && list().json["shares"][0]["id"] == link.id);
    assert!(!list().text.contains(&link.token));
    bench.revoke(&link);
    assert_eq!((status(&bench, &link), list().json), ("revoked".into(), json!({"shares": []})));
}

#[test]
fn a_link_follows_its_own_board_and_no_other_of_that_id() {
    let bench = Bench::new();
    let agent = bench.agent("ci");
    bench.put(&agent, "main", saying("First"));
    let link = bench.link("ci/main", Scope::Public);
    bench.put(&agent, "main", saying("Second"));
    assert!(bench.get(NOBODY, &link.page).text.contains("Second"));
    let delete = || bench.arrange(vec![Step::Delete(Item::Board("ci/main".into()))]);
    let undo = delete();
    assert_eq!(status(&bench, &link), "not_found");
    bench.put(&agent, "main", saying("Private"));
    assert_eq!((status(&bench, &link), bench.get(NOBODY, &link.page).status), ("not_found".into(), 404));
    delete();
    bench.arrange(undo);
    assert!(bench.get(NOBODY, &link.page).text.contains("Second"));
}

#[test]
fn links_keys_and_sign_ins_outlast_the_engine_and_no_token_is_on_disk() {
    let mut bench = Bench::unserved("");
    let board = Board { id: "notes".into(), title: "Notes".into(), columns: 12, ..Default::default() };
    bench.client().call(Command::PutBoard { board, world: None }).unwrap();
    let refusal = bench.try_link("notes", Scope::Public, None).err().unwrap().to_string();
    assert!(refusal.contains("agent-canvas serve --http 8080"), "{refusal}");

    bench.serve(None);
    let port = WebPort { address: ([127, 0, 0, 1], 0).into(), public_url: None };
    assert!(bench.order(SharingOrder::Serve(port)).unwrap_err().to_string().contains("served already"));
    let key = bench.person("ada", Clearance::Operates, "*");
    let cookie = bench.sign_in(&key);
    let served = |bench: &Bench| {
        matches!(bench.order(SharingOrder::Shares(None)), Ok(Some(SharingReply::Shares { address: Some(_), .. })))
    };
    assert!(served(&bench));
    bench.holder = None;
    until("the port to close with its connection", || (!served(&bench)).then_some(()));
    bench.restart();
    let link = bench.link("notes", Scope::Authorized);
    assert_eq!(link.url, format!("http://{}{}", bench.address, link.page));
    bench.serve(None);
    assert_eq!([&key, &cookie, NOBODY].map(|who| bench.get(who, &link.page).status), [200, 200, 401]);

    let files = std::fs::read_dir(bench.home.path()).unwrap().filter_map(|file| std::fs::read(file.ok()?.path()).ok());
    let disk = String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()).into_owned();
    assert!(disk.contains(&link.id));
    for token in [key_of(&key), cookie[0].1.split_once('=').unwrap().1, &link.token] {
        assert!(token.len() >= 44 && !disk.contains(token));
    }
}

#[test]
fn a_viewer_gets_nothing_that_is_between_the_owner_and_the_agent() {
    let bench = Bench::new();
    let (agent, client) = (bench.agent("ci"), bench.person("carl", Clearance::Sees, "ci"));
    bench.put(&agent, "main", saying("SECRET version"));
    let actions =
        json!([{"label": "Look", "action": "look", "args": {"_tier": "agent", "_assignment": "SECRET model prompt"}}]);
    let card = json!({"type": "card", "data": {"title": "Ask", "actions": actions}});
    let blocks = json!([saying("Shown")["blocks"][0], {"type": "image", "data": {"src": "absent.png"}}, card]);
    bench.put(&agent, "main", json!({"blocks": blocks, "audience": "roster"}));
    let refresh = Refresh { prompt: "SECRET prompt".into(), event: Some("SECRET".into()), ..Default::default() };
    bench.arrange(vec![Step::Schedule { board: "ci/main".into(), refresh: Some(refresh) }]);
    let question =
        Prompt { id: "q".into(), kind: PromptKind::Text, question: "SECRET question".into(), options: vec![] };
    let call = AgentCall { agent: "ci".into(), canvas: Some("main".into()), act: Act::Prompt(question) };
    bench.client().call(Command::Agent(call)).unwrap();

    let link = bench.link("ci/main", Scope::Public);
    for path in [&link.page, &link.api, "/board/ci/main", "/api/agents/ci/canvas/main"] {
        let text = bench.get(&client, path).text;
        assert!(text.contains("Shown") && !text.contains("SECRET") && !text.contains("workspaces"), "{path}: {text}");
    }
    let pdf = bench.get(NOBODY, &format!("{}?format=pdf", link.page));
    assert!(pdf.text.starts_with("%PDF") && pdf.headers["content-disposition"].to_str().unwrap().ends_with("'ci.pdf"));
}

#[test]
fn keys_are_checked_when_they_are_issued() {
    let bench = Bench::unserved("");
    bench.agent("ci");
    let cases = [
        ("ci", KeyHolder::Agent("other".into()), "already"),
        (" ", KeyHolder::Agent("a".into()), "name"),
        ("all", KeyHolder::Agent("*".into()), "one agent"),
        ("board", KeyHolder::Person([("ci/main".into(), Clearance::Sees)].into()), "slash"),
        ("none", KeyHolder::Person([].into()), "1 to"),
    ];
    for (name, holder, words) in cases {
        let refusal = bench.order(SharingOrder::AddKey { name: name.into(), holder }).unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
    assert!(bench.order(SharingOrder::RevokeKey("cj".into())).unwrap_err().to_string().contains("there are \"ci\""));
    bench.order(SharingOrder::RevokeKey("ci".into())).unwrap();
    bench.agent("ci");
}
