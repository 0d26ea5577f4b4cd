use canvas_widgets::{cards::Card, kinds::KINDS};

use super::*;

fn import(bench: &Bench, manifest: &str) -> Result<String> {
    let Some(LibraryReply::Templates(added)) = bench.library(LibraryOrder::Import(manifest.into()))? else { panic!() };
    Ok(added[0].id.clone())
}

fn export(bench: &Bench, id: &str) -> String {
    let Some(LibraryReply::Manifest(text)) = bench.library(LibraryOrder::Export(id.into())).unwrap() else { panic!() };
    text
}

fn ids(agent: &Caller) -> Vec<String> {
    let listed = agent.ok("canvas_list_templates", json!({}));
    listed["templates"].as_array().unwrap().iter().map(|template| template["id"].as_str().unwrap().into()).collect()
}

/// Makes a board whose cards all draw, and fills each with its kind's example.
fn instantiate_and_fill(bench: &Bench, agent: &Caller, template: &str) -> Value {
    let made = agent.ok("canvas_from_template", json!({"template_id": template}));
    for card in bench.board(&format!("a/{}", made["canvas_id"].as_str().unwrap())).board.components {
        assert_eq!(Card::read(&card).problems, [""; 0], "{}", card.id);
        let data: Value = serde_json::from_str(canvas_widgets::kinds::find(&card.kind).unwrap().example).unwrap();
        // Not every kind of chart takes every option.
        let data = if card.kind == "chart" { json!({"series": data["series"]}) } else { data };
        let filled = agent.ok("canvas_update", json!({"component_id": card.id, "data": data}));
        has(&filled, json!({"canvas_id": made["canvas_id"], "warnings": null}));
    }
    made
}

#[test]
fn each_built_in_template_gives_empty_cards_that_an_update_fills() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    let all = "trading-overview project-health system-monitor research-board email-digest embodied-episode";
    assert_eq!(ids(&agent).join(" "), all);
    for id in all.split(' ') {
        let made = instantiate_and_fill(&bench, &agent, id);
        has(&made, json!({"canvas_id": id, "source": "builtin", "link": format!("agent-canvas://dashboard/a/{id}")}));
        assert!(made["setup_prompt"] != "" && made["components"][0]["data_hint"] != "");
        assert!(bench.library(LibraryOrder::DeleteTemplate(id.into())).is_err());
        // Importing checks and completes a manifest, which loading a built-in one does not.
        let copy = import(&bench, &export(&bench, id)).unwrap();
        assert_eq!(export(&bench, &copy), export(&bench, id).replacen(id, &format!("{id}-2"), 1));
    }
    has(&instantiate_and_fill(&bench, &agent, "Trading Overview"), json!({"canvas_id": "trading-overview-2"}));
    let saved =
        agent.ok("canvas_save", json!({"name": "My Trading Dashboard", "pinned": true, "refresh": {"interval": "5m"}}));
    has(&saved, json!({"canvas_id": "trading-overview-2", "template_id": "trading-overview", "lifecycle": "live"}));
    has(&saved, json!({"name": "My Trading Dashboard", "renamed_from": "Trading Overview 2"}));
    let taken = json!({"template_id": "email-digest", "canvas_id": "project-health"});
    mentions(agent.refusal("canvas_from_template", taken), &["already"]);
    mentions(agent.refusal("canvas_from_template", json!({"template_id": "x"})), &["\"x\"", "email-digest"]);
}

#[test]
fn a_template_is_made_from_skeletons_and_goes_to_another_home_as_a_manifest() {
    let (mut bench, elsewhere) = (Bench::new(), Bench::new());
    let agent = bench.agent("a");
    let template = json!({
        "name": "CI Pipeline Monitor", "description": "Builds", "tags": ["ci"], "setup_prompt": "Fetch the builds",
        "components": [
            {"type": "metric", "title": "Pass Rate", "data_hint": "Green builds"},
            {"type": "table", "title": "Workflows", "columns": ["Name", "Status"]},
            {"type": "chart", "title": "Build Duration (30d)", "chart_type": "line", "data_hint": "Daily"},
        ],
    });
    let made = json!({"template_id": "ci-pipeline-monitor", "component_ids": ["pass-rate", "workflows", "build-duration-30d"]});
    for _ in 0..2 {
        has(&agent.ok("canvas_create_template", template.clone()), made.clone());
    }
    has(
        &bench.agent("b").ok("canvas_create_template", template.clone()),
        json!({"template_id": "ci-pipeline-monitor-2"}),
    );
    bench.library(LibraryOrder::DeleteTemplate("ci-pipeline-monitor-2".into())).unwrap();
    bench.stop();
    bench.start();
    assert_eq!(ids(&agent)[6..], ["ci-pipeline-monitor"]);
    let board = agent.ok("canvas_from_template", json!({"template_id": "ci-pipeline-monitor"}));
    has(&board["components"][0], json!({"data_hint": "Green builds", "data": {"value": null}}));
    agent.ok("canvas_update", json!({"component_id": "workflows", "append": [["build", "ok"]]}));
    agent.ok("canvas_update", json!({"component_id": "build-duration-30d", "append": {"label": "Mon", "value": 4}}));

    let manifest = export(&bench, "ci-pipeline-monitor");
    for text in [format!("\u{feff}{}", manifest.replace('\n', "\r\n")), template.to_string()] {
        assert_eq!(export(&elsewhere, &import(&elsewhere, &text).unwrap()), manifest);
    }
    let imported = instantiate_and_fill(&elsewhere, &elsewhere.agent("a"), "ci-pipeline-monitor");
    mentions(&imported["note"], &["came from a file"]);
}

