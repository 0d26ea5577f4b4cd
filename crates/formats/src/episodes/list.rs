//! The board of an episode set: a table whose rows link to their episodes.

use canvas_model::{Board, Component};
use serde_json::{Value, json};

use super::{
    layers::INSTRUCTION,
    schema::Episode,
    set::{MOST_LISTED, Set},
};

const BOARD_COLUMNS: u32 = 8;

type Cell = fn(&Episode) -> Option<Value>;

/// Each is left out if no episode fills it.
const DETAILS: [(&str, Cell); 4] = [
    ("Goal", |episode| episode.category().map(Into::into)),
    ("Geodesic (m)", |episode| episode.geodesic_distance().map(|metres| ((metres * 100.0).round() / 100.0).into())),
    ("Language", |episode| episode.language().map(Into::into)),
    ("Instruction", |episode| episode.instruction().map(Into::into)),
];

pub fn board(set: &Set, task: &str) -> Board {
    let card = |kind: &str, title: String, rows| Component {
        id: kind.into(),
        kind: kind.into(),
        title,
        data: json!({}).into(),
        span: Some([BOARD_COLUMNS, rows]),
        ..Default::default()
    };
    let is_whole = set.unread.is_empty() && set.episodes().count() <= MOST_LISTED;
    let has_others = set.scenes.len() + set.unread.len() > 1;
    let title = if is_whole || !has_others { "Episodes" } else { "Episodes of this scene, and the other scenes" };
    let mut components = Vec::new();
    if set.scenes[0].episodes.iter().any(|episode| episode.instruction().is_some()) {
        components.push(Component { layers: vec![INSTRUCTION.into()], ..card("log", "Instruction".into(), 3) });
    }
    components.push(Component { data: table(set, is_whole).into(), ..card("table", title.into(), 9) });
    let scene = &set.scenes[0].part;
    let title = format!("{task} in {}", &scene[..scene.floor_char_boundary(200)]);
    Board { id: "episodes".into(), title, columns: BOARD_COLUMNS, components, template: None }
}

fn table(set: &Set, is_whole: bool) -> Value {
    let (listed, others) = set.scenes.split_at(if is_whole { set.scenes.len() } else { 1 });
    let is_filled = |cell: Cell| listed.iter().flat_map(|scene| &scene.episodes).any(|episode| cell(episode).is_some());
    let details: Vec<_> = DETAILS.into_iter().filter(|(_, cell)| is_filled(*cell)).collect();
    let (mut rows, mut links) = (Vec::new(), Vec::new());
    for (index, scene) in listed.iter().enumerate() {
        for (step, episode) in scene.episodes.iter().take(MOST_LISTED).enumerate() {
            let id = match &episode.episode_id {
                id @ (Value::String(_) | Value::Number(_)) => id.clone(),
                _ => step.into(),
            };
            let cells = details.iter().map(|(_, cell)| cell(episode).unwrap_or_default());
            rows.push([id, scene.part.as_str().into()].into_iter().chain(cells).collect());
            links.push(if index == 0 {
                json!({"seconds": step})
            } else {
                json!({"seconds": step, "part": scene.part})
            });
        }
    }
    for part in others.iter().map(|scene| &scene.part).chain(&set.unread) {
        rows.push(json!([null, part]));
        links.push(json!({"seconds": 0, "part": part}));
    }
    let columns = ["Episode", "Scene"].into_iter().chain(details.iter().map(|(name, _)| *name)).collect();
    Value::from_iter([("columns", columns), ("rows", Value::Array(rows)), ("links", Value::Array(links))])
}
