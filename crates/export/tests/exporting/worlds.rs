use canvas_recording::Writer;

use super::*;

fn fed(kind: &str, path: &str) -> Component {
    Component { layers: vec![path.into()], ..card(kind, path, json!({})) }
}

#[test]
fn cards_that_follow_a_world_show_the_end_of_its_recording() {
    let folder = tempfile::tempdir().unwrap();
    let (recording, info) =
        (folder.path().join("private.mcap"), WorldInfo { name: "room".into(), ..Default::default() });
    let mut writer = Writer::create(&recording, &info, &Default::default()).unwrap();
    for step in 0..4 {
        let time = Time { step, nanos: u64::from(step) * 1_000_000_000 };
        let said = Text { text: format!("thought {step}"), level: Level::Info, position: None };
        let depth = Depth { width: 2, height: 2, metres: vec![step as f32 + 1.0; 4].into() };
        let rows = [
            ("reward", LayerData::Scalar(f64::from(step) * 100.0 + 11.0)),
            ("notes", LayerData::Text(said)),
            ("depth", LayerData::Depth(depth)),
        ];
        writer.append(&rows.map(|(path, data)| Entry::row(path, time, data))).unwrap();
    }
    writer.finish().unwrap();
    let world = json!({
        "id": 7, "info": info, "placement": Placement::default(), "look": {}, "recording": recording,
        "recorded_bytes": 0, "status": "Finished",
    });
    let mut options = Options { worlds: vec![serde_json::from_value(world).unwrap()], ..Default::default() };

    let mut placed = board(vec![fed("log", "notes"), fed("image", "depth")]);
    placed.world = Some(WorldId(7));
    placed.guests =
        vec![Guest { component: fed("metric", "reward"), world: placed.world, origin: None, is_absent: false }];
    let picture = text_file(&placed, Format::Svg, &options);
    for words in ["311", "thought 0", "thought 3", "0:03.0", "8 m"] {
        assert!(lines(&picture).contains(&words.into()), "{words} is not in {:?}", lines(&picture));
    }
    assert!(picture.contains("data:image/png"));

    options.worlds[0].recording = folder.path().join("private-and-gone.mcap");
    let picture = text_file(&placed, Format::Svg, &options);
    assert!(lines(&picture).concat().contains("could not be read") && !picture.contains("private"));
}
