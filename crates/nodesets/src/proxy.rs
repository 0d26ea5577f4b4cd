//! A Python node, as the executor sees it.

use std::{
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::{Firing, FlatNode, Node, Registry, Value, Values, WireKind};
use rmpv::Value as Packed;

use crate::{
    batching::Outputs,
    interpreter::{Interpreter, Message, Patience, Raised, Request},
    packing::{Frames, unpack},
    set::Set,
};

const SAVE_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) fn add_types(set: &Arc<Set>, registry: &mut Registry) {
    static INSTANCES: AtomicU64 = AtomicU64::new(0);
    for node_type in set.types() {
        let set = set.clone();
        registry.add(node_type, move |_| {
            Ok(Proxy { set: set.clone(), instance: INSTANCES.fetch_add(1, Ordering::Relaxed), home: None, saved: None })
        });
    }
}

struct Proxy {
    set: Arc<Set>,
    /// Each node of each run has its own.
    instance: u64,
    /// Of a class: the interpreter that holds its object, and why that one was lost, if it was.
    home: Option<(Weak<Interpreter>, Arc<OnceLock<String>>)>,
    saved: Option<Value>,
}

fn outputs_of(node: &FlatNode, packed: Vec<(String, Packed)>, reply: &mut Message) -> Result<Outputs> {
    let output = |(port, packed): (String, Packed)| {
        let kind = node.ports.output(&port).map_or(WireKind::Any, |known| known.wire.kind);
        let value = unpack(packed, reply.frames(), kind).with_context(|| format!("output {port}"))?;
        Ok((port, value))
    };
    packed.into_iter().map(output).collect()
}

impl Proxy {
    fn call_batch(&self, node: &FlatNode, inputs: &[&Values], patience: Patience) -> Result<Vec<Outputs>> {
        let mut frames = Frames::default();
        let firings = inputs.iter().map(|inputs| frames.pack_all(inputs)).collect();
        let request = Request::Batch { node_type: &node.node_type, settings: &node.settings, firings };
        let mut reply = self.set.interpreter(patience)?.call(&request, &frames.bytes(), patience, &mut |_| Ok(()))?;
        let answers: Vec<_> = reply.get("value")?;
        ensure!(answers.len() == inputs.len(), "it gave {} results for a batch of {}", answers.len(), inputs.len());
        answers.into_iter().map(|packed| outputs_of(node, packed, &mut reply)).collect()
    }

    fn note_failure(&self, firing: &mut Firing<'_>, error: &anyhow::Error) {
        if let Some(raised) = error.downcast_ref::<Raised>() {
            firing.attribute("exception.stacktrace", &*raised.traceback);
        }
        self.set.replace_if_lost();
    }
}

impl Node for Proxy {
    fn fire(&mut self, firing: &mut Firing<'_>) -> Result<()> {
        let stop = firing.stop_flag();
        let patience = Patience { deadline: firing.deadline, is_cancelled: &|| stop.load(Ordering::Relaxed) };
        let interpreter = self.set.interpreter(patience)?;
        if let Some(cause) =
            self.home.as_ref().and_then(|(_, loss)| loss.get().cloned()).filter(|cause| !cause.is_empty())
        {
            self.home = None;
            bail!("what it remembered is gone: {cause}");
        }
        if let Some(&Some(most)) = interpreter.shared.get(&firing.node.node_type) {
            let call = |inputs: &[&Values]| self.call_batch(firing.node, inputs, patience);
            let outputs = self.set.batcher.fire(self.instance, firing, most, patience, call);
            let outputs = outputs.inspect_err(|error| self.note_failure(firing, error))?;
            outputs.into_iter().for_each(|(port, value)| firing.output(&port, value));
            return Ok(());
        }
        let mut frames = Frames::default();
        let (node, instance, execution, step) = (firing.node, self.instance, firing.execution, firing.step);
        let (inputs, saved) = (frames.pack_all(firing.inputs), self.saved.take().map(|saved| frames.pack(&saved)));
        let (node_type, settings) = (&*node.node_type, &node.settings);
        let request = Request::Fire { instance, node_type, node: &node.id, execution, step, settings, inputs, saved };
        let reply =
            interpreter.call(&request, &frames.bytes(), patience, &mut |asked| answer(&interpreter, firing, asked));
        let mut reply = reply.inspect_err(|error| {
            if error.is::<Raised>() && self.home.is_none() {
                interpreter.send(&Request::Forget { instance }, &[]).ok();
            }
            self.note_failure(firing, error);
        })?;
        if reply.get("is_object")? {
            self.home = Some((Arc::downgrade(&interpreter), interpreter.loss()));
        }
        let outputs = outputs_of(node, reply.get("value")?, &mut reply)?;
        outputs.into_iter().for_each(|(port, value)| firing.output(&port, value));
        Ok(())
    }

    fn save(&self) -> Result<Option<Value>> {
        let Some(interpreter) = self.home.as_ref().and_then(|(home, _)| home.upgrade()) else {
            return Ok(self.saved.clone());
        };
        let (request, patience) = (Request::Save { instance: self.instance }, Patience::of(SAVE_PATIENCE, &|| false));
        let mut reply = interpreter.call(&request, &[], patience, &mut |_| Ok(()))?;
        unpack(reply.get("value")?, reply.frames(), WireKind::Any).map(Some)
    }

    fn restore(&mut self, saved: Value) -> Result<()> {
        self.saved = Some(saved);
        Ok(())
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.set.batcher.forget(self.instance);
        if let Some(interpreter) = self.home.as_ref().and_then(|(home, _)| home.upgrade()) {
            interpreter.send(&Request::Forget { instance: self.instance }, &[]).ok();
        }
    }
}

/// What a node asks of its context.
fn answer(interpreter: &Interpreter, firing: &mut Firing<'_>, mut asked: Message) -> Result<()> {
    let (what, name): (String, String) = (asked.get("is")?, asked.get("name")?);
    let value = asked.get("value").and_then(|packed| unpack(packed, asked.frames(), WireKind::Any));
    let result = value.and_then(|value| {
        match what.as_str() {
            "read" => return firing.read_state(&name),
            "write" => firing.write_state(&name, value)?,
            "signal" => firing.signal(&name),
            _ => firing.view(value.as_record().context("there is nothing to show")?),
        }
        Ok(Value::Null)
    });
    let mut frames = Frames::default();
    let value = result.as_ref().map_or(Packed::Nil, |value| frames.pack(value));
    interpreter.send(&Request::Answer { value, error: result.err().map(|error| format!("{error:#}")) }, &frames.bytes())
}
