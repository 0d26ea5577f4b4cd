use std::path::Path;

use canvas_model::UpAxis;
use canvas_sim::Scene;

/// The example in the manual.
fn example() -> String {
    let manual = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../docs/simulator.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    manual.split("```toml").nth(1).and_then(|rest| rest.split("```").next()).unwrap().trim().into()
}

fn load(text: &str) -> Result<Scene, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flat.toml");
    std::fs::write(&path, text).unwrap();
    Scene::load(&path, UpAxis::Z).map_err(|error| error.to_string())
}

#[test]
fn the_manuals_example_builds() {
    let scene = load(&example()).unwrap();
    let [table] = scene.objects() else { panic!("{:?}", scene.objects()) };
    assert_eq!((scene.name(), table.label.as_str()), ("flat", "table"));
    assert!(table.size.abs_diff_eq([1.2, 0.74, 0.8].into(), 0.01), "{table:?}");
    assert!(table.center.position.abs_diff_eq([2.0, 0.37, 1.5].into(), 0.01), "{table:?}");
    assert!(scene.path([1.0, 0.0, 3.0].into(), [6.0, 0.0, 1.0].into()).is_some(), "the door is open");
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let cases = [
        ("version = 1", "version = 2", "the version is 2; this program reads version 1"),
        ("version = 1", "", "starts with `version = 1`"),
        ("name = \"flat\"", "name = flat", "line 2: "),
        ("name = \"flat\"", "title = \"flat\"", "line 2: unknown field `title`"),
        ("#c59a66", "brown", "\"brown\" is not a colour"),
        ("at = [4, 3]", "at = [2, 3]", "the door at [2, 3]: it does not fit in a wall"),
        ("from = [4, 0]", "from = [3, 0]", "room \"study\": it overlaps room \"lounge\""),
        ("to = [7, 4]", "to = [7000, nan]", "room \"study\": from and to must be -30 to 30"),
        ("kind = \"table\"", "kind = \"piano\"", "room \"lounge\": there is no kind \"piano\""),
        ("kind = \"table\"", "kind = []", "kind is an empty list"),
        ("paint = \"oak\"", "paint = \"teak\"", "kind \"table\": part 1: the paint \"teak\""),
        ("[1.2, 0.04, 0.8]", "[1.2, 0, 0.8]", "part 1: size must be"),
        ("label = \"table\"", "with = [{ kind = \"table\" }]", "comes with itself"),
        ("[1.2, 0.04, 0.8]", "[20, 20, 20], count = 255", "the limit of 500000 triangles"),
    ];
    for (right, wrong, cause) in cases {
        let error = load(&example().replacen(right, wrong, 1)).err().unwrap_or_default();
        assert!(error.contains("flat.toml: ") && error.contains(cause) && !error.contains('\n'), "{wrong}: {error}");
    }
}
