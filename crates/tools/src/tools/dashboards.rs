//! Tools for saved dashboards, and for the Today board.

use anyhow::{Context, Result, ensure};
use canvas_model::{Act, BoardSummary, Body, Component, Keeping, LibraryAct, Saving, TODAY, Target, slug};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Tool, view};
use crate::{
    block::without_nulls,
    call::{Call, library, link_to, unpack},
    events::timestamp,
    images, schema,
};

fn describe(call: &Call, dashboard: BoardSummary) -> Value {
    let BoardSummary { name, title, keeping, refreshed, lifecycle, updated, .. } = dashboard;
    let Keeping { saved, pinned, pin_suggested, refresh, from_template } = keeping;
    let saved = saved.unwrap_or_default();
    let said = |text: String| Some(text).filter(|text| !text.is_empty());
    let refresh = refresh.map(|refresh| {
        without_nulls(json!({"interval": refresh.schedule, "event": refresh.event, "prompt": said(refresh.prompt)}))
    });
    without_nulls(json!({
        "canvas_id": name, "name": said(saved.name).or(said(title)).unwrap_or(name.clone()), "icon": said(saved.icon),
        "lifecycle": lifecycle, "pinned": pinned, "pin_suggested": pin_suggested, "template_id": from_template,
        "refresh": refresh, "last_refreshed_at": refreshed.succeeded.map(timestamp),
        "next_refresh_at": refreshed.next.map(timestamp), "refresh_error": refreshed.failed.map(|(_, cause)| cause),
        "updated_at": timestamp(updated), "link": call.link_to_own(&name),
    }))
}

/// Keeps a board as a named dashboard, or changes one's settings. `main` is copied, so write to the result's canvas_id
/// from then on. What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Save {
    name: Option<String>,
    /// A Material or Phosphor name.
    icon: Option<String>,
    /// Suggests a pin, which the person may accept.
    pinned: Option<bool>,
    refresh: Option<Refreshing>,
    /// Left out: the board that you loaded or the person has open, else `main`.
    canvas_id: Option<String>,
}

/// When you are asked to bring it up to date.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Refreshing {
    /// Such as 30m or 1d, a time such as 07:00, a cron line, or manual.
    #[serde(alias = "schedule")]
    interval: Option<String>,
    /// What you are asked then. It must make sense without this conversation.
    prompt: Option<String>,
    /// The name of an event or webhook that sets it off.
    event: Option<String>,
    #[schemars(skip)]
    agent_id: Option<String>,
}

impl Tool for Save {
    const EXAMPLE: &str = r#"{"name":"CI","refresh":{"interval":"30m","prompt":"Update the build figures"}}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let Refreshing { interval, prompt, event, agent_id } = self.refresh.unwrap_or_default();
        if let Some(other) = agent_id.filter(|agent| agent != "default" && *agent != call.link.name) {
            call.warnings.push(format!("Only a board's own agent refreshes it, so {other:?} will not be asked"));
        }
        let schedule = interval.map(|text| if text.eq_ignore_ascii_case("manual") { String::new() } else { text });
        let saving = Saving { name: self.name, icon: self.icon, suggests_pin: self.pinned, prompt, schedule, event };
        unpack!(
            call.aim(self.canvas_id).write(library(LibraryAct::Save(saving)))?,
            Body::Saved { dashboard, replaced, renamed_from }
        );
        let notes = [
            (replaced, "It now has the cards of `main`; restore_canvas brings back those that it had."),
            (dashboard.keeping.pin_suggested, "It is not pinned: pins are a person's, and they are offered this one."),
            (true, "Give this canvas_id to write to the dashboard."),
        ];
        let mut result = describe(call, *dashboard);
        let notes: Vec<_> = notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| *note).collect();
        (result["replaced"], result["note"]) = (replaced.into(), notes.join(" ").into());
        result["renamed_from"] = renamed_from.into();
        Ok(without_nulls(result))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    /// The dashboard's name or canvas_id.
    name: Option<String>,
    #[serde(alias = "id", alias = "dashboard_id", alias = "canvas", alias = "canvasId")]
    #[schemars(skip)]
    canvas_id: Option<String>,
}

impl Named {
    fn given(self) -> Result<String> {
        self.canvas_id.or(self.name).context("missing field `name`")
    }
}

/// Shows the person one of your dashboards, and makes it the board that calls without canvas_id mean. Load `main` to
/// go back.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Load(Named);

