//! The thread that loads a page and then stands between it and its session.

use std::{
    convert::Infallible,
    io::PipeReader,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, select};
use serde_json::{Value, json};

use crate::{
    INSTALL_HINT, MOST_LIBRARIES, Page, Settings, View,
    devtools::{DevTools, GONE},
    input::Devices,
    process::Process,
    screencast::Screencast,
    session::{Order, Shared},
    site::{self, Site},
};

const MOST_LIBRARY_BYTES: u64 = 16 << 20;
const TICK: Duration = Duration::from_millis(100);
const PING_EVERY: Duration = Duration::from_secs(1);
const PAUSE_AFTER: Duration = Duration::from_secs(2);
const DROPPED: &str = "The page was stopped.";

/// Returns why the page no longer runs.
pub(crate) fn run(
    page: Arc<Page>,
    view: View,
    settings: Settings,
    shared: &Shared,
    orders: &Receiver<Order>,
    lifeline: PipeReader,
) -> Result<Infallible, String> {
    if page.libraries.len() > MOST_LIBRARIES {
        return Err(format!("A page may list at most {MOST_LIBRARIES} libraries."));
    }
    let program = settings.browser.or_else(crate::find).ok_or(INSTALL_HINT)?;
    let name = program.display();
    let (process, commands, replies) =
        Process::start(&program, lifeline).map_err(|error| format!("{name} did not start: {error}."))?;
    let downloads: Vec<_> = (page.libraries.iter().cloned())
        .map(|url| (url, settings.fetcher.clone()))
        .map(|(url, fetcher)| {
            std::thread::spawn(move || Ok((canvas_media::https_url(&url)?, fetcher.fetch(&url, MOST_LIBRARY_BYTES)?)))
        })
        .collect();
    let mut tools = DevTools::attach(commands, replies)
        .map_err(|reason| format!("{name} did not start. {reason} {}", process.complaint()))?;
    let libraries = (downloads.into_iter().filter_map(|download| download.join().ok()))
        .filter_map(|library: Result<_, String>| library.inspect_err(|refusal| shared.report(refusal)).ok());
    tools.call("Runtime.enable", json!({}))?;
    let site = Site::new(&page, libraries.collect(), &view, |source| {
        let script = json!({"expression": source, "sourceURL": "", "persistScript": false});
        tools.call("Runtime.compileScript", script).is_ok_and(|result| result["exceptionDetails"].is_null())
    });
    for (method, params) in [
        ("Fetch.enable", json!({"patterns": [{"urlPattern": "*"}]})),
        ("Page.enable", json!({})),
        ("Log.enable", json!({})),
        ("Inspector.enable", json!({})),
        ("Page.setInterceptFileChooserDialog", json!({"enabled": true})),
        ("Page.addScriptToEvaluateOnNewDocument", json!({"source": site::GUARD})),
        ("Emulation.setFocusEmulationEnabled", json!({"enabled": true})),
    ] {
        tools.call(method, params)?;
    }
    let (screencast, devices) = Default::default();
    let mut driver = Driver { process, tools, site, shared, view, screencast, devices, ping: (None, Instant::now()) };
    driver.apply_view();
    let wanted = Arc::downgrade(&page);
    drop(page);
    driver.tools.send("Page.navigate", json!({"url": site::HOLDER}));
    while wanted.strong_count() > 0 {
        select! {
            recv(driver.tools.messages) -> message => driver.receive(message.or(Err(GONE))?)?,
            recv(orders) -> order => driver.obey(order.or(Err(DROPPED))?),
            default(TICK) => {}
        }
        if let Some(frame) = driver.screencast.next(&mut driver.tools) {
            shared.tell(|sight| sight.frame = Some(frame.into()));
        }
        driver.pause_if_unseen(orders, &wanted)?;
        driver.check_pulse(settings.patience)?;
    }
    Err(DROPPED.into())
}

struct Driver<'a> {
    process: Process,
    tools: DevTools,
    site: Site,
    shared: &'a Shared,
    view: View,
    screencast: Screencast,
    devices: Devices,
    /// The id of the last ping while it is unanswered, and when it was sent.
    ping: (Option<u64>, Instant),
}

