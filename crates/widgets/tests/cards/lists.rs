//! Tables, logs, pairs, trees, JSON, diffs, timelines and checklists.

mod log;
mod table;

use canvas_widgets::{
    cards::{Card, Ruler},
    kinds,
};
use egui::{Event, Pos2, Vec2, accesskit::Role, pos2, vec2};
use egui_kittest::{Harness, kittest::Queryable};
use serde_json::{Value, json};

use crate::{Bench, read, shown};

const KINDS: [&str; 8] = ["table", "log", "kv", "json", "tree", "diff", "timeline", "checklist"];

fn drawn(kind: &str, data: Value) -> Harness<'static, Bench> {
    let card = read(kind, data);
    assert_eq!(card.problems, [""; 0]);
    shown(card)
}

fn click<State>(harness: &mut Harness<State>, label: &str) {
    harness.get_by_label(label).click();
    harness.run();
}

fn has<State>(harness: &Harness<State>, label: &str) -> bool {
    harness.query_all_by_label(label).next().is_some()
}

fn wheel<State>(harness: &mut Harness<State>, delta: Vec2) {
    let (unit, phase) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
    harness.hover_at(pos2(100.0, 70.0));
    harness.event(Event::MouseWheel { unit, delta, phase, modifiers: Default::default() });
    harness.run_steps(16);
}

fn drag(harness: &mut Harness<Bench>, from: Pos2, to: Pos2) {
    harness.hover_at(from);
    harness.drag_at(from);
    harness.hover_at(to);
    harness.drop_at(to);
    harness.run();
}

fn appended(kind: &str, mut data: Value, added: Value) -> Result<Value, String> {
    kinds::find(kind).unwrap().append.unwrap()(&data, added)?.iter().for_each(|addition| addition.apply(&mut data));
    Ok(data)
}

#[test]
fn examples_and_empty_lists_draw_without_a_warning() {
    for kind in KINDS {
        drawn(kind, serde_json::from_str(kinds::find(kind).unwrap().example).unwrap());
        drawn(kind, json!({}));
    }
}

#[test]
fn a_wrong_or_unknown_field_is_named() {
    for (kind, data, field) in [
        ("table", json!({"rows": 3}), "`rows`"),
        ("table", json!({"columns": "a", "rows": []}), "`columns`"),
        ("table", json!({"rows": [], "footer": "Total"}), "`footer`"),
        ("log", json!({"kept": 42}), "`entries`"),
        ("diff", json!({"hunks": [{"lines": [{"type": "swap", "text": ""}]}]}), "`hunks[0].lines[0]`"),
        ("tree", json!({"nodes": [{"label": "a", "icon": "nonesuch"}]}), "`icon`"),
    ] {
        let problems = read(kind, data).problems;
        assert!(problems[0].contains(field), "{problems:?}");
    }
}

#[test]
fn each_shape_becomes_markdown_with_nothing_lost() {
    let hunk = json!({"header": "@@ -1,3 +1,4 @@", "lines": [
        {"type": "context", "text": "import foo"}, {"type": "remove", "text": "old"}, {"type": "add", "text": "```"}]});
    let files = json!([{"id": "src", "label": "src", "icon": "folder", "children": [{"label": "main.ts", "size": 3}]}]);
    for (kind, data, wanted) in [
        ("kv", json!({"pairs": [{"key": "Speed", "value": 2, "unit": "m/s"}]}), "- **Speed**: 2 m/s\n"),
        ("kv", json!({"items": ["rgb", "depth"], "seed": 7}), "- **items**: rgb, depth\n- **seed**: 7\n"),
        ("kv", json!({"pairs": {"a": true}}), "- **a**: true\n"),
        ("json", json!([1]), "```json\n[\n  1\n]\n```"),
        ("tree", json!({"nodes": files}), "- src\n  - main.ts: size=3\n"),
        ("tree", json!({"name": "base", "children": ["wheel"]}), "- base\n  - wheel\n"),
        (
            "diff",
            json!({"filename": "a.ts", "hunks": [hunk]}),
            "**a.ts**\n\n````diff\n@@ -1,3 +1,4 @@\n import foo\n-old\n+```\n````",
        ),
        (
            "timeline",
            json!({"events": [{"ts": "2026-03-04T14:02:00Z", "label": "Cut", "detail": "v2"}]}),
            "- **2026-03-04 14:02 UTC** Cut: v2\n",
        ),
        (
            "timeline",
            json!({"milestones": [{"label": "A", "status": "done"}, {"label": "B", "status": "odd"}]}),
            "- A (done)\n- B: status=odd\n",
        ),
        ("checklist", json!({"items": [{"label": "A", "done": true}, "B"]}), "- [x] A\n- [ ] B\n"),
    ] {
        assert_eq!(drawn(kind, data).state().card.markdown(), wanted);
    }
}

