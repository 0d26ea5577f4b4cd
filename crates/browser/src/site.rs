//! All that the browser can load: a holder of ours, the page in a sandboxed frame within it, and its libraries.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use url::Url;

use crate::{Page, View};

/// A frame cannot go where its holder's policy forbids, whereas a tab can go anywhere, `mailto:` included.
pub(crate) const HOLDER: &str = "https://embed.invalid/";
const HOLDER_POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
                             frame-src https://embed.invalid/html";
/// Runs first in every frame.
pub(crate) const GUARD: &str = include_str!("guard.js");

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";
const HTML: &str = "text/html; charset=utf-8";

pub(crate) struct Site {
    /// By address: the media type and the body.
    files: HashMap<String, (&'static str, Vec<u8>)>,
    policy: String,
}

impl Site {
    /// `is_classic` says whether a source compiles as a classic script. Any other is run as a module.
    pub fn new(
        page: &Page,
        libraries: Vec<(Url, Vec<u8>)>,
        view: &View,
        mut is_classic: impl FnMut(&str) -> bool,
    ) -> Self {
        let (mut files, mut head, mut tail, mut sources) =
            (HashMap::new(), String::new(), String::new(), String::new());
        for (url, body) in libraries {
            let (kind, quoted) = (media_type(&url), url.as_str().replace('&', "&amp;").replace('"', "&quot;"));
            match kind {
                STYLE => head += &format!(r#"<link rel=stylesheet crossorigin href="{quoted}">"#),
                SCRIPT if is_classic(&String::from_utf8_lossy(&body)) => {
                    head += &format!(r#"<script crossorigin src="{quoted}"></script>"#);
                }
                // After the HTML, which may hold an import map.
                SCRIPT => tail += &format!(r#"<script type=module src="{quoted}"></script>"#),
                _ => {}
            }
            sources += &format!(" {}", url[..url::Position::AfterPath].replace(';', "%3B").replace(',', "%2C"));
            files.insert(url.into(), (kind, body));
        }
        if is_classic(&page.js) {
            head += &format!("<script defer crossorigin src={HOLDER}js></script>");
        } else {
            tail += &format!("<script type=module src={HOLDER}js></script>");
        }
        // All on the first line, so that errors give the HTML's own line numbers.
        let document = format!(
            "<!doctype html><style id=canvas-theme>{}</style><link rel=stylesheet href={HOLDER}base>{head}\
             <link rel=stylesheet href={HOLDER}css><body>{}{tail}",
            theme(view),
            page.html
        );
        for (name, kind, body) in [
            ("", HTML, include_str!("holder.html").replace("/*SHOW*/", &show(view))),
            ("html", HTML, document),
            ("base", STYLE, include_str!("base.css").into()),
            ("css", STYLE, page.css.clone()),
            ("js", SCRIPT, page.js.clone()),
        ] {
            files.insert(format!("{HOLDER}{name}"), (kind, body.into_bytes()));
        }
        let policy = format!(
            "sandbox allow-scripts; frame-src 'none'; object-src 'none'; form-action 'none'; \
             default-src 'unsafe-inline' 'unsafe-eval' data: blob: {HOLDER}base {HOLDER}css {HOLDER}js{sources}"
        );
        Self { files, policy }
    }

    /// The command that answers a paused request. None is ever let through.
    pub fn answer(&self, paused: &Value) -> (&'static str, Value) {
        let (id, url) = (&paused["requestId"], paused["request"]["url"].as_str().unwrap_or_default());
        let Some((kind, body)) = self.files.get(url) else {
            return ("Fetch.failRequest", json!({"requestId": id, "errorReason": "BlockedByClient"}));
        };
        let headers = [
            ("Content-Type", *kind),
            ("Content-Security-Policy", if url == HOLDER { HOLDER_POLICY } else { &self.policy }),
            ("Access-Control-Allow-Origin", "*"),
            ("X-DNS-Prefetch-Control", "off"),
        ];
        let (headers, body) =
            (headers.map(|(name, value)| json!({"name": name, "value": value})), BASE64_STANDARD.encode(body));
        (
            "Fetch.fulfillRequest",
            json!({"requestId": id, "responseCode": 200, "responseHeaders": headers, "body": body}),
        )
    }
}

/// Scripts often have no extension: `https://cdn.jsdelivr.net/npm/d3@7`.
fn media_type(url: &Url) -> &'static str {
    match url.path().rsplit(['.', '/']).next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "css" | "css2" => STYLE,
        "json" | "geojson" | "topojson" => "application/json",
        "wasm" => "application/wasm",
        "svg" => "image/svg+xml",
        "png" | "jpg" | "jpeg" | "gif" | "webp" | "woff" | "woff2" | "ttf" | "otf" | "csv" | "tsv" | "txt" | "glb"
        | "gltf" | "bin" => "application/octet-stream",
        _ => SCRIPT,
    }
}

pub(crate) fn scheme(view: &View) -> &'static str {
    if view.theme.dark { "dark" } else { "light" }
}

fn theme(view: &View) -> String {
    let crate::Theme { background, text, muted, accent, .. } = view.theme;
    let colors = [("background", background), ("text", text), ("muted", muted), ("accent", accent)]
        .map(|(name, [red, green, blue])| format!("--canvas-{name}:#{red:02x}{green:02x}{blue:02x};"));
    format!(":where(html){{{}color-scheme:{}}}", colors.concat(), scheme(view))
}

/// A script that has the holder show the page in this view.
pub(crate) fn show(view: &View) -> String {
    format!("show({}, {})", view.scale, json!(theme(view)))
}
