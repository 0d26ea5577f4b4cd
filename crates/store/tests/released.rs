//! Stores as released versions wrote them. They never change, and must always open whole.

use std::collections::BTreeMap;

use canvas_model::{AgentRun, ColorBy, Deed, Form, Item, Lifecycle, Marks, Tabs, Template, TemplateSource};
use canvas_store::{
    Store,
    traces::{Listing, Order, TraceStore},
};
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

#[test]
fn version_3_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder, include_str!("released/version-3.sql"));
    let [ci, mine, today] = &store.boards().unwrap()[..] else { panic!() };
    assert_eq!((ci.title(), ci.lifecycle(), ci.keeping.pinned, ci.board.columns), ("CI", Lifecycle::Live, true, 9));
    assert!(ci.sized_by_person && ci.refreshed.failed.is_some() && ci.lent == ["m"] && ci.seating.order == ["n", "m"]);
    assert_eq!((mine.form, &*mine.guests[0].component.data), (Form::Card, &json!({"value": 2})));
    assert_eq!(today.board.components[0].id, "a/s");
    assert!(store.worlds().unwrap()[0].placed_by_person && store.view().unwrap().is_some());
    assert!(matches!(&store.events().unwrap()[0].1.deed, Deed::Refresh { prompt, .. } if prompt == "Look again"));

    let (tabs, marks): (Tabs, Marks) = (store.document("tabs").unwrap(), store.document("marks").unwrap());
    assert!(tabs.has(&Item::Board("a/ci".into())) && tabs.is_out(&Item::Board("mine".into())));
    assert_eq!((marks.groups.len(), marks.arrows.len(), marks.bookmarks.len()), (1, 1, 1));
    assert!(ci.is_stale(store.document::<BTreeMap<String, AgentRun>>("runs").unwrap().get("a")));

    let value =
        |number| store.version("a/ci", Some(number)).unwrap().unwrap().board.components[0].data["value"].clone();
    assert_eq!(([1, 2].map(value), store.bytes_of_versions().unwrap()), ([json!(0), json!(1)], 2276));
    assert!(store.deleted_boards().unwrap()[0].title == "Gone" && store.last_version("a/gone").unwrap().unwrap().1);
    let [(own, builds), (imported, _)] = &store.templates().unwrap()[..] else { panic!() };
    assert_eq!([own, imported], [&TemplateSource::Agent("a".into()), &TemplateSource::Imported]);
    assert_eq!(builds.components[0].data_hint, "Green");

    assert_eq!((&*store.keys().unwrap()[0].name, store.audit(10).unwrap().len()), ("ana", 4));
    assert_eq!(store.links(Some("a/ci")).unwrap()[0].board_created, ci.created);
}

#[test]
fn version_1_of_the_traces_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("traces.sqlite");
    rusqlite::Connection::open(&path).unwrap().execute_batch(include_str!("released/traces-1.sql")).unwrap();
    let store = TraceStore::open(&path).unwrap();
    let trace = store.list(Listing { order: Order::LastChanged, count: 9, stale: 0 }).unwrap().remove(0);
    assert_eq!((&*trace.name, trace.errors, trace.spending.dollars), ("invoke_agent scout", 1, 2.5));
    let (spans, revision) = store.spans(store.find(trace.id).unwrap().unwrap().key, 0, usize::MAX).unwrap();
    assert_eq!((revision, spans[1].parent, &*spans[1].events[0].name), (3, Some(spans[0].id), "new_token"));
    assert_eq!(
        (&spans[1].attributes["gen_ai.request.model"], spans[2].error.as_deref()),
        (&json!("gpt-4o"), Some("too dark"))
    );
    assert_eq!(store.model_sums(0..u64::MAX).unwrap()[0].sum.first_token, (0.5, 1));
    assert_eq!(store.tool_sums(0..u64::MAX, 9).unwrap()[0].failures, 1);
}
