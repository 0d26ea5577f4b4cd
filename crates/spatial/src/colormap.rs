/// Perceptual colour maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Colormap {
    /// Viridis, for heights, intensities and depth.
    Field,
    /// Plasma, for lines.
    Path,
}

impl Colormap {
    /// `share` runs from 0 to 1. Each map starts past its darkest colours, which vanish on a dark ground.
    pub fn color(self, share: f64) -> [u8; 3] {
        let share = if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) };
        let (map, from, to) = match self {
            Self::Field => (colorous::VIRIDIS, 0.12, 1.0),
            Self::Path => (colorous::PLASMA, 0.3, 0.92),
        };
        map.eval_continuous(from + (to - from) * share).as_array()
    }

    pub fn table(self) -> [[u8; 3]; 256] {
        std::array::from_fn(|index| self.color(index as f64 / 255.0))
    }
}

/// A colour for the nth class. The first are Tableau's ten; after them each hue is the golden angle from the last.
pub fn categorical(index: usize) -> [u8; 3] {
    colorous::TABLEAU10.get(index).map(colorous::Color::as_array).unwrap_or_else(|| {
        let hue = colorous::SINEBOW.eval_continuous((index as f64 * 0.381_966).fract()).as_array();
        let grey = [60, 130, 200][index % 3];
        hue.map(|channel| ((2 * u16::from(channel) + grey) / 3) as u8)
    })
}
