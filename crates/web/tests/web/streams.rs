//! What an open page is sent.

use std::io::{BufRead, BufReader, Lines};

use canvas_model::*;
use serde_json::json;

use crate::{bench::*, saying};

struct Stream(Lines<BufReader<ureq::BodyReader<'static>>>);

impl Stream {
    fn open(bench: &Bench, who: &Who, page: &str) -> Self {
        let response = bench.begin(who, "GET", &format!("{page}?format=events"), "");
        assert_eq!(response.status(), 200);
        Self(BufReader::new(response.into_body().into_reader()).lines())
    }

    fn data(&mut self) -> impl Iterator<Item = String> {
        self.0.by_ref().filter_map(|line| Some(line.unwrap().strip_prefix("data: ")?.into()))
    }

    fn shows(mut self, text: &str) -> Self {
        assert!(self.data().any(|data| data.contains(text)), "it ended without {text}");
        self
    }

    /// All that is still sent.
    fn rest(mut self) -> Vec<String> {
        self.data().collect()
    }
}

#[test]
fn every_page_gets_the_last_of_many_updates() {
    let bench = Bench::new();
    let agent = bench.agent("ci");
    bench.put(&agent, "main", saying("Start"));
    let link = bench.link("ci/main", Scope::Public);
    let streams = [(); 5].map(|()| Stream::open(&bench, NOBODY, &link.page).shows("Start"));
    for number in 0..30 {
        bench.send(&agent, "PATCH", "/api/agents/ci/canvas/main", saying(&format!("Update{number}")));
    }
    assert!(bench.get(NOBODY, &link.page).text.contains("Update29"), "a new page is never behind");
    streams.into_iter().for_each(|stream| drop(stream.shows("Update29")));
}

#[test]
fn a_card_that_follows_a_world_stays_current() {
    let bench = Bench::new();
    let (mut client, info) = (bench.client(), WorldInfo { name: "run".into(), ..Default::default() });
    let Ok(Reply::World(world)) = client.call(Command::OpenWorld { info, record_to: None }) else { panic!() };
    let card = Component { id: "s".into(), kind: "metric".into(), layers: vec!["score".into()], ..Default::default() };
    let board = Board { id: "run".into(), columns: 4, components: vec![card], ..Default::default() };
    client.call(Command::PutBoard { board, world: Some(world) }).unwrap();
    let mut stream = Stream::open(&bench, NOBODY, &bench.link("run", Scope::Public).page).shows("Updated");
    let entries = vec![Entry::row("score", Time { step: 0, nanos: 0 }, LayerData::Scalar(737.0))];
    client.call(Command::Log { world, entries }).unwrap();
    let words = |html: String| html.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect::<String>();
    assert!(stream.data().map(words).any(|words| words.contains("737")));
}

#[test]
fn a_stream_ends_with_the_cause_and_nothing_written_afterwards() {
    type End = fn(&Bench, &Link, &Who);
    let cases: [(&str, End); 5] = [
        ("revoked", |bench, link, _| bench.revoke(link)),
        ("sign_in_required", |bench, _, _| drop(bench.order(SharingOrder::RevokeKey("carl".into())))),
        ("sign_in_required", |bench, _, cookie| drop(bench.submit(cookie, "/", ""))),
        ("not_found", |bench, _, _| drop(bench.arrange(vec![Step::Delete(Item::Board("ci/main".into()))]))),
        ("not_authorized", |bench, _, _| {
            bench.arrange(vec![Step::Audience { board: "ci/main".into(), audience: Audience::Operator }]);
        }),
    ];
    for (cause, end) in cases {
        let bench = Bench::new();
        let (agent, cookie) = (bench.agent("ci"), bench.sign_in(&bench.person("carl", Clearance::Sees, "ci")));
        bench.put(&agent, "main", json!({"blocks": saying("Before")["blocks"], "audience": "roster"}));
        let link = bench.link("ci/main", Scope::Authorized);
        assert_eq!(Stream::open(&bench, NOBODY, &link.page).rest(), ["sign_in_required"]);
        let stream = Stream::open(&bench, &cookie, &link.page).shows("Before");
        end(&bench, &link, &cookie);
        bench.put(&agent, "main", saying("After"));
        assert_eq!(stream.rest(), [cause]);
    }
}

#[test]
fn a_stream_ends_when_its_link_expires() {
    let bench = Bench::new();
    bench.put(&bench.agent("ci"), "main", saying("Hello"));
    assert_eq!(Stream::open(&bench, NOBODY, &bench.brief_link("ci/main").page).rest().last().unwrap(), "expired");
}

#[test]
fn one_link_cannot_take_every_stream() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let bench = Bench::new();
    bench.put(&bench.agent("ci"), "main", saying("Hello"));
    let [busy, other] = [(); 2].map(|()| bench.link("ci/main", Scope::Public));
    let mut streams: Vec<_> = (0..500).map(|_| Stream::open(&bench, NOBODY, &busy.page)).collect();
    let status = || bench.begin(NOBODY, "GET", &format!("{}?format=events", busy.page), "").status();
    assert_eq!(status(), 503);
    Stream::open(&bench, NOBODY, &other.page).shows("Hello");
    streams.pop();
    until("a closed page's place", || (status() == 200).then_some(()));
}
