//! Stores as released versions wrote them. They never change, and must always open whole.

use canvas_model::{ColorBy, Deed, Template};
use canvas_store::Store;
use serde_json::json;

fn open(folder: &tempfile::TempDir, dump: &str) -> Store {
    let path = folder.path().join("store.sqlite");
    rusqlite::Connection::open(&path).unwrap().execute_batch(dump).unwrap();
    Store::open(&path).unwrap()
}

#[test]
fn version_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder, include_str!("released/version-1.sql"));
    let (world, board, view) =
        (&store.worlds().unwrap()[0], &store.boards().unwrap()[0], store.view().unwrap().unwrap());
    assert_eq!(world.look.styles["trail:trajectory"].color_by, ColorBy::Scalar("metrics/distance_to_goal".into()));
    assert_eq!((board.world, board.board.components.len()), (Some(world.id), 8));
    assert!(view.camera.is_some() && view.playheads[&world.id.0] == 9_500_000_000);
    assert!(store.next_world_id().unwrap() > world.id);
}

#[test]
fn version_2_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder, include_str!("released/version-2.sql"));
    let placed = store.boards().unwrap().remove(0);
    let [metric, log, image] = &placed.board.components[..] else { panic!("{placed:?}") };
    assert_eq!((placed.title(), placed.board.template, placed.board.columns), ("Renamed", Some(Template::Brief), 8));
    assert_eq!(
        (placed.placement.position.z, placed.prompts.len(), placed.prompts[0].question.as_str()),
        (2.0, 1, "Go?")
    );
    assert_eq!(
        (metric.title.as_str(), &*metric.data, metric.position.unwrap().width),
        ("Reach", &json!({"value": 2}), Some(4))
    );
    assert_eq!(log.data["lines"], json!(["b", "c"]));
    assert!(image.media["p.png"].as_ref().unwrap().starts_with("data:image/png"));
    assert_eq!(store.last_version("a/main").unwrap().unwrap().0.title(), "Old");
    let versions = store.versions("a/main").unwrap();
    assert_eq!((versions.len(), &*versions[0].title, versions[0].components), (1, "Old", 1));
    assert!(store.bytes_of_versions().unwrap() > 100);
    assert_eq!(store.events().unwrap()[0].1.deed, Deed::ClosedWindow);
}
