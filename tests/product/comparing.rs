//! From `compare --open` to the step at which two agents parted, in the real window.

use canvas_model::*;
use serde_json::json;

use crate::{
    desktop::{Desktop, wait_for},
    run, sandbox, skip,
    user::User,
};

/// In a window of 1280×720: the first map of a comparison, and the middle of each agent's colour image.
const FIRST_MAP: &str = "@560 200";
const FRAMES: [[f32; 2]; 2] = [[750.0, 240.0], [1055.0, 240.0]];

#[test]
fn a_click_on_a_regression_stops_both_agents_where_they_parted() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    let room = "version = 1\nname = \"room\"\npaints = { red = \"#cc3333\" }\n\
        [[rooms]]\nname = \"room\"\nfrom = [0, 0]\nto = [4, 4]\nwalls = \"red\"\nfloor = \"red\"\n";
    let episode = |id| json!({"episode_id": id, "scene_id": "room.toml", "start_position": [2, 0, 3], "start_rotation": [0, 0, 0, 1], "goals": [{"position": [2, 0, 2]}]});
    std::fs::write(sandbox.path("room.toml"), room).unwrap();
    std::fs::write(sandbox.path("set.json"), json!({"episodes": [episode("a"), episode("b")]}).to_string()).unwrap();
    let plays = [json!({"a": [1, 1, 1, 1, 0], "b": [1, 1, 1, 1, 0]}), json!({"a": [1, 1, 2, 2, 0], "b": [1, 0]})];
    for (out, actions) in ["old", "new"].into_iter().zip(plays) {
        std::fs::write(sandbox.path("actions.json"), actions.to_string()).unwrap();
        run(&sandbox, &["rollout", "--episodes", "set.json", "--actions", "actions.json", "--out", out]);
    }
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &["compare", "old", "new", "--open"]) };
    let is_at_board = || sandbox.snapshot().view?.active_tab.filter(|tab| matches!(tab, Item::Board(_)));
    wait_for("the comparison", is_at_board);
    user.window.settle();
    let stands_at = |id: &str, step: u32| {
        wait_for(&format!("step {step} of episode {id}"), || {
            let Snapshot { worlds, view, .. } = sandbox.snapshot();
            let ([world], view) = (&worlds[..], view?) else { return None };
            let is_there = view.playheads.get(&world.id.0) == Some(&Contrast::time(step).nanos);
            (is_there && world.contrast.as_ref()?.episode.id == id && view.active_tab.is_none()).then_some(())
        })
    };

    user.does(&format!("{FIRST_MAP} sleep 0.5 click 1"));
    stands_at("a", 2);
    let is_wall = |[red, green, _]: [u8; 3]| red > 80 && red / 2 > green;
    wait_for("both agents' frames", || FRAMES.iter().all(|at| is_wall(user.window.color_at(*at))).then_some(()));
    let spot = sandbox.snapshot().worlds[0].to_canvas().transform_point3(bevy::math::DVec3::new(2.0, 0.0, 2.5));
    assert!(user.pixel(spot).distance([333.0, 356.0].into()) < 30.0, "{}", user.pixel(spot));

    user.does("key Right");
    stands_at("a", 3);
    user.does("key g");
    stands_at("a", 2);
    user.does("key shift+Right");
    stands_at("b", 1);
    user.does("key Escape");
    wait_for("the way back", is_at_board);
    user.window.fall_asleep();
}
