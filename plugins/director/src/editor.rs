//! Chooses whom to show, how, and for how long. Times are in seconds.

use std::collections::BTreeMap;

use crate::news::News;

pub const SHORTEST_SHOT: f64 = 4.0;
pub const LONGEST_SHOT: f64 = 14.0;
/// After this long unseen a live agent is next, or after twice the shortest shot for each agent if that is longer.
pub const PATIENCE: f64 = 40.0;
/// After this, what happened is over, and a cut to it would show nothing.
const NEWS_LASTS: f64 = SHORTEST_SHOT + 1.0;
/// A caption has this long to be read before another replaces it.
const READING: f64 = 2.5;
/// The same words from the same agent count for less, until they have not been heard for this long.
const HABIT: f64 = 20.0;
/// By how much another's news must outweigh that of the one on show.
const MARGIN: f64 = 0.3;
/// A worker's next episode comes within this, and the shot goes on with it.
const CHANGEOVER: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Framing {
    Chase,
    Overview,
    Eye,
    Board,
}

/// A world or a board, as it is at this moment.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The same from one episode to the next.
    pub key: String,
    pub is_live: bool,
    pub is_moving: bool,
    /// Those that it can be shown in. The first is for news.
    pub framings: Vec<Framing>,
    /// Since the last moment.
    pub news: Option<News>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    pub key: String,
    pub framing: Framing,
    pub began: f64,
    /// The latest news of its subject, and since when it has been shown.
    pub news: Option<(News, f64)>,
}

#[derive(Default)]
struct Memory {
    listed: f64,
    shown: f64,
    /// Not yet shown, and when it came.
    news: Option<(News, f64)>,
    /// The words that were last shown, and when they were last heard.
    told: Option<(String, f64)>,
    framings: BTreeMap<Framing, f64>,
}

impl Memory {
    fn urgency(&self) -> f64 {
        self.news.as_ref().map_or(0.0, |(news, _)| news.weight)
    }

    fn hear(&mut self, now: f64, news: Option<&News>) {
        self.listed = now;
        self.news.take_if(|(_, came)| now - *came > NEWS_LASTS);
        self.told.take_if(|(_, heard)| now - *heard > HABIT);
        let Some(mut news) = news.cloned() else { return };
        if let Some((_, heard)) = self.told.as_mut().filter(|(words, _)| *words == news.words) {
            (*heard, news.weight) = (now, news.weight / 3.0);
        }
        if news.weight >= self.urgency() {
            self.news = Some((news, now));
        }
    }

    fn tell(&mut self, now: f64) -> Option<(News, f64)> {
        let (news, _) = self.news.take()?;
        self.told = Some((news.words.clone(), now));
        Some((news, now))
    }
}

pub struct Editor {
    shot: Option<Shot>,
    /// How long the shot is to last if nothing happens.
    length: f64,
    memories: BTreeMap<String, Memory>,
    random: fastrand::Rng,
}

impl Editor {
    pub fn new(seed: u64) -> Self {
        Self { shot: None, length: 0.0, memories: BTreeMap::new(), random: fastrand::Rng::with_seed(seed) }
    }

    /// The shot at this moment, or `None` if there is nothing to show.
    pub fn update(&mut self, now: f64, subjects: &[Subject]) -> Option<&Shot> {
        for subject in subjects {
            let fresh = || Memory { shown: now - LONGEST_SHOT, ..Memory::default() };
            self.memories.entry(subject.key.clone()).or_insert_with(fresh).hear(now, subject.news.as_ref());
        }
        self.memories.retain(|_, memory| now - memory.listed <= CHANGEOVER);
        self.shot.take_if(|shot| !self.memories.contains_key(&shot.key));
        let any_live = subjects.iter().any(|subject| subject.is_live);
        let cast: Vec<_> = subjects.iter().filter(|subject| subject.is_live == any_live).collect();
        let current = self.shot.as_ref().map(|shot| subjects.iter().find(|subject| subject.key == shot.key));
        let next = match current {
            None => self.best(now, &cast),
            Some(None) => None,
            Some(Some(current)) => self.successor(now, current, &cast),
        };
        if let Some(subject) = next {
            self.cut(now, subject);
        }
        let shot = self.shot.as_mut()?;
        let memory = self.memories.get_mut(&shot.key)?;
        memory.shown = now;
        let has_room =
            shot.news.as_ref().is_none_or(|(news, since)| now - since > READING || memory.urgency() > news.weight);
        if has_room && let Some(news) = memory.tell(now) {
            shot.news = Some(news);
            self.length = self.length.max(now - shot.began + READING).min(LONGEST_SHOT);
        }
        Some(shot)
    }

