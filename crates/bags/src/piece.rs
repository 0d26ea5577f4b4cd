//! Rows as a reader gives them.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use canvas_model::{LayerData, LayerKey, LayerKind, LayerSpec};

use crate::{
    Result,
    convert::{self, History},
    storage::{Message, Spot},
    topic::Topic,
    warnings::one_line,
};

/// Rows and their times, by layer. A layer with no rows is a field, which is read when it is asked for.
pub type Piece = BTreeMap<LayerKey, (LayerSpec, Vec<(u64, Content)>)>;

pub enum Content {
    Loaded(LayerData),
    Stored(Stored),
}

/// A bulky row, which is decoded when it is read, on any thread.
#[derive(Clone)]
pub struct Stored {
    id: u64,
    topic: Arc<Topic>,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Message(Spot, LayerKind),
    /// The markers that were alive at this turn.
    Markers(Arc<History>, u32),
}

impl std::fmt::Debug for Stored {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "row {} of {}", self.id, self.topic.name)
    }
}

impl Stored {
    fn content(topic: &Arc<Topic>, origin: Origin) -> Content {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Content::Stored(Self { id: SERIAL.fetch_add(1, Ordering::Relaxed), topic: topic.clone(), origin })
    }

    pub(crate) fn message(message: &Message, kind: LayerKind) -> Content {
        Self::content(&message.topic, Origin::Message(message.spot.clone(), kind))
    }

    pub(crate) fn markers(topic: &Arc<Topic>, history: &Arc<History>, turn: u32) -> Content {
        Self::content(topic, Origin::Markers(history.clone(), turn))
    }

    /// Differs between any two rows of any logs.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn read(&self) -> Result<LayerData> {
        let data = match &self.origin {
            Origin::Message(spot, kind) => spot.decode(&self.topic, |value| convert::bulky(&self.topic, *kind, value)),
            Origin::Markers(history, turn) => history.mesh(&self.topic, *turn).map(LayerData::Mesh),
        };
        data.and_then(checked).map_err(|cause| one_line(&format!("{}: {cause}", self.topic.name)))
    }
}

fn checked(data: LayerData) -> Result<LayerData> {
    data.check().map_err(|refusal| format!("a message is left out: {refusal}"))?;
    Ok(data)
}

/// A piece in the making.
#[derive(Default)]
pub(crate) struct Rows {
    pub piece: Piece,
    /// About how much memory they take.
    pub bytes: usize,
}

impl Rows {
    pub fn declare(&mut self, spec: &LayerSpec) {
        if !self.piece.contains_key(&spec.key) {
            self.piece.insert(spec.key.clone(), (spec.clone(), Vec::new()));
        }
    }

    pub fn add(&mut self, spec: &LayerSpec, nanos: u64, content: Content) {
        self.bytes += size_of::<(u64, Content)>();
        match self.piece.get_mut(&spec.key) {
            Some((_, rows)) => rows.push((nanos, content)),
            None => _ = self.piece.insert(spec.key.clone(), (spec.clone(), vec![(nanos, content)])),
        }
    }

    pub fn load(&mut self, spec: &LayerSpec, nanos: u64, data: LayerData) -> Result<()> {
        self.bytes += match &data {
            LayerData::Trajectory(path) => size_of_val(&**path.positions),
            LayerData::Boxes(boxes) => boxes.iter().map(|one| size_of_val(one) + one.label.len()).sum(),
            LayerData::Text(text) => text.text.len(),
            _ => 0,
        };
        self.add(spec, nanos, Content::Loaded(checked(data)?));
        Ok(())
    }
}
