//! A row as an agent writes it, in plain JSON.

use std::path::Path;

use anyhow::{Context, Error, Result, bail, ensure};
use canvas_model::{self as model, *};
use glam::{DQuat, DVec3};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::schema;

const MOST_IMAGE_MB: usize = 256;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewRow {
    /// Such as `robot/camera`.
    path: String,
    #[serde(rename = "type")]
    kind: Kind,
    step: Option<u32>,
    seconds: Option<f64>,
    /// Which rows show at the playhead. Left out: latest. It and the next three are set by a layer's first row.
    mode: Option<Mode>,
    /// [r, g, b], from 0 to 255.
    color: Option<[u8; 3]>,
    /// Of points and lines, in pixels.
    size: Option<f32>,
    /// Of a scalar.
    unit: Option<String>,
    /// Each [x, y, z].
    positions: Option<Vec<[f64; 3]>>,
    /// An [r, g, b] for each position.
    colors: Option<Vec<[u8; 3]>>,
    /// [x, y, z]. It makes a text a label in the world. Of a map: the outer corner of its first cell.
    position: Option<[f64; 3]>,
    /// A quaternion, [x, y, z, w].
    rotation: Option<[f64; 4]>,
    /// Degrees across.
    hfov: Option<f32>,
    width: Option<u32>,
    height: Option<u32>,
    boxes: Option<Vec<NewBox>>,
    text: Option<String>,
    level: Option<Level>,
    value: Option<f64>,
    /// A PNG or JPEG in your workspace.
    file: Option<String>,
    /// A level map's rows. Each runs along +X, and they follow along +Z, or +Y if z is up. Occupancy: 0 unknown, 1
    /// free, 2 occupied. A value map: numbers, or null for none.
    #[serde(default)]
    #[schemars(schema_with = "schema::grid")]
    grid: Option<Vec<Vec<Option<f32>>>>,
    /// Metres per cell.
    resolution: Option<f32>,
    /// The least and greatest value that the colours span.
    range: Option<[f32; 2]>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Points,
    Trajectory,
    Pose,
    Camera,
    Boxes,
    Text,
    Scalar,
    Occupancy,
    #[serde(alias = "valuemap")]
    ValueMap,
    Image,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Static,
    Latest,
    Accumulate,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Debug,
    Info,
    Success,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewBox {
    center: [f64; 3],
    size: [f32; 3],
    rotation: Option<[f64; 4]>,
    label: Option<String>,
}

/// What the rows of one call share.
pub(super) struct Setting<'a> {
    time: Time,
    up: UpAxis,
    workspace: &'a Path,
    image_bytes: usize,
}

impl<'a> Setting<'a> {
    pub fn new(step: Option<u32>, seconds: Option<f64>, up: UpAxis, workspace: &'a Path) -> Result<Self> {
        Ok(Self { time: time(step, seconds)?.unwrap_or_default(), up, workspace, image_bytes: 0 })
    }

    fn image(&mut self, file: &str) -> Result<Image> {
        let picture = canvas_media::picture(Path::new(file), self.workspace).map_err(Error::msg)?;
        self.image_bytes += picture.bytes.len();
        ensure!(self.image_bytes <= MOST_IMAGE_MB << 20, "one call takes at most {MOST_IMAGE_MB} MB of images");
        let encoding = if picture.is_png { ImageEncoding::Png } else { ImageEncoding::Jpeg };
        Ok(Image { width: picture.size.0, height: picture.size.1, encoding, data: picture.bytes.into() })
    }
}

