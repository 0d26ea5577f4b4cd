//! Markers and scene entities, which last until they are replaced, deleted or outlived.
//!
//! A row is not a copy of all that is alive, which would grow with the square of a log's length. It is a turn in a
//! history of births and deaths, and its triangles are made when it is read.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use canvas_model::{LayerData, LayerKind, LayerSpec, Mesh, OrientedBox};

use super::{placed, primitives, shapes::Shapes, stream_path};
use crate::{
    Result, Stored,
    piece::Rows,
    plan::Plan,
    schema::Value,
    storage::{Message, Spot},
    topic::{Role, Topic},
    warnings::Warnings,
};

const DELETE: usize = 2;
const DELETE_ALL: usize = 3;
/// The newest so many of a layer's labels show.
const MOST_LABELS: usize = 200;
const ALIVE: u32 = u32::MAX;

/// The markers that one message brought to one layer.
struct Birth {
    spot: Spot,
    turn: u32,
    /// The turn at which the last of them died.
    end: u32,
    alive: usize,
    /// Each one's index in the message and turn of death. Empty if the whole message lived and died together.
    lives: Vec<(u32, u32)>,
    is_whole_message: bool,
}

#[derive(Default)]
pub(crate) struct History(Mutex<Vec<Birth>>);

fn items<'a, 'b>(topic: &Topic, value: &'a Value<'b>) -> &'a [Value<'b>] {
    if topic.role == Role::Scene { value["entities"].items() } else { value.one_or_many("markers") }
}

fn is_addition(item: &Value) -> bool {
    !matches!(item["action"].whole(), DELETE | DELETE_ALL)
}

impl History {
    fn births(&self) -> MutexGuard<'_, Vec<Birth>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn mesh(&self, topic: &Topic, turn: u32) -> Result<Mesh> {
        let alive: Vec<_> = {
            let births = self.births();
            let alive = births.iter().take_while(|birth| birth.turn <= turn).filter(|birth| birth.end > turn);
            alive.map(|birth| (birth.spot.clone(), birth.lives.clone())).collect()
        };
        let draw = if topic.role == Role::Scene { primitives::entity } else { primitives::marker };
        let mut shapes = Shapes::default();
        for (spot, lives) in alive {
            spot.decode(topic, |value| {
                let all = items(topic, value);
                let alive =
                    lives.iter().filter(|(_, death)| *death > turn).filter_map(|(index, _)| all.get(*index as usize));
                alive
                    .chain(all.iter().filter(|item| lives.is_empty() && is_addition(item)))
                    .for_each(|item| draw(&mut shapes, item));
                Ok(())
            })?;
        }
        shapes.finish()
    }
}

/// A topic's markers in one frame.
#[derive(Default)]
struct Layer {
    path: String,
    frame: String,
    /// They ride on with their frame.
    is_locked: bool,
    history: Arc<History>,
    /// By birth and life.
    labels: BTreeMap<(usize, usize), Vec<OrientedBox>>,
    shown_labels: Vec<OrientedBox>,
    has_changed: bool,
}

/// A namespace and an id.
type Name = (String, u64);

struct Living {
    layer: usize,
    birth: usize,
    life: usize,
    expires: Option<u64>,
}

pub(super) struct Markers {
    topic: Arc<Topic>,
    plan: Arc<Plan>,
    layers: Vec<Layer>,
    living: BTreeMap<Name, Living>,
    expiries: BTreeSet<(u64, Name)>,
    turn: u32,
}

fn name(item: &Value) -> Name {
    (item["ns"].or(&item["id"]).text().into(), item["id"].number().to_bits())
}

impl Markers {
    pub fn new(topic: Arc<Topic>, plan: Arc<Plan>) -> Self {
        Self { topic, plan, layers: Vec::new(), living: BTreeMap::new(), expiries: BTreeSet::new(), turn: 0 }
    }

    pub fn frames(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().map(|layer| layer.frame.as_str())
    }

    pub fn take(
        &mut self,
        message: &Message,
        value: &Value,
        now: u64,
        rows: &mut Rows,
        warnings: &mut Warnings,
    ) -> Result<()> {
        // One that is renewed just as it runs out does not blink.
        self.expire(now.saturating_sub(1), rows);
        for deletion in value["deletions"].items() {
            if deletion["type"].whole() == 0 { self.kill(&name(deletion)) } else { self.kill_all("") }
        }
        let all = items(&self.topic, value);
        let (mut outcome, additions) = (Ok(()), all.iter().filter(|item| is_addition(item)).count());
        for (index, item) in all.iter().enumerate() {
            match item["action"].whole() {
                DELETE => self.kill(&name(item)),
                DELETE_ALL => self.kill_all(item["ns"].text()),
                _ => outcome = outcome.and(self.add(message, item, (index, additions), now, warnings)),
            }
        }
        self.end_turn(now, rows);
        outcome
    }

