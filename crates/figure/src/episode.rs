//! What the files say together: the agents' paths, the task, and the ground under them.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, bail, ensure};
use canvas_model::{LayerKey, LayerKind};
use glam::DVec3;

use crate::{
    Choices, MOST_PATHS,
    ground::{self, Ground, Storey},
    source::{Source, holder},
    task::{self, Reference},
    walk::{self, Walk},
};

/// Starts or goals nearer than this, in metres, are the same one.
const SAME_PLACE: f64 = 0.3;
/// In letters. RxR's instructions are the longest in use, at under half of this.
const LONGEST_INSTRUCTION: usize = 4000;
const LONGEST_LABEL: usize = 120;

pub struct Episode {
    pub(crate) sources: Vec<Source>,
    pub(crate) walks: Vec<Walk>,
    pub(crate) starts: Vec<DVec3>,
    pub(crate) goals: Vec<DVec3>,
    pub(crate) goal_radius: Option<f64>,
    pub(crate) reference: Option<Reference>,
    pub(crate) instruction: Option<String>,
    pub(crate) ground: Ground,
    pub(crate) storey: Option<Storey>,
    pub(crate) camera: Option<String>,
    /// What is left out, or may not belong together. Drawing adds to them.
    pub warnings: Vec<String>,
}

impl Episode {
    pub fn read(choices: &Choices) -> Result<Self> {
        ensure!(!choices.files.is_empty(), "name a recording");
        ensure!(choices.files.len() <= 2 * MOST_PATHS, "a figure holds at most {MOST_PATHS} paths");
        let mut sources = choices.files.iter().map(|file| Source::open(file, choices)).collect::<Result<Vec<_>>>()?;
        let recorded = sources.iter().find_map(|source| source.shelf.info.name.strip_prefix("Episode "));
        let id = choices.episode.clone().or(recorded.map(String::from));
        let mut warnings = Vec::new();
        for source in &mut sources {
            if source.shelf.info.is_list {
                source.turn_to(id.as_deref())?;
            }
            warnings.extend(source.shelf.warnings.iter().map(|warning| format!("{}: {warning}", source.name())));
        }
        let walks = walks(&sources, choices)?;
        check_together(&sources, &walks, &mut warnings)?;

        let set_starts = sources.iter().filter(|source| source.shelf.info.is_list);
        let set_starts = set_starts.map(|source| (source, vec![source.place("start", source.now).translation]));
        let starts = walks.iter().map(|walk| (&sources[walk.source], vec![walk.start()])).chain(set_starts);
        let starts = merged(starts, "start", &mut warnings);
        if starts.is_empty() {
            bail!("{}: there is no path to draw: no trajectory, and no pose that moves", sources[0].name());
        }
        let goals = merged(sources.iter().zip(task::goals(&sources, choices)?), "goal", &mut warnings);
        let goal_radius = choices.goal_radius.or_else(|| sources.iter().find_map(task::goal_radius));
        let reference = task::reference(&sources, choices)?;
        let instruction = choices.instruction.clone().or_else(|| sources.iter().find_map(task::instruction));
        let absent = [
            (goals.is_empty() && choices.goal.is_none(), "no goal (--goal LAYER)"),
            (reference.is_none() && choices.reference.is_none(), "no reference path (--reference LAYER or FILE)"),
            (instruction.is_none(), "no instruction (--instruction TEXT)"),
        ];
        let absent: Vec<_> = absent.into_iter().filter_map(|(is_absent, what)| is_absent.then_some(what)).collect();
        warnings.extend((!absent.is_empty()).then(|| format!("the files have {}", absent.join(", "))));
        let instruction = instruction.map(|text| tidy(&text, LONGEST_INSTRUCTION, "the instruction", &mut warnings));

        let mut lines: Vec<_> = walks.iter().map(|walk| &walk.positions[..]).collect();
        if lines.is_empty() {
            lines.push(reference.as_ref().map_or(&starts, |reference| &reference.positions));
        }
        let storey = Storey::of(&lines, choices.level);
        let ground = Ground::choose(&sources, &walks, storey, choices, &mut warnings)?;
        if let Some(path) = &choices.camera {
            holder(&sources, "--camera", path, &[LayerKind::Image])?;
        }
        let mut episode = Self {
            storey: storey.filter(|_| choices.level.is_some() || ground.is_indoors()),
            instruction: instruction.filter(|text| !text.is_empty()),
            goal_radius: goal_radius.filter(|radius| *radius > 0.0),
            camera: choices.camera.clone(),
            sources,
            walks,
            starts,
            goals,
            reference,
            ground,
            warnings,
        };
        episode.label(&choices.labels)?;
        Ok(episode)
    }

