//! Gathers points, as they are read, into the rows of a layer.

use canvas_model::{Bounds, Entry, LayerData, LayerKind, Mode, Points, Style, Time, UpAxis, limits::POINTS_PER_ROW};
use glam::DVec3;

use crate::{
    Contents,
    error::{Result, fault},
    origin::{is_placeable, origin_among},
    vertex::{Attributes, Colors, Vertex},
};

const LAYER: &str = "points";

pub(crate) struct Cloud {
    rows: Vec<Points>,
    /// The row being filled, which stays f64 until its origin is known.
    positions: Vec<DVec3>,
    intensities: Option<Vec<f32>>,
    colors: Colors,
    bounds: Option<Bounds>,
    skipped: u64,
}

impl Cloud {
    pub fn new(attributes: Attributes) -> Self {
        let (intensities, colors) = (attributes.intensity.then(Vec::new), Colors::new(attributes.color));
        Self { rows: Vec::new(), positions: Vec::new(), intensities, colors, bounds: None, skipped: 0 }
    }

    #[inline]
    pub fn push(&mut self, vertex: &Vertex) {
        if !is_placeable(vertex.position) {
            self.skipped += 1;
            return;
        }
        self.positions.push(vertex.position);
        self.colors.push(vertex.color);
        if let Some(intensities) = &mut self.intensities {
            intensities.push(if vertex.intensity.is_finite() { vertex.intensity } else { 0.0 });
        }
        if self.positions.len() == POINTS_PER_ROW {
            self.close_row();
        }
    }

    pub fn bounds(&self) -> Option<Bounds> {
        self.bounds.into_iter().chain(Bounds::around(self.positions.iter().copied())).reduce(Bounds::union)
    }

    pub fn into_contents(mut self, up: UpAxis) -> Result<Contents> {
        if !self.positions.is_empty() {
            self.close_row();
        }
        let bounds = self.bounds.ok_or_else(|| match self.skipped {
            0 => fault!("the file holds no points"),
            count => fault!("none of its {count} points is finite"),
        })?;
        let count: u64 = self.rows.iter().map(|row| row.positions.len() as u64).sum();
        let colors = self.colors.into_bytes();

        let mut contents = Contents::new("points", up, bounds);
        contents.state("points", count);
        contents.state("stored_points", count + self.skipped);
        contents.state_bounds();
        contents.state_colors(&colors);
        contents.state_skipped(self.skipped);

        let mut colors = colors.chunks(POINTS_PER_ROW);
        contents.entries.push(Entry::declare(LAYER, LayerKind::Points, Mode::Static, Style::default()));
        for mut row in self.rows {
            row.colors = colors.next().unwrap_or_default().to_vec().into();
            contents.entries.push(Entry::row(LAYER, Time::default(), LayerData::Points(row)));
        }
        Ok(contents)
    }

    fn close_row(&mut self) {
        self.bounds = self.bounds();
        let origin = origin_among(&self.positions);
        self.rows.push(Points {
            origin,
            positions: self.positions.drain(..).map(|position| (position - origin).as_vec3()).collect(),
            intensities: self.intensities.as_mut().map(std::mem::take).unwrap_or_default().into(),
            ..Default::default()
        });
    }
}
