//! Maps, paths and clouds on ANY wires, and their plain forms, which Python nodes take and give.

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::{Opaque, Tensor, Value, Wire};
use canvas_model::{LayerData, Occupancy, Points, Pose};
use canvas_sim::navigator;
use canvas_spatial::navigation::path_length;
use glam::{DVec3, Vec2};

pub fn bytes_tensor(shape: Vec<usize>, bytes: Vec<u8>) -> Value {
    Tensor { dtype: "|u1".into(), shape, bytes: bytes.into() }.into()
}

/// An array of rows of `width` numbers.
pub fn table(width: usize, numbers: impl IntoIterator<Item = f64>) -> Value {
    let bytes: Vec<_> = numbers.into_iter().flat_map(f64::to_le_bytes).collect();
    Tensor { dtype: "<f8".into(), shape: vec![bytes.len() / 8 / width, width], bytes: bytes.into() }.into()
}

/// The numbers of an array, or of lists within lists, with its shape.
pub fn numbers(value: &Value) -> Result<(Vec<f64>, Vec<usize>)> {
    match value {
        Value::Tensor(tensor) => Ok((elements(tensor)?, tensor.shape.clone())),
        Value::Pose(pose) => Ok((pose.position.to_array().into(), vec![3])),
        Value::List(items) => {
            let (mut all, mut inner) = (Vec::new(), None);
            for item in items.iter() {
                let (some, shape) = numbers(item)?;
                ensure!(*inner.get_or_insert_with(|| shape.clone()) == shape, "its rows differ in length");
                all.extend(some);
            }
            Ok((all, [vec![items.len()], inner.unwrap_or_default()].concat()))
        }
        single => match single.as_number().or(single.as_bool().map(f64::from)) {
            Some(number) => Ok((vec![number], Vec::new())),
            None => bail!("expected numbers, got {}", single.describe()),
        },
    }
}

fn elements(tensor: &Tensor) -> Result<Vec<f64>> {
    macro_rules! read {
        ($type:ty) => {
            tensor.bytes.as_chunks().0.iter().map(|bytes| <$type>::from_le_bytes(*bytes) as f64).collect()
        };
    }
    let all: Vec<f64> = match tensor.dtype.trim_start_matches(['<', '|']) {
        "u1" | "b1" => read!(u8),
        "i1" => read!(i8),
        "u2" => read!(u16),
        "i2" => read!(i16),
        "u4" => read!(u32),
        "i4" => read!(i32),
        "u8" => read!(u64),
        "i8" => read!(i64),
        "f4" => read!(f32),
        "f8" => tensor.bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes)).collect(),
        other => bail!("an array of {other} cannot be read; make it float32"),
    };
    let count = tensor.shape.iter().try_fold(1_usize, |count, side| count.checked_mul(*side));
    ensure!(count == Some(all.len()), "an array's bytes do not fill its shape");
    Ok(all)
}

/// One number, which may stand alone in an array.
pub fn number(value: &Value) -> Result<f64> {
    match numbers(value)?.0[..] {
        [number] => Ok(number),
        _ => bail!("expected one number, got {}", value.describe()),
    }
}

/// The rows of an N×3 array, or the positions of a list of poses.
pub fn places(value: &Value) -> Result<Vec<DVec3>> {
    let (all, shape) = numbers(value)?;
    ensure!(all.is_empty() || shape.last() == Some(&3), "expected N×3 numbers, got the shape {shape:?}");
    ensure!(all.iter().all(|number| number.is_finite()), "a place is not finite");
    Ok(all.chunks_exact(3).map(DVec3::from_slice).collect())
}

/// A POSE, its record, or a 4×4 matrix.
pub fn pose(value: &Value) -> Result<Pose> {
    if let Ok((all, _)) = numbers(value)
        && let Ok(matrix) = <[f64; 16]>::try_from(all)
    {
        let matrix = glam::DMat4::from_cols_array(&matrix).transpose();
        return Ok(Pose { position: matrix.w_axis.truncate(), rotation: glam::DQuat::from_mat4(&matrix) });
    }
    value.clone().conform(Wire::POSE).map_err(anyhow::Error::msg)?.as_pose().context("expected POSE, got nothing")
}

/// A value as it reads in a prompt or on a card.
pub fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Text(text) => text.to_string(),
        Value::Float(number) if number.abs() >= 0.1 => ((number * 1e3).round() / 1e3).to_string(),
        Value::List(items) if items.iter().all(|item| item.as_number().is_none()) => {
            items.iter().map(words).collect::<Vec<_>>().join("\n")
        }
        Value::Tensor(tensor) if tensor.bytes.len() <= 512 && elements(tensor).is_ok() => {
            let each = elements(tensor).into_iter().flatten().map(|number| words(&number.into()));
            format!("[{}]", each.collect::<Vec<_>>().join(", "))
        }
        Value::Image(_) | Value::Depth(_) | Value::Tensor(_) | Value::Opaque(_) => value.describe(),
        other => other.to_json().to_string(),
    }
}

