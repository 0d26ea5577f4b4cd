//! Begins a search, resumes one, and adds proposals to one. Whatever is refused here has changed nothing.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use canvas_eval::{Evaluation, Request, Site};
use canvas_graph::Graph;
use canvas_model::EpisodeKey;
use canvas_runner::{read_graph, title_of};
use serde_json::json;

use crate::{
    Change, Record, Search, Space, UNCHANGED, Variant,
    folder::{self, graph_of, run_of},
    halving::rounds,
    limits,
    record::VERSION,
    variants::Workshop,
};

/// Those to choose with, in the order in which rounds take them, and those to hold out.
fn split(mut episodes: Vec<EpisodeKey>, space: &Space) -> Result<[Vec<EpisodeKey>; 2]> {
    let (count, fewest) = (episodes.len(), limits::FEWEST_EPISODES);
    ensure!(count >= 2 * fewest, "a search needs {} episodes or more, and there are {count}", 2 * fewest);
    fastrand::Rng::with_seed(space.seed).shuffle(&mut episodes);
    let held_out = ((count as f64 * space.held_out).round() as usize).clamp(fewest, count - fewest);
    let held_out = episodes.split_off(count - held_out);
    Ok([episodes, held_out])
}

/// The names of the settings in which two searches differ. Paths may, since a folder can be moved.
fn differences(was: &Record, is: &Record) -> Vec<String> {
    let has_ranked = was.variants.iter().any(|variant| !variant.standings.is_empty());
    let settings = |record: &Record| {
        let (mut fields, Request { simulator, set, time_limit, seed, .. }) = (json!(record.space), &record.request);
        (fields["graph"], fields["episodes"]) = (json!(null), json!([record.choosing, record.held_out]));
        (fields["simulator"], fields["set"], fields["time_limit"]) = (json!(simulator), json!(set), json!(time_limit));
        fields["--seed"] = json!(seed);
        // A misspelt score is found out only by playing, and can be put right until it has ranked something.
        fields["score"] = json!(has_ranked.then_some(&record.space.score));
        fields
    };
    let (was, is) = (settings(was), settings(is));
    let differing = is.as_object().into_iter().flatten().filter(|(name, value)| was[name] != **value);
    differing.map(|(name, _)| format!("`{name}`")).collect()
}

impl Search {
    /// The space's files are found from `space_folder`.
    pub(crate) fn begin(
        space: Space,
        space_folder: &Path,
        request: Request,
        site: &Site,
        confirms: bool,
    ) -> Result<Self> {
        let (folder, file) = (site.run_folder(&request.out)?, site.reach(&space_folder.join(&space.graph))?);
        Record::find(&folder)?;
        let base = read_graph(&file)?;
        let request = site.anchor(Request { graph: file, out: folder.join(run_of(UNCHANGED)), ..request })?;
        let mut workshop = Workshop::open(&space, space.changes(), space_folder, site)?;
        ensure!(space.changes().all(|change| change.from.is_none()), "`from` is only for a proposed variant");
        let [choosing, held_out] = split(Evaluation::check(&request, site)?.chosen(), &space)?;
        let (variants, graphs): (Vec<_>, Vec<_>) = workshop.make_all(&space, &base).into_iter().unzip();
        drop(workshop);
        let contenders = variants.iter().filter(|variant| variant.refusal.is_none()).count();
        if let Some(cause) = variants[UNCHANGED].refusal.as_ref().filter(|_| contenders == 0) {
            bail!("no variant can win: in the unchanged graph, {cause}. The space can say `allow_ground_truth = true`");
        }
        // With none to try, the space is at fault.
        let is_none_made = graphs.iter().skip(1).all(Option::is_none);
        if let Some(cause) = variants.get(1).and_then(|first| first.refusal.as_ref()).filter(|_| is_none_made) {
            bail!("{}: none of the space's variants can be made. The first: {cause}", request.graph.display());
        }
        let planned = Record {
            search_version: VERSION,
            title: title_of(&base),
            rounds: rounds(contenders, choosing.len(), space.first_round),
            request: Request { only: Vec::new(), limit: None, shard: None, retry: false, ..request },
            space,
            choosing,
            held_out,
            variants,
            confirmations: Vec::new(),
            playing: None,
        };

        let lock = folder::lock(&folder)?;
        let stored = Record::find(&folder)?;
        let mut search = Self { folder, record: planned, site: site.clone(), confirms, _lock: lock };
        if let Some(stored) = stored {
            let mut changed = differences(&stored, &search.record);
            if changed.is_empty() {
                changed
                    .extend(search.first_stranger(&stored, &graphs)?.map(|number| format!("variant {number}'s graph")));
            }
            ensure!(
                changed.is_empty(),
                "{}: the search there differs in {}. Give the same to resume it, or choose another folder",
                search.folder.display(),
                changed.join(", ")
            );
            search.record =
                Record { request: search.record.request, space: search.record.space, playing: None, ..stored };
        }
        search.record.write(&search.folder)?;
        for (number, graph) in graphs.into_iter().enumerate() {
            search.store_graph(number, graph)?;
        }
        Ok(search)
    }

