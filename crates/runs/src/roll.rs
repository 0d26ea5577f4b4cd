//! Decides which note stands for each episode.

use std::collections::HashMap;

use canvas_model::EpisodeKey;

use crate::{Episode, News, Summary};

#[derive(Default)]
pub(crate) struct Roll {
    places: HashMap<EpisodeKey, usize>,
    /// The key under which each recording that is not finished was last noted.
    begun: HashMap<String, EpisodeKey>,
    /// By index and id.
    scenes: HashMap<(usize, String), String>,
    namesakes: HashMap<EpisodeKey, usize>,
}

impl Roll {
    pub fn add(&mut self, mut episode: Episode, summary: &mut Summary, news: &mut News) {
        let Summary { episodes, superseded, .. } = summary;
        episode.positions.shrink_to_fit();
        episode.actions.shrink_to_fit();
        self.share_scene(&mut episode, episodes, news);
        self.number(&mut episode, episodes);
        let key = episode.key();
        match (self.places.get(&key).copied(), self.vacate(&episode, episodes)) {
            (None, vacant) => {
                let place = vacant.unwrap_or(episodes.len());
                self.places.insert(key, place);
                news.episodes.push(place);
                if vacant.is_some() { episodes[place] = episode } else { episodes.push(episode) }
            }
            (Some(place), vacant) => {
                let standing = &mut episodes[place];
                let is_update = episode.started.is_some() && episode.started == standing.started;
                if is_update || episode.outranks(standing) {
                    std::mem::swap(&mut episode, standing);
                    news.episodes.push(place);
                }
                if !is_update && !episode.is_unfinished() {
                    superseded.push(episode);
                }
                if let Some(vacant) = vacant {
                    episodes.swap_remove(vacant);
                    self.places.extend(episodes.get(vacant).map(|moved| (moved.key(), vacant)));
                    news.is_fresh = true;
                }
            }
        }
    }

    /// An episode that was listed without its scene learns it only by being played.
    fn share_scene(&mut self, episode: &mut Episode, episodes: &mut [Episode], news: &mut News) {
        let Some(index) = episode.index else { return };
        let known = self.scenes.entry((index, episode.episode_id.clone())).or_insert_with(|| episode.scene.clone());
        if episode.scene.is_empty() {
            episode.scene.clone_from(known);
        } else if known.is_empty() {
            known.clone_from(&episode.scene);
            if let Some(place) = self.places.remove(&EpisodeKey { scene: String::new(), ..episode.key() }) {
                episodes[place].scene.clone_from(known);
                self.places.insert(episode.key(), place);
                news.episodes.push(place);
            }
        }
    }

    fn number(&mut self, episode: &mut Episode, episodes: &[Episode]) {
        let twin = self.places.get(&episode.key()).map(|&place| &episodes[place]);
        let is_another = twin.is_some_and(|twin| !twin.is_unfinished() && twin.recording != episode.recording);
        if episode.has_default_id && is_another && !episode.is_unfinished() {
            let count = self.namesakes.entry(episode.key()).or_insert(1);
            *count += 1;
            episode.episode_id += &format!(" ({count})");
        }
    }

    /// A scene that has no name is known by its mesh, so an episode's first note can have another key than its last.
    /// Frees the place of such a note.
    fn vacate(&mut self, episode: &Episode, episodes: &[Episode]) -> Option<usize> {
        let recording = episode.recording.clone()?;
        let earlier = if episode.is_unfinished() {
            self.begun.insert(recording, episode.key())
        } else {
            self.begun.remove(&recording)
        };
        let earlier = earlier.filter(|earlier| *earlier != episode.key())?;
        (episodes[*self.places.get(&earlier)?].recording == episode.recording).then(|| self.places.remove(&earlier))?
    }
}
