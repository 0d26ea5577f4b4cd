//! `refresh` and `service`, from the command line.

use std::{os::unix::fs::PermissionsExt, process::Stdio};

use serde_json::json;

use crate::{
    call,
    desktop::{Process, Sandbox, wait_for},
    run, run_json, sandbox,
};

const PROGRAM: &str = env!("CARGO_BIN_EXE_agent-canvas");

fn with_board() -> Sandbox {
    let sandbox = sandbox();
    call(&sandbox, "canvas_push", json!({"canvas_id": "ci", "id": "m", "type": "metric", "data": {"value": 1}}));
    sandbox
}

fn complaint(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_command_refreshes_its_board_through_the_tools() {
    let sandbox = with_board();
    let update = json!({"component_id": "m", "data": {"value": 2}}).to_string();
    run(&sandbox, &["refresh", "command", "tester", "--", PROGRAM, "call", "canvas_update", "-"]);
    run(&sandbox, &["refresh", "schedule", "ci", "weekdays", "at", "07:00", "--prompt", &update]);
    run(&sandbox, &["refresh", "schedule", "ci", "--on", "push"]);
    run(&sandbox, &["refresh", "ci", "--wait"]);
    assert_eq!(call(&sandbox, "get_canvas", json!({"canvas_id": "ci"}))["blocks"][0]["data"]["value"], 2);
    let listed = &run_json(&sandbox, &["refresh", "list"])["boards"][0];
    assert_eq!([&listed["schedule"], &listed["event"]], ["weekdays at 07:00", "push"]);
    assert!(listed["next"].is_string() && listed["succeeded"].is_string());
    assert_eq!(run_json(&sandbox, &["refresh", "event", "push"]), json!({"refreshing": ["tester/ci"]}));

    run(&sandbox, &["refresh", "command", "tester", "--", "sh", "-c", "echo Out of credit; exit 1"]);
    assert!(complaint(&mut sandbox.command(&["refresh", "ci", "--wait"])).contains("Out of credit"));
    assert_eq!(run(&sandbox, &["refresh", "log", "ci"]), "Out of credit\n");
    assert!(complaint(&mut sandbox.command(&["refresh", "schedule", "ci", "5s"])).contains("1 minute"));
    run(&sandbox, &["refresh", "clear", "ci"]);
    assert_eq!(sandbox.snapshot().boards[0].refreshed.next, None);
}

#[test]
fn a_killed_engine_leaves_no_refresh_running() {
    let sandbox = with_board();
    run(&sandbox, &["stop"]);
    let engine = Process(sandbox.command(&["serve", "--headless"]).stderr(Stdio::null()).spawn().unwrap());
    wait_for("the engine", || canvas_gateway::is_running(&sandbox.home()).then_some(()));
    let script = "trap 'touch ended; exit' TERM; touch began; sleep 600 & wait";
    run(&sandbox, &["refresh", "command", "tester", "--", "sh", "-c", script]);
    run(&sandbox, &["refresh", "ci"]);
    wait_for("the command", || sandbox.path("began").exists().then_some(()));
    drop(engine);
    wait_for("the command to end", || sandbox.path("ended").exists().then_some(()));
    let state = sandbox.snapshot().boards.remove(0).refreshed;
    assert_eq!((state.running_since, state.failed.unwrap().1.as_str()), (None, "the engine ended during the refresh"));
}

/// Runs what the unit says, and is active for as long as that runs.
const SYSTEMCTL: &str = r#"#!/bin/sh
echo "$*" >> "$HOME/asked"
unit="$XDG_CONFIG_HOME/systemd/user/$3"
case $2 in
show-environment) [ ! -e "$HOME/no-bus" ] || { echo "Failed to connect to bus" >&2; exit 1; };;
restart) touch "$HOME/active"
    (eval "env -u AGENT_CANVAS_HOME $(sed -n 's/^Environment=//p; s/^ExecStart=://p' "$unit" | tr '\n' ' ')"
     rm "$HOME/active") > /dev/null 2>&1 &;;
is-active) [ -e "$HOME/active" ];;
disable) "$PROGRAM" stop;;
esac
"#;

#[test]
fn the_service_takes_over_from_a_running_engine() {
    if !cfg!(target_os = "linux") {
        return crate::skip("it stands in for systemd");
    }
    let sandbox = with_board();
    std::fs::write(sandbox.path("systemctl"), SYSTEMCTL).unwrap();
    std::fs::set_permissions(sandbox.path("systemctl"), std::fs::Permissions::from_mode(0o700)).unwrap();
    let service = |arguments: &[&str]| {
        let mut command = sandbox.command(&[&["service"], arguments].concat());
        command.env("HOME", sandbox.path("")).env("XDG_CONFIG_HOME", sandbox.path("config")).env("PROGRAM", PROGRAM);
        command.env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("").display()));
        command
    };
    let status = || {
        let said = service(&["status", "--json"]).output().unwrap().stdout;
        let status: serde_json::Value = serde_json::from_slice(&said).unwrap();
        ["installed", "running", "engine_running"].map(|key| status[key] == true)
    };
    std::fs::write(sandbox.path("no-bus"), "").unwrap();
    assert!(complaint(&mut service(&["install"])).contains("there is no service manager"));
    assert!(
        complaint(service(&["install"]).env("PATH", sandbox.path("config"))).contains("systemctl is not installed")
    );
    assert_eq!(status(), [false, false, true]);
    std::fs::remove_file(sandbox.path("no-bus")).unwrap();

    assert!(service(&["install"]).output().unwrap().status.success());
    assert_eq!((status(), sandbox.snapshot().boards.len()), ([true; 3], 1));
    assert!(std::fs::read_to_string(sandbox.path("asked")).unwrap().contains("--user enable agent-canvas-"));
    run(&sandbox, &["stop"]);
    wait_for("the service to end", || (status() == [true, false, false]).then_some(()));
    assert!(service(&["uninstall"]).output().unwrap().status.success());
    assert_eq!(status(), [false; 3]);
}
