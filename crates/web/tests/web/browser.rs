//! The pages in a real Chromium.

use std::net::SocketAddr;

use base64::{Engine, prelude::BASE64_STANDARD};
use canvas_browser::{INSTALL_HINT, Tab};
use canvas_model::*;
use serde_json::{Value, json};

use crate::{bench::*, saying};

struct Browser(Tab, SocketAddr);

impl Browser {
    fn start(bench: &Bench) -> Option<Self> {
        let (Some(program), SocketAddr::V4(server)) = (canvas_browser::find(), bench.address) else {
            eprintln!("SKIPPED {}: {INSTALL_HINT}", std::thread::current().name().unwrap_or_default());
            return None;
        };
        Some(Self(Tab::confined_to(server, &program).unwrap(), bench.address))
    }

    /// Null while a page is being replaced.
    fn run(&mut self, script: &str) -> Value {
        let asked = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        self.0.call("Runtime.evaluate", asked).unwrap_or_default()["result"]["value"].take()
    }

    fn says(&mut self, text: &str) {
        let script =
            format!("document.readyState == 'complete' && document.body.textContent.includes({})", json!(text));
        until(text, || (self.run(&script) == true).then_some(()));
    }

    fn open(&mut self, path: &str, text: &str) {
        let went = self.0.call("Page.navigate", json!({"url": format!("http://{}{path}", self.1)})).unwrap();
        assert_eq!(went["errorText"], Value::Null);
        self.says(text);
    }

    fn sign_in(&mut self, key: &str, text: &str) {
        self.run(&format!("key.value = '{key}'; document.querySelector('.site-primary').click()"));
        self.says(text);
    }

    /// Saves pictures too, if `AGENT_CANVAS_TEST_PICTURES` names a folder.
    fn fits_every_screen(&mut self, name: &str) {
        for (width, height) in [(1280, 800), (375, 740)] {
            let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
            self.0.call("Emulation.setDeviceMetricsOverride", screen).unwrap();
            let fits = self.run("document.fonts.ready.then(() => document.documentElement.scrollWidth <= innerWidth)");
            if let Some(folder) = std::env::var_os("AGENT_CANVAS_TEST_PICTURES") {
                let picture = self.0.call("Page.captureScreenshot", json!({})).unwrap();
                let path = std::path::Path::new(&folder).join(format!("{name}-{width}.png"));
                std::fs::write(path, BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap()).unwrap();
            }
            assert_eq!(fits, true, "{name} is wider than {width}");
        }
    }
}

#[test]
fn an_open_page_updates_without_reloading_until_its_link_is_revoked() {
    let mut bench = Bench::new();
    let Some(mut browser) = Browser::start(&bench) else { return };
    let agent = bench.agent("ci");
    bench.put(&agent, "main", saying("Building"));
    let link = bench.link("ci/main", Scope::Public);
    browser.open(&link.page, "stays current");
    browser.says("Building");
    let time = "document.querySelector('.site-head time').dateTime";
    let first = browser.run(&format!("window.mark = 1; {time}"));

    bench.put(&agent, "main", json!({"title": "Green", "blocks": saying("Passed")["blocks"]}));
    browser.says("Passed");
    assert_eq!(browser.run("[window.mark, document.title]"), json!([1, "Green"]));
    assert_ne!(browser.run(time), first);

    bench.restart();
    browser.says("Reconnecting");
    bench.serve(None);
    bench.put(&agent, "main", saying("Deployed"));
    browser.says("Deployed");
    assert_eq!(browser.run("window.mark"), 1);

    bench.revoke(&link);
    browser.says("This link was turned off");
    assert_eq!(browser.run("document.documentElement.textContent.match(/Deployed|Green/) == null"), true);
}

