//! What rows weigh in a viewer, and which of them it leaves out when a world outgrows its budget.

use canvas_model::{LayerData, LayerKind, Level};

use crate::{Address, Content, Sample, Track, Weigh};

/// For the rows of one world. An hour at 30 Hz with 50 layers takes about two thirds of it.
pub const WORLD_BUDGET: usize = 1280 << 20;
/// A layer with fewer rows is neither thinned nor counted, so that one huge row does not push out all others.
const FEWEST_ROWS: usize = 8;
/// No thinning makes one row stand for more than this many, however close they are in time.
const LARGEST_GROUP: usize = 16;

/// With the allocator's own share.
fn allocation(bytes: usize) -> usize {
    if bytes == 0 { 0 } else { (bytes + 8).next_multiple_of(16).max(32) }
}

fn list<T>(items: &[T], owned: impl Fn(&T) -> usize) -> usize {
    allocation(size_of_val(items)) + items.iter().map(owned).sum::<usize>()
}

impl Weigh for Sample {
    fn bytes(&self) -> usize {
        let shared = |bytes| allocation(2 * size_of::<usize>() + bytes);
        let Content::Loaded { data, .. } = &self.content else {
            return size_of::<Self>() + shared(size_of::<Address>());
        };
        let owned = match &**data {
            LayerData::Trajectory(path) => list(&path.positions, |_| 0) + list(&path.times, |_| 0),
            LayerData::Boxes(boxes) => list(boxes, |one| allocation(one.label.len())),
            LayerData::Text(text) => allocation(text.text.len()),
            LayerData::Detections(found) => list(found, |one| allocation(one.label.len())),
            LayerData::Probabilities(odds) => {
                list(&odds.names, |name| allocation(name.len())) + list(&odds.values, |_| 0)
            }
            LayerData::Span(span) => span.bytes(),
            // A tree of JSON values takes several times its text.
            LayerData::Board(board) => 8 * serde_json::to_vec(board).map_or(0, |text| text.len()),
            _ => 0,
        };
        size_of::<Self>() + shared(size_of::<LayerData>()) + owned
    }
}

/// Which of a world's tracks to [`thin`], if together they are over `budget`.
pub fn next_to_thin<'a, Id>(tracks: impl IntoIterator<Item = (Id, &'a Track)>, budget: usize) -> Option<Id> {
    let mut total = 0;
    let counted = tracks.into_iter().filter(|(_, track)| track.samples().len() >= FEWEST_ROWS);
    let heaviest = counted.inspect(|(_, track)| total += track.bytes()).max_by_key(|(_, track)| {
        // A depth frame or a scan that stays needs the pose and the image of its moment, so those outlast it.
        track.bytes()
            * match track.spec.key.kind {
                LayerKind::Pose | LayerKind::Camera => 1,
                LayerKind::Depth | LayerKind::Points => 8,
                _ => 2,
            }
    });
    heaviest.filter(|_| total > budget).map(|(id, _)| id)
}

/// Leaves out half or more of the rows before the newest quarter, where they are densest.
/// Returns them, since freeing so many is work for another thread.
pub fn thin(track: &mut Track) -> Vec<Sample> {
    let samples = track.samples();
    let older = &samples[..samples.len() * 3 / 4];
    let rows = least_grave(older);
    let is_scalar = track.spec.key.kind == LayerKind::Scalar;
    let shift = cell_shift(rows.iter().map(|&row| older[row].nanos), rows.len() / if is_scalar { 4 } else { 2 });
    let mut kept = vec![true; older.len()];
    let cells = rows.chunk_by(|&a, &b| older[a].nanos >> shift == older[b].nanos >> shift);
    for group in cells.flat_map(|cell| cell.chunks(LARGEST_GROUP)) {
        let survivors = if is_scalar { extremes(older, group) } else { [Some(group[0]), None, None] };
        group.iter().for_each(|&row| kept[row] = row == 0 || survivors.contains(&Some(row)));
    }
    track.thin(&kept)
}

/// The rows to choose from. Warnings, and then errors, are among them only once little else is left.
fn least_grave(samples: &[Sample]) -> Vec<usize> {
    let gravity = |row: &usize| match samples[*row].loaded() {
        Some(LayerData::Text(text)) if text.level == Level::Error => 2,
        Some(LayerData::Text(text)) if text.level == Level::Warning => 1,
        _ => 0,
    };
    let up_to = |most| (0..samples.len()).filter(|row| gravity(row) <= most).collect::<Vec<_>>();
    (0..2).map(up_to).find(|rows| rows.len() > samples.len() / 4).unwrap_or_else(|| up_to(2))
}

/// Of the finest grid, in powers of two nanoseconds, on which `times` fall in at most `most` cells.
/// Such grids nest, so the past stays evenly covered, and layers that were logged together keep the same moments.
fn cell_shift(times: impl Iterator<Item = u64> + Clone, most: usize) -> usize {
    let mut highest_changed_bits = [0; 64];
    for (a, b) in times.clone().zip(times.skip(1)) {
        (a ^ b).checked_ilog2().into_iter().for_each(|bit| highest_changed_bits[bit as usize] += 1);
    }
    (0..64).find(|&shift| highest_changed_bits[shift..].iter().sum::<usize>() < most).unwrap_or(63)
}

/// The lowest, the highest, and one that is not a number, which is a gap in a chart.
fn extremes(samples: &[Sample], group: &[usize]) -> [Option<usize>; 3] {
    let value = |row: usize| if let Some(LayerData::Scalar(value)) = samples[row].loaded() { *value } else { f64::NAN };
    let numbers = || group.iter().copied().filter(|&row| !value(row).is_nan());
    let order = |a: &usize, b: &usize| value(*a).total_cmp(&value(*b));
    [numbers().min_by(order), numbers().max_by(order), group.iter().copied().find(|&row| value(row).is_nan())]
}
