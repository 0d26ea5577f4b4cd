//! How far one trajectory is from another: the poses that go together, the best fit, and the errors that remain.

use canvas_model::Align;
use glam::{DAffine3, DMat3, DQuat, DVec3};
use nalgebra::DMatrix;

/// Poses further apart in time than this do not pair, unless the caller allows more.
pub const MAX_GAP_NANOS: u64 = 10_000_000;
const FEWEST_TO_ALIGN: usize = 3;
/// Positions that spread less than this, in metres, stand still.
const STILL_METRES: f64 = 1e-9;
/// A second singular value below this share of the first is rounding, and the positions lie on a line.
const LINE_SHARE: f64 = 1e-13;
const SVD_ITERATIONS: usize = 1000;
const BILLION: u64 = 1_000_000_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    /// Ascending nanoseconds. Without them, poses pair by index.
    pub times: Vec<u64>,
    pub positions: Vec<DVec3>,
    /// Empty if they are not known.
    pub rotations: Vec<DQuat>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// Indices into the reference and the estimate.
    pub pairs: Vec<[usize; 2]>,
    /// From the estimate's frame to the reference's, with the scale.
    pub transform: DAffine3,
    pub scale: f64,
    /// The absolute error in position of each pair.
    pub ape: Vec<f64>,
    /// The error in the step from each pair to the next.
    pub rpe: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    pub rmse: f64,
    pub mean: f64,
    pub median: f64,
    pub max: f64,
}

impl Statistics {
    pub fn of(errors: &[f64]) -> Option<Self> {
        let mut sorted = errors.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (max, count) = (*sorted.last()?, sorted.len());
        Some(Self {
            rmse: (sorted.iter().map(|error| error * error).sum::<f64>() / count as f64).sqrt(),
            mean: sorted.iter().sum::<f64>() / count as f64,
            median: (sorted[(count - 1) / 2] + sorted[count / 2]) / 2.0,
            max,
        })
    }
}

/// Gives evo's numbers for the translation part. A turn that both routes apply to their own frames changes nothing.
pub fn compare(reference: &Route, estimate: &Route, align: Align, max_gap_nanos: u64) -> Result<Comparison, String> {
    reference.check("reference")?;
    estimate.check("estimate")?;
    let pairs = pair(reference, estimate, max_gap_nanos)?;
    let targets: Vec<DVec3> = pairs.iter().map(|[index, _]| reference.positions[*index]).collect();
    let sources: Vec<DVec3> = pairs.iter().map(|[_, index]| estimate.positions[*index]).collect();
    let (transform, scale) = fit(&sources, &targets, align)?;

    let ape =
        sources.iter().zip(&targets).map(|(source, target)| transform.transform_point3(*source).distance(*target));
    let step_error = |index: usize| {
        let (wanted, taken) = (targets[index + 1] - targets[index], sources[index + 1] - sources[index]);
        let [in_reference, in_estimate] = pairs[index];
        let seen_from = |rotation: &DQuat, step: DVec3| rotation.normalize().inverse() * step;
        match (reference.rotations.get(in_reference), estimate.rotations.get(in_estimate)) {
            (Some(truth), Some(own)) => seen_from(truth, wanted).distance(seen_from(own, taken * scale)),
            _ => wanted.distance(transform.transform_vector3(taken)),
        }
    };
    let rpe = (0..pairs.len() - 1).map(step_error).collect();
    Ok(Comparison { ape: ape.collect(), rpe, pairs, transform, scale })
}

impl Route {
    fn check(&self, role: &str) -> Result<(), String> {
        let count = self.positions.len();
        let is_turn = |rotation: &DQuat| rotation.length_squared().is_normal();
        let problem = if count == 0 {
            "has no poses"
        } else if [self.times.len(), self.rotations.len()].iter().any(|given| ![0, count].contains(given)) {
            "has times or rotations for only some of its poses"
        } else if !self.times.is_sorted() {
            "is not in order of time"
        } else if !self.positions.iter().all(|position| position.is_finite()) || !self.rotations.iter().all(is_turn) {
            "has a pose that is not finite"
        } else {
            return Ok(());
        };
        Err(format!("the {role} {problem}"))
    }
}

