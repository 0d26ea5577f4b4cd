//! habitat-sim's gfx-replay: the changes to a rendered scene, keyframe by keyframe.

mod assets;
mod history;
mod layers;
mod schema;

use canvas_model::UpAxis;

use self::{
    assets::Assets,
    history::History,
    layers::{Layers, time},
    schema::{Keyframe, Replay},
};
use crate::{
    Contents, episodes,
    error::{Result, fault},
    input::Input,
    json,
    mesh_rows::abridged,
    places::folder_of,
};

pub(crate) fn recognises(head: &[u8]) -> bool {
    json::has_key(head, &["keyframes", "keyframe"])
}

/// Any `.json` whose head told nothing comes here.
pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let bytes = input.rest()?;
    let keyframes = match json::parse(&bytes)? {
        Replay { keyframes: Some(keyframes), .. } => keyframes,
        Replay { keyframe: Some(keyframe), .. } => vec![keyframe],
        Replay { episodes: Some(_), .. } => return episodes::read_bytes(&bytes, input),
        _ => return Err(fault!("this JSON is not glTF, and has neither Habitat's `episodes` nor its `keyframes`")),
    };
    drop(bytes);
    input.report(1, 3);
    let history = History::of(&keyframes)?;
    let (orphans, last_step) = (history.orphans, keyframes.len().saturating_sub(1) as u32);
    let mut assets = Assets::around(folder_of(input.path));
    let Layers { entries, bounds, agent } = Layers::of(history, last_step, &mut assets);
    let bounds = bounds.ok_or_else(|| match orphans {
        0 => fault!("its {} keyframes create nothing to show", keyframes.len()),
        _ => fault!("its keyframes only change what earlier ones created; open a replay that starts with those"),
    })?;

    let mut contents = Contents::new("replay", UpAxis::Y, bounds);
    let total = |count: fn(&Keyframe) -> usize| keyframes.iter().map(count).sum::<usize>();
    contents.state("keyframes", keyframes.len());
    contents.state("loads", total(|keyframe| keyframe.loads.len()));
    contents.state("creations", total(|keyframe| keyframe.creations.len()));
    contents.state("deletions", total(|keyframe| keyframe.deletions.len()));
    contents.state("stateUpdates", total(|keyframe| keyframe.state_updates.len()));
    contents.state("duration_s", time(last_step).nanos as f64 / 1e9);
    contents.state("missing_assets", assets.missing.len());
    let orphans =
        (orphans > 0).then(|| format!("changes to instances that no keyframe creates are left out: {orphans}"));
    contents.warnings = abridged(orphans.into_iter().chain(assets.into_warnings()).collect());
    (contents.entries, contents.info.agent) = (entries, agent);
    Ok(contents)
}
