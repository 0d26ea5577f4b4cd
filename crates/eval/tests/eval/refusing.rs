//! Bad requests change nothing.

use serde_json::json;

use crate::{Lab, assert_says, listed, navigator};

#[test]
fn bad_input_is_refused_before_the_folder_is_made() {
    let lab = Lab::new();
    let one = listed("hall", 0, [1.0, 1.0]);
    let changed = |key: &str, value| {
        let mut episode = one.clone();
        episode[key] = value;
        json!({"episodes": [episode]})
    };
    lab.write("cut.json", r#"{"episodes": [{"episode_id": 1,"#);
    lab.write("twice.json", json!({"episodes": [one, one]}));
    lab.write("homeless.json", json!({"episodes": [one, listed("attic", 1, [1.0, 1.0])]}));
    lab.write("aimless.json", changed("goals", json!([])));
    lab.write("afloat.json", changed("start_position", json!([90, 0, 0])));
    lab.write("empty.json", json!({"nodes": []}));
    lab.write("miswired.json", navigator().to_string().replace(r#""targetHandle":"goal""#, r#""targetHandle":"gaol""#));
    let cases = [
        (json!({"episodes": "cut.json"}), "cut.json: EOF while parsing"),
        (json!({"episodes": "twice.json"}), r#"two episodes of the scene "hall" have the id "0""#),
        (json!({"episodes": "homeless.json"}), "attic.glb\" is not in"),
        (json!({"episodes": "aimless.json"}), "it has no goal position"),
        (json!({"episodes": "afloat.json"}), "the start is not near any floor"),
        (json!({"episodes": null}), "give a file of episodes, or seeds"),
        (json!({"graph": "empty.json"}), "one Environment node, and this has 0"),
        (json!({"graph": "miswired.json"}), "gaol"),
        (json!({"set": ["follow.speed=2"]}), "follow has no setting speed"),
        (json!({"simulator": "nowhere"}), "there is no simulator \"nowhere\""),
        (json!({"only": ["1"]}), "write one as \"hall.glb:1\""),
        (json!({"only": ["9"]}), "there is no episode \"9\""),
        (json!({"workers": 0}), "1 to 256 workers"),
        (json!({"time_limit": -1}), "a time limit is above 0"),
    ];
    for (changes, cause) in cases {
        assert_says(&lab.refusal("run", changes), cause);
        assert!(!lab.path("run").exists(), "{cause}");
    }
    lab.write("mine/thesis.txt", "");
    assert_says(&lab.refusal("mine", json!({})), "thesis.txt");
    assert_eq!(lab.files("mine", "").len(), 1);
}

#[test]
fn changed_settings_are_refused_by_name_and_a_tidied_graph_is_not() {
    let lab = Lab::new();
    let before = lab.play("run", json!({"limit": 1}));
    assert_says(&lab.refusal("run", json!({"set": ["follow.stop_within=0.1"]})), "follow.config.stop_within");
    assert_says(&lab.refusal("run", json!({"seed": 1, "time_limit": 9})), "`seed` was 0, and is now 1");
    lab.write("other.json", json!({"episodes": [listed("hall", 0, [1.0, 1.0])]}));
    assert_says(&lab.refusal("run", json!({"episodes": "other.json"})), "`episodes` was \"6 episodes");

    let mut graph = navigator();
    (graph["nodes"][2]["position"]["x"], graph["nodes"][2]["label"]) = (7.into(), "Eyes".into());
    lab.write("moved/graph.json", graph);
    std::fs::rename(lab.path("episodes.json"), lab.path("renamed.json")).unwrap();
    assert_eq!(lab.play("run", json!({"limit": 1, "graph": "moved/graph.json", "episodes": "renamed.json"})), before);
}

#[test]
fn an_agent_reads_and_writes_only_in_its_workspace() {
    let (lab, outside) = (Lab::new(), Lab::new());
    let link = |to: &str, at: &str| std::os::unix::fs::symlink(outside.path(to), lab.path(at)).unwrap();
    lab.write("split/val.json", json!({"episodes": []}));
    std::fs::create_dir(lab.path("split/content")).unwrap();
    link("episodes.json", "split/content/a.json");
    link("hall.glb", "attic.glb");
    link("", "door");
    link("absent", "dangling");
    lab.write("attic.json", json!({"episodes": [listed("attic", 0, [1.0, 1.0])]}));
    let cases = [
        json!({"graph": outside.path("graph.json")}),
        json!({"episodes": outside.path("episodes.json")}),
        json!({"episodes": "split/val.json"}),
        json!({"episodes": "attic.json"}),
        json!({"scenes": "door"}),
        json!({"out": "door/run"}),
        json!({"out": "dangling"}),
        json!({"out": "new/../../run"}),
    ];
    for changes in cases {
        assert_says(&lab.refusal("run", changes), "in the workspace");
    }
    assert_eq!(outside.files("", "").len(), 4);
}
