//! What a digest makes of spans: their lanes, their moments, their agents and their context.

use canvas_digest::{Clock, Collector, Digest, Stage};
use canvas_model::{Span, SpanId, Time, TraceId, attribute};
use canvas_traces::PriceList;
use serde_json::{Value, json};

const SECOND: u64 = 1_000_000_000;

/// A parent of 0 is none.
fn span(id: u64, parent: u64, [start, end]: [u64; 2], attributes: Value) -> Span {
    Span {
        trace: TraceId(1),
        id: SpanId(id),
        parent: (parent > 0).then_some(SpanId(parent)),
        name: format!("span {id}"),
        start,
        end: Some(end),
        attributes: attributes.as_object().cloned().unwrap_or_default(),
        ..Span::default()
    }
}

fn call(input: u64) -> Value {
    json!({"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": 1})
}

fn agent(name: &str) -> Value {
    json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name})
}

fn digest(spans: &[Span], stage: Option<&Stage>) -> Digest {
    let mut collector = Collector::default();
    spans.iter().for_each(|span| collector.add(span, None));
    collector.digest(&PriceList::default(), stage)
}

fn item(digest: &Digest, id: u64) -> usize {
    digest.find((TraceId(1), SpanId(id))).unwrap()
}

#[test]
fn bars_never_overlap_lie_below_their_parents_and_are_each_in_one_run() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..200 {
        // With orphans, cycles, running spans, and children that outlast their parents.
        let mut one = |id| {
            let start = random.u64(..1000);
            let made = span(id, random.u64(..70), [start, start + random.u64(..40).pow(random.u32(..3))], Value::Null);
            Span { end: made.end.filter(|_| random.u8(..20) > 0), ..made }
        };
        let digest = digest(&(1..60).map(&mut one).collect::<Vec<_>>(), None);
        let flame = &digest.flame;
        assert_eq!(flame.bars.len(), 59);
        for (index, item) in digest.items.iter().enumerate() {
            assert!(item.parent.is_none_or(|parent| flame.row_of[parent] < flame.row_of[index]));
        }
        for (row, bars) in flame.rows.iter().enumerate() {
            assert!(flame.bars[bars.clone()].windows(2).all(|pair| pair[0].end <= pair[1].start));
            let (from, to) = (random.u64(..500), random.u64(500..1000));
            let seen: Vec<_> = flame.runs(row, [from, to], random.u64(..100)).flatten().collect();
            assert!(seen.is_sorted_by(|a, b| a < b));
            let mut in_sight = bars.clone().filter(|bar| flame.bars[*bar].end >= from && flame.bars[*bar].start <= to);
            assert!(in_sight.all(|bar| seen.contains(&bar)));
        }
    }
}

#[test]
fn a_deep_and_a_wide_trace_are_laid_out_and_cost_only_what_is_in_sight() {
    let count = 20_000;
    let deep = digest(&Vec::from_iter((1..=count).map(|id| span(id, id - 1, [id, 2 * count], Value::Null))), None);
    assert_eq!(deep.flame.rows.len() as u64, count);
    let long = digest(&Vec::from_iter((1..=count).map(|id| span(id, 0, [10 * id, 10 * id + 9], Value::Null))), None);
    assert_eq!(long.flame.rows.len(), 1);
    assert_eq!(long.flame.runs(0, long.extent, 2000).count(), 101);
}

