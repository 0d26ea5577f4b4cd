//! Stores as released versions wrote them. They never change, and must always open whole.

use canvas_model::ColorBy;
use canvas_store::Store;

#[test]
fn version_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store.sqlite");
    rusqlite::Connection::open(&path).unwrap().execute_batch(include_str!("released/version-1.sql")).unwrap();
    let store = Store::open(&path).unwrap();
    let (world, board, view) =
        (&store.worlds().unwrap()[0], &store.boards().unwrap()[0], store.view().unwrap().unwrap());
    assert_eq!(world.look.styles["trail:trajectory"].color_by, ColorBy::Scalar("metrics/distance_to_goal".into()));
    assert_eq!((board.world, board.board.components.len()), (Some(world.id), 8));
    assert!(view.camera.is_some() && view.playheads[&world.id.0] == 9_500_000_000);
    assert!(store.next_world_id().unwrap() > world.id);
}
