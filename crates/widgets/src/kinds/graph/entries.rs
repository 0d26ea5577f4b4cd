//! What can be added to a graph, and the search among it.

use canvas_graph::{Catalogue, NodeType, Port, PortRule, Wire, structural::*};

use super::{
    look::{self, Badge},
    plan::Side,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Addition {
    Node(String),
    /// Both gates, paired.
    Loop,
    Container,
}

#[derive(Clone)]
pub struct Entry {
    pub adds: Addition,
    pub title: String,
    pub category: String,
    pub about: String,
    pub badge: Badge,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// It takes a wire of any type, and makes a port for it.
    grows: bool,
    /// In lower case.
    words: String,
}

/// In the order in which they are listed.
pub fn of(catalogue: &Catalogue) -> Vec<Entry> {
    let both = "Runs what lies between its start and its end again and again, until it is told to stop.";
    let memory = "Named values that outlast a firing. The nodes that it is granted to can read and write them.";
    let mut all = vec![
        Entry { grows: true, ..entry(Addition::Loop, &NodeType::new("iterIn iterOut", "Loop", look::LOOP, both)) },
        entry(Addition::Container, &NodeType::new("memory", "State container", look::STATE, memory)),
    ];
    let types = catalogue.types().filter(|one| one.id != ITER_IN && one.id != ITER_OUT);
    all.extend(types.map(|one| entry(Addition::Node(one.id.clone()), one)));
    all.sort_by_cached_key(|one| (look::rank(&one.category), one.category.clone(), one.title.to_lowercase()));
    all
}

fn entry(adds: Addition, of: &NodeType) -> Entry {
    Entry {
        adds,
        title: if of.title.is_empty() { &of.id } else { &of.title }.clone(),
        category: of.category.clone(),
        about: of.about.clone(),
        badge: Badge::of(&of.category),
        inputs: of.inputs.clone(),
        outputs: of.outputs.clone(),
        grows: of.rules.contains(&PortRule::WiredInputs),
        words: [&*of.title, &of.id, &of.category, &of.about].join(" ").to_lowercase(),
    }
}

/// How well a port on this `side` suits a wire whose other end is `far`: lower is better, and `None` does not fit.
pub fn fit(port: &Port, side: Side, far: &Port) -> Option<u8> {
    let (output, input) = if side == Side::In { (far, port) } else { (port, far) };
    output.wire.feeds(input.wire).ok()?;
    let likeness: u8 = match port.wire.kind == far.wire.kind {
        true if port.wire != Wire::ANY => 0,
        true => 2,
        false => 3,
    };
    let is_namesake = far.name.strip_suffix(&*port.name).is_some_and(|start| start.is_empty() || start.ends_with('_'));
    Some(if is_namesake { likeness.min(1) } else { 2 + likeness })
}

/// Those with every word of `query`, best first. With a loose wire, only those that have a port for it on that side.
pub fn search<'a>(all: &'a [Entry], query: &str, wire: Option<(Side, &Port)>) -> Vec<&'a Entry> {
    let query = query.trim().to_lowercase();
    let ranked =
        all.iter().filter(|one| query.split_whitespace().all(|word| one.words.contains(word))).filter_map(|one| {
            let fitness = match wire {
                Some((side, far)) => {
                    let ports = if side == Side::In { &one.inputs } else { &one.outputs };
                    let spare = (one.grows && side == Side::In).then_some(4);
                    ports.iter().filter_map(|port| fit(port, side, far)).chain(spare).min()?
                }
                None => 0,
            };
            let title = one.title.to_lowercase();
            Some(((title != query, !title.starts_with(&query), !title.contains(&query), fitness), one))
        });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, one)| one).collect()
}
