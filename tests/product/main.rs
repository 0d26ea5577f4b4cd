//! The product as users meet it. These are one program, because each that links Bevy is large.

mod agents;
mod arranging;
mod asking;
mod boards;
mod branching;
mod canvas_files;
mod chatting;
mod checking;
mod commands;
mod comparing;
mod desktop;
mod editor;
mod engine;
mod evaluating;
mod exports;
mod field;
mod figures;
mod files;
mod films;
mod inspector;
mod library;
mod made_up;
mod measuring;
mod pictures;
mod points;
mod presenting;
mod refreshing;
mod running;
mod searching;
mod shaders;
mod sharing;
mod tours;
mod trackpad;
mod unattended;
mod user;
mod window;

use std::path::PathBuf;

use canvas_model::{Command, Entry, Reply, WorldId, WorldInfo};
use desktop::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_agent-canvas"))
}

fn repository() -> PathBuf {
    std::env::var_os("CARGO_MANIFEST_DIR").expect("run the tests with cargo").into()
}

fn skip(reason: impl std::fmt::Display) {
    eprintln!("SKIPPED {}: {reason}", std::thread::current().name().unwrap_or_default());
}

/// Real files with reference values, which are not part of the repository.
fn reference_data() -> Option<PathBuf> {
    let folder = Some(repository().join("../shared/data")).filter(|folder| folder.is_dir());
    folder.or_else(|| {
        skip("../shared/data is absent");
        None
    })
}

/// Runs the program, which must succeed, and returns what it printed.
fn run(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = sandbox.command(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn run_json(sandbox: &Sandbox, arguments: &[&str]) -> serde_json::Value {
    serde_json::from_str(&run(sandbox, &[arguments, &["--json"]].concat())).unwrap()
}

/// Calls a tool as the agent `tester`.
fn call(sandbox: &Sandbox, tool: &str, arguments: serde_json::Value) -> serde_json::Value {
    serde_json::from_str(&run(sandbox, &["call", tool, &arguments.to_string(), "--agent", "tester"])).unwrap()
}

/// Starts a live world with these entries in it.
fn log_world(client: &mut canvas_gateway::Client, info: WorldInfo, entries: Vec<Entry>) -> WorldId {
    let Reply::World(world) = client.call(Command::OpenWorld { info, record_to: None }).unwrap() else {
        panic!("no world")
    };
    client.call(Command::Log { world, entries }).unwrap();
    world
}

const CLOUD: &str = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
    end_header\n0 0 0\n1 0 0\n0 2 3\nnan 0 0\n";