/// Each pose of the shorter route takes the nearest in time of the longer, and the earlier of two as near.
fn pair(reference: &Route, estimate: &Route, max_gap_nanos: u64) -> Result<Vec<[usize; 2]>, String> {
    let counts = [reference, estimate].map(|route| route.positions.len());
    if reference.times.is_empty() || estimate.times.is_empty() {
        if counts[0] == counts[1] {
            return Ok((0..counts[0]).map(|index| [index; 2]).collect());
        }
        let role = if reference.times.is_empty() { "reference" } else { "estimate" };
        return Err(format!(
            "the {role} has no time stamps, so poses pair in order, but the reference has {} and the estimate {}; \
             give both time stamps, or the same number of poses",
            counts[0], counts[1]
        ));
    }
    let [truth, own] = [reference, estimate].map(|route| route.times.iter().copied().map(seconds).collect::<Vec<_>>());
    let (is_estimate_longer, max_gap) = (counts[1] > counts[0], seconds(max_gap_nanos));
    let (short, long) = if is_estimate_longer { (&truth, &own) } else { (&own, &truth) };
    let partner = |(index, time): (usize, &f64)| {
        // Among repeated stamps, and at the ends, these choices are evo's.
        let last = long.len() - 1;
        let after = long.partition_point(|other| other <= time).min(last);
        let (ahead, behind) = (long[after] - time, after.checked_sub(1).map_or(f64::INFINITY, |at| time - long[at]));
        let nearest = if ahead < behind { after } else { after - 1 };
        let is_near = ahead.min(behind) <= max_gap && (long[0] - max_gap..=long[last] + max_gap).contains(time);
        is_near.then_some(if is_estimate_longer { [index, nearest] } else { [nearest, index] })
    };
    let pairs: Vec<_> = short.iter().enumerate().filter_map(partner).collect();
    if !pairs.is_empty() {
        return Ok(pairs);
    }
    let [(start, end), (own_start, own_end)] = [&truth, &own].map(|times| (times[0], times[times.len() - 1]));
    let overlaps = start <= own_end && own_start <= end;
    Err(format!(
        "no two time stamps are within {max_gap} s: the reference runs from {start:.3} to {end:.3} s, \
         and the estimate from {own_start:.3} to {own_end:.3} s; {}",
        if overlaps { "allow a larger gap" } else { "put both on the same clock" }
    ))
}

/// The float that a stamp's decimal text parses to. evo compares those, so its rounding settles ties.
fn seconds(nanos: u64) -> f64 {
    if nanos < 1 << f64::MANTISSA_DIGITS {
        return nanos as f64 / 1e9;
    }
    (nanos / BILLION) as f64 + (nanos % BILLION) as f64 / 1e9
}

/// The middle of the points, and each one's offset from it. Summing offsets keeps far coordinates precise.
fn centred(points: &[DVec3]) -> (DVec3, Vec<DVec3>) {
    let shift = points.iter().map(|point| *point - points[0]).sum::<DVec3>() / points.len() as f64;
    (points[0] + shift, points.iter().map(|point| *point - points[0] - shift).collect())
}

/// Umeyama's least-squares fit, and its scale.
fn fit(sources: &[DVec3], targets: &[DVec3], align: Align) -> Result<(DAffine3, f64), String> {
    let count = sources.len();
    if align == Align::None {
        return Ok((DAffine3::IDENTITY, 1.0));
    }
    if count < FEWEST_TO_ALIGN {
        return Err(format!(
            "aligning needs {FEWEST_TO_ALIGN} pairs of poses, but found {count}; allow a larger gap, or do not align"
        ));
    }
    let ((source_middle, sources), (target_middle, targets)) = (centred(sources), centred(targets));
    let outer = |(source, target): (&DVec3, &DVec3)| {
        DMat3::from_cols_array_2d(&source.to_array().map(|by| (*target * by).into()))
    };
    let covariance: DMat3 = sources.iter().zip(&targets).map(outer).sum();
    let spread = |offsets: &[DVec3]| offsets.iter().map(|offset| offset.length_squared()).sum::<f64>();
    let is_still = |offsets: &[DVec3]| (spread(offsets) / count as f64).sqrt() < STILL_METRES;
    let moves = !is_still(&sources) && !is_still(&targets);

    let rotation = if moves { best_rotation(covariance)? } else { DMat3::IDENTITY };
    let mut scale = 1.0;
    if align == Align::Sim3 {
        scale = sources.iter().zip(&targets).map(|(source, target)| target.dot(rotation * *source)).sum::<f64>();
        scale /= spread(&sources);
        if !moves || scale <= 0.0 {
            return Err("no scale fits, since the trajectories do not move together; align with SE(3)".into());
        }
    }
    let linear = rotation * scale;
    Ok((DAffine3::from_mat3_translation(linear, target_middle - linear * source_middle), scale))
}

/// The rotation nearest to a matrix. It is never a reflection.
fn best_rotation(covariance: DMat3) -> Result<DMat3, String> {
    // At a fixed size of 3×3, nalgebra squares the matrix, which loses half the digits of a nearly straight path.
    let matrix = DMatrix::from_column_slice(3, 3, &covariance.to_cols_array());
    let svd = covariance.is_finite().then(|| matrix.try_svd(true, true, 5.0 * f64::EPSILON, SVD_ITERATIONS)).flatten();
    let Some(nalgebra::SVD { u: Some(left), v_t: Some(right), singular_values }) = svd else {
        return Err("the positions are too far apart to align".into());
    };
    let (left, right) = (DMat3::from_cols_slice(left.as_slice()), DMat3::from_cols_slice(right.as_slice()));
    if singular_values[1] <= LINE_SHARE * singular_values[0] {
        // Any roll about the line fits as well, so take the least turn.
        return Ok(DMat3::from_quat(DQuat::from_rotation_arc(right.row(0), left.x_axis)));
    }
    let handedness = (left.determinant() * right.determinant()).signum();
    Ok(left * DMat3::from_diagonal(DVec3::new(1.0, 1.0, handedness)) * right)
}