#[test]
fn appends_go_to_the_list_that_the_data_uses() {
    let steps = appended("timeline", json!({"steps": ["a"]}), json!({"events": ["b"]}));
    assert_eq!(steps, Ok(json!({"steps": ["a", "b"]})));
    assert_eq!(appended("timeline", json!(["a"]), json!("b")), Ok(json!(["a", "b"])));
    assert!(appended("checklist", json!({"items": 3}), json!("b")).unwrap_err().contains("\"label\""));
    let tasks = appended("checklist", json!({"items": ["a"]}), json!({"label": "b", "checked": true})).unwrap();
    assert_eq!(read("checklist", tasks).headline(&[]).unwrap().figure, "1 of 2");
}

#[test]
fn a_fold_stays_with_its_node_when_the_data_changes() {
    let folder = |name: &str, open: bool| json!({"label": name, "expanded": open, "children": [format!("in {name}")]});
    let mut harness = drawn("tree", json!([folder("a", true), folder("b", false)]));
    assert!(has(&harness, "in a") && !has(&harness, "in b"));
    click(&mut harness, "a");
    click(&mut harness, "b");
    harness.state_mut().card = read("tree", json!([folder("new", true), folder("a", true), folder("b", false)]));
    harness.run();
    assert_eq!(["in new", "in a", "in b"].map(|label| has(&harness, label)), [true, false, true]);

    let mut harness = drawn("json", json!({"poses": (1000..2000).collect::<Vec<_>>(), "id": u64::MAX}));
    assert!(has(&harness, "18446744073709551615") && !has(&harness, "1000"));
    click(&mut harness, "[1,000 items]");
    assert!(has(&harness, "1000") && !has(&harness, "1100"));
}

#[test]
fn a_unified_diff_tells_headers_from_lines_that_look_like_them() {
    let first = "diff --git a/q.sql b/q.sql\nindex 1..2\n--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- old\n+++ new\n";
    let miscounted = "@@ -9,5 +9,5 @@\n+more\n--- a/gone.rs\n+++ /dev/null\n@@ -1 +0,0 @@\n-fn main() {}\n";
    let harness = drawn("diff", json!({"patch": format!("{first}{miscounted}")}));
    for label in ["2 files", "+2", "−2", "q.sql", "gone.rs", "-- old", "++ new"] {
        assert!(has(&harness, label), "{label}");
    }
}

#[test]
fn long_lists_draw_only_what_is_in_sight() {
    let items: Vec<_> = (0..5000).map(|index| format!("item {index}")).collect();
    for kind in ["kv", "tree", "timeline", "checklist"] {
        let mut harness = drawn(kind, json!(items));
        assert!(harness.query_all_by_role(Role::Label).count() < 60, "{kind}");
        wheel(&mut harness, vec2(0.0, -1e9));
        assert!(has(&harness, "item 4999"), "{kind}");
    }
}

#[test]
fn a_text_too_long_to_lay_out_can_be_copied() {
    let harness = drawn("kv", json!({"blob": "x".repeat(1_000_000)}));
    assert!(has(&harness, "Copy all 1,000,000 bytes"));
}

fn noise(random: &mut fastrand::Rng, depth: usize) -> Value {
    let keys = "rows columns entries pairs nodes children hunks lines diff events items label key value text time \
                status width header maxLines";
    let keys: Vec<_> = keys.split(' ').collect();
    let words =
        ["", "\n", "日本語", "-", "1,2.", "\x1b[", "@@ -4294967295 +0,0 @@\n a\n b", "--- é\n+++ \n", "2026-03-04T"];
    match random.usize(..if depth == 0 { 3 } else { 8 }) {
        0 => Value::Null,
        1 => json!(random.choice([0.0, -1.0, 0.25, 1e300, 1.7e9])),
        2 => words[random.usize(..words.len())].repeat(random.usize(1..30)).into(),
        3 | 4 => (0..random.usize(..5)).map(|_| noise(random, depth - 1)).collect(),
        _ => (0..random.usize(..5)).map(|_| (keys[random.usize(..keys.len())], noise(random, depth - 1))).collect(),
    }
}

#[test]
fn any_data_is_drawn_at_any_size() {
    let (mut random, ruler, mut harness) = (fastrand::Rng::with_seed(3), Ruler::default(), drawn("json", json!(0)));
    for kind in KINDS.repeat(24) {
        let list = |random: &mut fastrand::Rng| (0..4).map(|_| noise(random, 2)).collect();
        let data = if random.bool() { noise(&mut random, 3) } else { list(&mut random) };
        let (card, size): (Card, _) =
            (read(kind, data.clone()), random.choice([[72.0, 100.0], [300.0, 40.0], [952.0, 300.0]]));
        assert!(!card.problems.concat().contains("could not be read"), "{kind} {data}");
        assert!(ruler.height(&card, 72.0).is_finite() && card.markdown().len() < 1 << 20, "{kind} {data}");
        harness.state_mut().card = card;
        harness.set_size(size.unwrap().into());
        harness.run();
    }
}
