//! A canvas file, from one home to the command line of another.

use canvas_model::{Command, SaveCanvas};
use serde_json::json;

use crate::{CLOUD, call, run, run_json, sandbox};

#[test]
fn a_canvas_file_is_described_and_drawn_where_nothing_else_is() {
    let (here, there) = (sandbox(), sandbox());
    std::fs::write(here.path("cloud.ply"), CLOUD).unwrap();
    here.client().call(Command::OpenFile { path: here.path("cloud.ply"), up: None, reading: None }).unwrap();
    call(&here, "canvas_push", json!({"type": "metric", "title": "SPL", "data": {"value": 0.91}}));
    here.client()
        .call(Command::SaveCanvas(SaveCanvas { path: there.path("all.canvas"), with_prompts: false }))
        .unwrap();
    run(&here, &["render", "-o", "home.png", "--size", "640x360"]);
    let expected = image::open(here.path("home.png")).unwrap();
    drop(here);

    let about = run_json(&there, &["info", "all.canvas"]);
    assert_eq!([&about["kind"], &about["boards"]], [&json!("canvas"), &json!({"tester/main": "tester"})]);
    run(&there, &["render", "all.canvas", "-o", "file.png", "--size", "640x360"]);
    let drawn = image::open(there.path("file.png")).unwrap();
    // A board's header says that it is saved, and how old it is.
    let differing = drawn.as_bytes().iter().zip(expected.as_bytes()).filter(|(a, b)| a.abs_diff(**b) > 8).count();
    assert!(differing < drawn.as_bytes().len() / 200, "{differing}");
    assert!(!there.home().path().exists());

    std::fs::write(there.path("cut.canvas"), &std::fs::read(there.path("all.canvas")).unwrap()[..500]).unwrap();
    let refused = there.command(&["info", "cut.canvas"]).output().unwrap();
    assert!(refused.status.code() == Some(1) && String::from_utf8_lossy(&refused.stderr).contains("cut short"));
}
