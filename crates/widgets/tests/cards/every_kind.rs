//! What holds for every kind.

use canvas_model::Theme;
use canvas_widgets::{
    cards::{Blind, CardState, Ruler, Stage},
    emoji,
    kinds::{KINDS, completed_patch},
    theme::{self, Palette},
};
use egui::{Context, Pos2, RawInput, Rect, epaint::Primitive, vec2};
use serde_json::{Value, json};

use crate::read;

/// Swaps one value, at any depth, for an odd one.
fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(child) = random.choice(children).filter(|_| random.u8(..6) > 0) {
        return mutate(child, random);
    }
    let odd = json!([
        null, true, 0, -1, 0.5, 1e308, -1e308, 5e-324, u64::MAX, i64::MIN, "", " ", "NaN", "$", "a\n\tb\0", "主线 🟢⚠️",
        "שלום عليكم لا", "9999-12-31", "long ".repeat(60), [], {}, [null], [[]], [1e308, -1e308], [{}], {"a": {"b": []}}
    ]);
    *value = random.choice(odd.as_array().unwrap()).unwrap().clone();
}

#[test]
fn examples_draw_without_warnings_and_odd_values_without_panics() {
    let (mut random, ruler, context) = (fastrand::Rng::with_seed(3), Ruler::default(), Context::default());
    canvas_widgets::fonts::load_system_fonts();
    theme::apply(&context, Theme::Dark);
    for kind in KINDS {
        // The state outlasts the data, as it does on a board.
        let mut state = CardState::default();
        for round in 0..10 {
            let mut data: Value = serde_json::from_str(kind.example).unwrap();
            (0..round.min(1 + round % 3)).for_each(|_| mutate(&mut data, &mut random));
            let (case, card) = (format!("{} {data}", kind.name), read(kind.name, data));
            println!("{case}");
            // A panic in reading is caught, and reported in these words.
            let is_fault = |problem: &String| round == 0 || problem.starts_with("This data could not be read");
            assert!(!card.problems.iter().any(is_fault), "{case}: {:?}", card.problems);
            assert!(ruler.height(&card, 312.0).is_finite(), "{case}");
            assert!(!card.markdown().is_empty() || round > 0, "{case}");
            card.headline(&[]);
            for size in [vec2(72.0, 100.0), vec2(312.0, 180.0), vec2(952.0, 600.0)] {
                let input = RawInput { screen_rect: Some(Rect::from_min_size(Pos2::ZERO, size)), ..Default::default() };
                let mut output =
                    context.run_ui(input, |ui| card.show(ui, &mut Stage::new(&mut state, &mut Blind, &[])));
                output.textures_delta.clear();
                emoji::colour(&mut output.shapes, Palette::of(Theme::Dark));
                for clipped in context.tessellate(output.shapes, 1.0) {
                    let Primitive::Mesh(mesh) = clipped.primitive else { continue };
                    assert!(mesh.vertices.iter().all(|vertex| vertex.pos.is_finite()), "{case} at {size}");
                }
            }
        }
    }
}

#[test]
fn a_patch_in_another_spelling_wins() {
    for (kind, mut data, patch) in [
        ("markdown", json!({"markdown": "OLD"}), json!({"text": "NEW"})),
        ("status", json!({"text": "OLD", "level": "ok"}), json!({"state": "error", "label": "NEW"})),
        ("status", json!({"state": "error", "label": "OLD"}), json!({"text": "NEW", "level": "ok"})),
        ("progress", json!({"percentage": 10}), json!({"value": 9, "total": 10})),
        ("metric", json!({"value": 1, "change": 1, "sparkline": [1]}), json!({"value": 2, "delta": 2, "trend": [3]})),
        ("table", json!({"columns": ["a"], "rows": [[1]]}), json!({"headers": ["b"], "data": [[2]]})),
        ("chart", json!({"chart_type": "pie", "series": [[1]]}), json!({"type": "bar", "values": [2, 3]})),
        ("kv", json!({"pairs": [["a", 1]]}), json!({"items": [{"key": "b", "value": 2}]})),
        ("diff", json!({"hunks": [{"lines": ["+OLD"]}]}), json!({"diff": "@@ -0,0 +1 @@\n+NEW"})),
        ("tree", json!({"label": "OLD", "children": []}), json!({"items": ["NEW"]})),
        ("form", json!({"fields": [], "submit": "OLD"}), json!({"fields": [], "submitLabel": "NEW"})),
    ] {
        let completed = completed_patch(kind, &data, patch.clone().into());
        canvas_model::merge(&mut data, &completed);
        let (merged, fresh) = (read(kind, data), read(kind, patch));
        assert_eq!((merged.markdown(), merged.headline(&[])), (fresh.markdown(), fresh.headline(&[])), "{kind}");
        assert_eq!(merged.problems, [""; 0]);
    }
}

#[test]
fn a_patch_outdates_nothing_else() {
    for (kind, patch) in [
        ("json", json!({"items": [1], "text": "a"})),
        ("kv", json!({"items": 3, "entries": ["a"]})),
        ("markdown", json!({"text": null})),
        ("status", json!({"level": "error"})),
        ("progress", json!({"total": 5, "max": null})),
        ("unknown", json!({"text": "a"})),
        ("table", json!([1])),
    ] {
        let data = json!({"label": "API", "text": "up", "items": [], "value": 1});
        assert_eq!(*completed_patch(kind, &data, patch.clone().into()), patch, "{kind}");
    }
}
