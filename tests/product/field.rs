//! A run's field in pictures, in files and in the real window.

use canvas_model::{Command, Item, Snapshot};

use crate::{
    desktop::{Desktop, wait_for},
    made_up::write_run,
    run, sandbox, skip,
    user::User,
};

#[test]
fn a_run_is_drawn_and_exported_from_its_summary_alone() {
    let sandbox = sandbox();
    write_run(&sandbox, "whole", 60);
    canvas_runs::summarise(&sandbox.path("whole")).unwrap();
    std::fs::create_dir(sandbox.path("trial")).unwrap();
    std::fs::rename(sandbox.path("whole/summary.json"), sandbox.path("trial/summary.json")).unwrap();
    run(&sandbox, &["render", "trial", "-o", "field.png", "--size", "1280x720"]);
    let picture = image::open(sandbox.path("field.png")).unwrap().into_rgb8();
    let is_trail = |[red, green, _]: [u8; 3]| green > 150 && red < 100;
    let rows = picture.rows().filter(|row| row.clone().any(|pixel| is_trail(pixel.0))).count();
    assert!(rows > 200, "the trails of successes are on {rows} rows");

    sandbox.client().call(Command::OpenFile { path: sandbox.path("trial"), up: None, reading: None }).unwrap();
    for (name, words) in [("field.md", "| Success |"), ("field.svg", "60 episodes")] {
        run(&sandbox, &["export", "run-trial", "-o", name]);
        assert!(std::fs::read_to_string(sandbox.path(name)).unwrap().contains(words), "{name}");
    }
}

#[test]
fn a_person_dives_into_an_episode_walks_on_and_comes_back() {
    let Ok(desktop) = Desktop::start().map_err(skip) else { return };
    let sandbox = sandbox();
    write_run(&sandbox, "trial", 30);
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &["open", "trial"]) };
    let until = |what: &str, wanted: &[&str]| {
        let is_so = |now: &Snapshot| {
            let tab = now.view.as_ref().and_then(|view| view.active_tab.clone());
            let worlds = Vec::from_iter(now.worlds.iter().map(|world| world.info.name.as_str()));
            worlds == wanted && tab == wanted.is_empty().then(|| Item::Board("run-trial".into()))
        };
        wait_for(what, || Some(sandbox.snapshot()).filter(is_so));
        user.window.settle();
    };
    until("the field", &[]);
    user.does("key Right Return");
    until("the first episode's replay", &["Episode 0"]);
    user.does("key shift+Right");
    until("the second's in its place", &["Episode 1"]);
    user.does("key Escape");
    until("the field again", &[]);

    // The tile that was walked to is the chosen one, and the palette has the field's commands.
    user.does("key ctrl+k");
    user.does("key i n space 3 d");
    user.does("key Return");
    until("the second's replay", &["Episode 1"]);
    user.does("@640 300 click --repeat 6 5");
    until("the field, by zooming out", &[]);
}
