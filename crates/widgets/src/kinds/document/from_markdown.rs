//! Writes Markdown as HTML, so that it and the kit's markup in it are read as one.

use pulldown_cmark::{Alignment, BlockQuoteKind, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::{sanitise, tidy::Tidy};

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_GFM);

/// Returns whether the source can be exported as it is: with no HTML, and no link that could run something.
pub fn write(source: &str, tidy: &mut Tidy) -> bool {
    let mut events = Parser::new_ext(source, OPTIONS).into_offset_iter();
    let (mut open, mut is_plain) = (Vec::new(), true);
    let (mut alignments, mut column, mut in_head) = (Vec::new(), 0, false);
    let value = |text: &str| text.replace('&', "&amp;");
    let mut footnote: Option<String> = None;
    while let Some((event, range)) = events.next() {
        // A footnote's label goes within its first paragraph.
        if let Some(label) = footnote.take_if(|_| event != Event::Start(Tag::Paragraph)) {
            tidy.text(&format!("[{label}] "));
        }
        match event {
            Event::Start(Tag::HtmlBlock) => {
                is_plain = false;
                tidy.markup(&text_within(&mut events));
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                is_plain &= is_inert(&dest_url) || dest_url.starts_with("data:image/png;base64,");
                tidy.open("img", &[("src", &value(&dest_url)), ("alt", &value(&text_within(&mut events)))]);
            }
            Event::Start(tag) => {
                let (name, attributes) = match tag {
                    Tag::Heading { level, .. } => (["h1", "h2", "h3", "h4", "h5", "h6"][level as usize - 1], vec![]),
                    Tag::BlockQuote(None) => ("blockquote", vec![]),
                    Tag::BlockQuote(Some(kind)) => ("div", vec![("class", format!("ck-callout {}", tone(kind)))]),
                    Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                        let language = info.split_whitespace().next().unwrap_or_default();
                        let starts_line = range.start == 0 || source[..range.start].ends_with(['\n', '\r']);
                        is_plain &= is_closed(&source[range.clone()]);
                        let is_figure = starts_line && source[range].starts_with(['`', '~']);
                        ("pre", vec![("lang", value(language)), ("data-figure", is_figure.to_string())])
                    }
                    Tag::CodeBlock(CodeBlockKind::Indented) => ("pre", vec![]),
                    Tag::List(Some(start)) => ("ol", vec![("start", start.to_string())]),
                    Tag::List(None) => ("ul", vec![]),
                    Tag::Item => ("li", vec![]),
                    Tag::Table(of_columns) => {
                        alignments = of_columns;
                        ("table", vec![])
                    }
                    Tag::TableHead | Tag::TableRow => {
                        (column, in_head) = (0, tag == Tag::TableHead);
                        ("tr", vec![])
                    }
                    Tag::TableCell => {
                        column += 1;
                        let align = match alignments.get(column - 1) {
                            Some(Alignment::Center) => vec![("align", "center".into())],
                            Some(Alignment::Right) => vec![("align", "right".into())],
                            _ => vec![],
                        };
                        (if in_head { "th" } else { "td" }, align)
                    }
                    Tag::FootnoteDefinition(label) => {
                        footnote = Some(label.into_string());
                        ("div", vec![("class", "ck-small ck-muted".into())])
                    }
                    Tag::Emphasis => ("em", vec![]),
                    Tag::Strong => ("strong", vec![]),
                    Tag::Strikethrough => ("s", vec![]),
                    Tag::Link { dest_url, .. } => {
                        is_plain &= is_inert(&dest_url);
                        sanitise::objection(&("href", &dest_url)).into_iter().for_each(|problem| tidy.note(problem));
                        ("a", vec![("href", value(&dest_url))])
                    }
                    _ => ("p", vec![]),
                };
                tidy.open(name, &Vec::from_iter(attributes.iter().map(|(key, value)| (*key, value.as_str()))));
                open.push(name);
            }
            Event::End(_) => tidy.close(open.pop().unwrap_or_default()),
            Event::Text(text) => tidy.text(&text),
            Event::Code(code) => {
                tidy.open("code", &[]);
                tidy.text(&code);
                tidy.close("code");
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                is_plain = false;
                tidy.markup(&html);
            }
            Event::FootnoteReference(label) => {
                tidy.open("sup", &[]);
                tidy.text(&format!("[{label}]"));
                tidy.close("sup");
            }
            Event::HardBreak => tidy.open("br", &[]),
            Event::Rule => tidy.open("hr", &[]),
            Event::TaskListMarker(done) => tidy.open("input", if done { &[("checked", "")] } else { &[] }),
            _ => tidy.text(" "),
        }
    }
    is_plain
}

/// Takes the events up to the end of the element that has just started.
fn text_within<'a, Range>(events: &mut impl Iterator<Item = (Event<'a>, Range)>) -> String {
    let (mut text, mut depth) = (String::new(), 1);
    for (event, _) in events {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => text += &part,
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::Start(Tag::Image { .. }) => depth += 1,
            Event::End(TagEnd::Image | TagEnd::HtmlBlock) if depth == 1 => break,
            Event::End(TagEnd::Image) => depth -= 1,
            _ => {}
        }
    }
    text
}

/// A fence that is left open would swallow whatever is exported after it.
fn is_closed(fenced: &str) -> bool {
    let fenced = fenced.trim();
    let opener = &fenced[..fenced.len() - fenced.trim_start_matches(['`', '~']).len()];
    let last = fenced.rsplit_once('\n').map_or("", |(_, last)| last.trim_start_matches([' ', '>']));
    last == opener
}

fn is_inert(address: &str) -> bool {
    sanitise::is_web_address(address) || address.starts_with("mailto:") || !address.contains([':', '&'])
}

fn tone(alert: BlockQuoteKind) -> &'static str {
    match alert {
        BlockQuoteKind::Note | BlockQuoteKind::Important => "ck-info",
        BlockQuoteKind::Tip => "ck-success",
        BlockQuoteKind::Warning => "ck-warning",
        BlockQuoteKind::Caution => "ck-danger",
    }
}
