//! Nodes that remember something between firings, and can be saved with it.

use anyhow::{Context, Result};
use canvas_graph::{Firing, Node, Value};
use serde::{Serialize, de::DeserializeOwned};

use crate::values::bytes_tensor;

struct Remembering<M, F> {
    memory: M,
    fire: F,
}

pub fn remembering<M, F>(fire: F) -> impl Node + 'static
where
    M: Default + Serialize + DeserializeOwned + Send + 'static,
    F: FnMut(&mut M, &mut Firing<'_>) -> Result<()> + Send + 'static,
{
    Remembering { memory: M::default(), fire }
}

impl<M, F> Node for Remembering<M, F>
where
    M: Serialize + DeserializeOwned + Send,
    F: FnMut(&mut M, &mut Firing<'_>) -> Result<()> + Send,
{
    fn fire(&mut self, firing: &mut Firing<'_>) -> Result<()> {
        (self.fire)(&mut self.memory, firing)
    }

    fn save(&self) -> Result<Option<Value>> {
        let bytes = rmp_serde::to_vec(&self.memory)?;
        Ok(Some(bytes_tensor(vec![bytes.len()], bytes)))
    }

    fn restore(&mut self, saved: Value) -> Result<()> {
        self.memory = rmp_serde::from_slice(&saved.as_tensor().context("it is not what this node saves")?.bytes)?;
        Ok(())
    }
}
