use canvas_search::Fate;

use super::*;

fn propose(lab: &Lab, variants: Value, confirms: bool) -> Result<Record> {
    let order = Order::Propose { folder: "out".into(), variants: serde_json::from_value(variants)?, confirms };
    finish(order.prepare(&lab.site())?.0)
}

fn walking(steps: u32) -> Value {
    json!([{"name": format!("{steps} steps"), "set": {"walks.to": steps}}])
}

#[test]
fn a_proposal_plays_while_it_keeps_up_and_each_look_at_the_held_out_episodes_is_counted() {
    let lab = Lab::with_space(
        "score = 'distance_to_goal'\nfirst_round = 2\n[[choice]]\nsetting = 'walks.to'\nvalues = [0, 1]",
    );
    let record = finish(lab.prepare("out", false).unwrap()).unwrap();
    assert_eq!((winner(&record).as_str(), lab.path("out/held-out").exists()), ("unchanged", false));
    mentions(record.conclusion(0), "has not been confirmed");

    let record = propose(&lab, walking(9), false).unwrap();
    let far = record.contest().ranking.into_iter().find(|one| one.number == 3).unwrap();
    assert_eq!(
        (far.fate, far.variant.standings.len(), lab.run("out/runs/variant-3").episodes.len()),
        (Fate::Dropped, 1, 4)
    );

    let record = propose(&lab, walking(5), true).unwrap();
    assert_eq!((winner(&record).as_str(), record.looks()), ("5 steps", 1));
    assert!(record.caveats(&record.contest()).is_empty());
    let record = propose(&lab, json!([{"name": "again", "from": 4}]), true).unwrap();
    mentions(record.variants[5].refusal.as_ref().unwrap(), "the same as variant 4");
    assert_eq!(record.looks(), 1);

    let record = propose(&lab, walking(4), false).unwrap();
    assert!(winner(&record) == "4 steps" && record.verdict_on(6).is_none() && record.looks() == 1);
    mentions(lab.read("out/winner.json"), "variant 6");
    let record = propose(&lab, json!([]), true).unwrap();
    mentions(&record.caveats(&record.contest())[0], "2 winners have met the held-out episodes");
    let [a, b] = [0, 6].map(|side| lab.run(&format!("out/held-out/variant-{side}")));
    let plain = canvas_runs::Comparison::new(&a, &b).metric("distance_to_goal").unwrap().ci95.unwrap();
    let widened = record.verdict_on(6).unwrap().ci95.unwrap();
    // Student's t with 3 degrees of freedom, at 0.9875 and at 0.975.
    assert!(
        ((widened[1] - widened[0]) / (plain[1] - plain[0]) - 4.1765 / 3.1824).abs() < 1e-3,
        "{widened:?} {plain:?}"
    );

    assert_eq!(outcome(&lab.search("out")), outcome(&record), "the first command still finds it finished");
    mentions(
        format!("{:#}", propose(&lab, json!([{"name": "x", "from": 70}]), false).unwrap_err()),
        "no graph of a variant 70",
    );
    let outside =
        json!([{"name": "x", "replace": "walks", "subgraph": repository().join("examples/search/beeline.json")}]);
    mentions(format!("{:#}", propose(&lab, outside, false).unwrap_err()), "in the workspace");
}
