//! One firing.

use std::{
    mem::take,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Context;
use canvas_model::Span;

use super::{Current, Event, Executor, Failure, FailureKind, Fired, Firing, Observer, Plan};
use crate::{FlatNode, Settings, Setup, Value, Values, flat::Role, structural::*};

const FAILURES_KEPT: usize = 100;

type Fault = (FailureKind, String);

#[derive(Default)]
struct Made {
    outputs: Values,
    spans: Vec<Span>,
    attributes: Settings,
}

fn port_name(node: &FlatNode) -> &str {
    node.settings.get(PORT_NAME).and_then(|name| name.as_str()).unwrap_or_default()
}

/// Checks each against its port.
fn conform(values: &mut Values, ports: &[crate::Port], side: &str) -> Result<(), Fault> {
    let wrong = |cause| (FailureKind::WrongValue, cause);
    values.0.iter_mut().try_for_each(|(name, value)| {
        let port = ports.iter().find(|port| port.name == *name);
        let port = port.ok_or_else(|| wrong(format!("it has no {side} {name:.100}")))?;
        *value = take(value).conform(port.wire).map_err(|why| wrong(format!("{side} {name}: {why}")))?;
        Ok(())
    })
}

impl Executor {
    pub(super) fn fire(&mut self, at: usize, observer: &mut dyn Observer) {
        let plan = self.plan.clone();
        let (node, step) = (&plan.flat.nodes[at], self.outcome.step);
        let mut inputs = take(&mut self.waiting[at].inputs);
        self.outcome.firings += 1;
        if let Some(settling) = &mut self.settling {
            settling.left -= 1;
        }
        let misfit = self.waiting[at].misfit.take();
        if !observer.firing(node, step, &mut inputs) && node.role == Role::Work {
            return;
        }

        let (inputs, started, mut made) = (Arc::new(inputs), Instant::now(), Made::default());
        let mut result = match misfit {
            Some(cause) => Err((FailureKind::WrongValue, cause)),
            None if node.role == Role::Work => self.work(&plan, at, &inputs, started, &mut made, observer),
            None => {
                made.outputs = self.structural(&plan, at, &inputs);
                Ok(())
            }
        };
        if self.watch.is_abandoned() {
            return;
        }
        let took = started.elapsed();
        if result.is_ok() && matches!(node.role, Role::Work | Role::Input) {
            observer.amend(node, &mut made.outputs);
            result = conform(&mut made.outputs, &node.ports.outputs, "output");
        }
        if result.is_err() {
            made.outputs = Values::default();
        }
        let has_ended_iteration = result.is_ok() && node.role == Role::End;
        // A node that gives up because it was told to stop has not failed.
        let fault = result.err().filter(|(kind, _)| *kind != FailureKind::Error || !self.watch.is_stopping());
        let failure = fault.map(|(kind, cause)| Failure { node: node.id.clone(), step, kind, cause });

        let Made { outputs, spans, attributes } = &made;
        let (inputs, state) = (&*inputs, &self.state);
        let fired =
            Fired { node, step, started, took, inputs, outputs, state, spans, attributes, failure: failure.as_ref() };
        observer.fired(&fired);
        observer.event(&Event::ExecLog(&fired));
        self.state.reported();
        if let Some(failure) = &failure {
            self.fail(failure, observer);
        }
        if node.role == Role::Work {
            let ported = outputs.iter().filter_map(|(name, value)| Some((node.ports.output(name)?, value)));
            ported.for_each(|(port, value)| self.outcome.latest.note(port, value));
        }
        match plan.loops.of_node[at] {
            Some(of) if has_ended_iteration => self.announce_step(of, observer),
            _ => self.send(&plan, at, outputs),
        }
    }

    pub(super) fn fail(&mut self, failure: &Failure, observer: &mut dyn Observer) {
        observer.event(&Event::Error(failure));
        if self.outcome.failures.len() < FAILURES_KEPT {
            self.outcome.failures.push(failure.clone());
        }
    }

    fn structural(&mut self, plan: &Plan, at: usize, inputs: &Values) -> Values {
        let node = &plan.flat.nodes[at];
        let mut outputs = Values::default();
        match (node.role, plan.loops.of_node[at]) {
            (Role::Start, Some(of)) => outputs = self.start_iteration(of, inputs),
            (Role::End, Some(of)) => self.end_iteration(of, inputs),
            (Role::Null, _) => outputs.set(VALUE, Value::Null),
            (Role::Input, _) => {
                outputs.set(VALUE, self.options.inputs.get(port_name(node)).cloned().unwrap_or_default())
            }
            (Role::Output, _) => {
                self.outcome.results.set(port_name(node), inputs.get(VALUE).cloned().unwrap_or_default())
            }
            _ => {}
        }
        outputs
    }

    /// Runs a node's own code, in sight of the watch.
    fn work(
        &mut self,
        plan: &Plan,
        at: usize,
        inputs: &Arc<Values>,
        since: Instant,
        made: &mut Made,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        let (node, step) = (&plan.flat.nodes[at], self.outcome.step);
        let own_limit = node.time_limit.and_then(|seconds| Duration::try_from_secs_f64(seconds.min(1e6)).ok());
        let deadline = since + own_limit.unwrap_or(self.options.time_limit);
        *self.watch.slot() = Some(Current { node: node.clone(), step, inputs: inputs.clone(), since, deadline });
        let (execution, services) = (self.options.execution.as_str(), &self.options.services);
        let mut firing = Firing {
            node,
            execution,
            step,
            inputs,
            services,
            deadline,
            watch: &self.watch,
            state: &mut self.state,
            observer,
            outputs: Values::default(),
            spans: Vec::new(),
            attributes: Settings::new(),
        };
        let (instance, memory) = (&mut self.instances[at], &mut self.waiting[at].memory);
        let result = catch_unwind(AssertUnwindSafe(|| match instance {
            Some(instance) => instance.fire(&mut firing),
            None => {
                let make = plan.makers[at].as_ref().context("its type has no code here")?;
                let mut new = make(&Setup { node, execution, services })?;
                memory.take().map(|saved| new.restore(saved)).transpose()?;
                instance.insert(new).fire(&mut firing)
            }
        }));
        *made = Made { outputs: firing.outputs, spans: firing.spans, attributes: firing.attributes };
        let late = self.watch.slot().take().filter(|_| Instant::now() >= deadline).map(|late| late.timed_out().cause);
        match (result, late) {
            (Ok(Ok(())), None) => Ok(()),
            (Ok(Ok(())), Some(late)) => Err((FailureKind::TimedOut, late)),
            (Ok(Err(error)), Some(late)) => Err((FailureKind::TimedOut, format!("{late}: {error:#}"))),
            (Ok(Err(error)), None) => Err((FailureKind::Error, format!("{error:#}"))),
            (Err(panic), _) => {
                let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Err((FailureKind::Panic, format!("it panicked: {}", said.unwrap_or("no message"))))
            }
        }
    }
}
