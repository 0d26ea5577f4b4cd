//! The graph as the editor has it: the engine's, with the edits that the engine has not answered yet.

use std::sync::Arc;

use canvas_graph::{Catalogue, Edit, Graph, Json, Op};

use crate::kinds::graph::{Reading, plan::Plan};

#[derive(Default)]
pub struct Document {
    pub reading: Arc<Reading>,
    ahead: Option<Graph>,
    /// The ids of the composites around the level that is shown.
    pub path: Vec<String>,
    pub plan: Arc<Plan>,
    unsent: Vec<Edit>,
}

impl Document {
    pub fn root(&self) -> &Graph {
        self.ahead.as_ref().unwrap_or(&self.reading.board.graph)
    }

    pub fn level(&self) -> &Graph {
        self.root().at(&self.path).unwrap_or(self.root())
    }

    pub fn is_ahead(&self) -> bool {
        self.ahead.is_some()
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.reading.board.catalogue
    }

    /// Once the engine has answered, its graph counts: with what it took, and without what it refused.
    pub fn follow(&mut self, reading: &Arc<Reading>, awaits_engine: bool) {
        let is_new = !Arc::ptr_eq(&std::mem::replace(&mut self.reading, reading.clone()), reading);
        if self.ahead.take_if(|_| !awaits_engine).is_some() || is_new && self.ahead.is_none() {
            self.measure();
        }
    }

    pub fn go_to(&mut self, path: Vec<String>) {
        self.path = path;
        self.measure();
    }

    fn measure(&mut self) {
        while self.root().at(&self.path).is_none() {
            self.path.pop();
        }
        self.plan = match self.ahead.is_none() && self.path.is_empty() {
            true => self.reading.top.clone(),
            false => Arc::new(Plan::of(self.root(), &self.path, &self.reading.board, &self.reading.audit)),
        };
    }

    /// Edits this level, and gives the ids of what was made.
    pub fn apply(&mut self, ops: Vec<Op>) -> Result<Vec<String>, String> {
        if ops.is_empty() {
            return Ok(Vec::new());
        } else if self.reading.board.read_only {
            return Err("A recorded graph cannot be changed. Edit a copy instead".into());
        }
        let edits: Vec<_> = ops.into_iter().map(|op| Edit { at: self.path.clone(), op }).collect();
        let mut graph = self.root().clone();
        let edited = graph.edit(&edits, self.catalogue()).map_err(|refusal| refusal.cause)?;
        self.ahead = Some(graph);
        self.unsent.extend(edits);
        self.measure();
        Ok(edited.made.concat())
    }

    pub fn take_edits(&mut self) -> Option<Json> {
        (!self.unsent.is_empty()).then(|| serde_json::json!(std::mem::take(&mut self.unsent)))
    }
}
