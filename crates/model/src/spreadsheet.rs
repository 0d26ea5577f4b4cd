/// Whether a spreadsheet may run a cell that begins with this text as a formula.
pub fn starts_formula(text: &str) -> bool {
    let is_skipped =
        |letter: char| letter.is_whitespace() || letter.is_control() || "\"\u{feff}\u{200b}".contains(letter);
    text.trim_start_matches(is_skipped).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}
