//! The ways in which a row says how its pose is turned.

use glam::{DMat3, DQuat, DVec3, EulerRot};

use crate::{
    error::{Result, ensure},
    table::Dialect,
};

/// Allows for rounded digits, but not for columns that are something else.
pub const UNIT_LENGTH_TOLERANCE: f64 = 0.1;
/// How far RᵀR may be from the identity before that is worth a warning, and before it is no rotation.
pub const ROUNDING_DRIFT: f64 = 1e-5;
const MOST_DRIFT: f64 = 0.1;
/// Each squares the drift.
const CORRECTIONS: usize = 5;

#[derive(Clone, Copy)]
pub enum Turn {
    None,
    /// The columns of X, Y, Z and W. A level robot's may lack X and Y.
    Quaternion([Option<usize>; 4]),
    /// Roll, pitch and yaw, about the fixed X, Y and Z in that order, with their units if the header gives them.
    Angles {
        columns: [Option<usize>; 3],
        radians: [Option<f64>; 3],
    },
    Matrix {
        start: usize,
        has_last_row: bool,
    },
}

/// What one row says.
#[derive(Clone, Copy)]
pub enum Rotation {
    Known(DQuat),
    /// A matrix that was this far from a rotation.
    Corrected(DQuat, f64),
    /// Their unit may depend on the other rows.
    Angles(DVec3),
    /// A zero quaternion, or no column.
    Unknown,
}

impl Turn {
    pub fn after_position(is_w_first: bool) -> Self {
        Self::Quaternion(if is_w_first { [5, 6, 7, 4] } else { [4, 5, 6, 7] }.map(Some))
    }

    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Quaternion(columns) => columns.iter().flatten().copied().collect(),
            Self::Angles { columns, .. } => columns.iter().flatten().copied().collect(),
            Self::None | Self::Matrix { .. } => Vec::new(),
        }
    }

    /// None for one that is not finite, as trackers write when they are lost.
    pub fn read(&self, dialect: Dialect, cells: &[&str]) -> Result<Option<Rotation>> {
        match *self {
            Self::None => Ok(Some(Rotation::Unknown)),
            Self::Angles { columns, .. } => Ok(finite(dialect, cells, columns)?.map(DVec3::from).map(Rotation::Angles)),
            Self::Quaternion(columns) => finite(dialect, cells, columns)?.map(from_quaternion).transpose(),
            Self::Matrix { start, has_last_row } => {
                let top = finite(dialect, cells, std::array::from_fn(|at| Some(start + at)))?;
                if has_last_row && top.is_some() {
                    let last = finite::<4>(dialect, cells, std::array::from_fn(|at| Some(start + 12 + at)))?;
                    ensure!(
                        last.is_some_and(|last| DQuat::from_array(last).abs_diff_eq(DQuat::IDENTITY, 1e-3)),
                        "the matrix does not end with 0 0 0 1; write it row by row, not column by column"
                    );
                }
                top.map(|top| from_matrix(matrix(&top))).transpose()
            }
        }
    }
}

/// Zero for a column that the file lacks.
fn finite<const N: usize>(dialect: Dialect, cells: &[&str], columns: [Option<usize>; N]) -> Result<Option<[f64; N]>> {
    let mut values = [0.0; N];
    for (value, column) in values.iter_mut().zip(columns) {
        *value = column.map_or(Ok(0.0), |column| dialect.number(cells[column]))?;
    }
    Ok(values.iter().all(|value| value.is_finite()).then_some(values))
}

/// The left 3×3 of three rows of four.
pub fn matrix(rows: &[f64; 12]) -> DMat3 {
    DMat3::from_cols_array(&std::array::from_fn(|at| rows[at % 3 * 4 + at / 3]))
}

fn from_quaternion(parts: [f64; 4]) -> Result<Rotation> {
    let rotation = DQuat::from_array(parts);
    let length = rotation.length();
    if length == 0.0 {
        return Ok(Rotation::Unknown);
    }
    let is_rotation = (length - 1.0).abs() <= UNIT_LENGTH_TOLERANCE;
    ensure!(is_rotation, "qx qy qz qw is not a rotation: its length is {length:.3}, not 1");
    // One that is only rounded keeps its digits, to be saved as it was read.
    Ok(Rotation::Known(if (length - 1.0).abs() < 1e-3 { rotation } else { rotation / length }))
}

fn from_matrix(mut turn: DMat3) -> Result<Rotation> {
    let error = (turn.transpose() * turn - DMat3::IDENTITY).abs().to_cols_array();
    let drift = error.into_iter().max_by(f64::total_cmp).unwrap_or_default();
    ensure!(drift <= MOST_DRIFT, "the matrix is not a rotation: its axes are {drift:.3} from unit length and square");
    ensure!(turn.determinant() > 0.0, "the matrix is a reflection, not a rotation; one of its axes has the wrong sign");
    // This converges on the nearest rotation.
    for _ in 0..CORRECTIONS {
        turn = (turn + turn.inverse().transpose()) * 0.5;
    }
    let rotation = DQuat::from_mat3(&turn).normalize();
    Ok(if drift > ROUNDING_DRIFT { Rotation::Corrected(rotation, drift) } else { Rotation::Known(rotation) })
}

impl Rotation {
    /// `radians` is the size of each angle's unit.
    pub fn quaternion(self, radians: DVec3) -> DQuat {
        match self {
            Self::Known(rotation) | Self::Corrected(rotation, _) => rotation,
            Self::Angles(angles) => {
                let [roll, pitch, yaw] = (angles * radians).to_array();
                DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll)
            }
            Self::Unknown => DQuat::IDENTITY,
        }
    }
}
