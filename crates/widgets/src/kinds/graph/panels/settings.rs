//! The settings of what is chosen, or else of the graph.

use canvas_graph::{Container, Json, NodeDef, Op, STATE_TYPES, Settings, StateSpec, structural::PAIRED_WITH};
use canvas_model::GraphOrder;
use egui::{FontId, Ui};
use serde_json::json;

use super::{
    form,
    parts::{self, Tool},
    reports, toolbar,
};
use crate::{
    cards::Stage,
    fonts,
    kinds::{
        controls::{self, Emphasis, paragraph, tick_box},
        graph::{
            editor::{Editor, commands::Command, sentence},
            plan::Block,
            replay::Moment,
        },
    },
    text::counted,
    theme::Palette,
};

pub fn show(ui: &mut Ui, editor: &mut Editor, moment: &Moment, stage: &mut Stage) {
    let (plan, level) = (editor.document.plan.clone(), editor.document.level());
    let Some(block) = editor.only_chosen().and_then(|id| plan.block(id)) else {
        if editor.chosen.is_empty() {
            return of_graph(ui, editor, stage);
        }
        title(ui, &format!("{} chosen", editor.chosen.len()));
        return actions(ui, editor, &[Command::Group, Command::Duplicate, Command::Delete]);
    };
    match (level.node(&block.id).cloned(), level.container(&block.id).cloned()) {
        (Some(node), _) => of_node(ui, editor, block, &node, moment, stage),
        (_, Some(container)) => of_container(ui, editor, block, &container, stage),
        _ => {}
    }
}

fn object(json: Json) -> Settings {
    if let Json::Object(fields) = json { fields } else { Settings::new() }
}

fn title(ui: &mut Ui, words: &str) {
    paragraph(ui, words, fonts::strong(15.0), Palette::current(ui).text);
}

fn actions(ui: &mut Ui, editor: &mut Editor, commands: &[Command]) {
    for &command in commands {
        let tool = toolbar::tool(editor, command);
        if editor.can(command) && (Tool { words: tool.name, ..tool }).show(ui).clicked() {
            editor.run(ui, command);
        }
    }
}

fn problems_and_name(ui: &mut Ui, editor: &mut Editor, block: &Block, label: &str, stage: &mut Stage) {
    for (port, message) in block.problems.iter().take(8) {
        let words = port.as_ref().map_or(sentence(message), |port| format!("{port}: {message}"));
        paragraph(ui, &words, FontId::proportional(12.0), Palette::current(ui).warning);
    }
    ui.add_space(2.0);
    let schema = json!({"properties": {"label": {"type": "string", "title": "Name", "placeholder": block.title}}});
    form::show(ui, editor, stage, &schema, &object(json!({"label": label})), |_, changed| {
        vec![Op::Label { id: block.id.clone(), label: changed["label"].as_str().unwrap_or_default().into() }]
    });
}

fn of_node(ui: &mut Ui, editor: &mut Editor, block: &Block, node: &NodeDef, moment: &Moment, stage: &mut Stage) {
    let reading = editor.document.reading.clone();
    let described = reading.board.catalogue.get(&node.node_type);
    title(ui, described.map_or(&node.node_type, |described| &described.title));
    parts::quiet(
        ui,
        described.map_or("This type is not installed. Its settings and wires are kept.", |described| &described.about),
    );
    let activity = moment.activity(block);
    activity
        .iter()
        .flat_map(|activity| &activity.span.error)
        .for_each(|cause| parts::verbatim(ui, cause, Palette::current(ui).bad));
    problems_and_name(ui, editor, block, &node.label, stage);
    actions(ui, editor, &[Command::Enter, Command::SaveNode, Command::Ungroup]);

    let values = described.map_or_else(|| node.config.clone(), |described| described.filled(&node.config));
    let mut fields: Settings = described
        .into_iter()
        .flat_map(|one| one.each_setting())
        .map(|(name, schema)| (name.clone(), schema.clone()))
        .collect();
    values.keys().take(64).for_each(|name| _ = fields.entry(name).or_insert(json!({})));
    // The editor pairs gates itself, and shows this only to mend a pair.
    fields.retain(|name, _| {
        name != PAIRED_WITH
            || !node.is_gate()
            || !block.problems.is_empty() && node.paired_with().and_then(|id| editor.document.plan.find(id)).is_none()
    });
    form::show(ui, editor, stage, &json!({"properties": fields}), &values, |editor, changed| {
        editor.configuring(&node.id, changed)
    });

    access(ui, editor, node);
    if !node.is(canvas_graph::structural::NOTE) && node.subgraph.is_none() && !node.is_boundary() {
        parts::heading(ui, "Running");
        let schema = json!({"properties": {
            "breakpoint": {"type": "boolean", "title": "Pause before it fires"},
            "seconds": {"type": "number", "title": "Time limit in seconds", "placeholder": "The default", "minimum": 0.001},
        }});
        form::show(
            ui,
            editor,
            stage,
            &schema,
            &object(json!({"breakpoint": node.breakpoint, "seconds": node.time_limit})),
            |_, changed| {
                let id = node.id.clone();
                vec![match changed.get("breakpoint") {
                    Some(on) => Op::Breakpoint { id, on: *on == true },
                    None => Op::TimeLimit { id, seconds: changed["seconds"].as_f64() },
                }]
            },
        );
    }
    activity
        .filter(|_| node.subgraph.is_none())
        .into_iter()
        .for_each(|activity| reports::firing(ui, activity.span, stage));
    ui.add_space(4.0);
    parts::quiet(ui, &format!("Id {}, type {}", node.id, node.node_type));
}