    /// Ends the lives that have run out by `now`.
    pub fn expire(&mut self, now: u64, rows: &mut Rows) {
        while let Some((due, name)) = self.expiries.first().filter(|(due, _)| *due <= now).cloned() {
            self.kill(&name);
            if self.expiries.first().is_none_or(|(next, _)| *next > due) {
                self.end_turn(due, rows);
            }
        }
    }

    fn add(
        &mut self,
        message: &Message,
        item: &Value,
        (index, count): (usize, usize),
        now: u64,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let (name, frame, turn) = (name(item), &*self.plan.namespaces.frame(&self.topic, item.frame()), self.turn);
        let is_locked = item["frame_locked"].number() != 0.0;
        self.kill(&name);
        let known = self
            .layers
            .iter()
            .position(|layer| layer.frame == frame && layer.is_locked == is_locked)
            .unwrap_or(self.layers.len());
        if known == self.layers.len() {
            let path = stream_path(
                &self.topic,
                &format!("{frame}{}", if is_locked { " (locked)" } else { "" }),
                known == 0,
                known,
            )?;
            self.layers.push(Layer { path, frame: frame.into(), is_locked, ..Layer::default() });
        }
        let layer = &mut self.layers[known];
        let mut births = layer.history.births();
        if births.last().is_none_or(|last| last.turn != turn) {
            births.push(Birth {
                spot: message.spot.clone(),
                turn,
                end: ALIVE,
                alive: 0,
                lives: Vec::new(),
                is_whole_message: false,
            });
        }
        let newest = births.len() - 1;
        let birth = &mut births[newest];
        let life = birth.lives.len();
        birth.lives.push((index as u32, ALIVE));
        (birth.end, birth.alive, birth.is_whole_message) = (ALIVE, birth.alive + 1, life + 1 == count);
        let (labels, has_model) = primitives::labels(item);
        if has_model {
            warnings.add(&self.topic.name, "models are not loaded; each is shown by its name");
        }
        layer.labels.extend((!labels.is_empty()).then_some(((newest, life), labels)));
        layer.has_changed = true;
        let expires = item["lifetime"].nanos().map(|lifetime| now.saturating_add(lifetime));
        self.expiries.extend(expires.map(|due| (due, name.clone())));
        self.living.insert(name, Living { layer: known, birth: newest, life, expires });
        Ok(())
    }

    fn kill(&mut self, name: &Name) {
        let Some((name, Living { layer, birth, life, expires })) = self.living.remove_entry(name) else { return };
        self.expiries.remove(&(expires.unwrap_or_default(), name));
        let layer = &mut self.layers[layer];
        layer.labels.remove(&(birth, life));
        layer.has_changed = true;
        let birth = &mut layer.history.births()[birth];
        (birth.lives[life].1, birth.alive) = (self.turn, birth.alive - 1);
        if birth.alive == 0 {
            birth.end = self.turn;
            if birth.is_whole_message && birth.lives.iter().all(|(_, death)| *death == self.turn) {
                birth.lives = Vec::new();
            }
        }
    }

    /// Those of a namespace or, if it is empty, of all.
    fn kill_all(&mut self, namespace: &str) {
        let names = self.living.range((namespace.to_owned(), 0)..).map(|(name, _)| name);
        let names: Vec<_> = names.take_while(|name| namespace.is_empty() || name.0 == namespace).cloned().collect();
        names.iter().for_each(|name| self.kill(name));
    }

    fn end_turn(&mut self, nanos: u64, rows: &mut Rows) {
        for layer in self.layers.iter_mut().filter(|layer| layer.has_changed) {
            layer.has_changed = false;
            let mesh = Stored::markers(&self.topic, &layer.history, self.turn);
            let spec = |kind| LayerSpec { stays: !layer.is_locked, ..placed(&layer.path, kind, &layer.frame) };
            rows.add(&spec(LayerKind::Mesh), nanos, mesh);
            let labels = layer.labels.values().rev().flatten().take(MOST_LABELS);
            if !labels.clone().eq(&layer.shown_labels) {
                layer.shown_labels = labels.cloned().collect();

                // Their places were checked as they were born.
                rows.load(&spec(LayerKind::Boxes), nanos, LayerData::Boxes(layer.shown_labels.clone())).ok();
            }
        }
        self.turn = self.turn.saturating_add(1);
    }
}
