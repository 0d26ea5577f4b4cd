//! The agents in some spans: who they are, who set whom to work, and who worked side by side.

use std::collections::{BTreeMap, HashMap};

use canvas_model::Spending;
use canvas_traces::Role;

use crate::{Item, add_to, spent_before};

#[derive(Default)]
pub struct Team {
    /// In the order in which they first worked.
    pub members: Vec<Member>,
    pub delegations: Vec<Delegation>,
    /// Every run that delegates nothing, phase after phase.
    pub runs: Vec<usize>,
    pub phases: Vec<Phase>,
    /// For each item, the member that it worked for.
    pub member_of: Vec<Option<usize>>,
}

pub struct Member {
    pub name: String,
    /// The items at which it took the work up.
    pub runs: Vec<usize>,
    /// How many delegations lie between it and an agent that nobody set to work.
    pub depth: usize,
    spent: Vec<(usize, Spending)>,
}

impl Member {
    pub fn spent_before(&self, item: usize) -> Spending {
        spent_before(&self.spent, item)
    }
}

/// Between members.
pub struct Delegation {
    pub from: usize,
    pub to: usize,
    pub runs: Vec<usize>,
}

/// Runs that overlap.
pub struct Phase {
    /// Of [`Team::runs`].
    pub runs: std::ops::Range<usize>,
    pub extent: [u64; 2],
}

impl Team {
    /// `names` has the agent that each item names. In `downwards`, a parent comes before its children.
    pub(crate) fn of(items: &[Item], downwards: &[usize], names: &[Option<&str>], costs: &[(usize, Spending)]) -> Self {
        let (mut team, mut by_name) = (Self::default(), HashMap::new());
        for name in names.iter().flatten() {
            by_name.entry(*name).or_insert_with(|| {
                team.members.push(Member { name: (*name).into(), runs: Vec::new(), depth: 0, spent: Vec::new() });
                team.members.len() - 1
            });
        }
        let (mut run_of, mut delegates) = (vec![None::<usize>; items.len()], vec![false; items.len()]);
        let mut delegations = BTreeMap::<_, Vec<_>>::new();
        team.member_of = vec![None; items.len()];
        for item in downwards.iter().copied() {
            let Item { entry, parent, .. } = &items[item];
            let (above, run) = parent.map_or((None, None), |parent| (team.member_of[parent], run_of[parent]));
            (team.member_of[item], run_of[item]) = (above, run);
            // A tool that starts an agent names either side, so only an agent's own span changes hands below another.
            let named = names[item].filter(|_| above.is_none() || entry.role == Role::Agent).map(|name| by_name[name]);
            let Some(member) = named.filter(|member| Some(*member) != above) else { continue };
            (team.member_of[item], run_of[item]) = (Some(member), Some(item));
            team.members[member].runs.push(item);
            run.into_iter().for_each(|run| delegates[run] = true);
            // A handoff is a sibling that names the agent before it.
            let handed_by = entry.span.attributes.get("graph.node.parent_id").and_then(|name| name.as_str());
            let from = handed_by.and_then(|name| by_name.get(name).copied()).or(above).filter(|from| *from != member);
            from.into_iter().for_each(|from| delegations.entry((from, member)).or_default().push(item));
        }
        team.members.iter_mut().for_each(|member| member.runs.sort_unstable());
        for ((from, to), mut runs) in delegations {
            runs.sort_unstable();
            if from < to && team.members[to].depth == 0 {
                team.members[to].depth = team.members[from].depth + 1;
            }
            team.delegations.push(Delegation { from, to, runs });
        }
        for (item, spending) in costs {
            team.member_of[*item].into_iter().for_each(|own| add_to(&mut team.members[own].spent, *item, *spending));
        }
        team.runs = (0..items.len()).filter(|item| run_of[*item] == Some(*item) && !delegates[*item]).collect();
        for (place, span) in team.runs.iter().map(|run| &items[*run].entry.span).enumerate() {
            let end = span.end.unwrap_or(u64::MAX);
            match team.phases.last_mut().filter(|phase| span.start < phase.extent[1]) {
                Some(phase) => (phase.runs.end, phase.extent[1]) = (place + 1, phase.extent[1].max(end)),
                None => team.phases.push(Phase { runs: place..place + 1, extent: [span.start, end] }),
            }
        }
        team
    }
}
