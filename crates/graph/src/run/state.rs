//! The containers of a run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::signal;
use crate::{
    Container, Json, Lifetime, Reducer, STATE_TYPES, StateDef, Value, Values, Wire, catalogue::schema::as_whole,
};

#[derive(Clone, PartialEq)]
struct Rule {
    reducer: Reducer,
    wire: Wire,
    initial: Value,
    max_size: usize,
    cleared_by: Vec<String>,
}

pub(crate) fn check_state(def: &StateDef) -> Result<(), String> {
    Rule::of(def).map(drop)
}

impl Rule {
    fn of(def: &StateDef) -> Result<Self, String> {
        let value_type = def.value_type.to_ascii_uppercase();
        if !STATE_TYPES.contains(&value_type.as_str()) {
            return Err(format!("a state cannot be of type {value_type:.40}: use {}", STATE_TYPES.join(", ")));
        }
        let wire: Wire = value_type.parse().unwrap_or_default();
        let given = def.config.get("initial_value").map(Value::from).unwrap_or_default();
        let initial = match (def.reducer, given) {
            (Reducer::Accumulator, Value::Null) => Ok(Vec::new().into()),
            (Reducer::Accumulator, given) => given.conform(wire.list()),
            (Reducer::Counter, Value::Null) => Ok(Value::Int(0)),
            (Reducer::Counter, given) => sum(&Value::Int(0), &given),
            (Reducer::LastWrite, given) => given.conform(wire),
        };
        let max_size = match def.config.get("max_size").filter(|size| !size.is_null()) {
            Some(size) => as_whole(size)
                .as_ref()
                .unwrap_or(size)
                .as_u64()
                .filter(|size| *size > 0)
                .ok_or("max_size must be a whole number from 1")? as usize,
            None => usize::MAX,
        };
        let cleared_by = match def.lifetime {
            Lifetime::Forever => Vec::new(),
            Lifetime::Step => vec![signal::STEP_END.into()],
            Lifetime::Episode => vec![signal::EPISODE_RESET.into()],
            Lifetime::Run => vec![signal::RUN_END.into()],
            Lifetime::Custom => def.reset_on.clone(),
        };
        let initial = initial.map_err(|why| format!("initial_value: {why}"))?;
        Ok(Self { reducer: def.reducer, wire, initial, max_size, cleared_by })
    }

    /// Whether a value from a checkpoint, or from before an edit, can go on as this state.
    fn admit(&self, value: &Value) -> Option<Value> {
        match self.reducer {
            Reducer::Accumulator => value.as_list().and_then(|_| value.clone().conform(self.wire.list()).ok()),
            Reducer::Counter => value.as_number().map(|_| value.clone()),
            Reducer::LastWrite => value.clone().conform(self.wire).ok(),
        }
    }
}

fn sum(total: &Value, more: &Value) -> Result<Value, String> {
    if let Some(whole) = total.as_int().zip(more.as_int()).and_then(|(total, more)| total.checked_add(more)) {
        return Ok(whole.into());
    }
    let numbers = total.as_number().zip(more.as_number());
    numbers
        .map(|(total, more)| Value::Float(total + more))
        .ok_or_else(|| format!("a counter cannot add {}", more.describe()))
}

struct Held {
    id: Arc<str>,
    rules: Vec<Rule>,
    values: Arc<Values>,
    is_changed: bool,
}

/// Every container's states at one moment, by flat id. Taking one copies no value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint(pub Vec<(Arc<str>, Arc<Values>)>);

pub struct State(Vec<Held>);

impl State {
    /// The containers have passed `check`.
    pub(super) fn new(containers: &[Container]) -> Self {
        let held = |container: &Container| {
            let named = container.states.iter().filter_map(|(name, def)| Some((name, Rule::of(def).ok()?)));
            let (values, rules) =
                named.map(|(name, rule)| ((name.as_str().into(), rule.initial.clone()), rule)).unzip();
            Held { id: container.id.as_str().into(), rules, values: Arc::new(Values(values)), is_changed: true }
        };
        Self(containers.iter().map(held).collect())
    }

    /// Each container's flat id, with its states.
    pub fn containers(&self) -> impl Iterator<Item = (&str, &Values)> {
        self.0.iter().map(|held| (&*held.id, &*held.values))
    }

    /// Those written or cleared since the last firing was reported. At first, that is all of them.
    pub fn changed(&self) -> impl Iterator<Item = (&str, &Values)> {
        self.0.iter().filter(|held| held.is_changed).map(|held| (&*held.id, &*held.values))
    }

    pub fn get(&self, container: &str, state: &str) -> Option<&Value> {
        self.containers().find(|(id, _)| *id == container)?.1.get(state)
    }

    /// An object by container, and then by state.
    pub fn summary(&self) -> Json {
        Json::Object(self.containers().map(|(id, values)| (id.into(), values.summary())).collect())
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.0.iter().map(|held| (held.id.clone(), held.values.clone())).collect())
    }

    /// A state that the checkpoint lacks, or has with another type, starts afresh.
    pub(super) fn restore(&mut self, checkpoint: &Checkpoint) {
        let saved: std::collections::HashMap<_, _> = checkpoint.0.iter().cloned().collect();
        for held in &mut self.0 {
            for ((name, value), rule) in Arc::make_mut(&mut held.values).0.iter_mut().zip(&held.rules) {
                let old = saved.get(&held.id).and_then(|values| rule.admit(values.get(name)?));
                *value = old.unwrap_or_else(|| rule.initial.clone());
            }
            held.is_changed = true;
        }
    }

    pub(super) fn values(&self, container: usize) -> &Values {
        &self.0[container].values
    }

    pub(super) fn write(&mut self, container: usize, state: usize, value: Value) -> Result<(), String> {
        if matches!(value, Value::Image(_) | Value::Depth(_)) {
            return Err("images and depth belong on wires, not in state".into());
        }
        if !value.is_within_limits() {
            return Err("the value is too large, or nested too deeply".into());
        }
        let held = &mut self.0[container];
        let (rule, place) = (&held.rules[state], &mut Arc::make_mut(&mut held.values).0[state].1);
        match (rule.reducer, &mut *place) {
            (Reducer::Counter, total) => *place = sum(total, &value)?,
            (Reducer::Accumulator, Value::List(items)) => {
                let (value, items) = (value.conform(rule.wire)?, Arc::make_mut(items));
                items.push(value);
                items.drain(..items.len().saturating_sub(rule.max_size));
            }
            _ => *place = value.conform(rule.wire)?,
        }
        held.is_changed = true;
        Ok(())
    }

    pub(super) fn signal(&mut self, name: &str) {
        for held in &mut self.0 {
            for (at, rule) in
                held.rules.iter().enumerate().filter(|(_, rule)| rule.cleared_by.iter().any(|by| by == name))
            {
                Arc::make_mut(&mut held.values).0[at].1 = rule.initial.clone();
                held.is_changed = true;
            }
        }
    }

    pub(super) fn reported(&mut self) {
        self.0.iter_mut().for_each(|held| held.is_changed = false);
    }
}
