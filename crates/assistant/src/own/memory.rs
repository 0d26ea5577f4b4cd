//! Notes that outlast a conversation, and finding those that bear on what is said.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use canvas_model::{MemoryNote, Span};
use canvas_store::chat::ChatStore;
use canvas_traces::{Document, Writing};

use crate::{keeper::now, turn::Turn};

const MOST_NOTES: usize = 2000;
const NOTE_CHARACTERS: usize = 500;
const RECALLED: usize = 8;
const LOWEST_SCORE: f64 = 0.08;
/// A note that is not used loses half its weight in this long, down to the floor.
const HALF_LIFE_DAYS: f64 = 30.0;
const FLOOR: f64 = 0.3;
const STOP_WORDS: &str = "a about an and are as at be by can do for from has have how i in is it me my of on or please \
    that the their this to was we what when which with you your";

/// In lower case and without a plural's ending. In scripts that have no spaces, each pair of letters.
pub(super) fn words(text: &str) -> HashSet<String> {
    let mut words = HashSet::new();
    for word in text.to_lowercase().split(|letter: char| !letter.is_alphanumeric()) {
        let letters: Vec<_> = word.chars().collect();
        if letters.iter().any(|letter| ('\u{2e80}'..='\u{d7af}').contains(letter)) {
            words.extend(letters.windows(2.min(letters.len())).map(String::from_iter));
        } else if !word.is_empty() && STOP_WORDS.split(' ').all(|stop| stop != word) {
            words.insert(word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_owned());
        }
    }
    words
}

/// For each text, the cosine between its words and the query's, in which rare words weigh more.
pub(super) fn relevance<'a>(query: &str, texts: impl Iterator<Item = &'a str>) -> Vec<f64> {
    let (query, texts) = (words(query), Vec::from_iter(texts.map(words)));
    let mut holders = HashMap::<_, f64>::new();
    texts.iter().flatten().for_each(|word| *holders.entry(word).or_default() += 1.0);
    // A word that no text has tells none from another.
    let weight =
        |word: &String| holders.get(word).map_or(0.25, |count| (1.0 + texts.len() as f64 / count).ln().powi(2));
    let asked: f64 = query.iter().map(weight).sum();
    let cosine = |text: &HashSet<String>| {
        let shared: f64 = text.intersection(&query).map(weight).sum();
        if shared > 0.0 { shared / (asked * text.iter().map(weight).sum::<f64>()).sqrt() } else { 0.0 }
    };
    texts.iter().map(cosine).collect()
}

/// The notes that bear on the turn's words, as the model is to read them.
pub(super) fn recall(turn: &Turn, parent: &Span) -> Result<String> {
    let query = crate::turn::shorten(&turn.job.words, 4000);
    let (mut span, now) = (Span::retrieval(Some(parent), "memory", &query), now());
    let notes = turn.keeper.state().store.notes()?;
    let scores = relevance(&query, notes.iter().map(|note| note.text.as_str()));
    let score = |(note, relevance): (MemoryNote, f64)| {
        let days = (now - note.used).max(0) as f64 / 86_400_000.0;
        let kept = FLOOR + (1.0 - FLOOR) * 0.5_f64.powf(days / HALF_LIFE_DAYS);
        (if note.is_standing { 1.0 } else { relevance * kept }, note)
    };
    let mut found: Vec<_> =
        notes.into_iter().zip(scores).rev().map(score).filter(|(score, _)| *score >= LOWEST_SCORE).collect();
    found.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    // Standing notes do not crowd the others out.
    let (standing, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|(_, note)| note.is_standing);
    let found: Vec<_> = standing.into_iter().take(RECALLED).chain(others.into_iter().take(RECALLED)).collect();
    {
        let store = &turn.keeper.state().store;
        store.atomically(|| found.iter().try_for_each(|(_, note)| store.use_note(note.id, now)))?;
    }
    let document = |(score, note): &(f64, MemoryNote)| Document {
        id: note.id.to_string(),
        text: note.text.clone(),
        score: Some(*score),
    };
    turn.send(span.set_documents(&Vec::from_iter(found.iter().map(document))).finish().clone());
    let lines: String = found.iter().map(|(_, note)| format!("\n- (note {}) {}", note.id, note.text)).collect();
    Ok(if lines.is_empty() { lines } else { format!("Your notes:{lines}") })
}

/// The same words again renew their note. Returns its id.
pub(super) fn remember(store: &ChatStore, text: &str, is_standing: bool) -> Result<u64> {
    let (text, notes) = (text.split_whitespace().collect::<Vec<_>>().join(" "), store.notes()?);
    ensure!(
        (1..=NOTE_CHARACTERS).contains(&text.chars().count()),
        "note: it must have 1 to {NOTE_CHARACTERS} characters"
    );
    let known = notes.iter().find(|note| note.text.to_lowercase() == text.to_lowercase()).map(|note| note.id);
    ensure!(
        known.is_some() || notes.len() < MOST_NOTES,
        "there are {MOST_NOTES} notes, which is the limit; forget one"
    );
    let id = known.map_or_else(|| store.next_note_id(), Ok)?;
    store.put_note(&MemoryNote { id, text, is_standing, used: now() })?;
    Ok(id)
}

pub(crate) fn forget_note(store: &ChatStore, id: u64) -> Result<()> {
    ensure!(store.notes()?.iter().any(|note| note.id == id), "there is no note {id}");
    Ok(store.remove_note(id)?)
}
