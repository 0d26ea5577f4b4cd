use std::collections::HashSet;

use canvas_runs::{Comparison, Episode};
use canvas_search::{Fate, Judge, Standing, folder, rounds};

use super::*;

#[test]
fn the_best_wins_and_is_confirmed_on_other_episodes_with_none_played_twice() {
    let (lab, mut played) = (Lab::new(), HashSet::new());
    let mut search = lab.prepare("out", true).unwrap();
    let mut last_share = 0.0;
    let mut hear = |record: &Record, latest: Option<&Episode>| {
        let [done, total] = record.effort(&record.contest());
        assert!(done as f64 / total as f64 >= last_share, "{done} of {total} is a step back");
        last_share = done as f64 / total as f64;
        if let Some(episode) = latest {
            let playing = record.playing.unwrap();
            assert_eq!(record.held_out.contains(&episode.key()), playing.round.is_none());
            assert!(played.insert((playing.variant, episode.key())));
        }
    };
    search.run(&AtomicBool::new(false), &mut hear).unwrap();
    let record = Record::read(search.folder()).unwrap();
    assert_eq!((winner(&record).as_str(), record.variants.len()), ("walks.to = 4", 6), "2 is the unchanged graph");
    assert_eq!(
        record.rounds.iter().map(|round| [round.episodes, round.keeps]).collect::<Vec<_>>(),
        [[2, 3], [4, 2], [8, 1]]
    );
    assert_eq!(played.len(), 6 * 2 + 3 * 2 + 2 * 4 + 2 * 4);
    assert_eq!(record.effort(&record.contest()), [played.len(); 2]);

    let number = record.contest().winner().unwrap();
    let [a, b] = [0, number].map(|side| lab.run(&format!("out/{}", folder::held_out_run_of(side))));
    let (compared, verdict) = (Comparison::new(&a, &b), record.verdict_on(number).unwrap());
    let compared = compared.metric("distance_to_goal").unwrap();
    let (ours, theirs) = (verdict.ci95.unwrap(), compared.ci95.unwrap());
    for (ours, theirs) in
        [(verdict.unchanged, compared.a), (verdict.winner, compared.b), (ours[0], theirs[0]), (ours[1], theirs[1])]
    {
        assert!((ours - theirs).abs() < 1e-9, "{ours} is not {theirs}");
    }
    let best = canvas_runner::read_graph(&lab.path("out/winner.json")).unwrap();
    assert_eq!(best.node("walks").unwrap().config["to"], 4);
}

#[test]
fn rounds_halve_the_variants_and_end_on_all_the_episodes() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let (variants, episodes, fewest) = (random.usize(1..1002), random.usize(2..5000), random.usize(1..20));
        let (rounds, mut field) = (rounds(variants, episodes, fewest), variants);
        assert!(rounds[0].episodes >= fewest.min(episodes) && rounds.is_sorted_by_key(|round| round.episodes));
        for round in &rounds {
            assert_eq!(round.keeps, field.div_ceil(2));
            field = round.keeps;
        }
        assert_eq!((field, rounds.last().unwrap().episodes), (1, episodes));
    }
}

#[test]
fn to_crash_never_pays_and_a_tie_goes_to_the_cheaper() {
    let episode = |value: f64, error: Option<&str>, cost| Episode {
        metrics: [("m".into(), Some(value))].into(),
        error: error.map(Into::into),
        cost: Some(cost),
        ..Episode::default()
    };
    for (good, bad, lower_is_better) in [(1.0, 9.0, true), (-1.0, -9.0, false), (0.9, 0.0, false)] {
        let standing = |second: Episode| Standing::of(&[episode(good, None, 0.0), second], "m");
        let all =
            [episode(bad, None, 1.0), episode(bad, None, 2.0), episode(good, Some("it broke"), 0.0)].map(standing);
        let judge = Judge::of(all.iter(), lower_is_better);
        assert!(judge.order(&all[0], &all[1]).is_lt() && judge.order(&all[1], &all[2]).is_lt());
        assert_eq!(judge.score(&all[2]), (good + bad) / 2.0);
    }
}

