//! A template's JSON manifest.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_model::*;
use canvas_widgets::{cards::Card, kinds};
use serde_json::Value;

use super::{first_free, placeholders};

/// Cards are read on the engine's thread, and only hundreds of diagrams would take this long.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) fn read(text: &str) -> Result<Blueprint> {
    let placed = |error: serde_json::Error| {
        let place = format!("line {} column {}", error.line(), error.column());
        let cause = error.to_string().replace(&format!(" at {place}"), "");
        anyhow!("{place}: {}", &cause[..cause.floor_char_boundary(400)])
    };
    let text = text.trim_start_matches('\u{feff}');
    // The version comes first, because a later one may have fields that this one would refuse.
    let whole: Value = serde_json::from_str(text).map_err(placed)?;
    ensure!(whole.is_object(), "a manifest is a JSON object with a name and components");
    if let Some(version) = whole["version"].as_u64().filter(|version| *version != u64::from(MANIFEST_VERSION)) {
        bail!("version: it is {version}, and this Agent Canvas reads version {MANIFEST_VERSION}");
    }
    let blueprint: Blueprint = serde_json::from_str(text).map_err(placed)?;
    ensure!(!blueprint.components.is_empty(), "components: there must be at least one");
    Ok(blueprint)
}

pub(super) fn write(blueprint: &Blueprint) -> Result<String> {
    let mut whole = serde_json::to_value(blueprint)?;
    let cards = whole["components"].as_array_mut().into_iter().flatten();
    let positions = cards.filter_map(|card| card.get_mut("position")?.as_object_mut());
    positions.for_each(|position| position.retain(|_, value| !value.is_null()));
    Ok(format!("{whole:#}\n"))
}

/// Gives everything an id and each card a placeholder, and refuses what would not draw.
pub(super) fn complete(mut blueprint: Blueprint) -> Result<Blueprint> {
    blueprint.check()?;
    ensure!(!blueprint.components.is_empty(), "the board has no cards to make a template of");
    blueprint.version = Some(MANIFEST_VERSION);
    blueprint.id = slug(if blueprint.id.is_empty() { &blueprint.name } else { &blueprint.id }, "template");
    let mut ids: HashSet<_> = blueprint.components.iter().map(|skeleton| skeleton.id.clone()).collect();
    let started = Instant::now();
    for (index, skeleton) in blueprint.components.iter_mut().enumerate() {
        ensure!(started.elapsed() < PATIENCE, "components: they take too long to read; leave their data out");
        fill(skeleton, blueprint.layout).map_err(|error| anyhow!("components[{index}].{error:#}"))?;
        if skeleton.id.is_empty() {
            skeleton.id = first_free(&slug(&skeleton.title, &skeleton.kind), '-', |id| ids.contains(id));
            ids.insert(skeleton.id.clone());
        }
    }
    // What is exported can always be imported.
    blueprint.check()?;
    LibraryOrder::Import(write(&blueprint)?).check()?;
    Ok(blueprint)
}

fn fill(skeleton: &mut Skeleton, layout: Option<Template>) -> Result<()> {
    let kind = kinds::find(&skeleton.kind)
        .with_context(|| format!("type: there is no {:?}; there are {}", skeleton.kind, kinds::names().join(", ")))?;
    skeleton.kind = kind.name.into();
    if let Some(slot) = &skeleton.slot {
        let rows = layout.context("slot: the template has no `layout` for it to be in")?.rows();
        let slots: Vec<_> = rows.iter().copied().flatten().map(|(name, _)| *name).collect();
        ensure!(slots.contains(&slot.as_str()), "slot: there is no {slot:?}; there are {}", slots.join(", "));
    }
    for (field, value) in [("columns", skeleton.columns.take()), ("chart_type", skeleton.chart_type.take())] {
        if let Some(value) = value {
            ensure!(skeleton.data.is_null() || skeleton.data.is_object(), "data: with `{field}` it must be an object");
            skeleton.data[field] = value;
        }
    }
    let is_bare = skeleton.data.as_object().map_or(skeleton.data.is_null(), |fields| fields.is_empty());
    if is_bare || !Card::read(&skeleton.component()).problems.is_empty() {
        placeholders::fill(kind.name, &mut skeleton.data);
    }
    let card = Card::read(&skeleton.component());
    if let Some(source) = card.sources.first() {
        bail!("data: it names the image {source:?}, and a template reads no file or address");
    }
    card.problems.first().map_or(Ok(()), |problem| bail!("data: {problem}"))
}
