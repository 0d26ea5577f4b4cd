//! A catalogue with the code behind its types.

use std::{collections::HashMap, sync::Arc};

use serde::de::DeserializeOwned;

use super::{Catalogue, NodeType};
use crate::{FlatNode, Node, Services};

/// What a node is made from. That happens at its first firing, under that firing's time limit.
pub struct Setup<'a> {
    pub node: &'a FlatNode,
    pub execution: &'a str,
    pub services: &'a Services,
}

impl Setup<'_> {
    pub fn settings<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        serde_path_to_error::deserialize(&self.node.settings)
            .map_err(|error| anyhow::anyhow!("setting {}: {}", error.path(), error.inner()))
    }
}

pub type Maker = Arc<dyn Fn(&Setup<'_>) -> anyhow::Result<Box<dyn Node>> + Send + Sync>;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Registry {
    catalogue: Catalogue,
    makers: HashMap<String, Maker>,
}

impl Registry {
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub fn add<N: Node + 'static>(
        &mut self,
        node_type: NodeType,
        make: impl Fn(&Setup<'_>) -> anyhow::Result<N> + Send + Sync + 'static,
    ) {
        self.add_maker(node_type, Arc::new(move |setup| Ok(Box::new(make(setup)?))));
    }

    pub fn add_maker(&mut self, node_type: NodeType, maker: Maker) {
        self.makers.insert(node_type.id.clone(), maker);
        self.catalogue.add(node_type);
    }

    /// A saved composite, which needs no code.
    pub fn add_saved(&mut self, id: &str, graph: crate::Graph) {
        self.catalogue.add(NodeType::saved(id, graph));
    }

    pub(crate) fn maker(&self, id: &str) -> Option<&Maker> {
        self.makers.get(id)
    }
}
