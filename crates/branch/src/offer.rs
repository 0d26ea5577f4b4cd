//! What a branch would be made of, for a person who is about to make one.

use anyhow::Result;
use canvas_graph::{Catalogue, Edit, Graph, Op};
use canvas_nodes::Place;
use canvas_runner::{Stock, title_of};
use serde::{Deserialize, Serialize};

use crate::{Moved, Original};

const MOST_PROMPTS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub name: String,
    /// The one that was asked for, or else the last that can go on.
    pub step: u32,
    /// The title of its graph, if it has one that can run here.
    pub graph: Option<String>,
    /// Why its graph cannot.
    pub lack: Option<String>,
    pub prompts: Vec<Prompt>,
    pub replies: usize,
    /// Its simulator, if that is none of ours.
    pub worker: Option<String>,
}

/// A setting that holds prose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    /// The composites around its node.
    pub at: Vec<String>,
    pub node: String,
    pub key: String,
    pub text: String,
}

impl Prompt {
    pub fn edit(&self) -> Edit {
        let config = [(self.key.clone(), self.text.as_str().into())].into_iter().collect();
        Edit { at: self.at.clone(), op: Op::Configure { id: self.node.clone(), config } }
    }
}

impl Original {
    pub fn offer(&self, step: u32, stock: &Stock) -> Result<Offer> {
        self.lend(Place::default(), &Moved::default(), None)?;
        let (step, lack) = (step.min(self.last_open_step()), self.check_graphs(stock).err());
        let (graph, mut prompts) = (self.graph_at(step).filter(|_| lack.is_none()), Vec::new());
        graph.iter().for_each(|graph| gather(graph, &[], stock.registry.catalogue(), &mut prompts));
        prompts.truncate(MOST_PROMPTS);
        let is_ours = self.is_navigation() || self.simulator() == "gymnasium";
        Ok(Offer {
            name: self.info().name.clone(),
            step,
            graph: graph.map(title_of),
            lack: lack.map(|why| format!("{why:#}")),
            prompts,
            replies: self.reply_count(),
            worker: (!is_ours).then(|| self.simulator().into()),
        })
    }
}

fn gather(graph: &Graph, at: &[String], catalogue: &Catalogue, prompts: &mut Vec<Prompt>) {
    for node in &graph.nodes {
        if let Some(inside) = &node.subgraph {
            gather(inside, &[at, std::slice::from_ref(&node.id)].concat(), catalogue, prompts);
        }
        let settings: Vec<_> =
            catalogue.get(&node.node_type).into_iter().flat_map(|known| known.each_setting()).collect();
        let is_prose = |key| settings.iter().any(|(name, schema)| *name == key && schema["format"] == "multiline");
        for (key, text) in node.config.iter().filter(|(key, _)| is_prose(*key)) {
            let text = text.as_str().filter(|text| !text.is_empty());
            let prompt =
                |text: &str| Prompt { at: at.into(), node: node.id.clone(), key: key.clone(), text: text.into() };
            prompts.extend(text.map(prompt));
        }
    }
}