impl Tool for Load {
    const EXAMPLE: &str = r#"{"name":"CI"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(call.write(library(LibraryAct::Load(self.0.given()?)))?, Body::Dashboard(dashboard));
        call.stay();
        let is_written = dashboard.updated > 0;
        let mut result = describe(call, *dashboard);
        if is_written {
            unpack!(call.read(Act::FlyTo(Target::Board { component: None }))?, Body::Flight(flight));
            result["flight"] = view::flight_name(flight).into();
        }
        Ok(result)
    }
}

/// Lists your saved dashboards, pinned ones first, each with its schedule and a link that opens it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct List {}

impl Tool for List {
    const EXAMPLE: &str = "{}";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(call.read(Act::List)?, Body::Listing { mut boards, .. });
        call.canvas = None;
        boards.retain(|board| board.keeping.saved.is_some());
        Ok(json!({"dashboards": boards.into_iter().map(|board| describe(call, board)).collect::<Value>()}))
    }
}

/// Deletes one of your dashboards. Delete a pinned one only when the person asks. restore_canvas brings it back.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Delete(Named);

impl Tool for Delete {
    const EXAMPLE: &str = r#"{"name":"CI"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(call.read(library(LibraryAct::Find(self.0.given()?)))?, Body::Dashboard(dashboard));
        unpack!(call.change(Act::Clear)?, Body::Existed(deleted));
        if dashboard.keeping.pinned {
            call.warnings.push("The person had pinned it. restore_canvas brings it back with its pin".into());
        }
        Ok(json!({"deleted": deleted}))
    }
}

/// Starts a refresh of a board, or of each of yours that waits for `event`. To change a board now, just write to it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Refresh {
    canvas_id: Option<String>,
    event: Option<String>,
}

impl Tool for Refresh {
    const EXAMPLE: &str = r#"{"event":"deployed"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { canvas_id, event } = self;
        ensure!(canvas_id.is_none() || event.is_none(), "give only one of canvas_id and event");
        let is_event = event.is_some();
        unpack!(call.aim(canvas_id).change(library(LibraryAct::Refresh { event }))?, Body::Refreshing(boards));
        call.canvas.take_if(|_| is_event);
        Ok(json!({"refreshing": boards}))
    }
}

/// Leaves a summary card on Today, the one board that all agents share, in place of your last for that skill_id. It
/// opens no window.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("additionalProperties" = true))]
pub(crate) struct Publish {
    /// Left out, it is made from the title.
    skill_id: Option<String>,
    /// As in canvas_push.
    #[serde(rename = "type")]
    kind: String,
    title: Option<String>,
    #[serde(default)]
    #[schemars(schema_with = "schema::data")]
    data: Option<Value>,
}

impl Tool for Publish {
    const EXAMPLE: &str = r#"{"skill_id":"backup","type":"status","title":"Backup","data":{"text":"Done at 02:10"}}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let (kind, title) = (self.kind, self.title.unwrap_or_default());
        let id = self.skill_id.unwrap_or_else(|| slug(&title, &kind));
        let data = self.data.unwrap_or(json!({})).into();
        let mut card = Component { id: id.clone(), kind, title, data, ..Default::default() };
        call.command(library(LibraryAct::Publish(card.clone()))).check()?;
        let mut problems = images::attach(std::slice::from_mut(&mut card), &call.link.workspace).concat();
        if card.kind == "form"
            || card.kind == "card" && ["actions", "buttons"].iter().any(|key| card.data[key].is_array())
        {
            problems.push("Today has no agent, so buttons and forms on it reach nobody".into());
        }
        call.warn_of(&id, problems);
        on_today(call, LibraryAct::Publish(card), id)
    }
}

/// Takes your card for that skill_id off Today.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Unpublish {
    skill_id: String,
}

impl Tool for Unpublish {
    const EXAMPLE: &str = r#"{"skill_id":"backup"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        on_today(call, LibraryAct::Unpublish(self.skill_id.clone()), self.skill_id)
    }
}

fn on_today(call: &mut Call, act: LibraryAct, skill: String) -> Result<Value> {
    unpack!(call.change(library(act))?, Body::Skills { skills, existed });
    call.canvas = Some(TODAY.into());
    Ok(json!({"skill_id": skill, "existed": existed, "skill_ids": skills, "link": link_to(TODAY)}))
}
