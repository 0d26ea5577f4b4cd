//! Boards as Markdown, for a reader with no display.

use canvas_model::{PlacedBoard, WorldId};

use super::Card;

pub fn board_markdown(placed: &PlacedBoard) -> String {
    board_markdown_by(placed, |card, _| card.markdown())
}

/// `write` is given each card, and the world that it follows.
pub fn board_markdown_by(placed: &PlacedBoard, mut write: impl FnMut(&Card, Option<WorldId>) -> String) -> String {
    let shown = placed.shown();
    let cards = shown.iter().map(|shown| (Card::read(&shown.component), shown.world));
    let cards = cards.chain(placed.prompts.iter().map(|prompt| (Card::of_prompt(prompt), None)));
    let mut page = format!("# {}\n", escaped(placed.title()));
    for (card, world) in cards {
        if !card.title.is_empty() {
            page += &format!("\n## {}\n", escaped(&card.title));
        }
        page += &format!("\n{}\n", write(&card, world).trim_end());
    }
    page
}

/// Text as one line of Markdown that reads as the text, in a paragraph, a list or a table's cell.
pub fn escaped(text: &str) -> String {
    let letters: Vec<_> = text.trim().chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    let digits = letters.iter().take_while(|letter| letter.is_ascii_digit()).count();
    let mut line = String::with_capacity(text.len());
    for (index, &letter) in letters.iter().enumerate() {
        let (before, after) = (index.checked_sub(1).map(|index| letters[index]), letters.get(index + 1).copied());
        let is_word = |letter: Option<char>| letter.is_some_and(char::is_alphanumeric);
        let is_special = match letter {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' => true,
            '_' => !(is_word(before) && is_word(after)),
            '&' => letters[index..].iter().take(34).take_while(|next| **next != ' ').any(|next| *next == ';'),
            '#' => before.is_none_or(|before| before == ' ') && after.is_none_or(|after| after == ' ' || after == '#'),
            '>' => index == 0,
            '-' | '+' | '=' => index == 0 && after.is_none_or(|after| after == ' ' || after == letter),
            '.' | ')' => index == digits && digits > 0 && after.is_none_or(|after| after == ' '),
            _ => false,
        };
        line.extend(is_special.then_some('\\').into_iter().chain([letter]));
    }
    line
}

/// A code block that nothing in `code` can end.
pub fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", code.trim_end_matches('\n'))
}

/// The cells are plain text.
pub fn markdown_table<Row: IntoIterator<Item: AsRef<str>>>(
    heads: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    fn line(cells: impl IntoIterator<Item: AsRef<str>>) -> String {
        cells.into_iter().fold("|".to_owned(), |line, cell| line + " " + &escaped(cell.as_ref()) + " |") + "\n"
    }
    let start = line(heads) + "|" + &" --- |".repeat(heads.len()) + "\n";
    rows.into_iter().fold(start, |table, row| table + &line(row))
}
