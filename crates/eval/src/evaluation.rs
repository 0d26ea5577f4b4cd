//! A request that has been checked.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_graph::Graph;
use canvas_model::EpisodeKey;
use canvas_nodes::{Place, RESET};
use canvas_nodesets::NodeSets;
use canvas_runner::{Setting, Shelf, Stock, hook_commands, read_graph, refusal_of, title_of};
use canvas_runs::{Claim, RunWriter, Summary};
use canvas_traces::{PriceList, read_prices};
use serde_json::json;

use crate::{Request, Site, episodes::EpisodeSet, limits, policy::Policy, settings};

pub struct Evaluation {
    pub(crate) request: Request,
    pub(crate) site: Site,
    pub(crate) graph: Graph,
    pub(crate) stock: Stock,
    pub(crate) place: Place,
    pub(crate) set: EpisodeSet,
    pub(crate) prices: PriceList,
    pub(crate) claim: Claim,
    /// The class that the graph was made for, in the request's file.
    pub(crate) policy: Option<String>,
    /// Indices into the set, scene by scene.
    pub(crate) chosen: Vec<usize>,
    folder: PathBuf,
    doubts: Vec<String>,
}

impl Evaluation {
    /// Refuses a bad graph or episode file, a missing scene, or a folder that holds anything but this run. It writes nothing.
    pub fn check(request: &Request, site: &Site) -> Result<Self> {
        ensure!(request.graph != Path::new(""), "name a graph's file");
        if let Some(policy) = Policy::named(&request.graph) {
            return Self::check_policy(&policy, request, site);
        }
        Self::check_graph(read_graph(&site.asker().file(&request.graph.to_string_lossy())?)?, request, site)
    }

    /// With this graph in place of the file's, whose folder is still where its relative paths start.
    pub fn check_graph(graph: Graph, request: &Request, site: &Site) -> Result<Self> {
        Self::check_with(graph, request, site, |graph| Shelf::for_graph(&site.home, graph))
    }

    fn check_policy(policy: &Policy, request: &Request, site: &Site) -> Result<Self> {
        ensure!(site.workspace.is_none(), "a Python file is code, which only a person runs; name a graph's JSON file");
        let asker = site.asker();
        let file = asker.file(&policy.file.to_string_lossy())?.canonicalize()?;
        ensure!(file.is_file(), "{}: it is not a file", policy.file.display());
        let set = EpisodeSet::read(request, &Default::default(), &asker, &asker)?;
        let graph = policy.graph(Some(set.task()).filter(|_| !Policy::is_for_gymnasium(request)))?;
        Self::check_class(graph, &policy.name, &Request { graph: policy.file.clone(), ..request.clone() }, site)
    }

    /// With the graph that plays this class of the request's file.
    pub(crate) fn check_class(graph: Graph, name: &str, request: &Request, site: &Site) -> Result<Self> {
        let file = site.asker().file(&request.graph.to_string_lossy())?.canonicalize()?;
        let shelf = |_: &Graph| Shelf::open(&site.home, NodeSets::of_policy(&site.home, file, name));
        Ok(Self { policy: Some(name.into()), ..Self::check_with(graph, request, site, shelf)? })
    }

    fn check_with(
        mut graph: Graph,
        request: &Request,
        site: &Site,
        shelf: impl FnOnce(&Graph) -> Shelf,
    ) -> Result<Self> {
        check_numbers(request)?;
        let (asker, named) = (site.asker(), request.graph.display().to_string());
        let (file, folder) = (asker.file(&named)?.canonicalize()?, site.run_folder(&request.out)?);
        let beside = file.parent().unwrap_or(&file).into();
        let place = Place { folder: beside, model_calls: site.model_calls, ..asker.clone() };
        let stock = shelf(&graph).stock().clone();
        prepare(&mut graph, request, site, &stock).context(named.clone())?;

        let resets: Vec<_> = settings::nodes_of(&graph).filter(|node| node.is(RESET)).collect();
        let [reset] = resets[..] else {
            bail!("{named}: a graph that plays episodes has one Environment node, and this has {}", resets.len())
        };
        let set = EpisodeSet::read(request, &reset.config, &place, &asker)?;
        let chosen = set.choose(&request.only, request.limit)?;
        set.check_scenes(&chosen, &place)?;

        let audit = canvas_graph::audit(&graph, stock.registry.catalogue());
        let claim = Claim {
            settings: settings::of(request, &graph, &set, &stock, &site.home).context(named)?.into(),
            about: json!({
                "versions": {"agent-canvas": env!("CARGO_PKG_VERSION"), "graph": canvas_graph::VERSION},
                "name": title_of(&graph),
                "graph": file.to_string_lossy(),
                "episodes": set.file().map(Path::to_string_lossy),
                "set": request.set,
            }),
            planned: Some(chosen.len()),
            ground_truth: audit.ground_truth(),
        };
        claim.check(&folder)?;
        let (request, site, prices) = (request.clone(), site.clone(), prices(&site.home)?);
        Ok(Self {
            request,
            site,
            graph,
            stock,
            place,
            set,
            prices,
            claim,
            policy: None,
            chosen,
            folder,
            doubts: audit.doubts,
        })
    }

