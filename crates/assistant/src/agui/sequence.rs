//! The order that events must keep. Chunks become starts, contents and ends, and are then held to the same rules.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::event::{Body, Event, Head, Item, Kind, Outcome, Whole};

type Owner = Option<String>;

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Waiting,
    Running,
    Finished,
    Failed,
}

#[derive(Default)]
pub(super) struct Sequence {
    phase: Phase,
    open: HashMap<Item, Owner>,
    /// Each agent has at most one item that comes in chunks.
    lanes: HashMap<Owner, (Item, Head)>,
    steps: HashSet<(Owner, String)>,
    reasonings: HashSet<String>,
    /// Whether each is still at work.
    subagents: HashMap<String, bool>,
}

impl Sequence {
    pub fn is_whole(&self) -> bool {
        matches!(self.phase, Phase::Finished | Phase::Failed)
    }

    /// What this event amounts to, with no chunks among it.
    pub fn take(&mut self, event: Event) -> Result<Vec<Event>> {
        if matches!(&event.body, Body::Whole(whole) if matches!(**whole, Whole::Unknown)) {
            return Ok(vec![event]);
        }
        let name = event.name.clone();
        let events = self.expand(event).with_context(|| name.clone())?;
        events.iter().try_for_each(|event| self.verify(event)).with_context(|| name)?;
        Ok(events)
    }

    fn expand(&mut self, Event { name, owner, metadata, body }: Event) -> Result<Vec<Event>> {
        use Whole::*;
        let made = |owner: &Owner, body| Event { name: name.clone(), owner: owner.clone(), metadata: None, body };
        let end = |(owner, (item, _)): (Owner, (Item, Head))| made(&owner, Body::End(item));
        let (mut events, owner, body): (Vec<_>, _, _) = match body {
            Body::Chunk { kind, id, head, delta } => {
                let (lane, mut events) = (self.lane_of(kind, id.as_deref(), &owner)?, Vec::new());
                let is_same = |item: &Item| item.kind == kind && id.as_ref().is_none_or(|id| *id == item.id);
                let item = if let Some((item, first)) = self.lanes.get(&lane).filter(|(item, _)| is_same(item)) {
                    let role = first.role.clone().or(Some("assistant".into()));
                    let pairs = [(&head.role, &role), (&head.name, &first.name), (&head.parent, &first.parent)];
                    ensure!(
                        pairs.iter().all(|(now, first)| now.is_none() || now == first),
                        "it contradicts its first chunk"
                    );
                    item.clone()
                } else {
                    let item = Item { kind, id: id.context("a first chunk needs an id")? };
                    events.extend(
                        self.lanes
                            .insert(lane.clone(), (item.clone(), head.clone()))
                            .map(|old| end((lane.clone(), old))),
                    );
                    events.push(made(&lane, Body::Start(item.clone(), head)));
                    item
                };
                (events, owner.or(lane), Body::Content(item, delta))
            }
            Body::Whole(whole) => {
                let closed = match *whole {
                    Raw { .. } | ActivitySnapshot { .. } | ActivityDelta { .. } => Vec::new(),
                    ReasoningEncryptedValue { .. } | SubagentStarted { .. } => Vec::new(),
                    // What an error cuts off is not complete.
                    RunError { .. } => Vec::new(),
                    RunStarted { .. } | RunFinished { .. } | MessagesSnapshot { .. } => {
                        self.lanes.drain().map(end).collect()
                    }
                    _ => self.lanes.remove_entry(&owner).map(end).into_iter().collect(),
                };
                (closed, owner, Body::Whole(whole))
            }
            Body::Content(ref item, _) | Body::End(ref item) => {
                let lane = owner.clone().or_else(|| self.open.get(item).cloned().flatten());
                (self.lanes.remove_entry(&lane).map(end).into_iter().collect(), owner, body)
            }
            Body::Start(..) => (self.lanes.remove_entry(&owner).map(end).into_iter().collect(), owner, body),
        };
        events.push(Event { metadata, ..made(&owner, body) });
        Ok(events)
    }

