//! `serve --http`, `key`, `share`, `pin` and `audit`. The server itself is tested in `crates/web`.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Stdio,
};

use serde_json::{Value, json};

use crate::{
    call,
    desktop::{Process, Sandbox, wait_for},
    run, run_json, sandbox,
};

/// Returns the address too.
fn serve(sandbox: &Sandbox) -> (Process, String) {
    let mut child = sandbox.command(&["serve", "--headless", "--http", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    let address = lines.find_map(|line| Some(line.strip_prefix("Serving pages at http://")?.to_owned())).unwrap();
    std::thread::spawn(move || lines.count());
    (Process(child), address)
}

fn get(url: &str, key: &str) -> String {
    let (address, path) = url.trim().trim_start_matches("http://").split_once('/').unwrap();
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    let request = format!("GET /{path} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {}\r\n\r\n", key.trim());
    stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut answer)).unwrap();
    answer
}

#[test]
fn an_owner_issues_keys_shares_pins_and_reads_the_audit_log() {
    let sandbox = sandbox();
    let (mut server, address) = serve(&sandbox);
    assert!(address.starts_with("127.0.0.1:"));
    call(&sandbox, "canvas_push", json!({"type": "metric", "title": "Builds", "data": {"value": 7}}));
    let key = run(&sandbox, &["key", "add", "otto", "--operates", "tester", "--sees", "*"]);
    assert_eq!(run_json(&sandbox, &["key", "list"])["keys"][0]["agents"], json!({"*": "sees", "tester": "operates"}));
    for wrong in [
        &["key", "add", "x"][..],
        &["key", "add", "x", "--agent", "a", "--admin"],
        &["share", "main", "--expires", "7"],
    ] {
        assert_eq!(sandbox.command(wrong).output().unwrap().status.code(), Some(2), "{wrong:?}");
    }

    let url = run(&sandbox, &["share", "main"]);
    assert!(get(&url, "").contains("Sign in") && get(&url, &key).contains("Builds"));
    let public = run_json(&sandbox, &["share", "tester/main", "--public", "--expires", "7d"]);
    let time = |field: &str| public[field].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!((166..=169).contains(&time("expires_at").duration_since(time("created_at")).as_hours()));
    assert!(get(public["url"].as_str().unwrap(), "").contains("Builds"));
    run(&sandbox, &["share", "--revoke", public["id"].as_str().unwrap()]);
    assert!(get(public["url"].as_str().unwrap(), "").contains("turned off"));
    assert_eq!(run(&sandbox, &["share", "--list"]).matches("tester/main").count(), 1);

    run(&sandbox, &["pin", "main"]);
    assert!(sandbox.snapshot().boards[0].keeping.pinned);
    run(&sandbox, &["pin", "main", "--off"]);
    run(&sandbox, &["key", "revoke", "otto"]);
    assert!(get(&url, &key).contains("Your key was revoked"));
    let audit = run_json(&sandbox, &["audit"]);
    let actions: Value = audit["entries"].as_array().unwrap().iter().map(|entry| entry["action"].clone()).collect();
    assert_eq!(actions, json!(["add_key", "share", "share", "revoke", "pin", "unpin", "revoke_key"]));
    assert!(run(&sandbox, &["audit", "--last", "1"]).lines().nth(1).unwrap().ends_with("owner  revoked key  otto"));
    run(&sandbox, &["stop"]);
    assert!(server.0.wait().unwrap().success());
}

#[test]
fn serving_joins_a_running_engine_and_leaves_it_running() {
    let sandbox = sandbox();
    let mut window = sandbox.client();
    let (server, address) = serve(&sandbox);
    assert!(get(&format!("{address}/"), "").contains("Sign in"));
    let second = sandbox.command(&["serve", "--http", "0"]).output().unwrap();
    assert!(!second.status.success() && String::from_utf8_lossy(&second.stderr).contains(&address));

    drop(server);
    wait_for("the port to close", || run_json(&sandbox, &["share", "--list"])["served_at"].is_null().then_some(()));
    window.call(canvas_model::Command::Attend(Default::default())).unwrap();
    let (mut server, _) = serve(&sandbox);
    run(&sandbox, &["stop"]);
    assert!(server.0.wait().unwrap().success());
}
