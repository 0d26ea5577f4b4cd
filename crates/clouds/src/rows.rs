//! A layer's rows, read a few at a time.

use anyhow::{Result, bail};
use canvas_model::{LayerData, Points};
use canvas_recording::{Sample, Seal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::tree::VERSION;

/// Of rows that are read at the same time, unless one alone is larger.
const BYTES_AT_ONCE: u64 = 64 << 20;

/// The attribute that stands in for the intensity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shown {
    pub name: String,
    /// What is taken off its values, since times are too large for f32.
    pub base: f64,
}

impl Shown {
    /// `None` if the layer's first row has no such attribute.
    pub fn of(first: &Points, name: &str) -> Option<Self> {
        let values = &first.attributes.iter().find(|one| one.name == name)?.values;
        Some(Self { name: name.into(), base: values.get(0).filter(|base| base.is_finite()).unwrap_or(0.0) })
    }
}

pub fn show_attribute(row: &mut Points, Shown { name, base }: &Shown) {
    let values = row.attributes.iter().find(|one| one.name == *name).map(|one| &one.values);
    let value = |index| values.and_then(|values| values.get(index)).map_or(0.0, |value| (value - base) as f32);
    row.intensities = (0..row.positions.len()).map(value).collect();
}

fn seal(row: &Sample) -> Result<Option<Seal>> {
    Ok(row.address().map(|address| address.seal()).transpose()?.flatten())
}

fn unpacked_bytes(row: &Sample, seal: Option<Seal>) -> u64 {
    seal.map_or(row.address().map_or(0, |address| address.stored_bytes()), |seal| seal.bytes)
}

/// Whether the rows unpack to more than `bytes`. It waits for the disk, but reads none of them.
pub fn exceed<'a>(rows: impl IntoIterator<Item = &'a Sample>, bytes: u64) -> bool {
    let mut total = 0_u64;
    rows.into_iter().any(|row| {
        total = total.saturating_add(unpacked_bytes(row, seal(row).ok().flatten()));
        total > bytes
    })
}

pub(crate) struct Rows {
    samples: Vec<Sample>,
    sizes: Vec<u64>,
    /// Follows from what the rows hold, if each has a checksum.
    pub name: Option<String>,
}

impl Rows {
    pub fn new(samples: Vec<Sample>, attribute: Option<&str>) -> Result<Self> {
        let (mut digest, mut sizes) = (Some(Sha256::new_with_prefix(format!("{attribute:?}"))), Vec::new());
        for row in &samples {
            let seal = seal(row)?;
            sizes.push(unpacked_bytes(row, seal));
            digest = digest.zip(seal).map(|(digest, Seal { bytes, checksum, place })| {
                let fields = [bytes, checksum.into(), place.0.into(), place.1.into()];
                digest.chain_update(bytemuck::bytes_of(&fields))
            });
        }
        let hex = |digest: Sha256| digest.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        Ok(Self { samples, sizes, name: digest.map(|digest| format!("{}-v{VERSION}", hex(digest))) })
    }

    pub fn count(&self) -> usize {
        self.samples.len()
    }

    pub fn bytes(&self) -> u64 {
        self.sizes.iter().fold(0, |sum, size| sum.saturating_add(*size))
    }

    pub fn read(&self, index: usize) -> Result<Points> {
        match self.samples[index].read()?.1 {
            LayerData::Points(points) => Ok(points),
            other => bail!("a cloud holds a {} row", other.kind().name()),
        }
    }

    /// Has several threads `make` something of each row, and hands that to `take` in order, with the row's index.
    pub fn each<T: Send>(
        &self,
        shown: Option<&Shown>,
        make: impl Fn(usize, Points) -> T + Sync,
        mut take: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let mut next = 0;
        for group in groups(&self.sizes, BYTES_AT_ONCE) {
            let made = (next..next + group).into_par_iter().map(|index| {
                let mut row = self.read(index)?;
                shown.inspect(|shown| show_attribute(&mut row, shown));
                Ok(make(index, row))
            });
            (next..).zip(made.collect::<Result<Vec<_>>>()?).try_for_each(|(index, made)| take(index, made))?;
            next += group;
        }
        Ok(())
    }
}

/// The lengths of consecutive groups, whose sizes add up to at most `most` unless they are alone.
pub(crate) fn groups(mut sizes: &[u64], most: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let sums = sizes.iter().scan(0_u64, |sum, size| {
            *sum = sum.saturating_add(*size);
            Some(*sum)
        });
        let length = sums.take_while(|sum| *sum <= most).count().max(1);
        sizes.split_off(..length).map(<[u64]>::len)
    })
}