    fn lane_of(&self, kind: Kind, id: Option<&str>, owner: &Owner) -> Result<Owner> {
        let mut like =
            self.lanes.iter().filter(|(_, (item, _))| item.kind == kind && id.is_none_or(|id| id == item.id));
        if id.is_some() {
            return Ok(like.next().map_or(owner, |(lane, _)| lane).clone());
        }
        let lanes: Vec<_> = like.map(|(lane, _)| lane).collect();
        match lanes[..] {
            _ if owner.is_some() || lanes.is_empty() || lanes.contains(&&None) => Ok(owner.clone()),
            [only] => Ok(only.clone()),
            _ => bail!("it does not say which of several subagents' streams it continues"),
        }
    }

    fn verify(&mut self, event: &Event) -> Result<()> {
        let whole = if let Body::Whole(whole) = &event.body { Some(&**whole) } else { None };
        match (whole, self.phase) {
            (Some(Whole::RunStarted { .. }), Phase::Running) => bail!("a run is still active"),
            (Some(Whole::RunStarted { .. }), _) => *self = Self { phase: Phase::Running, ..Default::default() },
            (_, Phase::Failed) => bail!("it came after RUN_ERROR"),
            (Some(Whole::RunError { .. }), _) => self.phase = Phase::Failed,
            (_, Phase::Waiting) => bail!("a stream must begin with RUN_STARTED"),
            (_, Phase::Finished) => bail!("it came after RUN_FINISHED"),
            (_, Phase::Running) => {}
        }
        match &event.body {
            Body::Start(item, head) => {
                ensure!(item.kind != Kind::Call || head.name.is_some(), "`toolCallName` is missing");
                ensure!(self.open.insert(item.clone(), event.owner.clone()).is_none(), "{:?} is open already", item.id);
            }
            Body::Content(item, _) | Body::End(item) => {
                let opener = self.open.get(item).with_context(|| format!("{:?} is not open", item.id))?;
                ensure!(event.owner.is_none() || event.owner == *opener, "{:?} is another agent's", item.id);
                if matches!(event.body, Body::End(_)) {
                    self.open.remove(item);
                }
            }
            Body::Whole(whole) => self.verify_whole(whole, &event.owner)?,
            Body::Chunk { .. } => {}
        }
        Ok(())
    }

    fn verify_whole(&mut self, whole: &Whole, owner: &Owner) -> Result<()> {
        match whole {
            Whole::StepStarted { step_name: name } => {
                ensure!(self.steps.insert((owner.clone(), name.clone())), "{name:?} is open already");
            }
            Whole::StepFinished { step_name: name } => {
                ensure!(self.steps.remove(&(owner.clone(), name.clone())), "{name:?} is not open");
            }
            Whole::ReasoningStart { message_id: id } => {
                ensure!(self.reasonings.insert(id.clone()), "{id:?} is open already")
            }
            Whole::ReasoningEnd { message_id: id } => ensure!(self.reasonings.remove(id), "{id:?} is not open"),
            Whole::SubagentStarted { subagent_run_id: id, parent_subagent_run_id: parent, .. } => {
                let unknown = parent.as_ref().filter(|parent| !self.subagents.contains_key(*parent));
                unknown.map_or(Ok(()), |parent| Err(anyhow::anyhow!("its parent {parent:?} was not announced")))?;
                ensure!(self.subagents.insert(id.clone(), true).is_none(), "{id:?} has been used in this run");
            }
            Whole::SubagentFinished { subagent_run_id: id, .. } | Whole::SubagentError { subagent_run_id: id, .. } => {
                ensure!(self.subagents.insert(id.clone(), false) == Some(true), "{id:?} is not at work");
            }
            Whole::RunFinished { outcome, .. } => {
                let at_work = self.subagents.iter().filter(|(_, is_at_work)| **is_at_work).map(|(id, _)| id);
                let steps = self.steps.iter().map(|(_, name)| name);
                if let Some(id) =
                    self.open.keys().map(|item| &item.id).chain(steps).chain(&self.reasonings).chain(at_work).next()
                {
                    bail!("{id:?} is still open");
                }
                let is_idle = matches!(outcome, Some(Outcome::Interrupt { interrupts }) if interrupts.is_empty());
                ensure!(!is_idle, "its outcome is an interrupt, and it has none");
                self.phase = Phase::Finished;
            }
            _ => {}
        }
        Ok(())
    }
}
