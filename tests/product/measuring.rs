//! The ruler, the clipping box, comparing and episode lists, in the real window.

use bevy::math::{DVec3, Vec2};
use canvas_model::{Cut, Theme};
use canvas_widgets::theme::{Palette, opaque};
use serde_json::json;

use crate::{
    desktop::{Desktop, Sandbox, wait_for},
    sandbox, skip,
    user::User,
};

/// Opens files with these names and contents.
fn with_window(files: &[(&str, String)], test: impl FnOnce(&User, &Sandbox)) {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    files.iter().for_each(|(name, text)| std::fs::write(sandbox.path(name), text).unwrap());
    let arguments: Vec<_> = ["open"].into_iter().chain(files.iter().map(|(name, _)| *name)).collect();
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &arguments) };
    user.window.settle();
    test(&user, &sandbox);
    assert!(!user.window.log().contains("ERROR"), "{}", user.window.log());
}

#[test]
fn the_ruler_snaps_in_a_survey_and_the_box_is_dragged_by_its_faces() {
    let origin = DVec3::new(512_345.0, 4_876_543.0, 120.0);
    let corners =
        [(0.0, 0.0, 0.0), (8.0, 0.0, 0.0), (0.0, 6.0, 0.0), (8.0, 6.0, 2.0)].map(|offset| origin + DVec3::from(offset));
    let text = corners.map(|point| format!("{} {} {}\n", point.x, point.y, point.z)).concat();
    with_window(&[("survey.xyz", text)], |user, sandbox| {
        let to_canvas = sandbox.snapshot().worlds[0].to_canvas();
        let near = |point, offset| user.sees(to_canvas.transform_point3(point), offset);
        let is_ruler = |point| {
            let pixel = user.pixel(to_canvas.transform_point3(point));
            user.window.color_at(pixel.into()) == opaque(Palette::of(Theme::Dark).warning)
        };
        // Both clicks are beside their points, and a line between the clicks would pass below the middle.
        let beside = Vec2::new(0.0, 4.0);
        // The first launch's offer of a tour lies over the far corner until it is declined.
        user.declines_the_tour();
        user.does("key x");
        user.does(&format!("{} click 1 {} click 1", near(corners[2], beside), near(corners[3], beside)));
        wait_for("the ruler", || is_ruler(corners[2].lerp(corners[3], 0.25)).then_some(()));

        let bounds = user.does("key Escape key b key h").worlds[0].look.clip_box.unwrap();
        let (handle, goal) = (bounds.face_centers()[0], bounds.face_centers()[0] + DVec3::X * 1.5);
        user.does(&near(handle, Vec2::ZERO));
        user.does("mousedown 1");
        user.window.desktop.xdotool(&user.script(&format!("{} sleep 0.5", near(goal, Vec2::ZERO))));
        let look = user.does("mouseup 1").worlds.remove(0).look;
        let dragged = look.clip_box.unwrap();
        assert!((dragged.min.x - goal.x).abs() < 0.05 && dragged.max == bounds.max, "{dragged:?}");
        assert!(matches!(look.cut, Cut::Slice { .. }));
        assert_eq!(user.does("key ctrl+z").worlds[0].look.clip_box, Some(bounds));
    });
}

#[test]
fn two_trajectories_are_overlaid_and_the_plot_leads_to_a_moment() {
    let place = |step: u32, shift: f64| {
        let (sine, cosine) = (f64::from(step) * 0.05).sin_cos();
        DVec3::new(cosine + shift, sine, 1.0)
    };
    let file = |shift| {
        (0..100).map(|step| format!("{step} {} {} 1 0 0 0 1\n", place(step, shift).x, place(step, shift).y)).collect()
    };
    with_window(&[("truth.txt", file(0.0)), ("slam.txt", file(5.0))], |user, sandbox| {
        let worlds = sandbox.snapshot().worlds;
        let on = |name: &str, shift| {
            let world = worlds.iter().find(|world| world.info.name == name).unwrap();
            user.sees(world.to_canvas().transform_point3(place(55, shift)), Vec2::ZERO)
        };
        user.does(&format!("key ctrl+i {} click 1", on("truth.txt", 0.0)));
        user.does(&format!("{} keydown shift click 1 keyup shift", on("slam.txt", 5.0)));
        let compared = user.does("key equal");
        let world = compared.worlds.last().unwrap();
        assert_eq!(world.info.name, "slam.txt against truth.txt");
        assert_eq!(compared.boards[0].board.component("ape").unwrap().data["value"], "0.0");

        let plot = compared.boards[0].board.components.iter().position(|card| card.id == "ape_plot").unwrap();
        let slot = user.layout().cards[plot];
        let clicked =
            user.does(&format!("{} sleep 0.3 click 1", user.sees_on_board(slot.min + slot.size * 0.55, Vec2::ZERO)));
        let seconds = clicked.view.unwrap().playheads[&world.id.0] as f64 / 1e9;
        assert!((40.0..60.0).contains(&seconds), "{seconds}");
    });
}

#[test]
fn a_row_of_an_episode_list_leads_to_its_episode_in_any_scene() {
    let episode = |id: u32, scene: &str| json!({"episode_id": id, "scene_id": scene, "start_position": [id, 0, 0], "start_rotation": [0, 0, 0, 1], "goals": [{"position": [0, 0, 5]}]});
    let episodes =
        [(1, "attic.glb"), (2, "attic.glb"), (7, "barn.glb"), (8, "barn.glb")].map(|(id, scene)| episode(id, scene));
    with_window(&[("val.json", json!({"episodes": episodes}).to_string())], |user, _| {
        let click_row = |row: f32| {
            let first_row = user.layout().cards[0].min + Vec2::new(60.0, 76.0);
            let after = user.does(&format!(
                "{} sleep 0.3 click 1",
                user.sees_on_board(first_row + Vec2::Y * row * 26.0, Vec2::ZERO)
            ));
            let [world] = &after.worlds[..] else { panic!("{:?}", after.worlds) };
            (world.readings.clone().unwrap().chosen, after.view.unwrap().playheads[&world.id.0])
        };
        assert_eq!(click_row(1.0), ("attic".into(), 1_000_000_000));
        assert_eq!(click_row(3.0), ("barn".into(), 1_000_000_000));
    });
}
