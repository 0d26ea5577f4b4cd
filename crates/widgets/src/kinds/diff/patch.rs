//! Reads hunks, or the text of a unified diff, into numbered lines.

use serde_json::Value;

use crate::{
    cards::{Reader, fields},
    kinds::rows::{
        Texts,
        items::{List, text},
    },
};

const NAMES: &[&str] = &["filename", "file", "path"];
const HUNKS: List = List { names: &["hunks"], options: &["filename", "file", "path", "language"], item: "" };

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    File,
    Hunk,
    /// Such as "new file mode", or a commit's message.
    Note,
    Context,
    Added,
    Removed,
}

pub struct Line {
    pub sort: Sort,
    /// In the old file and the new.
    pub numbers: [Option<u32>; 2],
}

#[derive(Default)]
pub struct Patch {
    pub name: String,
    pub lines: Vec<Line>,
    pub texts: Texts,
    pub added: usize,
    pub removed: usize,
    pub highest_number: u32,
    /// As a unified diff.
    pub source: String,
    /// On each side: the next line's number, and how many more lines the hunk's header promised.
    next: [Option<u32>; 2],
    promised: [u32; 2],
}

impl Patch {
    pub fn read(data: &Value, reader: &mut Reader) -> Result<Self, String> {
        let mut patch = Self { name: fields::text(fields::first(data, NAMES)), ..Self::default() };
        let unified = data.as_str().or(fields::first(data, &["diff", "patch", "text"]).as_str());
        if let Some(unified) = unified.filter(|_| data["hunks"].is_null()) {
            patch.add_unified(unified);
            return Ok(patch);
        }
        let hunks = HUNKS.read(data, reader).map_err(|problem| problem + ", or `diff` the text of a unified diff")?;
        for (index, hunk) in hunks.iter().enumerate() {
            let lines = hunk["lines"].as_array().ok_or_else(|| format!("`hunks[{index}].lines` must be a list"))?;
            let header = text(&hunk["header"]);
            patch.start_hunk(&header);
            patch.source.extend((!header.is_empty()).then(|| format!("{header}\n")));
            for (place, line) in lines.iter().enumerate() {
                let problem =
                    || format!("`hunks[{index}].lines[{place}]` needs `text`, and a `type` of add, remove or context");
                let (sort, words) = match line.as_str() {
                    Some(line) => signed(line),
                    None => typed(line).ok_or_else(problem)?,
                };
                for words in words.strip_suffix('\n').unwrap_or(words).split('\n') {
                    patch.add(sort, words);
                    patch.source.extend([sort.sign(), words, "\n"]);
                }
            }
        }
        Ok(patch)
    }

    fn add_unified(&mut self, unified: &str) {
        self.source = unified.into();
        let lines: Vec<_> = unified.lines().collect();
        let (mut files, mut is_named, mut in_hunk) =
            (0, false, !lines.iter().any(|line| line.starts_with("@@") || line.starts_with("diff --git ")));
        let mut rest = &lines[..];
        while let [line, after @ ..] = rest {
            rest = after;
            // A removed "-- x" before an added "++ y" looks like a file's header, and agents miscount their hunks.
            let is_hunk_next = after.get(1).is_some_and(|line| line.starts_with("@@"));
            let may_be_header = self.promised.contains(&0) || is_hunk_next && self.promised != [1, 1];
            let pair = line.strip_prefix("--- ").zip(after.first().and_then(|next| next.strip_prefix("+++ ")));
            let file = if let Some(paths) = line.strip_prefix("diff --git ") {
                is_named = true;
                Some(paths.rsplit_once(" b/").map_or(paths, |(_, new)| new))
            } else if let Some((old, new)) = pair.filter(|_| may_be_header) {
                rest = &after[1..];
                if std::mem::take(&mut is_named) {
                    continue;
                }
                let path = if new.starts_with("/dev/null") {
                    old.trim_start_matches("a/")
                } else {
                    new.strip_prefix("b/").unwrap_or(new)
                };
                path.split('\t').next()
            } else {
                None
            };
            if let Some(file) = file {
                (files, self.next, self.promised) = (files + 1, [None; 2], [0; 2]);
                in_hunk = !is_named;
                self.add(Sort::File, file);
            } else if line.starts_with("@@") {
                (in_hunk, is_named) = (true, false);
                self.start_hunk(line);
            } else if in_hunk {
                let (sort, words) = signed(line);
                self.add(sort, words);
            } else if !(is_named && line.starts_with("index ")) {
                self.add(Sort::Note, line);
            }
        }
        if self.name.is_empty() && files > 1 {
            self.name = format!("{files} files");
        } else if self.name.is_empty() && self.lines.first().is_some_and(|line| line.sort == Sort::File) {
            self.name = self.texts.get(0).into();
        }
    }

    /// The first line is left out if it only repeats the name.
    pub fn first_shown(&self) -> usize {
        self.lines.first().is_some_and(|line| line.sort == Sort::File && self.texts.get(0) == self.name).into()
    }

    fn start_hunk(&mut self, header: &str) {
        let range = |sign: char| {
            let range = header.split_whitespace().take(3).find_map(|word| word.strip_prefix(sign))?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            start.parse::<u32>().ok().zip(count.parse::<u32>().ok())
        };
        let ranges = ['-', '+'].map(range);
        self.next = ranges.map(|range| range.map(|(start, _)| start));
        self.promised = ranges.map(|range| range.map_or(0, |(_, count)| count));
        if !header.is_empty() || !self.lines.is_empty() {
            self.add(Sort::Hunk, header);
        }
    }

    fn add(&mut self, sort: Sort, words: &str) {
        let mut numbers = [None; 2];
        for (side, own) in [Sort::Removed, Sort::Added].into_iter().enumerate() {
            if sort == own || sort == Sort::Context {
                numbers[side] = self.next[side];
                self.next[side] = self.next[side].and_then(|number| number.checked_add(1));
                self.promised[side] = self.promised[side].saturating_sub(1);
                self.highest_number = self.highest_number.max(numbers[side].unwrap_or(0));
            }
        }
        self.added += usize::from(sort == Sort::Added);
        self.removed += usize::from(sort == Sort::Removed);
        self.lines.push(Line { sort, numbers });
        self.texts.push(words);
    }
}

impl Sort {
    pub fn sign(self) -> &'static str {
        match self {
            Self::Added => "+",
            Self::Removed => "-",
            Self::Context => " ",
            Self::File | Self::Hunk | Self::Note => "",
        }
    }
}

fn signed(line: &str) -> (Sort, &str) {
    match line.split_at_checked(1) {
        Some(("+", rest)) => (Sort::Added, rest),
        Some(("-", rest)) => (Sort::Removed, rest),
        Some((" ", rest)) => (Sort::Context, rest),
        Some(("\\", _)) => (Sort::Note, line),
        _ => (Sort::Context, line),
    }
}

fn typed(line: &Value) -> Option<(Sort, &str)> {
    let sort = match text(fields::first(line, &["type", "kind", "op"])).trim().to_lowercase().as_str() {
        "add" | "added" | "addition" | "insert" | "+" => Sort::Added,
        "remove" | "removed" | "delete" | "deleted" | "deletion" | "del" | "-" => Sort::Removed,
        "context" | "normal" | "unchanged" | "equal" | "" => Sort::Context,
        _ => return None,
    };
    Some((sort, fields::first(line, &["text", "content"]).as_str()?))
}
