//! Making and taking away wires.

use canvas_graph::{Op, Port, Wire, may_connect};
use egui::Pos2;

use super::{Editor, End, Hit, gates};
use crate::kinds::graph::{
    entries,
    plan::{Role, Side},
};

pub(super) fn connect([source, source_port]: [&str; 2], [target, target_port]: [&str; 2]) -> Op {
    Op::Connect {
        source: source.into(),
        source_port: source_port.into(),
        target: target.into(),
        target_port: target_port.into(),
    }
}

pub(super) fn disconnect([source, source_port]: [&str; 2], [target, target_port]: [&str; 2]) -> Op {
    Op::Disconnect {
        source: source.into(),
        source_port: source_port.into(),
        target: target.into(),
        target_port: target_port.into(),
    }
}

/// `wish`, or that with a number.
pub(super) fn fresh(wish: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wish}_{number}"));
    std::iter::once(wish.into()).chain(numbered).find(|name: &String| !is_taken(name)).unwrap_or_default()
}

impl Editor {
    /// A spare input takes anything.
    pub fn port_of(&self, end: &End) -> Port {
        end.socket(&self.document.plan).map_or(Port::new("", Wire::ANY), |socket| socket.port.clone())
    }

    /// The port that a wire from `from` would end at, if it were dropped on `hit`. On a node, it finds the one that suits it best.
    pub(super) fn landing(&self, from: &End, hit: &Hit) -> Option<Result<End, String>> {
        let block = self.document.plan.block(hit.block().filter(|id| **id != from.node)?)?;
        if let Hit::Port(end) = hit {
            return Some(Ok(end.clone()));
        } else if block.is_container() {
            return Some(Err("A container takes no wires. Drag from the dot on its top to a node".into()));
        }
        let (side, far) = (from.sought(), self.port_of(from));
        let ranked = block.sockets(side).iter().enumerate().filter_map(|(row, socket)| {
            Some((
                side == Side::In && socket.is_wired,
                entries::fit(&socket.port, side, &far)?,
                !socket.port.required,
                row,
            ))
        });
        let spare = (side == Side::In && block.grows).then_some((false, 2, true, block.inputs.len()));
        let best = ranked.chain(spare).min().map(|(.., row)| End::of(block, side, row));
        let verb = if side == Side::In { "takes" } else { "gives" };
        Some(best.ok_or_else(|| format!("{} {verb} no {}", block.title, far.wire)))
    }

    /// The edits that wire two ports, or why they cannot be.
    pub(super) fn connection(&self, one: &End, other: &End) -> Result<Vec<Op>, String> {
        let (plan, level) = (&self.document.plan, self.document.level());
        let (from, to) = match (one.side, other.side) {
            (Side::Out, Side::In) => (one, other),
            (Side::In, Side::Out) => (other, one),
            _ => return Err("A wire goes from an output to an input".into()),
        };
        let gone = || "That port has gone".to_owned();
        let (output, target) = (from.socket(plan).ok_or_else(gone)?, plan.block(&to.node).ok_or_else(gone)?);
        let (mut ops, input) = match &to.port {
            Some(name) => {
                may_connect(level, self.document.catalogue(), [&from.node, &output.port.name], [&to.node, name])?;
                (Vec::new(), name.to_string())
            }
            None => {
                // Many nodes have a single output called `value`.
                let is_vague = output.label == canvas_graph::structural::VALUE;
                let wish = plan.block(&from.node).filter(|_| is_vague).map_or(&output.label, |block| &block.title);
                let wish = wish.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "_");
                match level.node(&to.node).filter(|_| target.role == Role::Gate) {
                    Some(gate) => gates::new_port(level, gate, &wish, output.port.wire),
                    None => (Vec::new(), fresh(&wish, |name| target.row_of(Side::In, name).is_some())),
                }
            }
        };
        let is_wired = |name: &str| {
            level.edges.iter().any(|edge| {
                [&*edge.source, &edge.source_port, &edge.target, &edge.target_port]
                    == [&*from.node, name, &to.node, &input]
            })
        };
        ops.extend(
            output.names().filter(|name| !is_wired(name)).map(|name| connect([&from.node, name], [&to.node, &input])),
        );
        Ok(ops)
    }

    pub(super) fn join(&mut self, from: &End, hit: &Hit) -> Option<()> {
        let ops = self.landing(from, hit)?.and_then(|to| self.connection(from, &to));
        let ops = ops.map_err(|cause| self.say(&cause)).ok()?;
        self.edit(ops).map(drop)
    }

    pub(super) fn drop_wire(&mut self, from: End, lifted: Hit, at: Pos2) {
        let hit = self.hit(at, Some(from.sought()));
        match (&lifted, self.landing(&from, &hit)) {
            (Hit::Wire([_, held]), Some(Ok(to))) if *held == to => {}
            (_, Some(_)) => self.join(&from, &hit).into_iter().for_each(|()| self.take_away(&lifted)),
            (Hit::Wire(_), None) => self.take_away(&lifted),
            (_, None) if hit.block().is_none() && self.is_on_graph(at) => self.open_finder(at, Some(from)),
            _ => {}
        }
    }

    /// A wire or a grant.
    pub(super) fn take_away(&mut self, hit: &Hit) {
        let ops = match hit {
            Hit::Wire([from, End { node, port: Some(port), .. }]) => {
                let names = from.socket(&self.document.plan).into_iter().flat_map(|socket| socket.names());
                names.map(|name| disconnect([&from.node, name], [node, port])).collect()
            }
            Hit::Grant([node, container]) => vec![Op::Revoke { node: node.clone(), container: container.clone() }],
            _ => Vec::new(),
        };
        self.edit_and_tidy(ops);
    }

    /// A port that a wire made on a gate goes with that wire.
    pub(super) fn edit_and_tidy(&mut self, ops: Vec<Op>) {
        let fed = gates::fed_ports(self.document.level());
        self.edit(ops);
        let still = gates::fed_ports(self.document.level());
        for (gate, port) in fed.difference(&still) {
            self.edit(gates::drop_port(self.document.level(), gate, port));
        }
    }
}
