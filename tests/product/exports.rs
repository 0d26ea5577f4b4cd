//! `export`, as a person types it. What the files hold is tested in `crates/export`.

use serde_json::json;

use crate::{call, run, run_json, sandbox};

#[test]
fn a_board_is_exported_in_each_format_and_prompts_only_when_chosen() {
    let sandbox = sandbox();
    let data = json!({"body": "Doors stick", "actions": [{"label": "Go", "tier": "agent", "assignment": "Unstick"}]});
    call(&sandbox, "canvas_push", json!({"type": "card", "data": data}));
    let exported = |name: &str, more: &[&str]| {
        run(&sandbox, &[&["export", "tester/main", "-o", name], more].concat());
        String::from_utf8_lossy(&std::fs::read(sandbox.path(name)).unwrap()).into_owned()
    };
    assert!(exported("new/out.pdf", &[]).starts_with("%PDF"));
    for name in ["out.svg", "out.html", "out.md", "out.json"] {
        let plain = exported(name, &[]);
        assert!(plain.contains("Doors stick") && !plain.contains("Unstick"), "{name}");
        assert!(exported(name, &["--with-prompts"]).contains("Unstick"), "{name}");
    }

    let before = std::fs::read(sandbox.path("out.svg")).unwrap();
    let status = |arguments: &[&str]| sandbox.command(arguments).output().unwrap().status.code();
    assert_eq!(status(&["export", "absent", "-o", "out.svg"]), Some(1));
    assert_eq!(status(&["export", "-o", "out.svg"]), Some(2));
    assert_eq!(status(&["export", "tester/main", "-o", "out.canvas"]), Some(2));
    assert_eq!(std::fs::read(sandbox.path("out.svg")).unwrap(), before);
}

#[test]
fn an_episodes_board_is_exported_with_its_last_figures_and_pictures() {
    let sandbox = sandbox();
    let spl = run_json(&sandbox, &["demo", "--seed", "3"])["metrics"]["spl"].as_f64().unwrap();
    run(&sandbox, &["export", &sandbox.snapshot().boards[0].board.id, "-o", "episode.svg"]);
    let picture = std::fs::read_to_string(sandbox.path("episode.svg")).unwrap();
    let words: String = picture.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect();
    assert!(words.contains(&format!("{spl:.2}")), "{spl} is not in the picture");
    assert!(picture.matches("<image ").count() >= 2);
}
