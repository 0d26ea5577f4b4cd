use canvas_model::{Depth, Image, ImageEncoding, Pose};

use super::*;

fn picture(bytes: Vec<u8>) -> Value {
    Image { width: 2, height: 1, encoding: ImageEncoding::Rgb8, data: bytes.into() }.into()
}

#[test]
fn every_kind_of_value_goes_there_and_back() {
    let bench = bench!();
    let code = r#"
class All(NamedTuple):
    rgb: Image
    depth: Depth
    pose: Pose
    control: Control
    metrics: Metrics
    views: List[Image]
    other: Any
def change(rgb: Image, depth: Depth, pose: Pose, control: Control, metrics: Metrics, views: List[Image], other) -> All:
    assert not rgb.flags.owndata and rgb.shape == (1, 2, 3) and depth.dtype == np.float32
    moved = Pose(pose.position + 1, pose.orientation)
    return All(rgb[:, ::-1], depth.astype(float) * 2, moved, control, {"n": np.float32(metrics["n"] + 1)}, views, other)
def arrays() -> dict:
    return {"empty": np.zeros((0, 3)), "big_end": np.array([1], ">i2"), "flag": np.bool_(True), "pair": (1, "é")}
"#;
    bench.save("a.py", code);
    let other = bench.fire("a__arrays", &[]).unwrap().get("result").unwrap().clone();
    assert_eq!(
        other.get("big_end"),
        Some(&Tensor { dtype: "<i2".into(), shape: vec![1], bytes: vec![1, 0].into() }.into())
    );
    assert_eq!([&other.summary()["flag"], &other.summary()["pair"]], [&json!(true), &json!([1, "é"])]);

    let all = |bytes, metres: f32, place: f64, n: f64| {
        [
            ("rgb", picture(bytes)),
            ("depth", Depth { width: 1, height: 2, metres: vec![0.0, metres].into() }.into()),
            ("pose", Pose::at([place; 3].into()).into()),
            ("control", Control { gripper: 1.0, joint_position: Some(vec![0.5]), ..Control::default() }.into()),
            ("metrics", Metrics::from([("n".into(), n)]).into()),
            ("views", vec![picture(vec![7; 6]), picture(vec![8; 6])].into()),
            ("other", other.clone()),
        ]
    };
    let results = bench.fire("a__change", &all(vec![1, 2, 3, 4, 5, 6], 1.5, 0.0, 1.0)).unwrap();
    assert_eq!(Value::from(results), Value::record(all(vec![4, 5, 6, 1, 2, 3], 3.0, 1.0, 2.0)));
}

#[test]
fn a_wrong_value_or_an_exception_fails_the_node_and_keeps_the_worker() {
    let bench = bench!();
    let code = r#"
def raises() -> int: return 1 // 0
def exits() -> int: raise SystemExit(2)
def floats() -> Image: return np.zeros((2, 2, 3))
def millimetres() -> Depth: return np.ones((2, 2), np.uint16)
def unsendable() -> Any: return object()
def objects() -> Any: return np.array([None])
def endless() -> Any: x = []; x.append(x); return x
def number() -> str: return 5
def stateless(context: Context) -> None: context.read("other")
"#;
    bench.save("a.py", code);
    let before = bench.worker();
    for (node, cause) in [
        ("raises", "ZeroDivisionError: "),
        ("raises", "(a.py, line 3)"),
        ("exits", "SystemExit: 2"),
        ("floats", "output result: expected IMAGE (H×W×3 bytes), got array [2, 2, 3] of <f8"),
        ("millimetres", "expected DEPTH (H×W metres, as floats)"),
        ("unsendable", "output result: object values cannot be sent"),
        ("objects", "an array of object cannot be sent"),
        ("endless", "holds itself"),
        ("number", "expected TEXT"),
        ("stateless", "has a state other"),
    ] {
        let error = bench.fire(&format!("a__{node}"), &[]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(bench.worker(), before);
    until(|| bench.log().contains("def raises() -> int: return 1 // 0"));
}

#[test]
fn a_node_reads_and_writes_state_and_raises_signals() {
    let bench = bench!();
    let code = r#"
async def remember(context: Context) -> Any:
    context.write("seen", "forgotten")
    context.signal("episode_reset")
    context.write("graph_state.seen", np.arange(3))
    context.view(note="hello")
    return [context.node, context.step, context.read("seen")[0].sum(), len(context.read("seen"))]
"#;
    bench.save("a.py", code);
    struct Views(Vec<Json>);
    impl Observer for Views {
        fn event(&mut self, event: &Event<'_>) {
            self.0.extend((event.name() == "viewer_data").then(|| event.data()["fields"].take()));
        }
    }
    let (mut executor, mut views) = (bench.once(json!({"type": "a__remember"}), &[]), Views(Vec::new()));
    executor.play(&mut views);
    assert_eq!(finish(executor).unwrap().summary(), json!({"result": ["it", 0, 3, 1]}));
    assert_eq!(views.0, [json!({"note": "hello"})]);
}
