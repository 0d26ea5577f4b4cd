//! The pages' markup. Every text that a person or an agent wrote goes through `escaped`.

use canvas_engine::sharing::Summary;
use canvas_export::escaped;
use canvas_model::{PlacedBoard, Theme};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::assets::VERSION;

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Without a theme, it follows the browser's.
pub(super) fn document(title: &str, theme: Option<Theme>, has_form: bool, body: &str) -> String {
    let theme = theme.map_or("auto", |theme| if theme == Theme::Dark { "dark" } else { "light" });
    // Under `no-referrer`, a browser would give a form's origin as null. Other sites get nothing either way.
    let referrer = if has_form { "same-origin" } else { "no-referrer" };
    let (title, version) = (escaped(title), *VERSION);
    format!(
        r#"<!doctype html>
<html lang="en" data-theme="{theme}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="referrer" content="{referrer}">
<title>{title}</title><link rel="icon" href="data:,"><link rel="stylesheet" href="/assets/page.css?{version:x}">
<script src="/assets/page.js?{version:x}" defer></script></head>
<body class="site ac-proportional">{body}</body></html>
"#
    )
}

/// The script puts it into the reader's zone.
fn time(milliseconds: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default();
    format!(r#"<time datetime="{time}">{}</time>"#, time.strftime("%-d %b %Y, %H:%M:%S UTC"))
}

fn bar(person: Option<&str>, controls: &str) -> String {
    let (brand, account) = match person.map(escaped) {
        Some(name) => (
            r#"<a class="site-brand ac-strong" href="/">Agent Canvas</a>"#,
            format!(r#"<form method="post"><span>{name}</span><button>Sign out</button></form>"#),
        ),
        None => (r#"<span class="site-brand ac-strong">Agent Canvas</span>"#, String::new()),
    };
    format!(r#"<nav class="site-bar">{brand}{controls}{account}</nav>"#)
}

/// All that an update replaces. Without `cards`, they could not be drawn.
pub(crate) fn board_part(placed: &PlacedBoard, cards: Option<&str>) -> String {
    let agent = placed.agent.as_deref().map(|agent| format!("<span>By {}</span>", escaped(agent)));
    let updated = (placed.updated > 0).then(|| format!("<span>Updated {}</span>", time(placed.updated)));
    let cards = match cards {
        None => r#"<p class="site-empty">This board cannot be drawn just now.</p>"#,
        Some(_) if placed.shown().is_empty() => r#"<p class="site-empty">There is nothing on this board yet.</p>"#,
        Some(cards) => cards,
    };
    let (title, facts) = (escaped(placed.title()), agent.into_iter().chain(updated).collect::<String>());
    format!(r#"<header class="site-head"><h1 class="ac-strong">{title}</h1><p>{facts}</p></header>{cards}"#)
}

pub(super) fn board(title: &str, part: &str, revision: &str, person: Option<&str>, theme: Theme) -> String {
    let (other, label) = if theme == Theme::Dark { ("light", "Light") } else { ("dark", "Dark") };
    let controls = format!(
        r#"<a class="site-button" href="?theme={other}">{label}</a>
<a class="site-button" href="?format=pdf">PDF</a>"#
    );
    let body = format!(
        r#"{}<div class="site-page"><p id="state" role="status">Reload this page to see changes</p>
<main id="board" data-revision="{revision}">{part}</main></div>"#,
        bar(person, &controls)
    );
    document(title, Some(theme), person.is_some(), &body)
}

pub(super) fn index(person: &str, boards: &[Summary]) -> String {
    let row = |board: &Summary| {
        let (agent, title) = (escaped(board.agent.as_deref().unwrap_or_default()), escaped(&board.title));
        let pin = if board.is_pinned { "<small>Pinned</small>" } else { "" };
        let updated = if board.updated > 0 { time(board.updated) } else { String::new() };
        let id = utf8_percent_encode(&board.id, IN_PATH);
        format!(
            r#"<li><a href="/board/{id}"><b class="ac-strong">{title}{pin}</b><span>{agent}</span>{updated}</a></li>"#
        )
    };
    let list = match boards {
        [] => r#"<p class="site-empty">No board is open to your key yet.</p>"#.into(),
        _ => format!(r#"<ul class="site-list">{}</ul>"#, boards.iter().map(row).collect::<String>()),
    };
    let head = r#"<header class="site-head"><h1 class="ac-strong">Boards</h1></header>"#;
    document("Boards", None, true, &format!(r#"{}<main class="site-page">{head}{list}</main>"#, bar(Some(person), "")))
}
