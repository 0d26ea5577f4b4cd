//! A tool is one type and one line of [`TOOLS`]. The type's fields are its arguments, and its comments describe it.

pub(crate) mod boards;
pub(crate) mod components;
mod dashboards;
mod evals;
mod graph_runs;
mod graphs;
pub(crate) mod person;
pub(crate) mod templates;
mod tours;
mod view;
mod worlds;

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{
    Output, arguments,
    call::{Call, Trouble},
    schema,
};

static TOOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<components::Push>("canvas_push"),
        Entry::of::<components::Update>("canvas_update"),
        Entry::of::<components::Remove>("canvas_remove"),
        Entry::of::<boards::Set>("set_canvas"),
        Entry::of::<boards::Patch>("patch_canvas"),
        Entry::of::<boards::Get>("get_canvas"),
        Entry::of::<boards::List>("list_canvases"),
        Entry::of::<boards::Clear>("clear_canvas"),
        Entry::of::<boards::Restore>("restore_canvas"),
        Entry::of::<view::Place>("canvas_place"),
        Entry::of::<view::FlyTo>("view_fly_to"),
        Entry::of::<view::Screenshot>("view_screenshot"),
        Entry::of::<person::Ask>("canvas_prompt"),
        Entry::of::<person::Events>("canvas_events"),
        Entry::of::<dashboards::Save>("canvas_save"),
        Entry::of::<dashboards::Load>("canvas_load"),
        Entry::of::<dashboards::List>("canvas_list_dashboards"),
        Entry::of::<dashboards::Refresh>("canvas_refresh"),
        Entry::of::<dashboards::Delete>("canvas_delete_dashboard"),
        Entry::of::<templates::List>("canvas_list_templates"),
        Entry::of::<templates::Instantiate>("canvas_from_template"),
        Entry::of::<templates::Create>("canvas_create_template"),
        Entry::of::<dashboards::Publish>("skill_output"),
        Entry::of::<dashboards::Unpublish>("delete_skill_output"),
        Entry::of::<tours::Set>("tour_set"),
        Entry::of::<tours::List>("tour_list"),
        Entry::of::<tours::Delete>("tour_delete"),
        Entry::of::<worlds::List>("world_list"),
        Entry::of::<worlds::Open>("world_open"),
        Entry::of::<worlds::Log>("world_log"),
        Entry::of::<worlds::Close>("world_close"),
        Entry::of::<worlds::Layers>("world_layers"),
        Entry::of::<worlds::Query>("world_query"),
        Entry::of::<graphs::NodeTypes>("graph_node_types"),
        Entry::of::<graphs::Open>("graph_open"),
        Entry::of::<graphs::Get>("graph_get"),
        Entry::of::<graphs::Edit>("graph_edit"),
        Entry::of::<graphs::Check>("graph_check"),
        Entry::of::<graph_runs::Run>("graph_run"),
        Entry::of::<graph_runs::Control>("graph_control"),
        Entry::of::<graph_runs::Events>("graph_events"),
        Entry::of::<graphs::Save>("graph_save"),
        Entry::of::<evals::Start>("eval_start"),
        Entry::of::<evals::Status>("eval_status"),
        Entry::of::<evals::Events>("eval_events"),
        Entry::of::<evals::Stop>("eval_stop"),
        Entry::of::<evals::results::List>("eval_list"),
        Entry::of::<evals::results::Results>("eval_results"),
        Entry::of::<evals::results::Inspect>("eval_episode"),
        Entry::of::<evals::results::Show>("eval_show"),
        Entry::of::<evals::results::Compare>("eval_compare"),
        Entry::of::<evals::searches::Begin>("eval_search"),
        Entry::of::<evals::searches::Propose>("eval_propose"),
    ]
});

pub(crate) trait Tool: DeserializeOwned + JsonSchema {
    /// Valid arguments, as JSON.
    const EXAMPLE: &str;
    /// Arguments that are taken and mean nothing.
    const IGNORED: &[&str] = &[];
    const IS_READ_ONLY: bool = false;

    /// The end of its description.
    fn guide() -> Option<String> {
        None
    }

    /// Returns the result's own fields.
    fn run(self, call: &mut Call) -> Result<Value>;
}

pub(crate) struct Entry {
    pub name: &'static str,
    pub example: &'static str,
    description: String,
    schema: Value,
    ignored: &'static [&'static str],
    is_read_only: bool,
    run: fn(Value, &Value, &mut Call) -> Result<Value>,
}

impl Entry {
    pub fn of<T: Tool>(name: &'static str) -> Self {
        let mut schema = schema::of::<T>();
        let about = schema.as_object_mut().and_then(|fields| fields.shift_remove("description")).unwrap_or_default();
        let mut description = format!("{} Example: {}", about.as_str().unwrap_or_default(), T::EXAMPLE);
        description.extend(T::guide().map(|guide| format!("\n{guide}")));
        let run = |given, schema: &Value, call: &mut Call| arguments::parse::<T>(given, schema)?.run(call);
        Self { name, example: T::EXAMPLE, description, schema, ignored: T::IGNORED, is_read_only: T::IS_READ_ONLY, run }
    }

    pub fn with_example(self, example: &'static str) -> Self {
        Self { example, ..self }
    }

    pub fn perform(&self, call: &mut Call, arguments: Value) -> Result<Output> {
        match self.attempt(call, arguments) {
            Ok(fields) => Ok(call.output(fields)),
            // A full disk is no fault of the arguments.
            Err(error) if error.is::<Trouble>() || error.to_string().contains("store.sqlite: ") => Err(error),
            Err(error) => {
                Err(anyhow!("{}. A valid {}: {}", arguments::brief(&format!("{error:#}")), self.name, self.example))
            }
        }
    }

    fn attempt(&self, call: &mut Call, arguments: Value) -> Result<Value> {
        let mut fields = match arguments {
            Value::Object(fields) => fields,
            Value::Null => Map::new(),
            _ => bail!("the arguments must be a JSON object"),
        };
        let is_ignored = |key: &str| {
            self.ignored.contains(&key) || key == "execution_id" && self.schema["properties"][key].is_null()
        };
        fields.retain(|key, _| !is_ignored(key));
        if self.schema["properties"]["pinned"].is_null()
            && fields.shift_remove("pinned").is_some_and(|pinned| pinned == true || pinned == "true")
        {
            call.warnings.push("Nothing was pinned: pins are a person's. canvas_save can suggest one".into());
        }
        (self.run)(fields.into(), &self.schema, call)
    }
}

pub(crate) fn find(name: &str) -> Result<&'static Entry> {
    TOOLS.iter().find(|tool| tool.name == name).with_context(|| {
        let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
        format!("there is no tool {:?}; there are {}", arguments::brief(name), names.join(", "))
    })
}

/// Every tool, as MCP lists them.
pub fn list() -> Value {
    let describe = |tool: &Entry| {
        let annotations = json!({"readOnlyHint": tool.is_read_only});
        json!({"name": tool.name, "description": tool.description, "inputSchema": tool.schema, "annotations": annotations})
    };
    json!({"tools": TOOLS.iter().map(describe).collect::<Value>()})
}
