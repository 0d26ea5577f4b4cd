use canvas_model::{Clearance, Scope, SharingOrder};
use serde_json::json;

use crate::{bench::*, metric};

const CALLERS: [&str; 11] =
    ["nobody", "wrong", "revoked", "agent", "other agent", "outsider", "sees", "operates", "owns", "admin", "cookie"];

/// `~` is the API of the agent `ci`, whose board `open` is for its roster. The cookie is the owner's.
#[rustfmt::skip]
const TABLE: &[(&str, &str, [u16; CALLERS.len()])] = &[
    //                                   none wrong revkd agent other outsd sees opers owns admin cookie
    ("GET",    "~",                       [401, 401, 401, 200, 403, 403, 200, 200, 200, 200, 200]),
    ("GET",    "~/context",               [401, 401, 401, 200, 403, 403, 200, 200, 200, 200, 200]),
    ("GET",    "~/open",                  [401, 401, 401, 200, 403, 403, 200, 200, 200, 200, 200]),
    ("GET",    "~/main",                  [401, 401, 401, 200, 403, 403, 404, 200, 200, 200, 200]),
    ("GET",    "~/absent",                [401, 401, 401, 404, 403, 403, 404, 404, 404, 404, 404]),
    ("PUT",    "~/main",                  [401, 401, 401, 200, 403, 403, 403, 200, 200, 200, 401]),
    ("PATCH",  "~/main",                  [401, 401, 401, 200, 403, 403, 403, 200, 200, 200, 401]),
    ("PATCH",  "~/absent",                [401, 401, 401, 404, 403, 403, 403, 404, 404, 404, 401]),
    ("DELETE", "~/spare",                 [401, 401, 401, 200, 403, 403, 403, 403, 200, 200, 401]),
    ("POST",   "~/bulk-delete",           [401, 401, 401, 403, 403, 403, 403, 403, 200, 200, 401]),
    ("PUT",    "~/main/pin",              [401, 401, 401, 403, 403, 403, 403, 403, 200, 200, 401]),
    ("PUT",    "~/absent/pin",            [401, 401, 401, 403, 403, 403, 403, 403, 404, 404, 401]),
    ("POST",   "~/main/share",            [401, 401, 401, 403, 403, 403, 403, 403, 200, 200, 401]),
    ("POST",   "~/absent/share",          [401, 401, 401, 403, 403, 403, 403, 403, 404, 404, 401]),
    ("GET",    "~/shares",                [401, 401, 401, 403, 403, 403, 403, 403, 200, 200, 200]),
    ("DELETE", "~/shares/SPARE",          [401, 401, 401, 403, 403, 403, 403, 403, 200, 200, 401]),
    ("DELETE", "~/shares/FOREIGN",        [401, 401, 401, 403, 403, 403, 403, 403, 404, 404, 401]),
    ("POST",   "~/main/refresh",          [401, 401, 401, 202, 403, 403, 403, 202, 202, 202, 401]),
    ("POST",   "/api/events/deploy",      [401, 401, 401, 202, 202, 202, 403, 202, 202, 202, 401]),
    ("GET",    "/api/public/canvas/ANY",  [200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200]),
    ("GET",    "/api/public/canvas/MAIN", [401, 401, 401, 403, 403, 403, 403, 200, 200, 200, 200]),
    ("GET",    "/api/public/canvas/OPEN", [401, 401, 401, 403, 403, 403, 200, 200, 200, 200, 200]),
    ("GET",    "/api/public/canvas/OFF",  [410, 410, 410, 410, 410, 410, 410, 410, 410, 410, 410]),
    ("GET",    "/api/public/canvas/x",    [404, 404, 404, 404, 404, 404, 404, 404, 404, 404, 404]),
    ("GET",    "/share/ANY",              [200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200]),
    ("GET",    "/share/MAIN",             [401, 401, 401, 403, 403, 403, 403, 200, 200, 200, 200]),
    ("GET",    "/share/MAIN?format=pdf",  [401, 401, 401, 403, 403, 403, 403, 200, 200, 200, 200]),
    ("GET",    "/share/OFF",              [410, 410, 410, 410, 410, 410, 410, 410, 410, 410, 410]),
    ("GET",    "/board/ci/main",          [401, 401, 401, 404, 404, 404, 404, 200, 200, 200, 200]),
    ("GET",    "/board/ci%2Fopen",        [401, 401, 401, 404, 404, 404, 200, 200, 200, 200, 200]),
    ("GET",    "/",                       [401, 401, 401, 403, 403, 200, 200, 200, 200, 200, 200]),
    ("GET",    "/assets/page.js",         [200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200]),
    ("GET",    "/api/keys",               [404, 404, 404, 404, 404, 404, 404, 404, 404, 404, 404]),
    ("POST",   "~/main",                  [405, 405, 405, 405, 405, 405, 405, 405, 405, 405, 405]),
];