    /// Takes up the search in this folder as it was last asked for.
    pub(crate) fn resume(folder: &Path, site: &Site, confirms: bool) -> Result<Self> {
        let folder = site.run_folder(folder)?;
        Record::read(&folder)?;
        let lock = folder::lock(&folder)?;
        let record = Record { playing: None, ..Record::read(&folder)? };
        Ok(Self { folder, record, site: site.clone(), confirms, _lock: lock })
    }

    /// Adds variants, and gives their numbers. One that is bad is listed, as the space's are.
    pub(crate) fn propose(&mut self, changes: &[Change]) -> Result<Vec<usize>> {
        let first = self.record.variants.len();
        ensure!(first + changes.len() <= limits::VARIANTS, "a search has at most {} variants", limits::VARIANTS);
        let mut bases = Vec::new();
        for (index, change) in changes.iter().enumerate() {
            let from = change.from.unwrap_or(UNCHANGED);
            change.check().with_context(|| format!("variants[{index}]"))?;
            let base = self.stored_graph(from)?.filter(|_| from < first);
            bases.push(base.with_context(|| format!("variants[{index}].from: there is no graph of a variant {from}"))?);
        }
        let mut workshop = Workshop::open(&self.record.space, changes.iter(), Path::new(""), &self.site)?;
        for number in 0..first {
            self.stored_graph(number)?.inspect(|graph| _ = workshop.note(number, graph));
        }
        for (change, base) in changes.iter().zip(bases) {
            let number = self.record.variants.len();
            let ((variant, graph), _) = workshop.make(number, &base, &[(change.name.clone(), change.clone())]);
            self.store_graph(number, graph)?;
            self.record.variants.push(Variant { proposal: Some(change.name.clone()), ..variant });
        }
        self.record.write(&self.folder)?;
        Ok((first..self.record.variants.len()).collect())
    }

    /// Under a name of its own, by which its run is known.
    fn named(&self, number: usize, graph: Graph) -> Graph {
        if number == UNCHANGED {
            graph
        } else {
            Graph { name: format!("{}, variant {number}", self.record.title), ..graph }
        }
    }

    fn store_graph(&self, number: usize, graph: Option<Graph>) -> Result<()> {
        let Some(graph) = graph.map(|graph| self.named(number, graph)) else { return Ok(()) };
        let (path, text) = (self.path_to(&graph_of(number))?, graph.to_text());
        if std::fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            Ok(())
        } else {
            canvas_files::write(&path, text)
        }
    }

    pub(crate) fn stored_graph(&self, number: usize) -> Result<Option<Graph>> {
        let path = self.path_to(&graph_of(number))?;
        path.exists().then(|| read_graph(&path)).transpose()
    }

    /// The first of the space's variants that has become another, as when a subgraph's file was changed.
    fn first_stranger(&self, stored: &Record, graphs: &[Option<Graph>]) -> Result<Option<usize>> {
        for (number, graph) in graphs.iter().enumerate() {
            let text = graph.clone().map(|graph| self.named(number, graph).to_text());
            let (was, is) = (stored.variants.get(number), &self.record.variants[number]);
            let is_alike =
                was.is_some_and(|was| was.options == is.options && was.refusal.is_some() >= is.refusal.is_some());
            // A kill may have come before its file was written.
            if !is_alike || self.stored_graph(number)?.is_some_and(|old| Some(old.to_text()) != text) {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }
}
