//! What a node is, and what it has while it fires.

use std::{
    any::{Any, TypeId, type_name},
    collections::HashMap,
    sync::{Arc, atomic::AtomicBool},
    time::Instant,
};

use anyhow::{Context, anyhow, bail};
use canvas_model::Span;

use super::{Observer, State, Watch, event::Event};
use crate::{FlatNode, Settings, Value, Values};

/// One node of one run. It is dropped when the run is reset or dropped, or when an edit changes its settings.
pub trait Node: Send {
    fn fire(&mut self, firing: &mut Firing<'_>) -> anyhow::Result<()>;

    /// What it remembers between firings, for a snapshot of the run.
    fn save(&self) -> anyhow::Result<Option<Value>> {
        Ok(None)
    }

    /// Called on a new node, with what `save` gave.
    fn restore(&mut self, _saved: Value) -> anyhow::Result<()> {
        Ok(())
    }
}

impl<F: FnMut(&mut Firing<'_>) -> anyhow::Result<()> + Send> Node for F {
    fn fire(&mut self, firing: &mut Firing<'_>) -> anyhow::Result<()> {
        self(firing)
    }
}

/// What the host lends to nodes, one of each type.
#[derive(Clone, Default)]
pub struct Services(HashMap<TypeId, Arc<dyn Any + Send + Sync>>);

impl Services {
    pub fn insert<T: Any + Send + Sync>(&mut self, service: T) {
        self.0.insert(TypeId::of::<T>(), Arc::new(service));
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.get(&TypeId::of::<T>())?.downcast_ref()
    }

    pub fn need<T: Any>(&self) -> anyhow::Result<&T> {
        self.get().with_context(|| format!("this run has no {}", type_name::<T>()))
    }
}

pub mod signal {
    pub const RUN_START: &str = "run_start";
    pub const RUN_END: &str = "run_end";
    pub const STEP_START: &str = "step_start";
    pub const STEP_END: &str = "step_end";
    pub const EPISODE_RESET: &str = "episode_reset";
}

pub struct Firing<'a> {
    pub node: &'a FlatNode,
    pub execution: &'a str,
    /// How many iterations of the outermost loops have ended.
    pub step: u64,
    /// Each fits its port's type.
    pub inputs: &'a Values,
    pub services: &'a Services,
    /// A node that waits gives up by then.
    pub deadline: Instant,
    pub(super) watch: &'a Watch,
    pub(super) state: &'a mut State,
    pub(super) observer: &'a mut dyn Observer,
    pub(super) outputs: Values,
    pub(super) spans: Vec<Span>,
    pub(super) attributes: Settings,
}

impl<'a> Firing<'a> {
    /// An input, unless it is absent or null.
    pub fn input(&self, port: &str) -> Option<&'a Value> {
        self.inputs.get(port).filter(|value| !value.is_null())
    }

    pub fn need(&self, port: &str) -> anyhow::Result<&'a Value> {
        self.input(port).with_context(|| format!("input {port} is empty"))
    }

    /// Such as `firing.need_as("rgb", Value::as_image)`.
    pub fn need_as<T>(&self, port: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> anyhow::Result<T> {
        let value = self.need(port)?;
        read(value).with_context(|| format!("input {port} cannot be {}", value.describe()))
    }

    /// It is checked and sent once the firing has succeeded.
    pub fn output(&mut self, port: &str, value: impl Into<Value>) {
        let name = self.node.ports.output(port).map_or_else(|| port.into(), |known| known.name.clone());
        self.outputs.set(name, value.into());
    }

    /// Whether an output has a wire, so that a costly one can be left out.
    pub fn is_wired(&self, output: &str) -> bool {
        self.node.wired_outputs.iter().any(|wired| **wired == *output)
    }

    /// With the defaults filled in.
    pub fn settings(&self) -> &'a Settings {
        &self.node.settings
    }

    /// The id of each container that it is granted, with its states.
    pub fn granted(&self) -> impl Iterator<Item = (&str, &Values)> {
        self.node.grants.iter().map(|(id, container)| (id.as_str(), self.state.values(*container)))
    }

    /// The state of this name in a granted container. `container.name` says which, if several have it.
    pub fn read_state(&self, name: &str) -> anyhow::Result<Value> {
        let (container, state) = self.find_state(name)?;
        Ok(self.state.values(container).0[state].1.clone())
    }

    /// Through the state's reducer, at once.
    pub fn write_state(&mut self, name: &str, value: impl Into<Value>) -> anyhow::Result<()> {
        let (container, state) = self.find_state(name)?;
        self.state.write(container, state, value.into()).map_err(|cause| anyhow!("state {name}: {cause}"))
    }

    fn find_state(&self, name: &str) -> anyhow::Result<(usize, usize)> {
        for (id, container) in &self.node.grants {
            let within = name.strip_prefix(id.as_str()).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
            if let Some(state) = self.state.values(*container).iter().position(|(known, _)| known == within) {
                return Ok((*container, state));
            }
        }
        bail!("no container that this node is granted has a state {name}")
    }

    /// Clears, at once, each state whose lifetime ends with this signal.
    pub fn signal(&mut self, name: &str) {
        self.state.signal(name);
    }

    /// Whether the run was stopped, or the deadline has passed. A node that waits asks often.
    pub fn is_cancelled(&self) -> bool {
        self.watch.is_stopping() || Instant::now() >= self.deadline
    }

    /// Set when the run is stopped, for code that takes a flag.
    pub fn stop_flag(&self) -> &'a Arc<AtomicBool> {
        self.watch.flag()
    }

    /// Work within this firing. The host gives it its trace, and the firing as its parent if it has none.
    pub fn span(&mut self, span: Span) {
        self.spans.push(span);
    }

    /// For the firing's own span.
    pub fn attribute(&mut self, key: &str, value: impl Into<crate::Json>) {
        self.attributes.insert(key.into(), value.into());
    }

    /// Something for a person to see, as a `viewer_data` event.
    pub fn view(&mut self, fields: &Values) {
        if !self.watch.is_abandoned() {
            self.observer.event(&Event::ViewerData { node: self.node, step: self.step, fields });
        }
    }
}
