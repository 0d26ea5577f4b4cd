//! Two trajectories as a world of their own: overlaid, coloured by error, with a board of figures.

use std::path::Path;

use anyhow::{Error, Result};
use canvas_model::*;
use canvas_recording::{Writer, WriterOptions};
use canvas_spatial::{
    alignment::{Comparison, MAX_GAP_NANOS, Route, Statistics, compare},
    cloud::body_of,
};
use glam::{DQuat, DVec3};
use serde_json::json;

const REFERENCE_COLOR: [u8; 3] = [140, 150, 168];
/// Between poses that have no stamps.
const STEP_NANOS: u64 = 100_000_000;

pub struct Contender {
    pub name: String,
    pub route: Route,
}

pub struct Compared {
    reference: Contender,
    estimate: Contender,
    align: Align,
    pub errors: Comparison,
}

impl Compared {
    pub fn new(reference: Contender, estimate: Contender, align: Align, max_gap_nanos: Option<u64>) -> Result<Self> {
        let errors = compare(&reference.route, &estimate.route, align, max_gap_nanos.unwrap_or(MAX_GAP_NANOS));
        let named = |cause| Error::msg(format!("{} against {}: {cause}", estimate.name, reference.name));
        Ok(Self { errors: errors.map_err(named)?, reference, estimate, align })
    }

    pub fn name(&self) -> String {
        let name = format!("{} against {}", self.estimate.name, self.reference.name);
        name[..name.floor_char_boundary(limits::PATH_BYTES)].into()
    }

    /// `up` is the reference's.
    pub fn record(&self, up: UpAxis, path: &Path, options: &WriterOptions) -> Result<()> {
        let (Comparison { pairs, transform, .. }, estimate) = (&self.errors, &self.estimate.route);
        let clock = if estimate.times.is_empty() { (&self.reference.route, 0) } else { (estimate, 1) };
        let time = |pair: &[usize; 2]| clock.0.times.get(pair[clock.1]).copied().unwrap_or(pair[1] as u64 * STEP_NANOS);
        let times: Vec<_> = pairs.iter().map(time).collect();
        let aligned: Vec<_> =
            pairs.iter().map(|pair| transform.transform_point3(estimate.positions[pair[1]])).collect();
        let bounds = body_of(&[&self.reference.route.positions[..], &aligned].concat());
        let info = WorldInfo { name: self.name(), up, bounds, agent: Some("pose".into()), ..Default::default() };

        let solid =
            Style { color_by: ColorBy::Solid, color: Some(REFERENCE_COLOR), size: Some(1.5), ..Style::default() };
        let whole = Trajectory { positions: self.reference.route.positions.clone().into(), ..Default::default() };
        let by_error = Style { color_by: ColorBy::Scalar("error/APE".into()), size: Some(3.0), ..Style::default() };
        let paired =
            Trajectory { positions: aligned.clone().into(), times: times.clone().into(), ..Default::default() };
        let metres = Style { unit: Some("m".into()), ..Style::default() };
        let mut entries = Vec::from(Entry::fixed("reference", LayerData::Trajectory(whole), solid));
        entries.extend(Entry::fixed("estimate", LayerData::Trajectory(paired), by_error));
        entries.extend(Entry::fixed("board", LayerData::Board(self.board().into()), Style::default()));
        entries.extend(
            ["error/APE", "error/RPE"]
                .map(|path| Entry::declare(path, LayerKind::Scalar, Mode::Latest, metres.clone())),
        );
        let turn = transform.to_scale_rotation_translation().1;
        for (index, (pair, nanos)) in pairs.iter().zip(times).enumerate() {
            let time = Time { step: index as u32, nanos };
            let rotation = estimate.rotations.get(pair[1]).map_or(DQuat::IDENTITY, |own| turn * *own);
            entries.push(Entry::row("pose", time, LayerData::Pose(Pose { position: aligned[index], rotation })));
            entries.push(Entry::row("error/APE", time, LayerData::Scalar(self.errors.ape[index])));
            let relative = index.checked_sub(1).and_then(|before| self.errors.rpe.get(before));
            entries.extend(relative.map(|error| Entry::row("error/RPE", time, LayerData::Scalar(*error))));
        }
        entries.extend(self.worst(&aligned).into_iter().flatten());
        info.check()?;
        entries.iter().try_for_each(Entry::check)?;
        let mut writer = Writer::create(path, &info, options)?;
        writer.append(&entries)?;
        Ok(writer.finish().map(drop)?)
    }

    /// A label where the estimate is furthest off.
    fn worst(&self, aligned: &[DVec3]) -> Option<[Entry; 2]> {
        let (error, position) = self.errors.ape.iter().zip(aligned).max_by(|a, b| a.0.total_cmp(b.0))?;
        let (figure, unit) = length(*error);
        let text =
            Text { text: format!("Largest error, {figure} {unit}"), level: Level::Warning, position: Some(*position) };
        Some(Entry::fixed("largest_error", LayerData::Text(text), Style { size: Some(7.0), ..Style::default() }))
    }

    fn board(&self) -> Board {
        let card = |id: &str, kind: &str, title: &str, span, data: serde_json::Value| Component {
            id: id.into(),
            kind: kind.into(),
            title: title.into(),
            span: Some(span),
            data: data.into(),
            ..Default::default()
        };
        let figure = |id, title, errors: &[f64]| {
            let data = Statistics::of(errors).map_or(json!({"value": "–"}), |all| {
                let ((value, unit), (largest, its_unit)) = (length(all.rmse), length(all.max));
                json!({"value": value, "unit": unit, "detail": format!("at most {largest} {its_unit}")})
            });
            card(id, "metric", title, [2, 3], data)
        };
        let plot = |id, title, layer: &str| Component {
            layers: vec![layer.into()],
            ..card(id, "chart", title, [6, 4], json!({"whole": true}))
        };
        let how = match self.align {
            Align::None => "not aligned".into(),
            Align::Se3 => "aligned in SE(3)".into(),
            Align::Sim3 => format!("Sim(3), scale {:.4}", self.errors.scale),
        };
        let components = vec![
            figure("ape", "APE RMSE", &self.errors.ape),
            figure("rpe", "RPE RMSE", &self.errors.rpe),
            card("pairs", "metric", "Pairs", [2, 3], json!({"value": self.errors.pairs.len(), "detail": how})),
            plot("ape_plot", "Absolute error", "error/APE"),
            plot("rpe_plot", "Relative error", "error/RPE"),
        ];
        Board {
            id: "errors".into(),
            title: format!("Error of {}", self.estimate.name),
            columns: 6,
            components,
            template: None,
        }
    }
}

/// In the unit that suits it.
fn length(metres: f64) -> (String, &'static str) {
    if metres < 0.1 { (format!("{:.1}", metres * 1e3), "mm") } else { (format!("{metres:.3}"), "m") }
}
