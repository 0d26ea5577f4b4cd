use canvas_search::Space;

use super::*;

#[test]
fn a_huge_space_is_sampled_by_its_seed() {
    let values = json!(Vec::from_iter(1..=1000));
    let choices =
        (0..150).map(|index| format!("[[choice]]\nname = 'c{index}'\nsetting = 'walks.to'\nvalues = {values}\n"));
    let choices: String = choices.collect();
    let sample = |seed| {
        let lab = Lab::with_space(&format!("score = 'spl'\nvariants = 2\nseed = {seed}\n{choices}"));
        let record = lab.prepare("out", true).unwrap().record().clone();
        assert!(record.space.size() > 1e300 && Record::read(&lab.path("out")).is_ok());
        Vec::from_iter(record.variants.into_iter().map(|variant| variant.options))
    };
    let first = sample(1);
    assert!(first.len() == 3 && first == sample(1) && first != sample(2));
}

#[test]
fn a_bad_space_is_refused_with_its_place_and_cause() {
    let cases = [
        ("", "missing field `score`"),
        ("score = 'spl'\nvarients = 3", "line 4: unknown field `varients`"),
        ("score = 'spl'\nvariants = 0", "`variants` must be"),
        ("score = 'spl'\nheld_out = 30", "`held_out` is a share"),
        ("score = 'spl'\n[[choice]]\nsetting = 'walks.to'", "choice 1 (walks.to): give it either"),
        ("score = 'spl'\n[[choice]]\nsetting = 'walks.to'\nvalues = [nan]", "finite"),
        ("score = 'spl'\n[[choice]]\nname = 'a'\noption = [{name = 'x'}, {name = 'x'}]", "two options are named x"),
        (
            "score = 'spl'\n[[choice]]\nname = 'a'\noption = [{name = 'x', replace = 'walks'}]",
            "either `type` or `subgraph`",
        ),
        (
            "score = 'spl'\n[[choice]]\nname = 'a'\noption = [{name = 'x', edits = [{op = 'wire'}]}]",
            "line 6: unknown variant `wire`",
        ),
        (
            "score = 'spl'\n[[choice]]\nname = 'a'\noption = [{name = 'x', replace = 'walks', subgraph = 'no.json'}]",
            "no.json",
        ),
        ("score = 'spl'\n[[choice]]\nsetting = 'wlaks.to'\nvalues = [1, 3]", "there is no node wlaks"),
        (&format!("score = {}", "[".repeat(100_000)), "line 3"),
        (&"#".repeat(2 << 20), "at most 1 MB"),
    ];
    for (rest, cause) in cases {
        let lab = Lab::with_space(rest);
        mentions(lab.refusal("out"), cause);
        assert!(!lab.path("out").exists(), "{cause}");
    }
    let lab = Lab::new();
    lab.write("space.toml", "version = 2\nnovelty = true");
    mentions(lab.refusal("out"), "space.toml: this program reads spaces with `version = 1`");
}

#[test]
fn a_score_that_no_episode_has_can_be_put_right() {
    let lab = Lab::with_space("score = 'sucess'");
    mentions(lab.refusal("out"), "no metric \"sucess\", but");
    lab.write("space.toml", lab.read("space.toml").replace("sucess", "success"));
    assert_eq!(winner(&lab.search("out")), "unchanged");
}

#[test]
fn a_space_reads_alike_however_it_is_saved() {
    let lab = Lab::new();
    let (text, read) = (lab.read("space.toml"), || Space::read(&lab.path("space.toml")).unwrap());
    let clean = read();
    lab.write("space.toml", format!("\u{feff}\n{}\n\n", text.replace('\n', "  \r\n")));
    assert_eq!(read(), clean);
    lab.write("space.toml", Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(read(), clean);
}

#[test]
fn every_variant_of_the_example_is_sound() {
    let lab = Lab::new();
    let request = Request { out: lab.path("out"), episodes: Some(lab.path("episodes.json")), ..Request::default() };
    let space = Source::File(repository().join("examples/search/pointnav.toml"));
    let order = Order::Begin { space, request: request.into(), confirms: true };
    let (search, _) = order.prepare(&Site { workspace: None, ..lab.site() }).unwrap();
    let variants = &search.record().variants;
    assert_eq!(variants.len() as f64, search.record().space.size(), "the unchanged graph is one of them");
    assert_eq!(variants.iter().find_map(|variant| variant.refusal.as_ref()), None);
}