    /// It is absolute.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn ground_truth(&self) -> &[String] {
        &self.claim.ground_truth
    }

    /// What the audit of ground truth cannot rule out.
    pub fn doubts(&self) -> &[String] {
        &self.doubts
    }

    /// The episodes that `only` and `limit` leave, of every shard, scene by scene.
    pub fn chosen(&self) -> Vec<EpisodeKey> {
        self.keys(&self.chosen)
    }

    /// Those that are still to be played for this request, scene by scene.
    pub fn waiting(&self) -> Result<Vec<EpisodeKey>> {
        Ok(self.keys(&self.lacking(&self.so_far()?)))
    }

    /// Makes the folder a run with these settings, and plays nothing. [`Self::play`] does so too.
    pub fn begin(&self) -> Result<RunWriter> {
        let (writer, file) = (RunWriter::claim(&self.folder, &self.claim)?, self.folder.join("graph.json"));
        writer.plan(self.chosen.len())?;
        if !file.exists() {
            canvas_files::write(&file, self.graph.to_text())?;
        }
        Ok(writer)
    }

    pub(crate) fn so_far(&self) -> Result<Summary> {
        let has_begun = self.claim.check(&self.folder)? && canvas_runs::is_run(&self.folder);
        if has_begun { Summary::read(&self.folder) } else { Ok(Summary::default()) }
    }

    /// This shard's episodes.
    pub(crate) fn share(&self) -> &[usize] {
        &self.chosen[self.request.shard.map_or(0..self.chosen.len(), |shard| shard.of(self.chosen.len()))]
    }

    pub(crate) fn lacking(&self, run: &Summary) -> Vec<usize> {
        let standing = run.finished().filter(|episode| !self.request.retry || episode.error.is_none());
        let standing: HashSet<_> = standing.map(|episode| episode.key()).collect();
        self.share().iter().copied().filter(|index| !standing.contains(&self.set.items[*index].key)).collect()
    }

    fn keys(&self, indices: &[usize]) -> Vec<EpisodeKey> {
        indices.iter().map(|index| self.set.items[*index].key.clone()).collect()
    }
}

fn check_numbers(request: &Request) -> Result<()> {
    let is_fit = |workers| (1..=limits::WORKERS).contains(&workers);
    ensure!(request.workers.is_none_or(is_fit), "there can be 1 to {} workers", limits::WORKERS);
    let is_fit = |seconds| seconds > 0.0 && seconds <= limits::SECONDS;
    ensure!(request.time_limit.is_none_or(is_fit), "a time limit is above 0, and at most {} s", limits::SECONDS);
    Ok(())
}

/// Applies the request's settings, and refuses a graph that cannot run.
fn prepare(graph: &mut Graph, request: &Request, site: &Site, stock: &Stock) -> Result<()> {
    let catalogue = stock.registry.catalogue();
    let read = |text: &String| text.parse::<Setting>().map_err(|cause| anyhow!("--set {text}: {cause}"));
    Setting::apply(&request.set.iter().map(read).collect::<Result<Vec<_>>>()?, graph, catalogue)?;
    let problems = canvas_graph::check(graph, catalogue);
    if !problems.is_empty() {
        let is_used =
            |name: &str| settings::nodes_of(graph).any(|node| node.node_type.starts_with(&format!("{name}__")));
        let Some(fault) = stock.faults.iter().find(|fault| is_used(&fault.name)) else {
            return Err(refusal_of(&problems));
        };
        bail!("the node set {} cannot be loaded: {}", fault.name, fault.cause.lines().last().unwrap_or_default());
    }
    let commands = hook_commands(graph);
    let unknown = site.allowed.iter().find(|allowed| !commands.contains(allowed));
    unknown.map_or(Ok(()), |unknown| Err(anyhow!("--allow-hook: no hook has the command {unknown:?}")))
}

fn prices(home: &Path) -> Result<PriceList> {
    let path = home.join("prices.toml");
    let bytes =
        if path.exists() { std::fs::read(&path).with_context(|| path.display().to_string())? } else { Vec::new() };
    let prices = read_prices(&encoding_rs::UTF_8.decode(&bytes).0);
    Ok(PriceList::new(&prices.map_err(|cause| anyhow!("{}: {cause}", path.display()))?))
}