#[test]
fn spans_join_a_clock_by_their_rows_by_what_they_inherit_and_by_when_they_began() {
    let steps = (0..4).map(|step| Time { step, nanos: u64::from(step) * SECOND }).collect();
    let (stage, mut collector) = (Stage { name: "room".into(), steps }, Collector::default());
    let stored = [
        span(1, 0, [0, 100], json!({attribute::WORLD: "room"})),
        span(2, 1, [10, 20], json!({attribute::STEP: 1})),
        span(3, 2, [11, 19], call(100)),
        span(4, 1, [25, 26], Value::Null),
        span(5, 1, [30, 40], json!({attribute::SECONDS: 2.5})),
        span(6, 1, [50, 60], json!({attribute::WORLD: "yard", attribute::STEP: 3})),
        span(7, 6, [51, 59], call(5000)),
        span(8, 1, [70, 80], call(20)),
    ];
    stored.iter().for_each(|span| collector.add(span, None));
    // Its row is of the running span, and changes nothing but its moment.
    collector.add(&Span { end: None, ..stored[7].clone() }, Some(Time { step: 3, nanos: 3 * SECOND }));
    let digest = collector.digest(&PriceList::default(), Some(&stage));
    let moments = [1, 2, 3, 4, 5, 8].map(|id| digest.items[item(&digest, id)].moment.unwrap());
    assert_eq!(moments.map(|moment| moment.step), [1, 1, 1, 1, 2, 3]);
    assert_eq!((moments[4].nanos, digest.items.len(), digest.is_running), (5 * SECOND / 2, 6, false));

    let at = |seconds: u64, chosen: Option<u64>| {
        let clock = Clock { now: seconds * SECOND, range: (0, 3 * SECOND) };
        let glance = digest.at(Some(clock), chosen.map(|id| (TraceId(1), SpanId(id))));
        let id = |item: usize| glance.entry(item).span.id.0;
        (glance.round.map(|round| id(round.item)), glance.chosen.map(id), glance.spending().tokens.input)
    };
    assert_eq!(at(0, None), (None, None, 0));
    assert_eq!(at(2, None), (Some(3), None, 100));
    assert_eq!(at(1, Some(2)), (Some(3), Some(2), 100));
    assert_eq!(at(3, Some(2)), (Some(8), None, 120), "a choice ends when the playhead leaves it");
}

#[test]
fn agents_have_delegations_phases_and_their_own_spending() {
    let spans = [
        span(1, 0, [0, 100], agent("lead")),
        span(2, 1, [10, 40], agent("reader")),
        span(3, 1, [15, 50], agent("critic")),
        span(4, 1, [60, 70], agent("reader")),
        span(5, 2, [11, 20], call(10)),
        span(6, 4, [61, 69], call(7)),
        span(7, 1, [80, 90], call(100)),
    ];
    let digest = digest(&spans, None);
    let team = &digest.team;
    let roster = team.members.iter().map(|own| (&*own.name, own.depth, own.spent_before(usize::MAX).tokens.input));
    assert_eq!(Vec::from_iter(roster), [("lead", 0, 100), ("reader", 1, 17), ("critic", 1, 0)]);
    assert_eq!(Vec::from_iter(digest.rounds.iter().map(|round| round.number)), [1, 2, 1]);
    let delegations = team.delegations.iter().map(|one| (one.from, one.to, one.runs.len()));
    assert_eq!(Vec::from_iter(delegations), [(0, 1, 2), (0, 2, 1)]);
    assert_eq!(
        Vec::from_iter(team.phases.iter().map(|phase| (phase.runs.len(), phase.extent))),
        [(2, [10, 50]), (1, [60, 70])]
    );
}

#[test]
fn a_context_that_is_not_stated_is_estimated_and_says_so() {
    let messages =
        json!([{"role": "system", "content": "s".repeat(300)}, {"role": "user", "content": "u".repeat(100)}]);
    let context = |more: Value| {
        let mut one = span(1, 0, [0, 1], json!({"gen_ai.operation.name": "chat", "gen_ai.input.messages": messages}));
        one.attributes.extend(more.as_object().cloned().unwrap());
        let digest = digest(&[one], None);
        let own = digest.items[0].entry.context.as_ref().unwrap();
        (own.total, json!(own.parts), own.is_total_estimated, own.are_parts_estimated)
    };
    assert_eq!(context(json!({})), (100, json!([["system", 75], ["prompt", 25]]), true, true));
    assert_eq!(context(call(200)), (200, json!([["system", 150], ["prompt", 50]]), false, true));
    let stated = json!({"gen_ai.usage.input_tokens": 200, "agent_canvas.context.recall": 120});
    assert_eq!(context(stated), (200, json!([["recall", 120], ["other", 80]]), false, false));
}
