use canvas_runner::{Shelf, is_graph_file};

use super::*;

#[test]
fn a_graph_is_told_from_other_json_by_what_it_holds() {
    let folder = tempfile::tempdir().unwrap();
    let graph = r#"{"nodes": [], "edges": []}"#;
    let wide: Vec<_> = format!("\u{feff}{graph}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], bool); 8] = [
        (graph.as_bytes(), true),
        (b"\xef\xbb\xbf{\r\n\"nodes\": []}\r\n", true),
        (&wide, true),
        (br#"{"nodes": [{"id": "cut sho"#, true),
        (br#"{"asset": {"version": "2.0"}, "nodes": []}"#, false),
        (br#"{"episodes": [{"info": {"nodes": 3}}]} {"more": "nodes"}"#, false),
        (br#"{"step_budget": NaN, "nodes": [], "edges": [{"sourceHandle": "a"}]}"#, true),
        (b"", false),
    ];
    for (bytes, is_graph) in cases {
        let path = folder.path().join("some.JSON");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(is_graph_file(&path), is_graph, "{}", String::from_utf8_lossy(bytes));
    }
}

#[test]
fn a_saved_composite_joins_the_catalogue_and_replaces_no_other() {
    let (home, inside) = (tempfile::tempdir().unwrap(), Graph::from_json(&looping("constant", json!({}), 1)).unwrap());
    let mut shelf = Shelf::for_graph(home.path(), &inside);
    assert_eq!(shelf.save("../My Loop", &inside).unwrap(), "saved__my_loop");
    assert!(shelf.save("my loop", &Graph::default()).is_err() && shelf.save("//", &inside).is_err());
    std::fs::write(home.path().join("graph-nodes/broken.json"), "{").unwrap();
    assert!(shelf.refresh() && !shelf.refresh());
    let saved = shelf.stock().registry.catalogue().get("saved__my_loop").unwrap();
    assert_eq!(saved.subgraph.as_ref().unwrap().nodes, inside.nodes);
    assert!(shelf.stock().faults[0].cause.contains("broken.json: line 1"));
}