    /// Whom to cut to now, if the shot is to end.
    fn successor<'a>(&self, now: f64, current: &'a Subject, cast: &[&'a Subject]) -> Option<&'a Subject> {
        let shot = self.shot.as_ref()?;
        let age = now - shot.began;
        if age < SHORTEST_SHOT {
            return None;
        }
        let others: Vec<_> = cast.iter().copied().filter(|subject| subject.key != current.key).collect();
        let rival = self.best(now, &others);
        if age >= self.length {
            let stays = rival
                .is_none_or(|rival| current.is_moving && current.is_live && !self.is_wanted(now, rival, cast.len()));
            return if stays { Some(current) } else { rival };
        }
        let fresh = shot.news.as_ref().filter(|(_, since)| now - since < READING).map(|(news, _)| news.weight);
        let cuts_away = |rival: &&Subject| {
            let is_livelier = rival.is_moving && !current.is_moving && fresh.is_none();
            let is_urgent = self.memories[&rival.key].urgency() > fresh.unwrap_or(0.0) + MARGIN;
            rival.is_live && (!current.is_live || is_livelier || is_urgent || self.is_overdue(now, rival, cast.len()))
        };
        let is_lost = || !current.framings.contains(&shot.framing);
        rival.filter(cuts_away).or(is_lost().then_some(current))
    }

    fn is_overdue(&self, now: f64, subject: &Subject, among: usize) -> bool {
        now - self.memories[&subject.key].shown > PATIENCE.max(2.0 * SHORTEST_SHOT * among as f64)
    }

    fn is_wanted(&self, now: f64, subject: &Subject, among: usize) -> bool {
        subject.is_moving || self.memories[&subject.key].urgency() > 0.0 || self.is_overdue(now, subject, among)
    }

    fn best<'a>(&self, now: f64, cast: &[&'a Subject]) -> Option<&'a Subject> {
        let claim = |subject: &Subject| {
            let memory = &self.memories[&subject.key];
            let waited = (now - memory.shown) / PATIENCE;
            match subject.is_live && !self.is_overdue(now, subject, cast.len() + 1) {
                true => memory.urgency() + if subject.is_moving { 0.25 } else { 0.0 } + 0.2 * waited.min(1.0),
                false => 2.0 + waited,
            }
        };
        cast.iter().rev().copied().max_by(|a, b| claim(a).total_cmp(&claim(b)))
    }

    fn cut(&mut self, now: f64, subject: &Subject) {
        let Some(memory) = self.memories.get_mut(&subject.key) else { return };
        let last = self.shot.as_ref().filter(|shot| shot.key == subject.key).map(|shot| shot.framing);
        let is_news = memory.urgency() > MARGIN;
        let mut appeal = |framing: Framing| {
            let rested = memory.framings.get(&framing).map_or(4.0 * PATIENCE, |used| now - used);
            let liking = match framing {
                _ if Some(framing) == last => 0.0,
                Framing::Chase if subject.is_moving => 4.0,
                Framing::Eye if !subject.is_moving => 0.2,
                _ => 1.0,
            };
            liking * rested * (0.7 + 0.6 * self.random.f64())
        };
        // News is shown where it happens, but not in the same way every time.
        let for_news = subject.framings.first().filter(|first| {
            let is_worn =
                memory.framings.get(first).is_some_and(|used| memory.framings.values().all(|other| other <= used));
            is_news && Some(**first) != last && !is_worn
        });
        let appeals = subject.framings.iter().map(|framing| (appeal(*framing), *framing));
        let drawn = appeals.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, framing)| framing);
        let Some(framing) = for_news.copied().or(drawn) else { return };
        memory.framings.insert(framing, now);
        let longest = if framing == Framing::Chase || !subject.is_live { LONGEST_SHOT } else { LONGEST_SHOT * 0.6 };
        self.length = longest * (0.7 + 0.3 * self.random.f64());
        self.shot = Some(Shot { key: subject.key.clone(), framing, began: now, news: memory.tell(now) });
    }
}
