//! What each of the sections that are lists says.

use canvas_digest::Glance;
use canvas_traces::{word_seconds, word_spending, word_tokens};

use super::{
    Section,
    listing::{Line, Listing, Text},
    look,
};
use crate::text::counted;

pub fn of<'a>(section: Section, glance: Glance<'a>) -> Option<Listing<'a>> {
    let (digest, team) = (glance.digest, &glance.digest.team);
    let listing = |count, lines_each, follows_tail, line: Box<dyn Fn(usize) -> Line<'a> + 'a>| Listing {
        count,
        lines_each,
        follows_tail,
        line,
    };
    let of_items = |items: &'a [usize], lines_each, line: fn(&Glance<'a>, usize) -> Line<'a>| {
        listing(items.len(), lines_each, true, Box::new(move |place| line(&glance, items[place])))
    };
    Some(match section {
        Section::ToolCalls => of_items(glance.past(&digest.tools), 3, tool_call),
        Section::Firings => Listing { follows_tail: glance.beat.is_none(), ..of_items(glance.firings(), 1, firing) },
        Section::Thinking => of_items(glance.past(&digest.thoughts), 5, thought),
        Section::Rounds => listing(glance.rounds().len(), 2, true, Box::new(move |place| round(&glance, place))),
        Section::Memories => {
            let item = glance.recall()?;
            listing(glance.entry(item).memories.len(), 5, false, Box::new(move |place| memory(&glance, item, place)))
        }
        Section::Agents => {
            let has_begun = |place: &usize| !glance.past(&team.members[*place].runs).is_empty();
            let members: Vec<_> = (0..team.members.len()).filter(has_begun).collect();
            listing(members.len(), 2, false, Box::new(move |place| member(&glance, members[place])))
        }
        Section::Phases => listing(glance.past(&team.runs).len(), 2, true, Box::new(move |place| run(&glance, place))),
        _ => return None,
    })
}

fn plain<'a>(glance: &Glance<'a>, item: usize) -> Line<'a> {
    let entry = glance.entry(item);
    let texts = look::failure(entry).map(Text::Failure).into_iter().collect();
    Line { item, title: entry.title.as_str().into(), note: look::lasted(glance, item), texts, ..Line::default() }
}

/// Where it lies in the whole.
fn bar(glance: &Glance, item: usize) -> Option<[f32; 2]> {
    let ([from, to], span) = (glance.digest.extent, &glance.entry(item).span);
    Some([span.start, span.end.unwrap_or(to)].map(|time| time.saturating_sub(from) as f32 / (to - from).max(1) as f32))
}

fn member_name<'a>(glance: &Glance<'a>, item: usize) -> Option<&'a str> {
    let team = &glance.digest.team;
    team.member_of[item].filter(|_| team.members.len() > 1).map(|member| team.members[member].name.as_str())
}

fn tool_call<'a>(glance: &Glance<'a>, item: usize) -> Line<'a> {
    let (entry, mut line) = (glance.entry(item), plain(glance, item));
    let texts = [("←", &entry.given), ("→", &entry.gave)].into_iter().filter(|(_, words)| !words.is_empty());
    line.texts.splice(..0, texts.map(|(sign, words)| Text::Code(sign, words)));
    let aside = look::joined([member_name(glance, item).map(Into::into), look::step(glance, item)]);
    Line { bar: bar(glance, item), aside: aside.into(), ..line }
}

fn firing<'a>(glance: &Glance<'a>, item: usize) -> Line<'a> {
    let entry = glance.entry(item);
    Line { aside: if entry.gave.is_empty() { &entry.kind } else { &entry.gave }.into(), ..plain(glance, item) }
}

fn thought<'a>(glance: &Glance<'a>, item: usize) -> Line<'a> {
    let (entry, round) = (glance.entry(item), glance.digest.round_of(item));
    Line {
        item,
        title: round.map_or(entry.title.as_str().into(), |round| format!("Round {}", round.number).into()),
        aside: member_name(glance, item).unwrap_or_default().into(),
        note: look::step(glance, item).unwrap_or_default(),
        texts: vec![Text::Prose(&entry.thinking)],
        is_open: glance.chosen == Some(item),
        ..Line::default()
    }
}

