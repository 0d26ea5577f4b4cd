//! The lists of a sequence's images, and which colour image goes with which depth image.

use std::path::{Path, PathBuf};

use canvas_model::limits;

use crate::{
    error::{Result, ensure, fault, quote},
    input::{has_extension, read_whole, text},
    table::{lines, without_comment},
    trajectory::stamp::{Unit, billionths},
};

pub const LISTS: [&str; 2] = ["rgb.txt", "depth.txt"];
pub const ASSOCIATIONS: [&str; 4] = ["associations.txt", "associated.txt", "associate.txt", "association.txt"];
/// The benchmark's own limit.
const MOST_APART_NANOS: u64 = 20_000_000;
const MOST_IMAGES: usize = 1_000_000;

#[derive(Clone)]
pub struct Shot {
    pub nanos: u64,
    pub path: PathBuf,
}

/// At least one of the two is there.
pub struct Frame {
    /// The depth image's, since that is what a pose places.
    pub nanos: u64,
    pub color: Option<PathBuf>,
    pub depth: Option<PathBuf>,
}

fn words(line: &str) -> Vec<&str> {
    let parts = without_comment(line).split([' ', '\t', ',', ';']);
    parts.map(|word| word.trim_matches('"')).filter(|word| !word.is_empty()).collect()
}

/// Each stamp that is followed by the name of an image. An association may have a pose among them.
fn shots<'a>(words: &[&'a str]) -> Vec<(i128, &'a str)> {
    let is_image = |name: &str| has_extension(Path::new(name), &["png", "jpg", "jpeg"]);
    words.windows(2).filter(|pair| is_image(pair[1])).filter_map(|pair| Some((billionths(pair[0])?, pair[1]))).collect()
}

/// How many images each line of a list names: one, or two for associations. Zero for any other file.
pub fn images_per_line(head: &[u8]) -> usize {
    let head = text(head);
    let first = lines(&head).map(words).find(|words| words.first().is_some_and(|word| billionths(word).is_some()));
    first.map_or(0, |words| shots(&words).len())
}

/// The `N` images of each line, in order of time.
fn read<const N: usize>(list: &Path, folder: &Path) -> Result<Vec<[Shot; N]>> {
    let name = list.file_name().unwrap_or_default().to_string_lossy();
    let bytes = read_whole(list).map_err(|fault| fault.at(&name))?;
    let content = text(&bytes);
    let mut rows: Vec<[(i128, &str); N]> = Vec::new();
    for (line, number) in lines(&content).zip(1_u64..) {
        let words = words(line);
        let is_title = rows.is_empty() && words.first().is_none_or(|word| billionths(word).is_none());
        match shots(&words).try_into() {
            Ok(row) => rows.push(row),
            Err(_) if words.is_empty() || is_title => {}
            Err(_) => {
                let form = ["timestamp image.png"; N].join(" ");
                return Err(fault!("{name}: line {number}: {} is not \"{form}\"", quote(line)));
            }
        }
        ensure!(rows.len() <= MOST_IMAGES, "{name} lists more than the limit of {MOST_IMAGES} images");
    }
    rows.sort_by_key(|row| row[0].0);
    let unit = Unit::of(&rows.iter().map(|row| row[0].0).collect::<Vec<_>>());
    let is_in_range = |(stamp, _): &(i128, &str)| (0..=limits::NANOS.into()).contains(&unit.to_nanos(*stamp));
    ensure!(rows.iter().flatten().all(is_in_range), "{name}: a time stamp is negative, or after the year 2262");
    let shot = |(stamp, name): (i128, &str)| Shot {
        nanos: unit.to_nanos(stamp) as u64,
        path: folder.join(name.replace('\\', "/")),
    };
    Ok(rows.into_iter().map(|row| row.map(shot)).collect())
}

/// From rgb.txt and depth.txt, either of which may be absent.
pub fn from_lists(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<Frame>> {
    let mut missing = Missing::default();
    let [colors, depths] = LISTS.map(|name| -> Result<Vec<Shot>> {
        let list = folder.join(name);
        if !list.exists() {
            warnings.push(format!("there is no {name}"));
            return Ok(Vec::new());
        }
        Ok(read(&list, folder)?.into_iter().filter_map(|[shot]| missing.check(shot)).collect())
    });
    let (colors, depths) = (colors?, depths?);

    // As in the benchmark, the nearest pairs are made first, and each image is used once.
    let mut candidates = Vec::new();
    for (index, depth) in depths.iter().enumerate() {
        let after = colors.partition_point(|color| color.nanos < depth.nanos);
        let near = after.saturating_sub(2)..(after + 2).min(colors.len());
        candidates.extend(near.map(|color| (colors[color].nanos.abs_diff(depth.nanos), index, color)));
    }
    candidates.sort_unstable();
    let mut colors: Vec<Option<Shot>> = colors.into_iter().map(Some).collect();
    let mut frames: Vec<Frame> = depths.into_iter().filter_map(|depth| Frame::of(None, Some(depth))).collect();
    for (_, depth, color) in candidates.into_iter().take_while(|(gap, ..)| *gap < MOST_APART_NANOS) {
        frames[depth].color = frames[depth].color.take().or_else(|| Some(colors[color].take()?.path));
    }
    frames.extend(colors.into_iter().filter_map(|color| Frame::of(color, None)));
    missing.conclude(frames, warnings)
}

pub fn from_associations(list: &Path, folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<Frame>> {
    let mut missing = Missing::default();
    let rows = read::<2>(list, folder)?;
    let names_depth = |shot: &Shot| {
        shot.path.strip_prefix(folder).unwrap_or(&shot.path).to_string_lossy().to_lowercase().contains("depth")
    };
    let is_depth_first = rows.first().is_some_and(|[first, second]| names_depth(first) && !names_depth(second));
    let frame = |[first, second]: [Shot; 2]| {
        let (color, depth) = if is_depth_first { (second, first) } else { (first, second) };
        Frame::of(missing.check(color), missing.check(depth))
    };
    let frames = rows.into_iter().filter_map(frame).collect();
    missing.conclude(frames, warnings)
}

impl Frame {
    fn of(color: Option<Shot>, depth: Option<Shot>) -> Option<Self> {
        let nanos = depth.as_ref().or(color.as_ref())?.nanos;
        Some(Self { nanos, color: color.map(|shot| shot.path), depth: depth.map(|shot| shot.path) })
    }
}

#[derive(Default)]
struct Missing {
    listed: usize,
    count: usize,
    first: String,
}

impl Missing {
    fn check(&mut self, shot: Shot) -> Option<Shot> {
        self.listed += 1;
        if shot.path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
            return Some(shot);
        }
        if self.count == 0 {
            self.first = quote(&shot.path.file_name().unwrap_or_default().to_string_lossy());
        }
        self.count += 1;
        None
    }

    fn conclude(self, mut frames: Vec<Frame>, warnings: &mut Vec<String>) -> Result<Vec<Frame>> {
        let Self { listed, count, first } = self;
        ensure!(listed > 0, "no images are listed");
        ensure!(count < listed, "all {listed} listed images are missing, starting with {first}");
        if count > 0 {
            warnings.push(format!("{count} of the {listed} listed images are missing, starting with {first}"));
        }
        frames.sort_by_key(|frame| frame.nanos);
        Ok(frames)
    }
}
