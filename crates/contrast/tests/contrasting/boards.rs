use canvas_contrast::Sheet;
use canvas_runs::Outcome;
use serde_json::json;

use super::*;

fn sheet() -> Sheet {
    let a = [
        ("den", "1", None),
        ("hall", "2", None),
        ("hall", "3", None),
        ("den", "4", Some(1)),
        ("den", "5", None),
        ("den", "x", None),
    ];
    let b =
        [("den", "1", None), ("hall", "2", Some(2)), ("hall", "3", Some(4)), ("den", "4", None), ("den", "5", Some(3))];
    let run =
        |all: &[(&str, &str, Option<usize>)]| all.iter().map(|(scene, id, turn)| walk(scene, id, *turn)).collect();
    compared(&nowhere(), [run(&a), run(&b)]).sheet()
}

#[test]
fn a_board_has_the_worst_first_and_where_each_pair_parted() {
    let Sheet { head, couples, .. } = sheet();
    assert_eq!((head.title().as_str(), head.counts, head.unpaired), ("new against old", [3, 1, 0, 1], [1, 0]));
    let scenes: Vec<_> = head.scenes.iter().map(|scene| (scene.name.as_str(), scene.counts)).collect();
    assert_eq!(scenes, [("hall", [2, 0, 0, 0]), ("den", [1, 1, 0, 1])]);
    assert_eq!(head.failures, [(Outcome::OutOfSteps, [3, 1])]);
    let order: Vec<_> = couples.iter().map(|couple| (couple.id.as_str(), couple.change)).collect();
    assert_eq!(order, [("2", 0), ("3", 0), ("5", 0), ("4", 1), ("1", 3)]);
    assert_eq!(couples[0].parting, Some((2, ["move_forward", "turn_right"].map(String::from))));
    assert_eq!((couples[0].spot, &couples[4].parting), (Some(DVec3::X * 2.0), &None));
    assert!(couples[0].marks[1].trail().last().unwrap().distance(DVec3::new(2.0, 0.0, 4.0)) < 1e-3);
}

#[test]
fn a_board_is_read_back_names_no_folder_and_refuses_damage_and_newer_versions() {
    let sheet = sheet();
    let mut data = (*sheet.board("c".into()).components[0].data).clone();
    assert_eq!(Sheet::read(&data).unwrap(), sheet);
    assert!(!data.to_string().contains("/runs"));
    data["head"]["scenes"] = json!([]);
    assert_eq!(Sheet::read(&data).unwrap_err(), "episode \"2\" is damaged");
    assert!(Sheet::read(&json!({"version": 2})).unwrap_err().contains("newer"));
}

#[test]
fn runs_in_folders_of_one_name_are_told_apart() {
    let title = |a: &str, b: &str| Compared::new(Default::default(), [a.into(), b.into()]).title();
    assert_eq!(title("/x/v1/seed0/val", "/x/v2/seed0/val"), "v2/val against v1/val");
    assert_eq!(title("/x/val", "/x/val"), "val (B) against val (A)");
}