#[derive(Debug)]
pub struct Map(pub navigator::Map);

impl Opaque for Map {
    fn summary(&self) -> String {
        format!("map of {}×{} cells", self.0.seen.columns, self.0.seen.rows)
    }

    fn to_plain(&self) -> Value {
        let navigator::Map { seen, bumps, agent } = &self.0;
        Value::record([
            ("cells", bytes_tensor(vec![seen.rows as usize, seen.columns as usize], seen.cells.to_vec())),
            ("corner", seen.corner.position.to_array().into_iter().map(Value::from).collect()),
            ("resolution", seen.resolution.into()),
            ("agent", (*agent).into()),
            ("bumps", table(2, bumps.iter().flat_map(|bump| bump.as_dvec2().to_array()))),
        ])
    }

    fn from_plain(plain: &Value) -> Result<Self> {
        let missing = || format!("expected a map, with cells, corner, resolution and agent, got {}", plain.describe());
        let field = |name| plain.get(name).with_context(missing);
        let (cells, shape) = numbers(field("cells")?)?;
        let [rows, columns] = shape[..] else { bail!("a map's cells must be H×W, not {shape:?}") };
        ensure!(cells.iter().all(|cell| [0.0, 1.0, 2.0].contains(cell)), "a cell is 0 unknown, 1 free or 2 occupied");
        let seen = Occupancy {
            corner: Pose::at(*places(field("corner")?)?.first().with_context(missing)?),
            resolution: number(field("resolution")?)? as f32,
            columns: columns.try_into()?,
            rows: rows.try_into()?,
            cells: cells.into_iter().map(|cell| cell as u8).collect(),
        };
        LayerData::Occupancy(seen.clone()).check()?;
        let bumps = plain.get("bumps").map(numbers).transpose()?.unwrap_or_default().0;
        let bumps = bumps.chunks_exact(2).map(|bump| Vec2::new(bump[0] as f32, bump[1] as f32)).collect();
        Ok(Self(navigator::Map { seen, bumps, agent: pose(field("agent")?)? }))
    }
}

#[derive(Debug)]
pub struct Path {
    pub points: Vec<DVec3>,
    /// Metres of open floor just before the agent, if a planner knew, and else 0.
    pub room: f32,
}

impl Opaque for Path {
    fn summary(&self) -> String {
        if self.points.is_empty() { "no path".into() } else { format!("path of {:.1} m", path_length(&self.points)) }
    }

    fn to_plain(&self) -> Value {
        let points = table(3, self.points.iter().flat_map(|point| point.to_array()));
        Value::record([("points", points), ("room", self.room.into())])
    }

    fn from_plain(plain: &Value) -> Result<Self> {
        let room = plain.get("room").and_then(Value::as_number).unwrap_or_default() as f32;
        Ok(Self { points: places(plain.get("points").unwrap_or(plain)).context("expected a path")?, room })
    }
}

#[derive(Debug)]
pub struct Cloud(pub Points);

impl Cloud {
    pub fn of(places: impl IntoIterator<Item = DVec3>) -> Self {
        Self(Points { positions: places.into_iter().map(|place| place.as_vec3()).collect(), ..Default::default() })
    }
}

impl Opaque for Cloud {
    fn summary(&self) -> String {
        format!("{} points", self.0.positions.len())
    }

    /// N×3, or N×6 with colours from 0 to 255.
    fn to_plain(&self) -> Value {
        let Points { origin, positions, colors, .. } = &self.0;
        let row = |(index, position): (usize, &glam::Vec3)| {
            let color = colors.get(index).into_iter().flatten().map(|channel| f64::from(*channel));
            (*origin + position.as_dvec3()).to_array().into_iter().chain(color)
        };
        table(if colors.is_empty() { 3 } else { 6 }, positions.iter().enumerate().flat_map(row))
    }

    fn from_plain(plain: &Value) -> Result<Self> {
        let (all, shape) = numbers(plain).context("expected points")?;
        let width = if all.is_empty() { 3 } else { shape.last().copied().unwrap_or_default() };
        ensure!(width == 3 || width == 6, "expected points, as N×3 or N×6 numbers, got the shape {shape:?}");
        let rows = || all.chunks_exact(width).filter(|row| row.iter().all(|number| number.is_finite()));
        let scale = if rows().all(|row| row[3..].iter().all(|channel| *channel <= 1.0)) { 255.0 } else { 1.0 };
        let origin = rows().next().map_or(DVec3::ZERO, DVec3::from_slice);
        Ok(Self(Points {
            origin,
            colors: rows().filter(|_| width == 6).map(|row| [3, 4, 5].map(|at| (row[at] * scale) as u8)).collect(),
            ..Self::of(rows().map(|row| DVec3::from_slice(row) - origin)).0
        }))
    }
}
