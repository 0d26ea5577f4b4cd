//! What a run of points holds besides their positions.

use canvas_model::{Attribute, Values};

use super::{Colors, MOST_EXTRAS};
use crate::{number::Number, vertex::Attributes};

pub struct Batch {
    pub colors: Colors,
    pub intensities: Option<Vec<f32>>,
    pub extras: Vec<Attribute>,
}

impl Batch {
    pub fn new(attributes: Attributes) -> Self {
        let intensities = attributes.intensity.then(Vec::new);
        Self { colors: Colors::new(attributes.color), intensities, extras: Vec::new() }
    }

    /// Keeps its values in the smallest type that holds every `number`.
    pub fn add_extra(&mut self, name: String, number: Number) {
        let values = match number {
            Number::U8 => Values::U8(Default::default()),
            Number::I8 | Number::I16 | Number::U16 | Number::F16 | Number::F32 => Values::F32(Default::default()),
            _ => Values::F64(Default::default()),
        };
        self.extras.push(Attribute { name, values });
    }

    #[inline]
    pub fn extend_intensities(&mut self, values: impl Iterator<Item = f32>) {
        if let Some(intensities) = &mut self.intensities {
            intensities.extend(values.map(|value| if value.is_finite() { value } else { 0.0 }));
        }
    }

    #[inline]
    pub fn extend_extra(&mut self, index: usize, values: &[f64]) {
        match &mut self.extras[index].values {
            Values::U8(kept) => kept.extend(values.iter().map(|value| *value as u8)),
            Values::F32(kept) => kept.extend(values.iter().map(|value| *value as f32)),
            Values::F64(kept) => kept.extend_from_slice(values),
        }
    }

    #[inline]
    pub fn extend_extra_bytes(&mut self, index: usize, values: impl Iterator<Item = u8>) {
        if let Values::U8(kept) = &mut self.extras[index].values {
            kept.extend(values);
        }
    }

    /// Whether any of its values is not zero.
    fn has_extra(&self, index: usize) -> bool {
        let bytes: &[u8] = match &self.extras[index].values {
            Values::U8(values) => values,
            Values::F32(values) => bytemuck::cast_slice(values),
            Values::F64(values) => bytemuck::cast_slice(values),
        };
        bytes.chunks(4096).any(|block| block.iter().fold(0, |bits, byte| bits | byte) != 0)
    }

    pub fn pick(&self, ids: &[u32]) -> Self {
        let extra = |Attribute { name, values }: &Attribute| Attribute {
            name: name.clone(),
            values: match values {
                Values::U8(values) => Values::U8(pick(values, ids).into()),
                Values::F32(values) => Values::F32(pick(values, ids).into()),
                Values::F64(values) => Values::F64(pick(values, ids).into()),
            },
        };
        Self {
            colors: self.colors.pick(ids),
            intensities: self.intensities.as_ref().map(|values| pick(values, ids)),
            extras: self.extras.iter().map(extra).collect(),
        }
    }
}

/// The fields of which some value is not zero.
#[derive(Clone, Copy, Default)]
pub struct Used {
    pub color: bool,
    pub intensity: bool,
    pub extras: [bool; MOST_EXTRAS],
}

impl Used {
    /// Colours are left to the cloud, which knows their peak.
    pub fn add(&mut self, batch: &Batch) {
        self.intensity = self.intensity || batch.intensities.iter().flatten().any(|value| *value != 0.0);
        for (index, is_used) in self.extras.iter_mut().enumerate().take(batch.extras.len()) {
            *is_used = *is_used || batch.has_extra(index);
        }
    }

    pub fn keep(&self, batch: &mut Batch) {
        if !self.color {
            batch.colors = Colors::None;
        }
        batch.intensities.take_if(|_| !self.intensity);
        let mut extras = self.extras.iter();
        batch.extras.retain(|_| extras.next() == Some(&true));
    }
}

pub fn pick<T: Copy>(values: &[T], ids: &[u32]) -> Vec<T> {
    ids.iter().map(|id| values[*id as usize]).collect()
}
