//! Every address here is that of a loopback server which the test itself starts.

use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use canvas_media::{Fetcher, fetch, image};

use crate::server::Server;
use crate::{PNG, PNG_ADDRESS};

fn server() -> Server {
    Server::start(|path| {
        let redirect = |to| format!("302 Found\r\nSet-Cookie: a=b\r\nLocation: {to}");
        match path.split_once('?') {
            Some(("/to", location)) => (redirect(location), vec![]),
            _ if path == "/loop" => (redirect("/loop"), vec![]),
            _ if path == "/a.png" => ("200 OK".into(), PNG.into()),
            _ => ("404 Not Found".into(), vec![]),
        }
    })
}

#[track_caller]
fn assert_refused(result: Result<impl std::fmt::Debug, String>, reason: &str) {
    let refusal = result.unwrap_err();
    assert!(refusal.contains(reason), "{refusal}");
}

#[test]
fn a_redirect_is_followed_with_no_cookie_or_referrer() {
    let server = server();
    let url = server.url("/to?/a.png");
    let fetched = server.fetcher().image(&url, Path::new("."));
    assert_eq!(fetched.as_deref(), Ok(PNG_ADDRESS));
    let heads = server.heads();
    let headers = heads[1].lines().filter_map(|line| line.split_once(": "));
    let mut names: Vec<_> = headers.map(|(name, _)| name).collect();
    names.sort();
    assert_eq!(names, ["accept", "host", "user-agent"]);
}

#[test]
fn loopback_is_never_connected_to_however_it_is_spelt() {
    let server = server();
    for host in ["127.0.0.1", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let url = format!("https://{host}:{}/a.png", server.address.port());
        assert_refused(fetch(&url, 100), "no public address");
        assert_refused(image(&url, Path::new(".")), "no public address");
    }
    assert!(server.heads().is_empty());
}

#[test]
fn a_redirect_meets_every_rule_that_the_first_address_does() {
    let (server, other) = (server(), server());
    let here = server.address;
    for (url, reason) in [
        (other.url("/a.png"), "no public address"),
        (format!("http://{here}/a.png"), "not https"),
        (format!("https://me:hunter2@{here}/a.png"), "password"),
    ] {
        let refusal = server.fetcher().fetch(&url, 100).unwrap_err();
        assert!(refusal.contains(reason) && !refusal.contains("hunter2"));
        let redirecting = server.url(&format!("/to?{url}"));
        assert_refused(server.fetcher().fetch(&redirecting, 100), reason);
    }
    assert_eq!((server.heads().len(), other.heads().len()), (3, 0));
}

#[test]
fn a_certificate_must_be_trusted_and_name_the_host() {
    let (server, other) = (server(), server());
    let distrustful = Fetcher::confined_to(&[server.address], &other.certificate);
    assert_refused(distrustful.fetch(&server.url("/a.png"), 100), "certificate");
    let misnamed = format!("https://localhost:{}/a.png", server.address.port());
    assert_refused(server.fetcher().fetch(&misnamed, 100), "certificate");
}

#[test]
fn size_redirects_and_failures_are_bounded_and_explained() {
    let server = server();
    let get = |path, most_bytes| server.fetcher().fetch(&server.url(path), most_bytes);
    assert_eq!(get("/a.png", 8).as_deref(), Ok(PNG));
    assert_refused(get("/a.png", 7), "larger than 7 bytes");
    assert_refused(get("/loop", 8), "redirects more than");
    assert_refused(get("/missing", 8), "404");
}

#[test]
fn a_silent_server_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let mut fetcher = Fetcher::confined_to(&[address], &server().certificate);
    fetcher.patience = Duration::from_millis(100);
    assert_refused(fetcher.fetch(&format!("https://{address}"), 8), "too long");
}

#[test]
fn a_proxy_in_the_environment_is_ignored() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let proxy_url = format!("http://{}", proxy.local_addr().unwrap());
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .arg("a_redirect_is_followed")
        .env_clear()
        .envs([("ALL_PROXY", &proxy_url), ("HTTPS_PROXY", &proxy_url)])
        .output();
    assert!(String::from_utf8_lossy(&output.unwrap().stdout).contains(" 1 passed"));
    assert!(proxy.accept().is_err());
}
