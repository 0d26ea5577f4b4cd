//! What models are asked is nobody's to read in an export, unless the person chooses so.

use canvas_model::{Component, PlacedBoard};
use canvas_widgets::cards::take_prompts;
use serde_json::json;

/// The board without its refresh and a run's paths. Its buttons' prompts are blanked, or with `with_prompts` kept, and all prompts are
/// then listed in a last card.
pub fn for_export(placed: &PlacedBoard, with_prompts: bool) -> PlacedBoard {
    let mut placed = PlacedBoard { refreshed: Default::default(), ..placed.clone() };
    let refresh = placed.keeping.refresh.take().map(|refresh| refresh.prompt).filter(|prompt| !prompt.is_empty());
    let guests = placed.guests.iter_mut().map(|guest| &mut guest.component);
    for component in placed.board.components.iter_mut().chain(guests) {
        canvas_field::redact(component);
        if !with_prompts {
            take_prompts(component);
        }
    }
    if !with_prompts {
        return placed;
    }
    let buttons = placed.shown().into_iter().flat_map(|mut shown| take_prompts(&mut shown.component));
    let pairs: Vec<_> = refresh.map(|prompt| json!(["Refresh", prompt])).into_iter().chain(buttons).collect();
    if !pairs.is_empty() {
        let (id, data) = (String::from("(prompts)"), json!({ "pairs": pairs }).into());
        placed.seating.order = placed.shown().into_iter().map(|shown| shown.component.id).chain([id.clone()]).collect();
        let list = Component { id, kind: "kv".into(), title: "Model prompts".into(), data, ..Default::default() };
        placed.board.components.push(list);
    }
    placed
}
