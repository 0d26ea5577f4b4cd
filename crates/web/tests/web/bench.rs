use std::{
    io::Read,
    net::SocketAddr,
    path::Path,
    sync::Arc,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use canvas_engine::Home;
use canvas_gateway::{Client, OpenSite, Web};
use canvas_model::*;
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request, Response};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
const NO_PROGRAM: &str = "/nonexistent";

pub fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// A request's headers.
pub type Who = Vec<(&'static str, String)>;
pub const NOBODY: &Who = &Vec::new();

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if it is none.
    pub json: Value,
}

pub struct Bench {
    pub home: Home,
    pub address: SocketAddr,
    /// The connection that holds the port open.
    pub holder: Option<Client>,
    engine: Option<JoinHandle<()>>,
    _folder: tempfile::TempDir,
}

impl Bench {
    pub fn new() -> Self {
        let mut bench = Self::unserved("");
        bench.serve(None);
        bench
    }

    pub fn unserved(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (home, address) = (Home::at(&folder.path().join("home")), ([127, 0, 0, 1], 0).into());
        home.create().unwrap();
        std::fs::write(home.settings(), settings).unwrap();
        let mut bench = Self { home, address, holder: None, engine: None, _folder: folder };
        bench.start();
        bench
    }

    fn start(&mut self) {
        let (home, its_home) = (self.home.clone(), self.home.clone());
        let open: OpenSite = Arc::new(move |engine, port| canvas_web::serve(engine, &home, NO_PROGRAM.as_ref(), &port));
        let web = Some(Web { open, port: None });
        let serve = move || canvas_gateway::serve_all(&its_home, Default::default(), Default::default(), web).unwrap();
        self.engine = Some(std::thread::spawn(serve));
        until("the engine", || canvas_gateway::is_running(&self.home).then_some(()));
    }

    /// At the port that it had before, if it had one.
    pub fn serve(&mut self, public_url: Option<&str>) {
        let (mut client, public_url) = (self.client(), public_url.map(String::from));
        let order = Command::Sharing(SharingOrder::Serve(WebPort { address: self.address, public_url }));
        let reply = until("the port", || client.call(order.clone()).ok());
        let Reply::Sharing(SharingReply::Serving { address, .. }) = reply else { panic!("{reply:?}") };
        (self.address, self.holder) = (address, Some(client));
    }

    pub fn restart(&mut self) {
        self.holder = None;
        canvas_gateway::stop(&self.home).unwrap();
        self.engine.take().unwrap().join().unwrap();
        self.start();
    }

    pub fn client(&self) -> Client {
        Client::for_calls(&self.home, Path::new(NO_PROGRAM)).unwrap()
    }

    pub fn order(&self, order: SharingOrder) -> anyhow::Result<Option<SharingReply>> {
        let reply = self.client().call(Command::Sharing(order))?;
        Ok(if let Reply::Sharing(reply) = reply { Some(reply) } else { None })
    }

    /// Returns what undoes it.
    pub fn arrange(&self, steps: Vec<Step>) -> Vec<Step> {
        match self.client().call(Command::Arrange { steps, by: Actor::Owner }).unwrap() {
            Reply::Arranged(arranged) => arranged.undo,
            other => panic!("{other:?}"),
        }
    }

    fn key(&self, name: &str, holder: KeyHolder) -> Who {
        match self.order(SharingOrder::AddKey { name: name.into(), holder }).unwrap() {
            Some(SharingReply::Key { token, .. }) => vec![("authorization", format!("Bearer {token}"))],
            other => panic!("{other:?}"),
        }
    }

    pub fn agent(&self, name: &str) -> Who {
        self.key(name, KeyHolder::Agent(name.into()))
    }

    pub fn person(&self, name: &str, clearance: Clearance, agent: &str) -> Who {
        self.key(name, KeyHolder::Person([(agent.into(), clearance)].into()))
    }

    pub fn try_link(&self, board: &str, scope: Scope, expires: Option<i64>) -> anyhow::Result<Link> {
        match self.order(SharingOrder::Share { board: board.into(), scope, expires })? {
            Some(SharingReply::Link { share, url }) => {
                let token = url.rsplit('/').next().unwrap().to_owned();
                let (page, api) = (format!("/share/{token}"), format!("/api/public/canvas/{token}"));
                Ok(Link { id: share.id, url, token, page, api })
            }
            other => panic!("{other:?}"),
        }
    }

    pub fn link(&self, board: &str, scope: Scope) -> Link {
        self.try_link(board, scope, None).unwrap()
    }

    pub fn brief_link(&self, board: &str) -> Link {
        let soon = || Some(jiff::Timestamp::now().as_millisecond() + 1500);
        until("a link", || self.try_link(board, Scope::Public, soon()).ok())
    }

    pub fn revoke(&self, link: &Link) {
        self.order(SharingOrder::Revoke(link.id.clone())).unwrap();
    }

    pub fn begin(&self, who: &Who, method: &str, path: &str, body: &str) -> Response<ureq::Body> {
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let request = Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = who.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let client = config.timeout_global(Some(PATIENCE)).build().new_agent();
        match method {
            "GET" | "DELETE" => client.run(request.body(()).unwrap()),
            _ => client.run(request.body(body).unwrap()),
        }
        .unwrap()
    }

    pub fn send(&self, who: &Who, method: &str, path: &str, body: impl ToString) -> Answer {
        let ((parts, body), mut bytes) = (self.begin(who, method, path, &body.to_string()).into_parts(), Vec::new());
        body.into_reader().read_to_end(&mut bytes).unwrap();
        let (text, json) = (String::from_utf8_lossy(&bytes).into(), serde_json::from_slice(&bytes).unwrap_or_default());
        Answer { status: parts.status.as_u16(), headers: parts.headers, text, json }
    }

    pub fn get(&self, who: &Who, path: &str) -> Answer {
        self.send(who, "GET", path, "")
    }

    /// Writes a board of the agent `ci`.
    pub fn put(&self, who: &Who, canvas: &str, board: Value) -> Value {
        let answer = self.send(who, "PUT", &format!("/api/agents/ci/canvas/{canvas}"), board);
        assert_eq!(answer.status, 200, "{}", answer.text);
        answer.json
    }

    pub fn submit(&self, who: &Who, path: &str, fields: &str) -> Answer {
        let form = vec![("content-type", "application/x-www-form-urlencoded".into())];
        self.send(&[form, who.clone()].concat(), "POST", path, fields)
    }

    /// Trades a key for a cookie.
    pub fn sign_in(&self, who: &Who) -> Who {
        let answer = self.submit(NOBODY, "/", &format!("key={}", key_of(who)));
        vec![("cookie", answer.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().into())]
    }

    pub fn audit(&self) -> Vec<Value> {
        let Some(SharingReply::Audit(entries)) = self.order(SharingOrder::Audit(100)).unwrap() else { panic!() };
        entries.iter().map(|entry| json!([entry.by, entry.deed, entry.subject])).collect()
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.holder = None;
        canvas_gateway::stop(&self.home).ok();
    }
}

pub fn key_of(who: &Who) -> &str {
    who[0].1.strip_prefix("Bearer ").unwrap()
}

pub struct Link {
    pub id: String,
    pub url: String,
    pub token: String,
    /// The paths that it opens.
    pub page: String,
    pub api: String,
}