const ORACLE: &str = r#"
[[choice.option]]
name = "oracle"
edits = [
    { op = "add_node", type = "envTruth", id = "truth" },
    { op = "connect", source = "loop", source_port = "step", target = "truth", target_port = "when" },
    { op = "disconnect", source = "loop", source_port = "step", target = "walks", target_port = "a" },
    { op = "connect", source = "truth", source_port = "distance_to_goal", target = "walks", target_port = "a" },
]
set = { walks.test = ">", walks.to = 0.15 }
"#;

#[test]
fn ground_truth_wins_only_if_it_is_allowed() {
    let space =
        |allowed| format!("score = 'success'\nallow_ground_truth = {allowed}\n[[choice]]\nname = 'policy'\n{ORACLE}");
    let barred = Lab::with_space(&space(false)).search("out");
    assert_eq!(winner(&barred), "unchanged");
    mentions(barred.variants[1].refusal.as_ref().unwrap(), "ground truth reaches the action: truth.distance_to_goal");
    assert!(barred.variants[1].standings.is_empty() && barred.looks() == 0);

    let lab = Lab::with_space(&space(true));
    let allowed = lab.search("out");
    assert_eq!(winner(&allowed), "policy = oracle");
    mentions(&allowed.caveats(&allowed.contest())[0], "uses ground truth");

    lab.write("space.toml", "version = 1\ngraph = 'out/winner.json'\nscore = 'success'");
    mentions(lab.refusal("again"), "no variant can win");
    assert!(!lab.path("again").exists());
}

#[test]
fn nodes_and_subgraphs_take_a_place_and_bad_variants_are_listed_with_their_causes() {
    let lab = Lab::with_space(
        r#"score = "success"
        [[choice]]
        name = "a"
        option = [
            { name = "subgraph", replace = "walks", subgraph = "four.json" },
            { name = "node", replace = "forward", type = "constant", set = { "forward.value" = "leap" } },
            { name = "typo", set = { "walks.too" = 1 } },
            { name = "wrong", set = { "walks.test" = "?" } },
            { name = "unknown", replace = "walks", type = "comprae" },
            { name = "misfit", replace = "walks", type = "constant" },
            { name = "starved", edits = [{ op = "remove", ids = ["stop"] }] },
            { name = "twin", replace = "walks", subgraph = "four.json" },
            { name = "twice", edits = [{ op = "add_node", type = "envReset" }] },
            { name = "cheat", edits = [
                { op = "disconnect", source = "act", source_port = "metrics", target = "loop_end", target_port = "metrics" },
                { op = "connect", source = "stop", source_port = "value", target = "loop_end", target_port = "metrics" },
            ] },
        ]"#,
    );
    let wire = |from: &str, out: &str, to: &str, into: &str| json!({"id": from, "source": from, "sourceHandle": out, "target": to, "targetHandle": into});
    let nodes = json!([
        {"id": "in", "type": "graphIn", "config": {"portName": "a"}},
        {"id": "under", "type": "compare", "config": {"test": "<", "to": 4}},
        {"id": "out", "type": "graphOut", "config": {"portName": "result"}},
    ]);
    let edges = [wire("in", "value", "under", "a"), wire("under", "result", "out", "value")];
    lab.write("four.json", json!({"kind": "node", "nodes": nodes, "edges": edges}).to_string());

    let record = lab.search("out");
    assert_eq!(winner(&record), "a = subgraph");
    let crasher = record.contest().ranking.into_iter().find(|one| one.number == 2).unwrap();
    assert_eq!((crasher.fate, crasher.score), (Fate::Dropped, Some(0.0)));
    assert_eq!(crasher.variant.standings[0].failed, crasher.variant.standings[0].episodes);
    let causes = [
        "walks has no setting too",
        "test",
        "compare",
        "result",
        "choose.if_false",
        "the same as variant 1",
        "one Environment node",
        "where the graph's results come from",
    ];
    assert_eq!(record.variants.len(), 3 + causes.len());
    for (variant, cause) in record.variants[3..].iter().zip(causes) {
        mentions(variant.refusal.as_deref().unwrap_or_default(), cause);
    }
}
