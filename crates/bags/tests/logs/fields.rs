//! Numeric fields, which are read when they are asked for.

use canvas_bags::Reader;
use canvas_model::{LayerKey, LayerKind::Scalar};
use serde_json::json;

use crate::{
    Read,
    write::{Cdr, Channel, Log, file},
};

#[test]
fn fields_are_listed_without_rows_and_joints_go_by_name() {
    let (mut log, joints) = (Log::new(), "sensor_msgs/msg/JointState");
    log.json("/joints", joints, 0, json!({"name": ["hip", "arm/1.a"], "position": [1, 2], "effort": []}));
    log.json("/joints", joints, 1, json!({"name": ["arm/1.a"], "position": [3], "effort": []}));
    log.json("/t", "T", 2, json!({"a.b": true, "a": {"c": [5, 6]}, "long": (0..100).collect::<Vec<_>>(), "s": "text"}));
    let mut read = log.json("/t", "T", 3, json!({"late": 1})).json("/bare", "", 3, json!(4.5)).read();
    let paths: Vec<_> = read.layers.keys().map(|key| key.path.as_str()).collect();
    assert_eq!(
        paths,
        ["bare/value", "joints/position[arm/1.a]", "joints/position[hip]", "t/a.b", "t/a.c[0]", "t/a.c[1]", "t/late"]
    );
    assert!(read.layers.values().all(|(_, rows)| rows.is_empty()));
    assert_eq!(read.field("joints/position[arm/1.a]"), [2.0, 3.0]);
    assert_eq!(
        ["t/a.b", "t/a.c[1]", "t/long[99]", "bare/value"].map(|path| read.field(path)[0]),
        [1.0, 6.0, 99.0, 4.5]
    );
}

#[test]
fn only_fields_that_change_are_charted_unasked() {
    let mut log = Log::new();
    for step in 0..3 {
        log.json("/cmd_vel", "geometry_msgs/msg/Twist", step, json!({"linear": {"x": step, "y": 0}}));
        log.json("/clock", "rosgraph_msgs/msg/Clock", step, json!({"clock": {"sec": step}}));
    }
    let layers = log.read().reader.layers;
    let shown: Vec<_> = layers.iter().take_while(|spec| !spec.style.hidden).map(|spec| &spec.key.path).collect();
    assert_eq!((shown, layers.len()), (vec![&"cmd_vel/linear.x".to_owned()], 3));
}

#[test]
fn a_field_has_each_row_once_and_in_order_whenever_it_is_asked_for() {
    let (mut log, channel) = (Log::new(), Channel::cdr("/t", "a/T", "uint32 a\nuint32 b\nuint32 c\nuint8[] padding"));
    for step in 0..150_u32 {
        log.add(&channel, step.into(), &Cdr::new().put(&[step; 3]).bytes(&vec![0; 500_000]).0);
    }
    let reader = Reader::open(file(&log.bytes()).path()).unwrap();
    let mut read = Read { reader, layers: Default::default(), warnings: Vec::new() };
    for path in ["t/a", "t/b", "t/a"] {
        read.reader.ask_for(&LayerKey::new(path, Scalar));
        assert!(read.advance());
    }
    read.finish();
    for path in ["t/a", "t/b", "t/c"] {
        assert_eq!(read.field(path), (0..150).map(f64::from).collect::<Vec<_>>());
    }
}
