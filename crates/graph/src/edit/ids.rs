use std::collections::{HashMap, HashSet};

use crate::Graph;

/// The ids that are taken on one level, and new ones.
#[derive(Default)]
pub(crate) struct Ids {
    taken: HashSet<String>,
    tried: HashMap<String, usize>,
}

impl Ids {
    /// Of nodes and containers.
    pub fn of_things(graph: &Graph) -> Self {
        Self::of(graph.nodes.iter().map(|node| &node.id).chain(graph.containers.iter().map(|container| &container.id)))
    }

    /// Of edges and grants.
    pub fn of_links(graph: &Graph) -> Self {
        Self::of(graph.edges.iter().map(|edge| &edge.id).chain(graph.grants.iter().map(|grant| &grant.id)))
    }

    fn of<'a>(ids: impl Iterator<Item = &'a String>) -> Self {
        Self { taken: ids.cloned().collect(), tried: HashMap::new() }
    }

    /// The wish itself if it is free, or else with another number at its end.
    pub fn fresh(&mut self, wish: &str) -> String {
        let numbered = wish.rsplit_once('_').filter(|(stem, number)| !stem.is_empty() && number.parse::<u32>().is_ok());
        let stem = numbered.map_or(wish, |(stem, _)| stem);
        let stem = &stem[..stem.floor_char_boundary(crate::limits::ID_BYTES - 8)];
        let (mut id, tried) = (wish.to_owned(), self.tried.entry(stem.into()).or_insert(1));
        while !self.taken.insert(id.clone()) {
            *tried += 1;
            id = format!("{stem}_{tried}");
        }
        id
    }

    /// The id that was asked for, which must be free, or else a fresh one.
    pub fn given_or(&mut self, given: &Option<String>, wish: &str) -> Result<String, String> {
        match given {
            None => Ok(self.fresh(wish)),
            Some(id) if id.is_empty() => Err("an id cannot be empty".into()),
            Some(id) if self.taken.insert(id.clone()) => Ok(id.clone()),
            Some(id) => Err(format!("the id {id} is taken")),
        }
    }
}
