//! What teaches a fresh agent the canvas. Some clients keep only the first 2,000 characters, so essentials come first.

use std::path::Path;

use canvas_model::Template;
use canvas_widgets::kinds;

pub(crate) const DASHBOARD: &str = r#"{"canvas_id":"ci","title":"CI this week","template":"dashboard","blocks":[{"id":"totals","type":"kpi","slot":"kpis","data":{"tiles":[{"label":"Builds","value":128},{"label":"Passing","value":94,"unit":"%"}]}},{"id":"time","type":"chart","title":"Build time","slot":"main","data":{"type":"line","unit":"min","labels":["Mon","Tue","Wed"],"series":[{"name":"Build","values":[6.2,5.8,4.9]}]}},{"id":"slow","type":"table","title":"Slowest steps","slot":"side","data":{"columns":["Step","Seconds"],"rows":[["compile",263],["test",141]]}},{"id":"log","type":"log","slot":"footer","data":{"entries":["Watching main"]}}]}"#;

pub(crate) fn instructions(workspace: &Path) -> String {
    let (types, workspace, catalogue) = (kinds::names().join(", "), workspace.display(), catalogue());
    format!(
        "Agent Canvas shows a person live dashboards. When a table, chart, diff or status says it better than prose, \
show it without asking, and say what you showed.
- A board (canvas_id) is a grid of components {{id, type, title, data}}. Types: {types}. canvas_push describes each.
- set_canvas writes a whole board, canvas_push adds a card, and canvas_update patches one or appends to it as you work.
- Keep one board per topic current, not one per run. Look in list_canvases before making another; retire a finished \
one with clear_canvas. With no canvas_id you write to the board of yours that the person has open, else `main`.
- Lead with a few figures, then a chart or table, then short prose. Title each card. Prefer data types to html.
- Mend a result's `warnings`, and look at your work with view_screenshot. If `visible_to_requester` is false, nobody \
sees it: pass on `visibility_note`.
- Ask with canvas_prompt. Answers, confirmed clicks and forms keep in canvas_events until read; you carry them out.
- canvas_save keeps a board for good, and can schedule its refresh. canvas_list_templates has ready-made ones.
- For 3D, world_open and world_log draw poses, paths, points and maps; world_query reads any world's layers.
- Image files must be in your workspace: {workspace}

A worked dashboard: set_canvas {DASHBOARD}
Then: canvas_update {{\"canvas_id\":\"ci\",\"component_id\":\"log\",\"append\":[\"Build 129 passed\"]}}

Dashboards. A board leaves the tabs when you have gone, unless it is saved. Look in canvas_list_dashboards when the \
person names one, show it with canvas_load, and give them its `link`. canvas_from_template makes empty cards: fill each \
with canvas_update, with real data only. A refresh reaches you in canvas_events, or starts you with its prompt. Only a \
person pins and shares. When a task is done, skill_output leaves one summary card on the Today board.

Graphs. An embodied agent is a graph of typed nodes. graph_open makes one, or starts from an example; graph_node_types \
lists what there is; graph_edit wires it, and says what problems are left; graph_run runs it, and gives its metrics. \
One episode proves little: graph_save it, and eval_start plays it over many. eval_results and eval_episode say where it \
fails, eval_compare whether a change helped, and eval_search and eval_propose rank variants.

Layout. Cards pack themselves by type. `position` {{col, row, width, height}} sets any of these in 12 columns, from 0. \
Or give set_canvas a `template` and each block a `slot`; blocks with no slot follow. {}

Markdown and html take the design kit's classes, listed under html; leave no blank line within kit markup in Markdown. \
Markdown draws fences as figures:
```kpi
{{\"tiles\":[{{\"label\":\"Open issues\",\"value\":12}}]}}
```

{catalogue}",
        templates()
    )
}

pub(crate) fn templates() -> String {
    let describe = |template: Template| {
        let row = |row: &&[(&str, u32)]| row.iter().map(|(slot, _)| *slot).collect::<Vec<_>>().join(" + ");
        format!("{}: {}.", template.name(), template.rows().iter().map(row).collect::<Vec<_>>().join(", "))
    };
    format!("The templates' slots, from the top (+ is side by side). {}", Template::ALL.map(describe).join(" "))
}

pub(crate) fn catalogue() -> String {
    let kinds = kinds::KINDS.iter().map(|kind| format!("\n- {}: {} {}", kind.name, kind.about, kind.example));
    format!(
        "The types are {}. Each, with an example of its data:{}",
        kinds::names().join(", "),
        String::from_iter(kinds)
    )
}
