//! What each order does.

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::{Edit, Graph, Leak, Op};
use canvas_model::GraphOrder;
use canvas_nodes::EXAMPLES;
use serde_json::{Value, json};

use super::{
    Entry, ask,
    desk::{Asker, Desk, Job, Order},
    sheet::{Sheet, text_of},
};

const WAYS_TOLD: usize = 20;

impl Desk {
    pub fn serve(&mut self, Order { asker, board, order, answer }: Order) {
        let (asker, board) = (&asker, board.context("the order names no graph's board"));
        let result = match order {
            GraphOrder::Follow(asked) => return self.follow(board, asked, answer),
            GraphOrder::NodeTypes => {
                let stock = self.shelf.stock();
                Ok(json!({"types": stock.registry.catalogue(), "faults": stock.faults}))
            }
            GraphOrder::New(given) => self.make(asker, given).and_then(|id| self.describe(&id, json!({}))),
            GraphOrder::Open(path) => self.open_file(asker, &path).and_then(|id| self.describe(&id, json!({}))),
            order => board.and_then(|id| self.carry_out(asker, &id, order).and_then(|more| self.describe(&id, more))),
        };
        answer(result);
    }

    fn make(&mut self, asker: &Asker, given: Option<Value>) -> Result<String> {
        let graph = given.as_ref().map(Graph::from_json).transpose().context("graph")?.unwrap_or_default();
        let workspace = match asker {
            Asker::Agent { workspace, .. } => Some(workspace.clone()),
            // Any other may be a copy of what came with a recording.
            Asker::Person
                if given.is_none() || EXAMPLES.iter().any(|(_, text)| Graph::parse(text).as_ref() == Ok(&graph)) =>
            {
                None
            }
            Asker::Person => Some(self.strangers_workspace()),
        };
        self.put(asker, graph, Entry { workspace, ..Entry::default() })
    }

    /// An agent's graph takes the place of one that it has by that name, which can be undone.
    pub fn put(&mut self, asker: &Asker, graph: Graph, entry: Entry) -> Result<String> {
        let own = if let Asker::Agent { caller, .. } = asker { Some(caller.board_id()) } else { None };
        let Some((sheet, id)) = own.and_then(|id| Some((self.sheets.get_mut(&id)?, id))) else {
            return self.place(Sheet::new(graph, entry), asker);
        };
        ensure!(
            sheet.active_run().is_none(),
            "the graph of that canvas_id is running; stop it, or choose another name"
        );
        sheet.replace(graph);
        sheet.entry = Entry { digest: sheet.entry.digest.clone(), ..entry };
        (sheet.revision, sheet.conflict, sheet.stamp) = (sheet.revision.wrapping_add(1), false, None);
        self.publish(&id, true).map(|()| id)
    }

    /// Returns what its answer says besides the usual.
    fn carry_out(&mut self, asker: &Asker, id: &str, order: GraphOrder) -> Result<Value> {
        let is_agent = matches!(asker, Asker::Agent { .. });
        let sheet = self.sheet(id)?;
        if let Asker::Agent { workspace, .. } = asker {
            sheet.entry.workspace = Some(workspace.clone());
        }
        match order {
            GraphOrder::Get => return Ok(json!({"graph": text_of(&sheet.graph)})),
            GraphOrder::Edit(_) | GraphOrder::Undo | GraphOrder::Redo => return self.edit(id, order, is_agent),
            GraphOrder::Steer(transport) => return self.steer(id, transport).map(|()| json!({})),
            GraphOrder::Hurry(is_hurried) => return self.hurry(id, is_hurried).map(|()| json!({})),
            GraphOrder::Save(path) => self.save(asker, id, path, false)?,
            GraphOrder::Overwrite => self.save(asker, id, None, true)?,
            GraphOrder::Reload => self.reload(asker, id)?,
            GraphOrder::AllowHooks(_) | GraphOrder::SaveNode { .. } if is_agent => bail!("only a person may do that"),
            GraphOrder::AllowHooks(commands) => {
                ensure!(commands == sheet.hooks_awaiting(), "the graph's hooks have changed, so none was allowed");
                sheet.entry.allowed_hooks.extend(commands);
            }
            GraphOrder::SaveNode { node, name } => {
                let inside = sheet.graph.extract(&node).context("there is no such composite")?;
                let node_type = self.shelf.save(&name, &inside)?;
                self.look_around();
                return Ok(json!({ "type": node_type }));
            }
            GraphOrder::New(_) | GraphOrder::Open(_) | GraphOrder::NodeTypes | GraphOrder::Follow(_) => {}
        }
        self.publish(id, false).map(|()| json!({}))
    }