#[test]
fn every_route_answers_each_kind_of_caller() {
    // For each column, a home of its own.
    for (column, name) in CALLERS.into_iter().enumerate() {
        let mut bench = Bench::new();
        let (agent, owner) = (bench.agent("ci"), bench.person("olga", Clearance::Owns, "ci"));
        let other = bench.agent("docs");
        let who = match name {
            "nobody" => vec![],
            "wrong" => vec![("authorization", "Bearer ack_wrong".into())],
            "revoked" => {
                let who = bench.person("gone", Clearance::Owns, "*");
                bench.order(SharingOrder::RevokeKey("gone".into())).unwrap();
                who
            }
            "agent" => agent.clone(),
            "other agent" => other.clone(),
            "outsider" => bench.person(name, Clearance::Owns, "docs"),
            "sees" => bench.person(name, Clearance::Sees, "ci"),
            "operates" => bench.person(name, Clearance::Operates, "ci"),
            "owns" => owner.clone(),
            "admin" => bench.person(name, Clearance::Owns, "*"),
            _ => bench.sign_in(&owner),
        };
        for (canvas, audience) in [("main", "operator"), ("spare", "operator"), ("old", "operator"), ("open", "roster")]
        {
            bench.put(&agent, canvas, json!({"blocks": [metric(1)], "audience": audience}));
        }
        bench.send(&other, "PUT", "/api/agents/docs/canvas/main", json!({"blocks": []}));
        let off = bench.link("ci/main", Scope::Public);
        bench.revoke(&off);
        let names = [
            ("~", "/api/agents/ci/canvas".to_owned()),
            ("SPARE", bench.link("ci/main", Scope::Public).id),
            ("FOREIGN", bench.link("docs/main", Scope::Public).id),
            ("ANY", bench.link("ci/main", Scope::Public).token),
            ("MAIN", bench.link("ci/main", Scope::Authorized).token),
            ("OPEN", bench.link("ci/open", Scope::Authorized).token),
            ("OFF", off.token),
        ];
        let state =
            |bench: &Bench| ["", "/main", "/shares"].map(|end| bench.get(&owner, &format!("{}{end}", names[0].1)).text);
        for (method, route, statuses) in TABLE {
            if name == "wrong" {
                // A new server has counted no wrong keys.
                bench.holder = None;
                bench.serve(None);
            }
            let (start, query) = route.split_at(route.find('?').unwrap_or(route.len()));
            let fill = |part: &'static str| {
                names.iter().find(|(name, _)| *name == part).map_or(part, |(_, value)| value.as_str())
            };
            let path = start.split('/').map(fill).collect::<Vec<_>>().join("/") + query;
            let body = match route.rsplit('/').next().unwrap() {
                "pin" => json!({"pinned": true}),
                "share" => json!({}),
                "bulk-delete" => json!({"canvas_ids": ["old"]}),
                _ => json!({"blocks": [metric(2)]}),
            };
            let (before, answer) = (state(&bench), bench.send(&who, method, &path, body));
            assert_eq!(answer.status, statuses[column], "{name}: {method} {route}: {}", answer.text);
            if answer.status >= 400 {
                assert_eq!(state(&bench), before, "{name}: {method} {route} was refused, but changed something");
                assert!(!answer.text.contains("Builds"), "{name}: {method} {route} shows the board");
                assert_eq!(answer.json.is_object(), path.starts_with("/api"), "{method} {route}: {}", answer.text);
            }
        }
    }
}
