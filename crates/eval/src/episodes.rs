//! The episodes of a run: where they come from, and which of them are asked for.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::{Json, Settings};
use canvas_model::{BUILT_IN_WORKER, EpisodeKey};
use canvas_nodes::{Place, Simulators};
use canvas_runs::{scene_name, scene_title};
use canvas_sim::{Listed, Listing, Task};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{Request, Seeds, hex};

/// The Environment node's settings that say which episode it plays, and where.
pub(crate) const SOURCES: [&str; 6] = ["simulator", "episodes", "episode", "scenes", "scene", "seed"];

/// How a request's `only` names an episode.
pub fn name_of(key: &EpisodeKey) -> String {
    format!("{}:{}", key.scene, key.id)
}

pub(crate) struct Item {
    pub key: EpisodeKey,
    /// What a simulator calls it.
    name: String,
    pub seed: u64,
}

pub(crate) struct EpisodeSet {
    pub items: Vec<Item>,
    pub simulator: String,
    /// Those of `SOURCES` that are the same for every episode.
    common: Settings,
    listing: Option<(PathBuf, Arc<Listing>)>,
    /// What tells it from another set, on any machine.
    pub identity: Settings,
}

impl EpisodeSet {
    /// `own` is the Environment node's settings, whose paths start at `graph`. The request's start at `asker`.
    pub fn read(request: &Request, own: &Settings, graph: &Place, asker: &Place) -> Result<Self> {
        let text = |key: &str| own.get(key).and_then(Json::as_str).filter(|text| !text.is_empty());
        let file = |given: &Option<PathBuf>, key| match given {
            Some(path) => asker.file(&path.to_string_lossy()).map(Some),
            None => text(key).map(|named| graph.file(named)).transpose(),
        };
        let simulator = request.simulator.as_deref().or(text("simulator")).unwrap_or(BUILT_IN_WORKER).to_owned();
        let (items, common, identity) = Default::default();
        let mut set = Self { items, simulator, common, listing: None, identity };
        set.common.insert("simulator".into(), json!(set.simulator));
        match &request.seeds {
            Some(_) if request.episodes.is_some() => bail!("give either episodes or seeds"),
            Some(seeds) => set.draw(seeds, file(&None, "scene")?, text("env"))?,
            None => {
                let advice = "give a file of episodes, or seeds, such as `--seeds 100`";
                set.list(file(&request.episodes, "episodes")?.context(advice)?, graph)?;
            }
        }
        set.common.extend(file(&request.scenes, "scenes")?.map(|folder| ("scenes".into(), json!(folder))));
        Ok(set)
    }

    fn draw(&mut self, seeds: &Seeds, file: Option<PathBuf>, env: Option<&str>) -> Result<()> {
        let has_apartment = [BUILT_IN_WORKER, "habitat"].contains(&self.simulator.as_str());
        let mut scene = env.unwrap_or(if has_apartment { "apartment" } else { &self.simulator }).to_owned();
        self.identity.insert("seeds".into(), json!(seeds));
        if let Some(file) = file {
            ensure!(file.is_file(), "{}: it is not a file", file.display());
            let bytes = std::fs::read(&file).with_context(|| file.display().to_string())?;
            scene = file.file_name().unwrap_or_default().to_string_lossy().into();
            self.identity.insert("scene".into(), format!("{scene} {}", hex(&Sha256::digest(bytes))).into());
            self.common.insert("scene".into(), json!(file));
        }
        let item = |seed: u64| Item {
            key: EpisodeKey { scene: scene.clone(), id: seed.to_string() },
            name: seed.to_string(),
            seed,
        };
        self.items = seeds.0.clone().map(item).collect();
        Ok(())
    }

