use std::collections::HashSet;

const MOST: usize = 100;
const LONGEST: usize = 600;

/// Names from a log may hold any character.
pub(crate) fn one_line(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST)].replace(char::is_control, " ")
}

/// What was wrong without stopping the reading, once for each subject and cause.
#[derive(Default)]
pub(crate) struct Warnings {
    told: HashSet<String>,
    fresh: Vec<String>,
}

impl Warnings {
    /// `subject` is a topic, a file of a bag, or empty. Causes that differ only in their numbers count as one.
    pub fn add(&mut self, subject: &str, cause: impl AsRef<str>) {
        let cause = cause.as_ref();
        let key = subject.chars().chain(cause.chars().filter(|letter| !letter.is_ascii_digit())).collect();
        if self.told.len() > MOST || !self.told.insert(key) {
            return;
        }
        let text = match subject {
            _ if self.told.len() > MOST => "there are more warnings than these".into(),
            "" => cause.into(),
            _ => format!("{subject}: {cause}"),
        };
        self.fresh.push(one_line(&text));
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.fresh)
    }
}