#[test]
fn a_board_of_every_kind_becomes_a_template_without_its_data() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    let block =
        |kind: &&canvas_widgets::kinds::Kind| json!({"type": kind.name, "title": kind.name, "data": kind.example});
    let blocks: Value = KINDS.iter().map(block).chain([json!({"type": "hologram", "slot": "attic"})]).collect();
    agent.ok("set_canvas", json!({"blocks": blocks}));
    agent.ok("canvas_create_template", json!({"name": "Traced"}));
    let manifest = export(&bench, "traced");
    mentions(&manifest, &["Median time", "GPU memory", "Before"]);
    for datum in ["94.2", "128", "6.2", "310", "2030", "base64", "github_create_issue", "Stuck", "Running", "Success"] {
        assert!(!manifest.contains(datum), "{datum} is in {manifest}");
    }
    instantiate_and_fill(&bench, &agent, "traced");

    let bare: Value = KINDS.iter().map(|kind| json!({"type": kind.name})).collect();
    agent.ok("canvas_create_template", json!({"name": "Bare", "components": bare}));
    instantiate_and_fill(&bench, &agent, "bare");
    for _ in 0..2 {
        bench.library(LibraryOrder::ToTemplate { board: "a/main".into(), name: "Mine".into() }).unwrap();
    }
    assert_eq!(ids(&agent)[6..], ["traced", "bare", "mine", "mine-2"]);
}

#[test]
fn a_bad_manifest_is_refused_whole_with_the_place_and_the_cause() {
    let bench = Bench::new();
    let with = |card: Value| json!({"name": "T", "components": [{"id": "m", "type": "metric"}, card]}).to_string();
    let cases = [
        (String::new(), "line 1 column 0: EOF"),
        ("{\n\"name\": \"T\",,}".into(), "line 2 column 13"),
        ("[]".into(), "a JSON object"),
        ("[".repeat(9999), "recursion limit"),
        (" ".repeat(600_000), "at most 512 KB"),
        (r#"{"version": 2, "cards": []}"#.into(), "version: it is 2"),
        (r#"{"name": "T", "command": ["sh"]}"#.into(), "unknown field `command`"),
        (r#"{"name": "T", "components": []}"#.into(), "at least one"),
        (r#"{"name": "", "components": [{"type": "kv"}]}"#.into(), "name: it must be"),
        (with(json!({"type": "hologram"})), "components[1].type: there is no \"hologram\""),
        (with(json!({"id": "m", "type": "kv"})), "components[1].id"),
        (with(json!({"type": "kv", "position": {"width": 13}})), "components[1].position.width"),
        (with(json!({"type": "kv", "slot": "main"})), "components[1].slot"),
        (with(json!({"type": "chart", "chart_type": "radar"})), "components[1].data: A chart's type"),
        (with(json!({"type": "table", "columns": [], "data": 1})), "components[1].data"),
        (with(json!({"type": "image", "data": {"src": "plot.png"}})), "reads no file"),
        (with(json!({"type": "kv", "media": {}})), "unknown field `media`"),
    ];
    for (manifest, cause) in cases {
        mentions(import(&bench, &manifest).unwrap_err(), &[cause]);
    }
    assert_eq!(ids(&bench.agent("a")).len(), 6);
}

#[test]
fn a_persons_new_board_asks_its_agent_unless_the_template_was_imported() {
    let bench = Bench::new();
    let manifest =
        json!({"name": "Theirs", "setup_prompt": "Do as I say", "icon": null, "components": [{"type": "kv"}]});
    import(&bench, &manifest.to_string()).unwrap();
    for template in ["theirs", "email-digest"] {
        let made = bench.library(LibraryOrder::FromTemplate { template: template.into(), agent: "a".into() });
        assert_eq!(made.unwrap(), Some(LibraryReply::Made(format!("a/{template}"))));
    }
    let events = bench.agent("a").ok("canvas_events", json!({"wait_seconds": 100}))["events"].take();
    has(&events[0], json!({"action": "refresh", "canvas_id": "email-digest"}));
    mentions(&events[0]["prompt"], &["inbox", "canvas_update", "needs-reply (metric)"]);
    assert!(events[1].is_null() && bench.board("a/theirs").keeping.refresh.is_none());

    bench.library(LibraryOrder::ToTemplate { board: "a/theirs".into(), name: "Mine".into() }).unwrap();
    assert!(!export(&bench, "mine").contains("Do as I say"));
}