#[test]
fn markup_in_any_field_stays_text() {
    const MARKUP: &str = r#""'><script>window.ran=1</script><img src=x onerror="window.ran=1"></title></svg>"#;
    const AGENT: &str = r#""><script>window.ran=1<img src=x onerror="window.ran=1">"#;
    let bench = Bench::new();
    let Some(mut browser) = Browser::start(&bench) else { return };
    let admin = bench.person(MARKUP, Clearance::Owns, "*");
    let encoded = |text| percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC);
    let path = format!("/api/agents/{}/canvas/{}", encoded(AGENT), encoded(MARKUP));
    let write = |end: &str| {
        let card = |kind, data| json!({"id": format!("{MARKUP}{kind}"), "type": kind, "title": MARKUP, "data": data});
        let blocks = [
            card("metric", json!({"value": MARKUP, "label": MARKUP, "unit": MARKUP})),
            card("table", json!({"columns": [MARKUP], "rows": [[MARKUP]]})),
            card("markdown", json!({"markdown": format!("[a](javascript:window.ran=1) `{MARKUP}`\n\n{MARKUP}")})),
            card("html", json!({"html": MARKUP})),
            card("embed", json!({"html": MARKUP, "js": "window.ran=1"})),
            card("image", json!({"src": MARKUP, "alt": MARKUP})),
            card("<script>", json!({MARKUP: MARKUP})),
        ];
        let answer = bench.send(&admin, "PUT", &path, json!({"title": format!("{MARKUP}{end}"), "blocks": blocks}));
        assert_eq!(answer.status, 200, "{}", answer.text);
    };
    write("first");
    // The escaping must hold by itself.
    browser.0.call("Page.enable", json!({})).unwrap();
    browser.0.call("Page.setBypassCSP", json!({"enabled": true})).unwrap();
    let stays_text = |browser: &mut Browser, text: &str| {
        browser.says(text);
        let found = "[window.ran ?? 0, document.querySelectorAll('body script, [onerror], [href^=javascript]').length]";
        assert_eq!(browser.run(found), json!([0, 0]));
    };
    browser.open("/", "Sign in to continue");
    browser.sign_in(key_of(&admin), "Sign out");
    stays_text(&mut browser, AGENT);
    browser.run("document.querySelector('.site-list a').click()");
    stays_text(&mut browser, "stays current");
    assert_eq!(browser.run("document.title"), format!("{MARKUP}first"));
    write("second");
    stays_text(&mut browser, &format!("{MARKUP}second"));
}

fn nightly_board() -> Value {
    let points = |values: [f64; 6]| (1..).zip(values).map(|(x, y)| json!({"x": x, "y": y})).collect::<Value>();
    let metric = |title, value: Value| json!({"type": "metric", "slot": "kpis", "title": title, "data": value, "position": {"width": 4}});
    json!({"title": "Nightly navigation", "template": "dashboard", "blocks": [
        metric("Success", json!({"value": 91.2, "unit": "%"})),
        metric("SPL", json!({"value": 0.78})),
        metric("Episodes", json!({"value": 2000})),
        {"type": "chart", "slot": "main", "title": "Success by checkpoint", "data": {"type": "line", "series": [
            {"name": "Ours", "points": points([61.0, 72.0, 80.0, 84.0, 89.0, 91.2])},
            {"name": "Baseline", "points": points([58.0, 66.0, 71.0, 73.0, 75.0, 76.0])},
        ]}},
        {"type": "table", "slot": "side", "title": "Hardest scenes", "data": {"columns": ["Scene", "Success"], "rows": [
            ["Warehouse", "74%"], ["Loft", "81%"], ["Clinic", "85%"], ["Library", "88%"], ["Bungalow", "90%"],
        ]}},
    ]})
}

#[test]
fn a_person_signs_in_and_each_refusal_has_a_page() {
    let bench = Bench::new();
    let Some(mut browser) = Browser::start(&bench) else { return };
    let (owner, client) = (bench.person("Olga", Clearance::Owns, "ci"), bench.person("Carl", Clearance::Sees, "ci"));
    bench.put(&owner, "nightly", nightly_board());
    bench.put(&owner, "release-notes", json!({"blocks": []}));
    bench.arrange(vec![Step::Pin { board: "ci/nightly".into(), pinned: true }]);
    let (link, brief) = (bench.link("ci/nightly", Scope::Authorized), bench.brief_link("ci/nightly"));

    browser.open(&link.page, "Sign in to continue");
    browser.fits_every_screen("sign-in");
    browser.sign_in("ack_wrong", "That key is not known");
    browser.fits_every_screen("wrong-key");
    browser.sign_in(key_of(&client), "Your key does not open this board");
    browser.fits_every_screen("not-authorized");
    browser.sign_in(key_of(&owner), "stays current");
    assert_eq!(browser.run("[document.title, document.cookie]"), json!(["Nightly navigation", ""]));
    browser.fits_every_screen("board");
    browser.run("document.querySelector('.site-button').click()");
    browser.says("Light");
    browser.says("stays current");
    browser.fits_every_screen("dark");
    browser.open("/", "release-notes");
    browser.fits_every_screen("index");

    browser.open(&link.page, "stays current");
    bench.order(SharingOrder::RevokeKey("Olga".into())).unwrap();
    browser.says("Your key was revoked");
    browser.fits_every_screen("key-revoked");
    browser.sign_in(key_of(&client), "Your key does not open this board");
    browser.open("/", "No board is open to your key");
    browser.run("document.querySelector('.site-bar button').click()");
    browser.says("Sign in to continue");
    bench.revoke(&link);
    for (name, path, text) in [
        ("revoked", &*link.page, "turned off"),
        ("expired", &brief.page, "has expired"),
        ("not-found", "/share/x", "no board here"),
    ] {
        browser.open(path, text);
        browser.fits_every_screen(name);
    }
}
