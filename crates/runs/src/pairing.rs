//! Finds the same episode in two runs, whose writers may name its scene by different paths.

use std::{collections::HashMap, hash::Hash};

use crate::Episode;

/// Habitat's loaders put this before a `scene_id`, or take it off.
const DATASETS: &str = "data/scene_datasets/";
const EXTENSIONS: [&str; 8] = ["glb", "gltf", "basis", "ply", "obj", "toml", "json", "scene_instance"];
const SAME_START_METRES: f64 = 0.01;

/// What a run calls the scene that an episode file gives as `scene_id`. Its folders stay, since files share names.
pub fn scene_name(scene_id: &str) -> String {
    let path = scene_id.replace('\\', "/");
    path.rsplit(DATASETS).next().unwrap_or_default().trim_start_matches("./").into()
}

/// A scene's file name without its extensions, for where room is short.
pub fn scene_title(scene: &str) -> &str {
    let mut title = scene.rsplit('/').next().unwrap_or_default();
    let is_known = |extension: &str| EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension));
    while let Some((stem, _)) = title.rsplit_once('.').filter(|(stem, end)| !stem.is_empty() && is_known(end)) {
        title = stem;
    }
    title
}

/// A scene that was given no name goes by the digest of its mesh, if it has one.
pub(crate) fn is_unnamed(scene: &str) -> bool {
    let is_digest = |rest: &str| rest.len() == 16 && rest.bytes().all(|byte| byte.is_ascii_hexdigit());
    scene.is_empty() || scene.strip_prefix("scene-").is_some_and(is_digest)
}

/// Where an episode set repeats ids, they are written `SCENE:ID`.
fn bare_id(episode: &Episode) -> &str {
    let stem = scene_title(&episode.scene).split('.').next().unwrap_or_default();
    let bare = episode.episode_id.strip_prefix(stem).and_then(|rest| rest.strip_prefix(':'));
    bare.unwrap_or(&episode.episode_id)
}

fn folders(scene: &str) -> impl Iterator<Item = &str> {
    scene.rsplit('/').skip(1)
}

/// For scenes of one title: how many folders their paths end with in common, if they can be the same scene.
fn likeness(a: &Episode, b: &Episode) -> Option<usize> {
    let common = folders(&a.scene).zip(folders(&b.scene)).take_while(|(a, b)| a == b).count();
    let is_tail = common == folders(&a.scene).count().min(folders(&b.scene).count());
    // Two machines keep one data set in different places.
    let are_absolute = [a, b].iter().all(|one| one.scene.starts_with('/') || one.scene.get(1..3) == Some(":/"));
    (is_tail || are_absolute && start_together(a, b) == Some(true)).then_some(common)
}

pub(crate) fn start_together(a: &Episode, b: &Episode) -> Option<bool> {
    Some(a.upright_positions().next()?.distance(b.upright_positions().next()?) < SAME_START_METRES)
}

/// For each of `a`, its place in `b`. What could be either of two is left unpaired.
pub(crate) fn pair(a: &[Episode], b: &[Episode]) -> Vec<Option<usize>> {
    let mut pairing = Pairing { a, b, partners: vec![None; a.len()], is_taken: vec![false; b.len()] };
    pairing.round(|one| (one.scene.as_str(), one.episode_id.as_str()), |_, _| Some(0));
    pairing.round(|one| (one.scene.as_str(), bare_id(one)), |_, _| Some(0));
    pairing.round(|one| (scene_title(&one.scene), bare_id(one)), likeness);
    let is_vague = |a: &Episode, b: &Episode| is_unnamed(&a.scene) || is_unnamed(&b.scene);
    pairing.round(bare_id, |a, b| is_vague(a, b).then(|| usize::from(start_together(a, b) == Some(true))));
    pairing.partners
}

struct Pairing<'a> {
    a: &'a [Episode],
    b: &'a [Episode],
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// Among those still single that have one key, pairs any two that are each other's only best.
    fn round<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&'a Episode) -> K,
        likeness: impl Fn(&Episode, &Episode) -> Option<usize>,
    ) {
        let (a, b) = (self.a, self.b);
        let mut groups: HashMap<K, [Vec<usize>; 2]> = HashMap::new();
        for place in (0..a.len()).filter(|place| self.partners[*place].is_none()) {
            groups.entry(key(&a[place])).or_default()[0].push(place);
        }
        for place in (0..b.len()).filter(|place| !self.is_taken[*place]) {
            groups.entry(key(&b[place])).or_default()[1].push(place);
        }
        for [ours, theirs] in groups.into_values() {
            for &own in &ours {
                if let Some(other) = only_best(&theirs, |other| likeness(&a[own], &b[other]))
                    && only_best(&ours, |rival| likeness(&a[rival], &b[other])) == Some(own)
                {
                    (self.partners[own], self.is_taken[other]) = (Some(other), true);
                }
            }
        }
    }
}

fn only_best(places: &[usize], score: impl Fn(usize) -> Option<usize>) -> Option<usize> {
    let scored: Vec<_> = places.iter().filter_map(|&place| Some((score(place)?, place))).collect();
    let &(top, place) = scored.iter().max()?;
    (scored.iter().filter(|(score, _)| *score == top).count() == 1).then_some(place)
}