/// The containers of its level, and of those around it.
fn access(ui: &mut Ui, editor: &mut Editor, node: &NodeDef) {
    let document = &editor.document;
    let levels = (0..=document.path.len()).rev().filter_map(|depth| document.root().at(&document.path[..depth]));
    let mut change = None;
    for (index, container) in levels.flat_map(|level| &level.containers).take(64).enumerate() {
        (index == 0).then(|| parts::heading(ui, "May read and write"));
        let is_granted =
            document.level().grants.iter().any(|grant| grant.node == node.id && grant.container == container.id);
        if tick_box(
            ui,
            ui.id().with(("access", index)),
            if container.label.is_empty() { &container.id } else { &container.label },
            is_granted,
        ) {
            let (node, container) = (node.id.clone(), container.id.clone());
            change = Some(if is_granted { Op::Revoke { node, container } } else { Op::Grant { node, container } });
        }
    }
    change.into_iter().for_each(|op| _ = editor.edit(vec![op]));
}

fn of_container(ui: &mut Ui, editor: &mut Editor, block: &Block, container: &Container, stage: &mut Stage) {
    title(ui, "State container");
    parts::quiet(ui, "Drag from the dot on its top to each node that may read and write it.");
    problems_and_name(ui, editor, block, &container.label, stage);
    let schema = json!({"properties": {"states": {"type": "array", "items": {"properties": {
        "name": {"type": "string"},
        "type": {"title": "Reducer", "enum": ["lastWrite", "accumulator", "counter"], "description": "Whether a write replaces the value, is appended to it, or is added to it."},
        "value_type": {"title": "Holds", "enum": STATE_TYPES},
        "lifetime": {"enum": ["forever", "step", "episode", "run", "custom"], "description": "It is cleared when this ends."},
        "initial_value": {"title": "At first"},
        "max_size": {"type": "integer", "title": "Keeps", "placeholder": "All", "minimum": 1, "description": "The most items that an accumulator keeps."},
        "reset_on": {"type": "array", "title": "Signals", "description": "A JSON list of the signals that clear it, if its lifetime is custom."},
    }}}}});
    let named = |(name, state): &(String, canvas_graph::StateDef)| {
        let mut fields = object(json!(StateSpec::from(state)));
        fields.insert("name".into(), json!(name));
        fields
    };
    let values = object(json!({"states": Vec::from_iter(container.states.iter().map(named))}));
    form::show(ui, editor, stage, &schema, &values, |_, changed| {
        let wanted = changed["states"].as_array().map_or(&[][..], Vec::as_slice);
        let set = |name: &str, state| Op::SetState { container: container.id.clone(), name: name.into(), state };
        let gone = container.states.iter().filter(|(name, _)| wanted.iter().all(|state| state["name"] != **name));
        let kept = wanted.iter().filter_map(|state| {
            let mut fields = object(state.clone());
            fields.retain(|name, value| name != "name" && !value.is_null());
            Some(set(state["name"].as_str()?, Some(serde_json::from_value(fields.into()).ok()?)))
        });
        gone.map(|(name, _)| set(name, None)).chain(kept).collect()
    });
}

fn of_graph(ui: &mut Ui, editor: &mut Editor, stage: &mut Stage) {
    let (reading, is_top) = (editor.document.reading.clone(), editor.document.path.is_empty());
    title(ui, if is_top { "Graph" } else { "Inside the composite" });
    parts::quiet(ui, reading.board.file.as_deref().filter(|_| is_top).unwrap_or_default());
    is_top.then(|| hooks(ui, editor));
    let level = editor.document.level();
    let values =
        object(json!({"name": level.name, "description": level.description, "step_budget": level.step_budget}));
    let schema = json!({"properties": {
        "name": {"type": "string"},
        "description": {"type": "string", "format": "multiline"},
        "step_budget": {"type": "integer", "minimum": 1, "description": "The most iterations of a loop that has no budget of its own."},
    }});
    form::show(ui, editor, stage, &schema, &values, |_, changed| {
        let text = |name| changed.get(name).and_then(Json::as_str).map(Into::into);
        let step_budget = changed.get("step_budget").and_then(Json::as_u64);
        vec![Op::SetGraph { name: text("name"), description: text("description"), step_budget, eval_graph: None }]
    });
}

fn hooks(ui: &mut Ui, editor: &mut Editor) {
    let (reading, palette) = (editor.document.reading.clone(), Palette::current(ui));
    let (board, all) = (&reading.board, reading.board.graph.all_hooks());
    if all.is_empty() {
        return;
    }
    parts::heading(ui, &counted(all.len(), "hook"));
    parts::quiet(ui, "Shell commands that a run starts on this computer, as you. Read each before you allow it.");
    for hook in all.into_iter().map(|scoped| scoped.hook) {
        let waits = hook.enabled && board.hooks_awaiting.contains(&hook.command);
        let standing = match () {
            () if !hook.enabled || board.read_only => "off",
            () if waits => "not allowed yet",
            () => "allowed",
        };
        parts::quiet(
            ui,
            &format!(
                "On {} of {}: {standing}",
                hook.event,
                hook.match_node_id.as_ref().unwrap_or(&hook.match_node_type).replace('*', "any node")
            ),
        );
        parts::verbatim(ui, &hook.command, if waits { palette.warning } else { palette.border });
    }
    if !board.hooks_awaiting.is_empty()
        && !board.read_only
        && controls::button(ui, "Allow the hooks…", Emphasis::Primary)
    {
        editor.order(GraphOrder::AllowHooks(board.hooks_awaiting.clone()));
    }
    ui.separator();
}
