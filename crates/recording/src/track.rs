use std::sync::Arc;

use canvas_model::{LayerData, LayerSpec, Mode, Row, Time};

use crate::{Address, Result, Weigh};

#[derive(Clone, Debug)]
pub enum Content {
    Loaded { step: u32, data: Arc<LayerData> },
    OnDisk(Arc<Address>),
}

/// One row of a layer: light ones in memory, bulky ones by address.
#[derive(Clone, Debug)]
pub struct Sample {
    pub nanos: u64,
    pub content: Content,
}

impl Sample {
    pub fn loaded(&self) -> Option<&LayerData> {
        match &self.content {
            Content::Loaded { data, .. } => Some(data),
            Content::OnDisk(_) => None,
        }
    }

    pub fn address(&self) -> Option<&Address> {
        match &self.content {
            Content::Loaded { .. } => None,
            Content::OnDisk(address) => Some(address),
        }
    }

    /// May wait for the disk.
    pub fn read(&self) -> Result<(Time, LayerData)> {
        let (step, data) = match &self.content {
            Content::Loaded { step, data } => (*step, LayerData::clone(data)),
            Content::OnDisk(address) => address.read()?,
        };
        Ok((Time { step, nanos: self.nanos }, data))
    }
}

/// A layer's rows in time order. Rows of equal time keep the order in which they were written.
#[derive(Clone, Debug)]
pub struct Track {
    pub spec: LayerSpec,
    samples: Vec<Sample>,
    reorderings: u32,
    bytes: usize,
    thinned: usize,
    /// Rows from this time on are a glimpse, which the reading has yet to reach.
    glimpsed_from: Option<u64>,
}

impl Weigh for Track {
    fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Track {
    pub fn new(spec: LayerSpec) -> Self {
        Self { spec, samples: Vec::new(), reorderings: 0, bytes: 0, thinned: 0, glimpsed_from: None }
    }

    pub fn extend(&mut self, samples: Vec<Sample>) {
        let glimpse = self.take_glimpse();
        self.add(samples);
        self.put_glimpse(glimpse);
    }

    /// Shows rows from ahead of the reading, in place of the last such, until it reaches them.
    pub fn glimpse(&mut self, mut samples: Vec<Sample>) {
        samples.sort_by_key(|sample| sample.nanos);
        self.take_glimpse();
        self.put_glimpse(samples);
    }

    pub fn has_glimpse(&self) -> bool {
        self.glimpsed_from.is_some()
    }

    fn take_glimpse(&mut self) -> Vec<Sample> {
        let Some(from) = self.glimpsed_from.take() else { return Vec::new() };
        let glimpse = self.samples.split_off(self.samples.partition_point(|sample| sample.nanos < from));
        self.bytes -= glimpse.iter().map(Weigh::bytes).sum::<usize>();
        self.reorderings += 1;
        glimpse
    }

    fn put_glimpse(&mut self, mut samples: Vec<Sample>) {
        samples.retain(|sample| self.samples.last().is_none_or(|last| sample.nanos > last.nanos));
        self.glimpsed_from = samples.first().map(|first| first.nanos);
        self.add(samples);
    }

    fn add(&mut self, samples: Vec<Sample>) {
        let joint = self.samples.len().saturating_sub(1);
        self.bytes += samples.iter().map(Weigh::bytes).sum::<usize>();
        self.samples.extend(samples);
        if !self.samples[joint..].is_sorted_by_key(|sample| sample.nanos) {
            self.samples.sort_by_key(|sample| sample.nanos);
            self.reorderings += 1;
        }
    }

    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Leaves out the rows that are not `kept`, and returns them.
    pub(crate) fn thin(&mut self, kept: &[bool]) -> Vec<Sample> {
        let mut kept = kept.iter();
        let dropped: Vec<_> = self.samples.extract_if(.., |_| kept.next() == Some(&false)).collect();
        self.samples.shrink_to_fit();
        self.bytes -= dropped.iter().map(Weigh::bytes).sum::<usize>();
        self.thinned += dropped.len();
        self.reorderings += 1;
        dropped
    }

    /// How many of the recording's rows a viewer has left out, to stay within its budget.
    pub fn thinned(&self) -> usize {
        self.thinned
    }

    /// Rises when a late row lands before others, or rows are thinned, which outdates what was built from them.
    pub fn reorderings(&self) -> u32 {
        self.reorderings
    }

    /// The rows that have happened by `nanos`. A static layer's always have.
    pub fn until(&self, nanos: u64) -> &[Sample] {
        match self.spec.mode {
            Mode::Static => &self.samples,
            _ => &self.samples[..self.samples.partition_point(|sample| sample.nanos <= nanos)],
        }
    }

    /// The rows that the layer's mode shows at `nanos`.
    pub fn shown(&self, nanos: u64) -> &[Sample] {
        let past = self.until(nanos);
        if self.spec.mode == Mode::Latest { &past[past.len().saturating_sub(1)..] } else { past }
    }

    /// The first and last time, unless the layer is static or empty.
    pub fn time_range(&self) -> Option<(u64, u64)> {
        let range = (self.samples.first()?.nanos, self.samples.last()?.nanos);
        (self.spec.mode != Mode::Static).then_some(range)
    }

    /// From the first timed row of any of these to the last.
    pub fn time_range_of<'a>(tracks: impl Iterator<Item = &'a Self>) -> Option<(u64, u64)> {
        tracks.filter_map(Self::time_range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// Reads the rows from `from` to `to`, both included.
    pub fn rows(&self, from: u64, to: u64) -> impl Iterator<Item = Result<Row>> + '_ {
        let wanted = self.until(to).iter().filter(move |one| one.nanos >= from || self.spec.mode == Mode::Static);
        wanted.map(|sample| sample.read().map(|(time, data)| Row { path: self.spec.key.path.clone(), time, data }))
    }
}