    fn edit(&mut self, id: &str, order: GraphOrder, is_agent: bool) -> Result<Value> {
        let catalogue = self.shelf.stock().registry.catalogue().clone();
        let sheet = self.sheet(id)?;
        sheet.revision = sheet.revision.wrapping_add(1);
        let mut edits = Vec::new();
        let made = (|| match order {
            GraphOrder::Edit(given) => {
                edits = Edit::list(&given)?;
                let mut graph = sheet.graph.clone();
                let edited = graph.edit(&edits, &catalogue)?;
                sheet.replace(graph);
                Ok(json!({"made": edited.made.concat()}))
            }
            GraphOrder::Undo => {
                let graph = Graph::parse(sheet.undo.pop_back().context("there is nothing to undo")?)?;
                let later = sheet.exchange(graph);
                sheet.redo.push(later);
                Ok(json!({}))
            }
            _ => {
                let graph = Graph::parse(sheet.redo.pop().context("there is nothing to redo")?)?;
                let earlier = sheet.exchange(graph);
                sheet.undo.push_back(earlier);
                anyhow::Ok(json!({}))
            }
        })();
        if let Err(error) = self.publish(id, is_agent) {
            // What could not be stored did not happen.
            self.sheet(id)?.published = Value::Null;
            self.jobs.send(Job::Touched(id.into())).ok();
            return Err(error);
        }
        let is_all = |is: fn(&Op) -> bool| !edits.is_empty() && edits.iter().all(|edit| is(&edit.op));
        if made.is_ok() && !is_all(|op| matches!(op, Op::Move { .. } | Op::Layout {})) {
            self.pass_edit(id, is_all(|op| matches!(op, Op::Breakpoint { .. })))?;
        }
        made
    }

    fn describe(&mut self, id: &str, mut more: Value) -> Result<Value> {
        let board = id.to_owned();
        let world = ask(&self.engine, move |canvas| {
            let world = canvas.boards.get(&board).and_then(|placed| canvas.worlds.get(&placed.world?));
            Ok(world.map(|world| (world.id, world.recording.display().to_string())))
        })?;
        let catalogue = self.shelf.stock().registry.catalogue().clone();
        let sheet = self.sheet(id)?;
        let audit = canvas_graph::audit(&sheet.graph, &catalogue);
        let mut answer = json!({
            "board": id,
            "name": sheet.graph.name,
            "nodes": sheet.graph.nodes.len(),
            "edges": sheet.graph.edges.len(),
            "problems": sheet.problems,
            "ground_truth": audit.ground_truth(),
            "ground_truth_ways": audit.leaks.iter().take(WAYS_TOLD).map(Leak::to_string).collect::<Value>(),
            "doubts": audit.doubts,
            "revision": sheet.revision,
            "file": sheet.published["file"],
            "saved": sheet.is_saved(),
            "conflict": sheet.conflict,
            "hooks_awaiting": sheet.hooks_awaiting(),
            "run": sheet.status,
            "world": world.as_ref().map(|(id, _)| format!("#{}", id.0)),
            "recording": world.map(|(_, recording)| recording),
        });
        answer.as_object_mut().zip(more.as_object_mut()).into_iter().for_each(|(answer, more)| answer.append(more));
        Ok(answer)
    }
}
