//! The checks that follow wires through composites.

use std::collections::{HashMap, HashSet};

use super::{Problem, ProblemKind::*};
use crate::{Flat, FlatEdge, FlatNode, flat::Role, limits, structural::STOP};

pub(super) fn check(flat: &Flat, problems: &mut Vec<Problem>) {
    // One slip, such as a wire from a port that does not exist, is reported once.
    let mut named: HashSet<_> = problems.iter().map(|problem| (problem.path.clone(), problem.port.clone())).collect();
    let has_broken_wires = problems.iter().any(|problem| matches!(problem.kind, UnknownPort | DuplicateId));
    let mut report = |kind, node: &FlatNode, port: Option<&str>, message: String| {
        if named.insert((node.path.clone(), port.map(Into::into))) || kind == CycleWithoutGates {
            problems.push(Problem::new(kind, node.path.clone(), port, message));
        }
    };

    let mut paths = HashMap::new();
    for node in &flat.nodes {
        if paths.insert(&node.id, &node.path).is_some_and(|other| *other != node.path) {
            report(DuplicateId, node, None, "a node of another level has the same id, once flattened".into());
        }
    }
    if let Some(start) = flat.nodes.iter().filter(|node| node.role == Role::Start).nth(limits::LOOPS) {
        report(TooLarge, start, None, format!("a graph may have at most {} loops", limits::LOOPS));
    }

    let mut wired: Vec<_> = flat.nodes.iter().map(|node| vec![false; node.ports.inputs.len()]).collect();
    for edge in flat.edges() {
        wired[edge.target][edge.input] = true;
        let (source, target) = (&flat.nodes[edge.source], &flat.nodes[edge.target]);
        let (output, input) = (&source.ports.outputs[edge.output], &target.ports.inputs[edge.input]);
        if let Err(why) = output.wire.feeds(input.wire) {
            report(TypeMismatch, target, Some(&input.name), format!("wired from {}.{}: {why}", source.id, output.name));
        }
    }
    for (node, wired) in flat.nodes.iter().zip(&wired) {
        let inputs = || node.ports.inputs.iter().zip(wired);
        for (port, _) in inputs().filter(|(port, is_wired)| port.required && !**is_wired) {
            report(
                MissingInput,
                node,
                Some(&port.name),
                format!("this input is required, and no {} reaches it", port.wire),
            );
        }
        let is_fed = inputs().any(|(port, is_wired)| port.required || *is_wired && &*port.name != STOP);
        let message = match node.role {
            _ if is_fed || has_broken_wires => continue,
            Role::Start => "the loop never starts: wire something to one of its initPorts",
            Role::End => "no iteration ever ends: wire something to one of its ports, besides stop",
            _ => continue,
        };
        let first = node.ports.inputs.iter().map(|port| &*port.name).find(|name| *name != STOP);
        report(MissingInput, node, first, message.into());
    }

    for (edge, circle) in cycles(flat) {
        let target = &flat.nodes[edge.target];
        let message = format!("wires go round without gates ({circle}): carry the value from an iterOut to an iterIn");
        report(CycleWithoutGates, target, Some(&target.ports.inputs[edge.input].name), message);
    }
}

/// Each wire that closes a circle, with the circle's first nodes.
fn cycles(flat: &Flat) -> Vec<(FlatEdge, String)> {
    #[derive(Clone, Copy)]
    enum Mark {
        New,
        OnPath(usize),
        Done,
    }
    const NAMED: usize = 8;
    let (mut marks, mut found) = (vec![Mark::New; flat.nodes.len()], Vec::new());
    for first in 0..flat.nodes.len() {
        let Mark::New = marks[first] else { continue };
        marks[first] = Mark::OnPath(0);
        let mut path = vec![(first, flat.outgoing[first].iter())];
        while let Some((node, edges)) = path.last_mut() {
            let Some(edge) = edges.next() else {
                marks[*node] = Mark::Done;
                path.pop();
                continue;
            };
            match marks[edge.target] {
                Mark::New => {
                    marks[edge.target] = Mark::OnPath(path.len());
                    path.push((edge.target, flat.outgoing[edge.target].iter()));
                }
                Mark::OnPath(from) => {
                    let mut names: Vec<_> =
                        path[from..].iter().take(NAMED).map(|(at, _)| &*flat.nodes[*at].id).collect();
                    names.extend((path.len() - from > NAMED).then_some("…"));
                    found.push((*edge, format!("{} → {}", names.join(" → "), flat.nodes[edge.target].id)));
                }
                Mark::Done => {}
            }
        }
    }
    found
}
