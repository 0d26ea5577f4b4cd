//! Templates and versions from the command line.

use serde_json::{Value, json};

use crate::{call, desktop::Sandbox, repository, run, run_json, sandbox};

fn complaint(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = sandbox.command(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{arguments:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_manuals_manifest_is_imported_used_exported_and_deleted() {
    let sandbox = sandbox();
    let manual = std::fs::read_to_string(repository().join("docs/dashboards.md")).unwrap();
    let manifest = manual.split("```json\n").nth(1).unwrap().split("```").next().unwrap();
    std::fs::write(sandbox.path("bad.json"), manifest.replace("\"chart\"", "\"diagramme\"")).unwrap();
    assert!(complaint(&sandbox, &["template", "import", "bad.json"]).contains("bad.json: components[1].type"));
    std::fs::write(sandbox.path("good.json"), manifest).unwrap();
    assert_eq!(run(&sandbox, &["template", "import", "good.json"]), "nightly-builds\n");
    let listed = || run_json(&sandbox, &["template", "list"])["templates"].get(6).cloned().unwrap_or_default();
    assert_eq!(listed()["source"], "imported");

    let made = sandbox.command(&["template", "new", "nightly-builds", "--agent", "tester"]).output().unwrap();
    assert_eq!(made.stdout, b"agent-canvas://dashboard/tester/nightly-builds\n");
    assert!(String::from_utf8_lossy(&made.stderr).contains("last night's builds"));
    assert_eq!(call(&sandbox, "canvas_events", json!({}))["events"], json!([]));

    run(&sandbox, &["template", "export", "nightly-builds", "-o", "out/copy.json"]);
    run(&sandbox, &["template", "delete", "nightly-builds"]);
    assert_eq!(listed(), Value::Null);
    assert_eq!(run(&sandbox, &["template", "import", "out/copy.json"]), "nightly-builds\n");
}

#[test]
fn a_version_is_listed_shown_and_restored_also_after_a_deletion() {
    let sandbox = sandbox();
    for title in ["First", "Second", "Third"] {
        call(&sandbox, "set_canvas", json!({"canvas_id": "ci", "title": title, "blocks": [{"type": "kv"}]}));
    }
    let title = || call(&sandbox, "get_canvas", json!({"canvas_id": "ci"}))["title"].take();
    let first = run_json(&sandbox, &["versions", "ci"])["versions"][1]["number"].to_string();
    assert!(run(&sandbox, &["versions", "ci", "--show", &first]).starts_with("# First"));
    assert!(complaint(&sandbox, &["restore", "ci", "99"]).contains("no version 99"));
    run(&sandbox, &["restore", "tester/ci", &first]);
    assert_eq!(title(), "First");

    call(&sandbox, "clear_canvas", json!({"canvas_id": "ci"}));
    assert!(run(&sandbox, &["versions"]).contains("tester/ci  First"));
    run(&sandbox, &["restore", "ci"]);
    assert_eq!(title(), "First");
}

#[test]
fn a_refreshs_environment_names_the_agent_and_the_board() {
    let sandbox = sandbox();
    for agent in [&[][..], &["--agent", "other"]] {
        let mut command = sandbox.command(&[&["call", "canvas_push", r#"{"type":"kv"}"#], agent].concat());
        assert!(
            command
                .env("AGENT_CANVAS_AGENT", "night")
                .env("AGENT_CANVAS_BOARD", "ci")
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let ids: Vec<_> = sandbox.snapshot().boards.into_iter().map(|placed| placed.board.id).collect();
    assert_eq!(ids, ["night/ci", "other/main"]);
}
