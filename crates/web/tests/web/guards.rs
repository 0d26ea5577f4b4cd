//! Host, Origin, cookies and wrong keys. The names here go only into headers: every request is to the test's own port.

use canvas_model::{Clearance, Scope};
use serde_json::json;

use crate::{bench::*, saying};

#[test]
fn other_hosts_and_origins_are_refused() {
    let bench = Bench::new();
    let (owner, own) = (bench.person("olga", Clearance::Owns, "*"), bench.address.to_string());
    let cases = [
        (own.as_str(), None, 200),
        (&own, Some(format!("http://{own}")), 200),
        ("localhost:9", Some("http://localhost:9".into()), 200),
        ("[::1]:9", None, 200),
        ("rebound.invalid", None, 421),
        ("localhost.rebound.invalid", None, 421),
        ("rebound.invalid@localhost", None, 421),
        ("192.0.2.1", None, 421),
        (&own, Some("http://other.invalid".into()), 403),
        (&own, Some("http://127.0.0.1:9".into()), 403),
        (&own, Some("null".into()), 403),
    ];
    for (host, origin, status) in cases {
        let who: Who =
            [owner[0].clone(), ("host", host.into())].into_iter().chain(origin.map(|o| ("origin", o))).collect();
        let answer = bench.send(&who, "PUT", "/api/agents/ci/canvas/main", json!({"blocks": []}));
        assert_eq!(answer.status, status, "{who:?}");
        assert!(answer.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
        assert!(answer.headers["referrer-policy"] == "no-referrer" && answer.headers["cache-control"] == "no-store");
    }
}

#[test]
fn behind_a_proxy_links_and_cookies_are_the_public_urls() {
    let mut bench = Bench::unserved("");
    bench.serve(Some("https://Boards.invalid:443/"));
    let owner = bench.person("olga", Clearance::Owns, "*");
    bench.put(&owner, "main", saying("Hello"));
    let link = bench.link("ci/main", Scope::Authorized);
    assert_eq!(link.url, format!("https://boards.invalid{}", link.page));
    let sign_in = |origin: &str| {
        let who = vec![("host", "boards.invalid".into()), ("origin", origin.into())];
        bench.submit(&who, &link.page, &format!("key=+{}+", key_of(&owner)))
    };
    assert_eq!(sign_in("http://boards.invalid").status, 403);
    let answer = sign_in("https://boards.invalid");
    assert!(answer.status == 303 && answer.headers["location"] == link.page);
    assert!(answer.headers["set-cookie"].to_str().unwrap().ends_with("HttpOnly; SameSite=Lax; Secure"));
    for url in ["boards.invalid", "ftp://boards.invalid", "https://boards.invalid/under", "https://a@boards.invalid"] {
        assert!(canvas_web::public_url(url).is_err(), "{url}");
    }
}

#[test]
fn only_a_person_signs_in_and_signing_out_ends_the_cookie() {
    let bench = Bench::new();
    let refused = bench.submit(NOBODY, "/", &format!("key={}", key_of(&bench.agent("ci"))));
    assert!(refused.status == 403 && !refused.headers.contains_key("set-cookie"));
    let cookie = bench.sign_in(&bench.person("carl", Clearance::Sees, "ci"));
    let as_key = vec![("authorization", format!("Bearer {}", cookie[0].1.split_once('=').unwrap().1))];
    assert_eq!([&cookie, &as_key].map(|who| bench.get(who, "/").status), [200, 401]);
    assert_eq!(bench.submit(&cookie, "/", "").status, 303);
    assert_eq!(bench.get(&cookie, "/").status, 401);
    assert_eq!(bench.submit(NOBODY, "/", &format!("key={}", "k".repeat(5000))).status, 413);
}

#[test]
fn wrong_keys_run_out_and_a_right_one_goes_on_working() {
    let bench = Bench::new();
    let (agent, wrong) = (bench.agent("ci"), vec![("authorization", "Bearer ack_wrong".into())]);
    let allowed = (0..100).take_while(|_| bench.submit(NOBODY, "/", "key=ack_wrong").status == 401).count();
    assert!((20..100).contains(&allowed), "{allowed}");
    until("the refusal", || (bench.get(&wrong, "/api/agents/ci/canvas").status == 429).then_some(()));
    assert_eq!(bench.get(&agent, "/api/agents/ci/canvas").status, 200);
}