    fn list(&mut self, file: PathBuf, place: &Place) -> Result<()> {
        ensure!(file.is_file(), "{}: it is not a file", file.display());
        let admit = |file: &Path| place.file(&file.to_string_lossy()).map(drop);
        let listing = Listing::read_admitting(&file, &|file| admit(file).map_err(|error| format!("{error:#}")))?;
        let (mut uses, mut names) = (HashMap::<_, usize>::new(), HashSet::new());
        for name in listing.episodes().iter().flat_map(|listed| BTreeSet::from(listed.names())) {
            *uses.entry(name).or_default() += 1;
        }
        for listed in listing.episodes() {
            let id = &listed.episode_id;
            let name = listed.names().into_iter().find(|name| uses[name] == 1).unwrap_or_else(|| listed.qualified_id());
            ensure!(!id.is_empty(), "{}: an episode's id is empty", listed.file.display());
            let (file, scene) = (listed.file.display(), listed.scene_name());
            ensure!(names.insert(name.clone()), "{file}: two episodes of the scene {scene:?} have the id {id:?}");
            listed.start()?;
            // Another simulator can play a test split, which has no goals.
            if self.is_built_in() {
                listed.first_goal()?;
            }
            let digest = Sha256::digest(listed.qualified_id());
            let seed = u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]).into();
            self.items.push(Item {
                key: EpisodeKey { scene: scene_name(&listed.scene_id), id: id.clone() },
                name,
                seed,
            });
        }
        ensure!(!self.items.is_empty(), "{}: there are no episodes in it, or in content/ beside it", file.display());
        let identity = format!("{} episodes, digest {}", self.items.len(), hex(&listing.digest));
        self.identity.insert("episodes".into(), identity.into());
        self.common.insert("episodes".into(), json!(file));
        self.listing = Some((file, listing.into()));
        Ok(())
    }

    pub fn is_built_in(&self) -> bool {
        self.simulator == BUILT_IN_WORKER
    }

    pub fn task(&self) -> Task {
        let first = self.listing.as_ref().and_then(|(_, listing)| listing.episodes().first());
        first.map_or(Task::PointNav, Listed::task)
    }

    pub fn file(&self) -> Option<&Path> {
        self.listing.as_ref().map(|(file, _)| file.as_path())
    }

    /// For a new worker.
    pub fn simulators(&self) -> Simulators {
        self.listing.clone().map(|(file, listing)| Simulators::knowing(file, listing)).unwrap_or_default()
    }

    /// In place of the Environment node's `SOURCES`.
    pub fn source_of(&self, index: usize) -> Settings {
        let (item, mut source) = (&self.items[index], self.common.clone());
        let is_drawn = self.listing.is_none();
        if is_drawn {
            // A worker stays loaded while its settings do, and adds an episode's number to its seed.
            source.insert("seed".into(), json!(if self.is_built_in() { item.seed } else { 0 }));
        }
        if !(is_drawn && self.is_built_in()) {
            source.insert("episode".into(), json!(item.name));
        }
        source
    }

    /// The indices of those that `only` and `limit` leave, scene by scene.
    pub fn choose(&self, only: &[String], limit: Option<usize>) -> Result<Vec<usize>> {
        ensure!(limit != Some(0), "a limit of 0 leaves no episode");
        let named = if only.is_empty() { (0..self.items.len()).collect() } else { self.find(only)? };
        let mut scenes = HashMap::<&str, (usize, usize)>::new();
        let ranked = named.into_iter().map(|index| {
            let (first, before) = scenes.entry(&self.items[index].key.scene).or_insert((index, 0));
            *before += 1;
            (*before, *first, index)
        });
        let mut chosen: Vec<_> = ranked.collect();
        chosen.sort_unstable();
        chosen.truncate(limit.unwrap_or(usize::MAX));
        chosen.sort_unstable_by_key(|&(_, first, index)| (first, index));
        Ok(chosen.into_iter().map(|(.., index)| index).collect())
    }

    fn find(&self, names: &[String]) -> Result<Vec<usize>> {
        let mut found: HashMap<&str, Vec<usize>> = names.iter().map(|name| (name.as_str(), Vec::new())).collect();
        for (index, Item { key, name, .. }) in self.items.iter().enumerate() {
            let titled = format!("{}:{}", scene_title(&key.scene), key.id);
            for name in HashSet::from([&key.id, name, &titled, &name_of(key)]) {
                found.get_mut(name.as_str()).into_iter().for_each(|answering| answering.push(index));
            }
        }
        let one = |name: &String| match found[name.as_str()][..] {
            [] => bail!("there is no episode {name:?}"),
            [index] => Ok(index),
            [index, ..] => bail!("several episodes are {name:?}; write one as {:?}", name_of(&self.items[index].key)),
        };
        let mut indices = names.iter().map(one).collect::<Result<Vec<_>>>()?;
        indices.sort_unstable();
        indices.dedup();
        Ok(indices)
    }

    /// Refuses a scene of these episodes that is missing, or that `place` may not read.
    pub fn check_scenes(&self, indices: &[usize], place: &Place) -> Result<()> {
        let Some((_, listing)) = &self.listing else { return Ok(()) };
        let (scenes, mut seen) = (self.common.get("scenes").and_then(Json::as_str).map(Path::new), HashSet::new());
        // Another simulator may know a scene by a name that is no file's.
        let is_file = |listed: &&Listed| self.is_built_in() || Path::new(&listed.scene_id).extension().is_some();
        for listed in indices.iter().map(|index| &listing.episodes()[*index]).filter(is_file) {
            if seen.insert((&listed.scene_id, &listed.scene_dataset_config)) {
                place.file(&listing.stage_of(listed, scenes)?.file.to_string_lossy())?;
            }
        }
        Ok(())
    }
}