impl Driver<'_> {
    fn obey(&mut self, order: Order) {
        match order {
            Order::Look(view) => {
                self.screencast.unseen_since = None;
                if std::mem::replace(&mut self.view, view) != view {
                    self.apply_view();
                }
            }
            Order::Input(input) => self.devices.dispatch(input, self.view.scale, &mut self.tools),
        }
    }

    /// A screencast ignores an emulated device scale, so the tab is sized in device pixels and the holder zooms the page.
    fn apply_view(&mut self) {
        let [width, height] = self.view.pixels();
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.tools.send("Emulation.setDeviceMetricsOverride", metrics);
        let scheme = json!({"name": "prefers-color-scheme", "value": site::scheme(&self.view)});
        self.tools.send("Emulation.setEmulatedMedia", json!({"features": [scheme]}));
        self.tools.send("Runtime.evaluate", json!({"expression": site::show(&self.view), "silent": true}));
    }

    fn receive(&mut self, mut message: Value) -> Result<(), String> {
        if message["id"].as_u64() == self.ping.0 {
            self.ping.0 = None;
        }
        let params = message["params"].take();
        match message["method"].as_str().unwrap_or_default() {
            "Page.screencastFrame" => self.screencast.receive(params),
            "Page.loadEventFired" => {
                self.apply_view();
                self.screencast.restart(&mut self.tools);
            }
            "Fetch.requestPaused" => {
                let (method, reply) = self.site.answer(&params);
                self.tools.send(method, reply);
            }
            "Page.frameNavigated"
                if params["frame"]["name"] == "page" && params["frame"]["unreachableUrl"].is_string() =>
            {
                return Err("The page tried to leave for another address, which an embed may not do.".into());
            }
            "Page.javascriptDialogOpening" => {
                self.tools.send("Page.handleJavaScriptDialog", json!({"accept": false}));
            }
            "Inspector.targetCrashed" => return Err("The page crashed; it may have run out of memory.".into()),
            "Inspector.detached" => return Err(GONE.into()),
            method => problem(method, &params).into_iter().for_each(|problem| self.shared.report(&problem)),
        }
        Ok(())
    }

    /// Stopped processes cost nothing, whatever the page's scripts do.
    fn pause_if_unseen(&mut self, orders: &Receiver<Order>, wanted: &Weak<Page>) -> Result<(), String> {
        if self.screencast.unseen_since.is_some_and(|since| since.elapsed() > PAUSE_AFTER) {
            self.process.set_paused(true);
            self.shared.tell(|sight| sight.was_paused = true);
            let order = loop {
                match orders.recv_timeout(PING_EVERY) {
                    Err(error) if error.is_timeout() && wanted.strong_count() > 0 => {}
                    order => break order.or(Err(DROPPED))?,
                }
            };
            self.process.set_paused(false);
            self.ping.1 = Instant::now();
            self.screencast.unseen_since = Some(Instant::now());
            self.obey(order);
        }
        Ok(())
    }

    fn check_pulse(&mut self, patience: Duration) -> Result<(), String> {
        match self.ping {
            (Some(_), sent) if sent.elapsed() > patience => {
                return Err("The page stopped responding; its script may be in an endless loop.".into());
            }
            (None, sent) if sent.elapsed() > PING_EVERY => {
                self.ping = (Some(self.tools.send("Runtime.evaluate", json!({"expression": "0"}))), Instant::now());
            }
            _ => {}
        }
        Ok(())
    }
}

/// One line on an uncaught exception, a `console.error`, or something that the browser refused.
fn problem(method: &str, params: &Value) -> Option<String> {
    let words = |object: &Value| match (&object["description"], &object["value"]) {
        (Value::String(text), _) | (_, Value::String(text)) => text.lines().next().unwrap_or_default().to_owned(),
        (_, value) => value.to_string(),
    };
    match method {
        "Runtime.exceptionThrown" => {
            let details = &params["exceptionDetails"];
            let (what, line) = (words(&details["exception"]), details["lineNumber"].as_u64().unwrap_or(0) + 1);
            let file = details["url"].as_str().and_then(|url| url.rsplit('/').next());
            Some(file.map_or_else(|| what.clone(), |file| format!("{what} ({file}, line {line})")))
        }
        "Runtime.consoleAPICalled" if params["type"] == "error" => {
            Some(params["args"].as_array()?.iter().map(words).collect::<Vec<_>>().join(" "))
        }
        "Log.entryAdded" if params["entry"]["level"] == "error" => {
            let text = params["entry"]["text"].as_str()?;
            let blocked = text.contains("Content Security Policy").then(|| text.split('\'').nth(1)).flatten();
            Some(match blocked.filter(|url| url.contains("://")) {
                Some(url) => format!("Blocked, as it is not in libraries: {url}"),
                None => text.lines().next()?.into(),
            })
        }
        _ => None,
    }
}