fn round<'a>(glance: &Glance<'a>, place: usize) -> Line<'a> {
    let round = &glance.digest.rounds[place];
    let mut line = plain(glance, round.item);
    line.texts.extend(Some(look::usage(round)).filter(|usage| !usage.is_empty()).map(Text::Facts));
    let aside = look::joined([member_name(glance, round.item).map(Into::into), round.model.clone()]);
    let note = look::joined([Some(line.note), look::cost(round)]);
    Line { title: format!("Round {}", round.number).into(), aside: aside.into(), note, ..line }
}

fn memory<'a>(glance: &Glance<'a>, item: usize, place: usize) -> Line<'a> {
    let found = &glance.entry(item).memories[place];
    let name = Some(&found.id).filter(|id| !id.is_empty() && id.len() < 100);
    Line {
        item,
        title: format!("#{}", place + 1).into(),
        aside: name.map_or("", String::as_str).into(),
        note: found.score.map(|score| format!("{score:.2}")).unwrap_or_default(),
        bar: found.score.filter(|score| (0.0..=1.0).contains(score)).map(|score| [0.0, score as f32]),
        texts: vec![Text::Prose(found.text.trim_start())],
        ..Line::default()
    }
}

fn member<'a>(glance: &Glance<'a>, place: usize) -> Line<'a> {
    let member = &glance.digest.team.members[place];
    let (runs, spent) = (glance.past(&member.runs), member.spent_before(glance.begun));
    let item = runs[runs.len() - 1];
    let entry = glance.entry(item);
    let state = match () {
        () if runs.iter().rev().take(64).any(|run| glance.is_running(*run)) => "working",
        () if entry.span.error.is_some() => "failed",
        () => "done",
    };
    let has_calls = spent.calls > 0;
    let facts = look::joined([
        Some(counted(runs.len(), "run")),
        has_calls.then(|| counted(spent.calls as usize, "call")),
        has_calls.then(|| format!("{} tokens", word_tokens(spent.tokens.total()))),
        (spent.calls > spent.unpriced).then(|| word_spending(&spent)),
    ]);
    let role = entry.span.attributes.get("gen_ai.agent.description").and_then(|role| role.as_str()).unwrap_or_default();
    let (title, aside) = (member.name.as_str().into(), super::listing::excerpt(role, 200));
    Line { item, title, aside, note: state.into(), texts: vec![Text::Facts(facts)], ..Line::default() }
}

fn run<'a>(glance: &Glance<'a>, place: usize) -> Line<'a> {
    let team = &glance.digest.team;
    let (item, number) = (team.runs[place], team.phases.partition_point(|phase| phase.runs.start <= place));
    let phase = &team.phases[number - 1];
    let head = || {
        let is_now = phase.extent[1] > glance.wall_time().unwrap_or(u64::MAX - 1);
        look::joined([
            Some(format!("Phase {number}")),
            (phase.runs.len() > 1).then(|| format!("{} in parallel", phase.runs.len())),
            Some(if is_now {
                "now".into()
            } else {
                word_seconds(phase.extent[1].saturating_sub(phase.extent[0]) as f64 / 1e9)
            }),
        ])
    };
    let head = if phase.runs.start == place { head() } else { String::new() };
    Line {
        head,
        title: member_name(glance, item).unwrap_or_default().into(),
        bar: bar(glance, item),
        ..plain(glance, item)
    }
}

pub fn count_phases(glance: &Glance) -> Option<String> {
    let (team, begun) = (&glance.digest.team, glance.past(&glance.digest.team.runs).len());
    let phases = team.phases.partition_point(|phase| phase.runs.start < begun);
    (begun > 1).then(|| phases.to_string())
}
