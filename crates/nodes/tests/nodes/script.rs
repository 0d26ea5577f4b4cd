//! What a recording's script keeps when it leaves this machine.

use canvas_nodes::script::{Line, without_folders};
use serde_json::json;

#[test]
fn a_recorded_graph_keeps_only_the_names_of_its_files() {
    let graph = |episodes: &str| {
        let inner = json!({"nodes": [{"type": "envReset", "config": {"episodes": episodes, "scenes": "houses"}}]});
        Line::Graph(json!({"nodes": [{"type": "composite", "config": {"subgraph": inner}}]}).to_string())
    };
    let hidden = |episodes| without_folders(&serde_json::to_string(&graph(episodes)).unwrap());
    assert_eq!(hidden("/home/someone/private/val.json.gz"), Some(graph("val.json.gz").data()));
    assert_eq!(hidden("sets/val.json.gz"), None);
}