    /// By default, with the first kind of name that tells the paths apart.
    fn label(&mut self, given: &[String]) -> Result<()> {
        let count = self.walks.len();
        ensure!(given.len() <= count, "there are more labels ({}) than paths ({count})", given.len());
        fn last(path: Option<&Path>) -> String {
            path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into()
        }
        fn stem(source: &Source) -> String {
            last(Some(&source.given.with_extension("")))
        }
        let namings: [fn(&Source, &Walk) -> String; 5] = [
            |source, _| match (last(Some(&source.given)), &source.shelf.info.name) {
                (run, _) if source.given != source.file => run,
                (file, world) if file == *world => stem(source),
                (_, world) => world.clone(),
            },
            |source, _| if source.given.is_dir() { String::new() } else { last(source.given.parent()) },
            |source, _| stem(source),
            |_, walk| walk.layer.path.trim_end_matches("/trajectory").into(),
            |source, walk| format!("{} {}", source.name(), walk.layer.path),
        ];
        let names = namings
            .iter()
            .map(|name| Vec::from_iter(self.walks.iter().map(|walk| name(&self.sources[walk.source], walk))));
        let mut names =
            names.filter(|names| BTreeSet::from_iter(names.iter().filter(|name| !name.is_empty())).len() == count);
        let names = if count == 1 { vec!["Agent".into()] } else { names.next().unwrap_or_default() };
        for (index, walk) in self.walks.iter_mut().enumerate() {
            let name = given.get(index).or(names.get(index)).cloned().unwrap_or(format!("Agent {}", index + 1));
            walk.label = tidy(&name, LONGEST_LABEL, "a label", &mut self.warnings);
        }
        Ok(())
    }

    /// The paths, and then the reference.
    pub(crate) fn lines(&self) -> impl Iterator<Item = &Vec<DVec3>> {
        self.walks.iter().map(|walk| &walk.positions).chain(self.reference.iter().map(|line| &line.positions))
    }

    pub(crate) fn is_on_storey(&self, place: DVec3) -> bool {
        self.storey.is_none_or(|storey| storey.holds(place))
    }

    pub(crate) fn title(&self) -> &str {
        &self.sources[0].shelf.info.name
    }
}

fn walks(sources: &[Source], choices: &Choices) -> Result<Vec<Walk>> {
    choices.paths.iter().try_for_each(|path| holder(sources, "--path", path, &walk::KINDS).map(drop))?;
    let mut walks = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let mut layers: Vec<LayerKey> =
            choices.paths.iter().flat_map(|path| source.named(path, &walk::KINDS)).collect();
        if layers.is_empty() {
            layers.extend(Walk::usual_layer(source)?);
        }
        for layer in layers {
            walks.push(Walk::read(index, source, layer)?);
        }
    }
    ensure!(walks.len() <= MOST_PATHS, "a figure holds at most {MOST_PATHS} paths, and these are {}", walks.len());
    Ok(walks)
}

pub(crate) fn same_up(first: &Source, other: &Source) -> Result<()> {
    let axis = |source: &Source| serde_json::json!(source.up).as_str().unwrap_or_default().to_owned();
    let [a, b] = [first, other].map(|source| format!("{} has {} up", source.name(), axis(source)));
    ensure!(first.up == other.up, "{a}, and {b}; if they share a frame, give its axis with --up");
    Ok(())
}

/// Paths that cannot belong together are refused. A file that only lies under them gets a warning.
fn check_together(sources: &[Source], walks: &[Walk], warnings: &mut Vec<String>) -> Result<()> {
    let Some(first) = walks.first().map(|walk| walk.source).filter(|_| sources.len() > 1) else { return Ok(()) };
    let has_path = |index: usize| walks.iter().any(|walk| walk.source == index);
    let (lead, scene) = (&sources[first], ground::Signature::of(&sources[first])?);
    for (index, other) in sources.iter().enumerate().filter(|(index, _)| *index != first) {
        let names = format!("{} and {}", lead.name(), other.name());
        let mut fault = same_up(lead, other).err().map(|fault| fault.to_string());
        if let (None, Some(scene)) = (&fault, &scene)
            && let Some(own) = ground::Signature::of(other)?
        {
            if !scene.has_outline_of(&own) {
                fault = Some(format!("{names} are of different scenes"));
            } else if has_path(index) && *scene != own {
                warnings.push(format!("the scenes of {names} differ in detail, and only one is drawn"));
            }
        }
        match fault {
            Some(fault) if has_path(index) => bail!(fault),
            fault => warnings.extend(fault),
        }
    }
    Ok(())
}

/// Each place once.
fn merged<'a>(
    each: impl Iterator<Item = (&'a Source, Vec<DVec3>)>,
    what: &str,
    warnings: &mut Vec<String>,
) -> Vec<DVec3> {
    let (mut places, mut first) = (Vec::<DVec3>::new(), None);
    for (source, mut own) in each.filter(|(_, own)| !own.is_empty()) {
        own.retain(|place| places.iter().all(|known| known.distance(*place) > SAME_PLACE));
        let first: &Source = first.get_or_insert(source);
        if !own.is_empty() && !std::ptr::eq(first, source) {
            let names = format!("{} and {}", first.name(), source.name());
            warnings.push(format!("{names} differ in their {what}, so they may not be of one episode"));
        }
        places.extend(own);
    }
    places
}

/// As one paragraph of at most `most` letters.
fn tidy(text: &str, most: usize, what: &str, warnings: &mut Vec<String>) -> String {
    let mut text = Vec::from_iter(text.split_whitespace()).join(" ");
    if let Some((end, _)) = text.char_indices().nth(most) {
        warnings.push(format!("{what} is cut off after {most} letters"));
        text.replace_range(end.., "…");
    }
    text
}
