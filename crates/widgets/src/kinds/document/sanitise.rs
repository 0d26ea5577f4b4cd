//! What survives of an agent's HTML.

use std::{collections::HashSet, sync::LazyLock};

use ammonia::Builder;

use super::kit::{CLASSES, Length};

#[rustfmt::skip]
pub const TAGS: &[&str] = &[
    "p", "div", "span", "a", "b", "strong", "i", "em", "code", "pre", "br", "hr", "img", "ul", "ol", "li", "table",
    "thead", "tbody", "tfoot", "tr", "td", "th", "caption", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "s",
    "del", "strike", "u", "ins", "mark", "small", "sub", "sup", "kbd", "samp", "tt", "var", "cite", "q", "abbr", "time",
    "dl", "dt", "dd", "figure", "figcaption", "section", "article", "aside", "header", "footer", "main", "nav",
    "center", "details", "summary", "input",
];
#[rustfmt::skip]
const ATTRIBUTES: &[&str] = &[
    "class", "style", "href", "data-src", "alt", "width", "align", "colspan", "rowspan", "start", "lang", "checked",
    "data-figure",
];
const LONGEST_LINK: usize = 4096;

static SANITISER: LazyLock<Builder> = LazyLock::new(|| {
    let mut builder = Builder::empty();
    builder
        .add_tags(TAGS)
        .generic_attributes(ATTRIBUTES.iter().copied().collect())
        .url_schemes(HashSet::from(["http", "https"]))
        .link_rel(None)
        .attribute_filter(|_, name, value| match name {
            "class" => Some(Vec::from_iter(CLASSES.iter().copied().filter(|class| has(value, class))).join(" ").into()),
            "style" => {
                Some(Vec::from_iter(value.split(';').filter(|rule| width_rule(rule).is_some())).join(";").into())
            }
            "href" => is_web_address(value).then(|| value.into()),
            _ => Some(value.into()),
        });
    builder
});

pub fn clean(html: &str) -> String {
    SANITISER.clean(html).to_string()
}

fn has(classes: &str, class: &str) -> bool {
    classes.split_ascii_whitespace().any(|known| known == class)
}

pub fn is_web_address(address: &str) -> bool {
    let starts = |scheme: &str| address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    (starts("https://") || starts("http://")) && address.len() <= LONGEST_LINK && !address.contains(char::is_control)
}

/// The length in a `width` or `max-width` declaration. Nothing is ever wider than its room, so they mean the same.
pub fn width_rule(rule: &str) -> Option<Length> {
    let (property, value) = rule.split_once(':')?;
    let is_width = ["width", "max-width"].iter().any(|name| property.trim().eq_ignore_ascii_case(name));
    is_width.then(|| Length::parse(value))?
}

/// What an agent is told of an attribute that will not do what it meant.
pub fn objection((name, value): &(&str, &str)) -> Option<String> {
    match name.to_ascii_lowercase().as_str() {
        "class" if value.split_ascii_whitespace().any(|class| !CLASSES.contains(&class)) => {
            Some(format!("Classes outside the design kit were dropped. The kit has: {}", CLASSES.join(" ")))
        }
        "style" if value.split(';').any(|rule| !rule.trim().is_empty() && width_rule(rule).is_none()) => {
            Some("Styles were dropped, except width and max-width in px or %".into())
        }
        "href" if !is_web_address(value) => Some("A link that is not http or https is drawn as plain text".into()),
        name if name.starts_with("on") => Some("Event handlers were dropped: for scripts, use an embed".into()),
        _ => None,
    }
}
