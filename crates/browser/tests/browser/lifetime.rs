use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use canvas_browser::{MOST_SESSIONS, Page, Session, Settings};

use crate::{BLUE, Tab, VIEW, eventually, page, turn};

const SPINS_ON_CLICK: &str = "document.body.style.background = 'blue'; onclick = () => { for (;;); }";

fn script(folder: &Path, body: &str) -> Settings {
    let path = folder.join("browser");
    fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    Settings { browser: Some(path), ..Default::default() }
}

/// The real browser, by way of a script that notes its process group and its folder.
fn noted(notes: &Path) -> Settings {
    let real = canvas_browser::find().unwrap();
    script(notes, &format!("echo $$ $TMPDIR > '{}/notes'; exec '{}' \"$@\"", notes.display(), real.display()))
}

/// How many live processes are in the browser's group or name its folder, and whether that exists.
fn remains(notes: &Path) -> (usize, bool) {
    let notes = fs::read_to_string(notes.join("notes")).unwrap();
    let (group, folder) = notes.trim().split_once(' ').unwrap();
    let listing = Command::new("ps").args(["-Aww", "-o", "pgid=,stat=,args="]).output().unwrap().stdout;
    let is_left = |line: &&str| {
        let mut words = line.split_whitespace();
        (words.next() == Some(group) || line.contains(folder)) && !words.next().unwrap().starts_with('Z')
    };
    (String::from_utf8_lossy(&listing).lines().filter(is_left).count(), Path::new(folder).exists())
}

#[test]
fn dropping_a_session_leaves_nothing_even_in_an_endless_loop() {
    let Some(_turn) = turn() else { return };
    let notes = tempfile::tempdir().unwrap();
    let tab = Tab::open_with(page("", SPINS_ON_CLICK), noted(notes.path()));
    tab.shows(1, 1, BLUE);
    tab.click([1.0, 1.0]);
    assert!(matches!(remains(notes.path()), (3.., true)));
    drop(tab);
    eventually(|| remains(notes.path()) == (0, false));
}

#[test]
fn a_session_ends_with_its_page() {
    let Some(_turn) = turn() else { return };
    let mut tab = Tab::open(page("", SPINS_ON_CLICK));
    tab.shows(1, 1, BLUE);
    drop(std::mem::take(&mut tab.page));
    assert_eq!(tab.until(|sight| sight.ended.is_some()).ended.unwrap(), "The page was stopped.");
}

#[test]
fn being_killed_leaves_nothing() {
    let Some(_turn) = turn() else { return };
    if let Some(notes) = std::env::var_os("EMBED_TEST_NOTES").map(PathBuf::from) {
        let tab = Tab::open_with(page("", SPINS_ON_CLICK), noted(&notes));
        tab.shows(1, 1, BLUE);
        tab.click([1.0, 1.0]);
        println!("\nready");
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let notes = tempfile::tempdir().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["being_killed", "--nocapture"])
        .env("EMBED_TEST_NOTES", notes.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "ready"));
    assert!(matches!(remains(notes.path()), (3.., true)));
    child.kill().unwrap();
    child.wait().unwrap();
    eventually(|| remains(notes.path()) == (0, false));
}

#[test]
fn an_endless_loop_ends_the_page() {
    let Some(_turn) = turn() else { return };
    let notes = tempfile::tempdir().unwrap();
    let settings = Settings { patience: Duration::from_secs(2), ..noted(notes.path()) };
    let tab = Tab::open_with(page("", "for (;;);"), settings);
    assert!(tab.until(|sight| sight.ended.is_some()).ended.unwrap().contains("endless loop"));
    eventually(|| remains(notes.path()) == (0, false));
}

#[test]
fn a_browser_that_fails_to_start_is_quoted() {
    let Some(_turn) = turn() else { return };
    let folder = tempfile::tempdir().unwrap();
    let tab = Tab::open_with(Page::default(), script(folder.path(), "echo '[1:FATAL:a.cc] No usable sandbox' >&2"));
    assert!(tab.until(|sight| sight.ended.is_some()).ended.unwrap().ends_with(" No usable sandbox"));
}

#[test]
fn only_so_many_run_at_once() {
    let Some(_turn) = turn() else { return };
    let folder = tempfile::tempdir().unwrap();
    let idle = script(folder.path(), "sleep 100").browser;
    let settings = || Settings { browser: idle.clone(), ..Default::default() };
    let page = Arc::default();
    let start = || Session::start_with(&page, VIEW, Arc::new(|| {}), settings());
    let mut running: Vec<_> = (0..MOST_SESSIONS).map(|_| start().unwrap()).collect();
    assert_eq!(start().err().unwrap(), "6 embeds are running. Stop one to run this.");
    running.pop();
    assert!(start().is_ok());
}