pub(super) fn nanos(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

fn time(step: Option<u32>, seconds: Option<f64>) -> Result<Option<Time>> {
    ensure!(seconds.is_none_or(|seconds| seconds >= 0.0), "seconds: it must be 0 or more");
    let nanos = seconds.map(nanos).or(step.map(|step| u64::from(step) * Time::STEP_NANOS));
    Ok(nanos.map(|nanos| Time { step: step.unwrap_or(0), nanos }))
}

fn pose(position: [f64; 3], rotation: Option<[f64; 4]>) -> Pose {
    Pose { position: position.into(), rotation: rotation.map_or(DQuat::IDENTITY, DQuat::from_array) }
}

impl NewRow {
    pub fn entries(mut self, setting: &mut Setting) -> Result<Vec<Entry>> {
        let data = self.take_data(setting)?;
        macro_rules! refuse_leftovers {
            ($($field:ident)*) => {
                $(ensure!(self.$field.is_none(), "a {} row takes no `{}`", data.kind().name(), stringify!($field));)*
            };
        }
        refuse_leftovers!(positions colors position rotation hfov width height boxes text level value file grid resolution range);
        let color_by = if self.color.is_some() { ColorBy::Solid } else { ColorBy::Auto };
        let style = Style { color_by, color: self.color, size: self.size, unit: self.unit, ..Default::default() };
        let mode = match self.mode {
            Some(Mode::Static) => model::Mode::Static,
            Some(Mode::Accumulate) => model::Mode::Accumulate,
            Some(Mode::Latest) | None => model::Mode::Latest,
        };
        let is_declared = self.mode.is_some() || style != Style::default();
        let mut entries = Vec::from_iter(is_declared.then(|| Entry::declare(&self.path, data.kind(), mode, style)));
        entries.push(Entry::row(&self.path, time(self.step, self.seconds)?.unwrap_or(setting.time), data));
        entries.iter().try_for_each(Entry::check)?;
        Ok(entries)
    }

    fn take_data(&mut self, setting: &mut Setting) -> Result<LayerData> {
        macro_rules! need {
            ($field:ident) => {
                self.$field.take().context(concat!("missing field `", stringify!($field), "`"))?
            };
        }
        Ok(match self.kind {
            Kind::Points => {
                let positions = need!(positions);
                let origin = positions.first().map_or(DVec3::ZERO, |first| DVec3::from(*first));
                let positions = positions.into_iter().map(|one| (DVec3::from(one) - origin).as_vec3()).collect();
                let colors = self.colors.take().unwrap_or_default().into();
                LayerData::Points(Points { origin, positions, colors, ..Default::default() })
            }
            Kind::Trajectory => {
                let positions = need!(positions).into_iter().map(DVec3::from).collect();
                LayerData::Trajectory(Trajectory { positions, ..Default::default() })
            }
            Kind::Pose => LayerData::Pose(pose(need!(position), self.rotation.take())),
            Kind::Camera => {
                let hfov = need!(hfov);
                ensure!((1.0..=179.0).contains(&hfov), "hfov: it must be 1 to 179 degrees");
                LayerData::Camera(Pinhole::from_hfov(hfov, need!(width), need!(height)))
            }
            Kind::Boxes => {
                let oriented = |NewBox { center, size, rotation, label }| OrientedBox {
                    center: pose(center, rotation),
                    size: size.into(),
                    label: label.unwrap_or_default(),
                };
                LayerData::Boxes(need!(boxes).into_iter().map(oriented).collect())
            }
            Kind::Text => {
                let level = match self.level.take() {
                    Some(Level::Debug) => model::Level::Debug,
                    Some(Level::Info) | None => model::Level::Info,
                    Some(Level::Success) => model::Level::Success,
                    Some(Level::Warning) => model::Level::Warning,
                    Some(Level::Error) => model::Level::Error,
                };
                LayerData::Text(Text { text: need!(text), level, position: self.position.take().map(Into::into) })
            }
            Kind::Scalar => LayerData::Scalar(need!(value)),
            Kind::Image => LayerData::Image(setting.image(&need!(file))?),
            Kind::Occupancy | Kind::ValueMap => {
                let (grid, resolution) = (need!(grid), need!(resolution));
                self.take_map(grid, resolution, setting.up)?
            }
        })
    }

    fn take_map(&mut self, mut grid: Vec<Vec<Option<f32>>>, resolution: f32, up: UpAxis) -> Result<LayerData> {
        let width = grid.first().map_or(0, Vec::len);
        if let Some(index) = grid.iter().position(|row| row.len() != width) {
            bail!("grid[{index}] has {} cells, but grid[0] has {width}", grid[index].len());
        }
        let mut corner = pose(self.position.take().unwrap_or_default(), self.rotation.take());
        if up == UpAxis::Z {
            // Face up, a recording's rows run along −Y, so they start from the far side.
            grid.reverse();
            corner.position += corner.rotation.normalize() * DVec3::Y * grid.len() as f64 * f64::from(resolution);
            corner.rotation *= up.to_y_up().inverse();
        }
        let (columns, rows, cells) = (width as u32, grid.len() as u32, grid.into_iter().flatten());
        if matches!(self.kind, Kind::ValueMap) {
            let values = cells.map(|cell| cell.unwrap_or(f32::NAN)).collect();
            let range = self.range.take();
            return Ok(LayerData::ValueMap(ValueMap { corner, resolution, columns, rows, values, range }));
        }
        let state =
            |cell: Option<f32>| (0..=Occupancy::OCCUPIED).find(|state| f32::from(*state) == cell.unwrap_or(0.0));
        let cells = cells.map(state).collect::<Option<_>>();
        let cells = cells.context("grid: a cell must be 0 (unknown), 1 (free) or 2 (occupied)")?;
        Ok(LayerData::Occupancy(Occupancy { corner, resolution, columns, rows, cells }))
    }
}
