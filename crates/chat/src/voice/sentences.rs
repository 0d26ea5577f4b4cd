//! What of an answer is read aloud.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Longer code is no name.
const LONGEST_NAME: usize = 32;
/// A speech server takes only so much at once, and prose can lack full stops.
const LONGEST_SENTENCE: usize = 400;
const ABBREVIATIONS: [&str; 9] = ["e.g.", "i.e.", "vs.", "etc.", "Dr.", "Mr.", "Ms.", "Mrs.", "approx."];

/// The prose, without its markup, code, tables, images and addresses. More Markdown changes only the last sentence.
pub fn sentences(markdown: &str) -> Vec<String> {
    let (mut all, mut block, mut unspoken) = (Vec::new(), String::new(), 0);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_) | Tag::Image { .. }) => unspoken += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Table | TagEnd::Image) => unspoken -= 1,
            _ if unspoken > 0 => {}
            Event::Text(text) => block += &text,
            Event::Code(code) if is_name(&code) => block += &code,
            Event::SoftBreak | Event::HardBreak => block.push(' '),
            Event::Start(Tag::Item) | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) => {
                split(&std::mem::take(&mut block), &mut all);
            }
            _ => {}
        }
    }
    all
}

fn is_name(code: &str) -> bool {
    code.len() <= LONGEST_NAME && code.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
}

fn split(block: &str, all: &mut Vec<String>) {
    // A table whose second line is yet to come.
    if block.starts_with('|') {
        return;
    }
    // Marks whose other halves are yet to come.
    let plain = block.replace(['*', '`', '~', '[', ']'], "");
    let words = plain.split_whitespace().filter(|word| !word.contains("://"));
    let mut sentence = String::new();
    let mut finish = |sentence: &mut String| {
        let whole = std::mem::take(sentence).replace('_', " ");
        all.extend(whole.contains(char::is_alphanumeric).then(|| whole.trim().to_owned()));
    };
    for word in words {
        for piece in word.split_inclusive(['。', '！', '？']) {
            sentence += piece;
            let bare = piece.trim_start_matches('(').trim_end_matches(['"', '”', '’', ')']);
            let is_end = bare.ends_with(['.', '!', '?', '。', '！', '？']) && !ABBREVIATIONS.contains(&bare);
            if is_end || sentence.len() > LONGEST_SENTENCE {
                finish(&mut sentence);
            }
        }
        sentence.push(' ');
    }
    finish(&mut sentence);
}
