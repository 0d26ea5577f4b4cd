//! Refreshes that run a person's command.

use canvas_model::RefreshState;
use canvas_workers::{RefreshCommand, RefreshCommands};
use serde_json::json;

use crate::{Machine, assert_says, wait_for};

const CI: &str = "bot/ci";
/// Notes its start, and waits for the file `go`.
const GATED: &str = "echo $AGENT_CANVAS_BOARD >> started; until [ -e go ]; do sleep 0.02; done";

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

fn set_script(machine: &Machine, script: &str, arguments: &[&str]) {
    let file = machine.home().refresh_commands();
    let command = RefreshCommand::here(words(&[&["sh", "-c", script, "script"], arguments].concat()), 15).unwrap();
    let mut commands = RefreshCommands::read(&file).unwrap();
    commands.agents.insert("bot".into(), RefreshCommand { directory: machine.path(""), ..command });
    commands.write(&file).unwrap();
}

fn ending(machine: &Machine, id: &str) -> RefreshState {
    wait_for("the refresh to end", || Some(machine.state(id)).filter(|state| state.running_since.is_none()))
}

fn text(machine: &Machine, name: &str) -> String {
    std::fs::read_to_string(machine.path(name)).unwrap_or_default()
}

#[test]
fn a_command_gets_the_prompt_as_data_and_knows_its_board() {
    let machine = Machine::new();
    let prompt = "--help; $(touch hit) `touch hit` 'é\"\nnext";
    machine.keeps(CI, json!({"prompt": prompt}));
    let script =
        r#"{ cat; printf '|%s' "$@" "$AGENT_CANVAS_AGENT" "$AGENT_CANVAS_BOARD" "$AGENT_CANVAS_HOME"; } > got"#;
    for (arguments, expected) in [(&[][..], prompt.to_owned()), (&["{prompt}"], format!("| {prompt}"))] {
        set_script(&machine, script, arguments);
        machine.refreshes(CI);
        assert_eq!(ending(&machine, CI), RefreshState { succeeded: Some(machine.now()), ..Default::default() });
        assert_eq!(text(&machine, "got"), format!("{expected}|bot|ci|{}", machine.home().path().display()));
    }
    assert!(!machine.path("hit").exists() && machine.reads(CI).is_empty());
}

#[test]
fn a_failure_says_why() {
    let machine = Machine::new();
    machine.writes(CI);
    let fails = |cause| {
        machine.refreshes(CI);
        assert_says(&ending(&machine, CI).failed.unwrap().1, cause);
    };
    set_script(&machine, "echo working; echo 'Not logged in' >&2; exit 3", &[]);
    fails("Not logged in (exit status 3)");
    assert!(crate::holds(&machine.home().refresh_log(CI), "working"));
    let table = |rest| format!("version = 1\n[agents.bot]\n{rest}");
    let files = [
        (table("command = ['/no/such']\ndirectory = '/'"), "could not start /no/such"),
        (table("command = ['true']\ndirectory = '/no/such'"), "its folder /no/such does not exist"),
        (table("command = ['bash']\ndirectory = '/'"), "a shell would run the prompt"),
        (table("command = 'claude -p'"), "refresh-commands.toml: line 3: invalid type"),
        ("version = 2\nnovelty = 1".into(), "it has version 2"),
    ];
    for (file, cause) in files {
        std::fs::write(machine.home().refresh_commands(), file).unwrap();
        fails(cause);
    }
}

#[test]
fn a_command_that_would_run_the_prompt_is_not_set() {
    let cases: [(&[&str], _); 5] = [
        (&["sh", "-c", "{prompt}"], "a shell would run"),
        (&["sh"], "a shell would run"),
        (&["sh", "-c", "echo {prompt}"], "whole argument"),
        (&["echo hello"], "separate words"),
        (&["no-such-program"], "there is no program"),
    ];
    for (command, cause) in cases {
        assert_says(&RefreshCommand::here(words(command), 15).unwrap_err().to_string(), cause);
    }
    assert!(RefreshCommand::here(words(&["cat"]), 15).unwrap().command[0].starts_with('/'));
}

#[test]
fn four_commands_run_at_once_and_none_beside_its_own() {
    let machine = Machine::new();
    set_script(&machine, GATED, &[]);
    let boards: Vec<_> = (0..6).map(|number| format!("bot/{number}")).collect();
    boards.iter().for_each(|id| machine.writes(id));
    (0..3).for_each(|_| boards.iter().for_each(|id| machine.refreshes(id)));
    let started = || {
        let mut names: Vec<_> = text(&machine, "started").lines().map(String::from).collect();
        names.sort();
        names.concat()
    };
    assert_eq!(wait_for("four to start", || Some(started()).filter(|names| names.len() >= 4)), "0123");
    std::fs::write(machine.path("go"), "").unwrap();
    boards.iter().for_each(|id| assert!(ending(&machine, id).succeeded.is_some()));
    assert_eq!(started(), "0011223345");
}

#[test]
fn a_command_and_its_children_end_at_the_time_limit_and_with_the_engine() {
    let mut machine = Machine::new();
    machine.writes(CI);
    set_script(&machine, "sleep 600 & echo $! > new; mv new child; wait", &[]);
    let start = |machine: &Machine| {
        std::fs::remove_file(machine.path("child")).ok();
        machine.refreshes(CI);
        wait_for("the child", || text(machine, "child").trim().parse::<u32>().ok())
    };
    let is_running = |id: u32| {
        let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &id.to_string()]).output().unwrap();
        state.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
    };
    let child = start(&machine);
    machine.passes(14);
    assert!(is_running(child));
    machine.passes(1);
    assert_says(&ending(&machine, CI).failed.unwrap().1, "time limit of 15 min");
    assert!(!is_running(child));
    let child = start(&machine);
    machine.stop();
    assert!(!is_running(child));
}
