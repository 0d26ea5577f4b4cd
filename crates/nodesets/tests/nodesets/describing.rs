use super::*;

#[test]
fn ports_and_settings_come_from_signatures() {
    let bench = bench!();
    let code = r#"
import dataclasses, enum
from os.path import join
class Mode(enum.Enum):
    FAST = "fast"
    EXACT = "exact"
@dataclasses.dataclass
class Seen:
    names: list[str]
    where: Privileged[Optional[Pose]]
@node(time_limit=90, acts=True)
def find_things(rgb: Image, context: Context, views: Optional[List[Depth]] = None, *, goal: str, mode: Mode = Mode.FAST,
                most=3, scale: float = 1, side: Literal["l", "r"] | None = None) -> Seen:
    """Finds things
    in a picture.

    Args:
        rgb: What it sees.
        most: How many.
    """
    return Seen([repr((goal, mode, most, scale, side))], None)
@dataclasses.dataclass
class PickAction:
    seed: int = 0
    def __call__(self, scores: Metrics) -> Action: ...
def _helper() -> int: ...
def untyped(x): ...
"#;
    bench.save("my-set.py", code);
    let registry = bench.registry();
    let own: Vec<_> = registry.catalogue().types().filter(|found| found.category == "My set").collect();
    let [class, function] = own[..] else { panic!("{own:?} {:?}", bench.sets.flaws()) };
    assert_eq!([&class.id, &class.title, &class.about], ["my-set__PickAction", "Pick action", ""]);
    assert_eq!(
        (&class.inputs[..], &class.outputs[..]),
        (&[Port::new("scores", Wire::METRICS).required()][..], &[Port::new("result", Wire::DISCRETE_ACTION)][..])
    );
    assert_eq!(Json::from(class.filled(&Settings::new())), json!({"seed": 0}));

    assert_eq!((&*function.about, function.time_limit), ("Finds things in a picture.", Some(90.0)));
    assert_eq!(
        function.inputs,
        [Port::new("rgb", Wire::IMAGE).required().about("What it sees."), Port::new("views", Wire::DEPTH.list())]
    );
    assert_eq!(function.outputs, [Port::new("names", Wire::TEXT.list()), Port::new("where", Wire::POSE).privileged()]);
    let plain = canvas_graph::Conduct { process: Some("my-set".into()), ..Default::default() };
    assert_eq!(class.conduct, plain);
    let state = canvas_graph::StateUse::Signals;
    assert_eq!(function.conduct, canvas_graph::Conduct { acts: true, withholds: true, state, ..plain });
    assert_eq!(function.settings["required"], json!(["goal"]));
    assert_eq!(
        function.settings["properties"]["most"],
        json!({"type": "integer", "description": "How many.", "default": 3})
    );
    assert_eq!(function.settings["properties"]["side"]["enum"], json!(["l", "r"]));

    let node = json!({"type": function.id, "config": {"goal": "cup", "mode": "exact", "theirs": 1}});
    let results = finish(bench.once(node, &[("rgb", Value::Null)])).unwrap();
    assert_eq!(results.summary(), json!({"names": ["('cup', <Mode.EXACT: 'exact'>, 3, 1.0, None)"]}));
}

#[test]
fn a_package_is_one_set_that_reloads_when_any_file_is_saved() {
    let bench = bench!();
    bench.write("numpy/parts/__init__.py", "def one() -> int:\n    return 1\n");
    bench.write("numpy/data/skipped.py", "(");
    bench.save("numpy/__init__.py", "from .parts import one");
    assert_eq!(bench.result("numpy__one"), 1);
    bench.write("numpy/parts/__init__.py", "def one() -> int:\n    return 2\n");
    bench.load();
    assert_eq!(bench.result("numpy__one"), 2);
}

#[test]
fn a_file_saved_on_windows_loads_alike() {
    let bench = bench!();
    bench.write("a.py", &format!("\u{feff}#!/usr/bin/env GREETING=hé {}\r\nimport os\r\n\r\ndef greet() -> str:\r\n    return os.environ['GREETING'] + 'é'\r\n", bench.python));
    bench.load();
    assert_eq!(bench.result("a__greet"), "héé");
}

#[test]
fn a_set_that_cannot_load_says_what_to_do() {
    let bench = bench!();
    let bare = format!("#!{} -S\n", bench.python);
    let cases = [
        (&*bare, "-m pip install msgpack numpy pyzmq"),
        ("#!/no/such/python\n", "could not start /no/such/python"),
        (&format!("#!{}\nx = 1\n", bench.python), "it has no nodes"),
        (
            &format!("#!{}\ndef f(a: 'Nope') -> int: ...\n", bench.python),
            "the signature of f cannot be read: name 'Nope'",
        ),
        (&format!("#!{}\nimport os; os._exit(3)\n", bench.python), "ended with exit status 3"),
    ];
    for (text, cause) in cases {
        bench.write("a.py", text);
        bench.load();
        assert!(bench.failure().contains(cause), "{}", bench.failure());
    }
}

#[test]
fn the_example_steers_away_from_a_wall() {
    let bench = bench!();
    bench.save("reflexes.py", include_str!("../../../../examples/node_sets/reflexes.py"));
    let depth = canvas_model::Depth { width: 3, height: 1, metres: vec![0.0, 0.5, 2.0].into() };
    let clearance = bench.fire("reflexes__clearance", &[("depth", depth.into())]).unwrap();
    assert_eq!(clearance.summary(), json!({"left": 10.0, "ahead": 0.5, "right": 2.0}));
    let inputs: Vec<_> = clearance.iter().map(|(port, value)| (port, value.clone())).collect();
    assert_eq!(bench.fire("reflexes__Wander", &inputs).unwrap().summary(), json!({"result": "turn_left"}));
}
