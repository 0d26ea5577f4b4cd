use super::*;

/// Draws until a thread has brought about what `found` looks for.
fn wait_for<T>(harness: &mut Harness<Bench>, found: impl Fn(&Harness<Bench>) -> Option<T>) -> T {
    let attempt = |_| {
        found(harness).or_else(|| {
            std::thread::sleep(std::time::Duration::from_millis(2));
            harness.step();
            None
        })
    };
    (0..20_000).find_map(attempt).expect("it never came")
}

fn copied(harness: &mut Harness<Bench>) -> String {
    harness.get_by_label("Copy CSV").click();
    harness.step();
    wait_for(harness, |harness| {
        harness.output().platform_output.commands.iter().find_map(|command| match command {
            egui::OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        })
    })
}

fn filter(harness: &mut Harness<Bench>, words: &str) {
    click(harness, "Filter");
    harness.event(Event::Text(words.into()));
    harness.run();
}

#[test]
fn keys_match_loosely_and_no_cell_vanishes() {
    let columns = json!(["Last Run", {"key": "id", "label": "Number", "width": 200}]);
    let rows = json!([{"ID": u64::MAX, "last_run": "a|b", "note": "kept"}, ["x", 0.1, null, [4]]]);
    let card = read("table", json!({"columns": columns, "rows": rows}));
    assert!(card.problems[0].contains("note"));
    let wanted = "| Last Run | Number | note | Column 4 |\n| --- | --- | --- | --- |\n\
                  | a\\|b | 18446744073709551615 | kept |  |\n| x | 0.1 |  | \\[4\\] |\n";
    assert_eq!(card.markdown(), wanted);
}

#[test]
fn clicks_on_a_header_sort_by_size_both_ways_and_then_undo_it() {
    for sorted in [
        ["-3", "9", "10"],
        ["$95", "$1,200", "$1.5M"],
        ["7%", "62%", "100%"],
        ["900ms", "59s", "4m 23s"],
        ["ep2", "EP10", "ep11"],
        ["9007199254740992", "9007199254740993", "9007199254740994"],
    ] {
        let [low, middle, high] = sorted;
        let mut harness = drawn("table", json!({"columns": ["Size"], "rows": [[middle], [null], [high], [low]]}));
        for wanted in [sorted, [high, middle, low], [middle, high, low]] {
            click(&mut harness, "Size");
            assert!(wanted.map(|cell| harness.get_by_label(cell).rect().top()).is_sorted(), "{wanted:?}");
        }
    }
    let mut harness = drawn("table", json!({"columns": ["Size"], "rows": [[2], [1]], "sortable": false}));
    click(&mut harness, "Size");
    assert_eq!(copied(&mut harness), "Size\n2\n1\n");
}

#[test]
fn the_copy_holds_the_filtered_and_sorted_rows_of_the_newest_data() {
    let data = json!({"columns": ["Scene", "SPL"], "rows": [["Hall, east", 0.9], ["attic", 0.5], ["hall", 0.25]]});
    let mut harness = drawn("table", data.clone());
    filter(&mut harness, "HALL");
    click(&mut harness, "SPL");
    assert!(has(&harness, "2 of 3 rows") && has(&harness, "0.90"));
    harness.state_mut().card = read("table", appended("table", data, json!(["hall 2", 0.3])).unwrap());
    assert_eq!(copied(&mut harness), "Scene,SPL\nhall,0.25\nhall 2,0.3\n\"Hall, east\",0.9\n");
}

#[test]
fn typing_goes_on_after_another_card_was_painted() {
    let mut harness = drawn("table", json!([["ab"], ["ac"]]));
    filter(&mut harness, "a");
    let table = std::mem::replace(&mut harness.state_mut().card, read("json", json!(1)));
    harness.run_steps(3);
    harness.state_mut().card = table;
    harness.event(Event::Text("c".into()));
    harness.run();
    assert!(has(&harness, "ac") && !has(&harness, "ab"));
    click(&mut harness, "Clear filter");
    assert!(has(&harness, "ab"));
}

#[test]
fn a_copied_cell_is_never_a_formula() {
    let rows = json!(["+1", "-2+3", "@A1", "  =1", "\tx", "\rx", "a\t=1", "a;=1", "-inf", "-1.5", -2, "a-b"]);
    let csv = copied(&mut drawn("table", json!({"columns": ["=head"], "rows": rows})));
    assert_eq!(csv, "'=head\n'+1\n'-2+3\n'@A1\n'  =1\n'\tx\n\"'\rx\"\na\t'=1\na;'=1\n'-inf\n-1.5\n-2\na-b\n");
}

#[test]
fn an_append_is_rows_or_one_row() {
    for (added, row) in [
        (json!([1, [2]]), json!([1, [2]])),
        (json!([[1]]), json!([1])),
        (json!({"rows": [[1]]}), json!([1])),
        (json!({"rows": 7}), json!({"rows": 7})),
    ] {
        assert_eq!(appended("table", json!({"rows": [[0]]}), added), Ok(json!({"rows": [[0], row]})));
    }
}

#[test]
fn a_click_on_a_row_shows_its_cells_whole() {
    let long = "The planner found no path. ".repeat(12);
    let mut harness = drawn("table", json!([["first", long], ["second", ""]]));
    assert!(harness.get_by_label_contains("The planner").rect().height() < 20.0);
    click(&mut harness, "first");
    assert!(harness.get_by_label(&long).rect().height() > 60.0);
}

#[test]
fn a_large_table_draws_a_screenful_and_sorts_on_a_thread() {
    let mut harness = drawn("table", json!({"columns": ["Step"], "rows": (0..100_000).collect::<Vec<_>>()}));
    let bar = harness.state().state.takes_drag.iter().find(|rect| rect.height() > 100.0).copied().unwrap();
    drag(&mut harness, bar.center_top() + vec2(0.0, 4.0), bar.center_bottom());
    assert!(has(&harness, "99999") && harness.query_all_by_role(Role::Label).count() < 20);
    click(&mut harness, "Step");
    click(&mut harness, "Step");
    assert!(copied(&mut harness).starts_with("Step\n99999\n99998\n"));
    assert!(has(&harness, "99998"));

    harness.state_mut().card = read("table", json!([{"other": "row"}]));
    wait_for(&mut harness, |harness| has(harness, "row").then_some(()));
}

#[test]
fn a_wide_table_draws_only_the_columns_in_sight() {
    let mut harness = drawn("table", json!([(0..500).map(|column| format!("cell {column}")).collect::<Vec<_>>()]));
    assert!(has(&harness, "cell 0") && !has(&harness, "cell 20"));
    wheel(&mut harness, vec2(-1e9, 0.0));
    assert!(has(&harness, "cell 499") && has(&harness, "Column 500") && !has(&harness, "cell 0"));
}
