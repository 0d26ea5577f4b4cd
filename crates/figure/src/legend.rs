//! What each line and mark means.

use canvas_export::{Sheet, Words, markup::moved};
use egui::{Pos2, Vec2, pos2, vec2};

use crate::{
    Episode,
    crop::Crop,
    ink::{self, ELSEWHERE, PENS, Pen, REFERENCE},
    plan,
};

/// In ems.
const LINE_SAMPLE: f32 = 2.1;
const HALF_LINE: f32 = 0.61;
const SPACE: f32 = 0.4;
const BETWEEN: f32 = 0.9;

/// A sample and its words, with its corner at (0, 0).
pub struct Key {
    pub markup: String,
    pub size: Vec2,
}

pub struct Legend<'a> {
    pub sheet: &'a mut Sheet,
    pub episode: &'a Episode,
    pub width: f32,
    pub em: f32,
    /// The keys stand one under another, so their words line up.
    pub is_list: bool,
}

impl Legend<'_> {
    pub fn of_walk(&mut self, index: usize) -> Key {
        let (walk, pen, em) = (&self.episode.walks[index], PENS[index], self.em);
        let outcome = format!(" ({})", walk.outcome(&self.episode.sources[walk.source]));
        let words = self.words(&walk.label, &outcome);
        self.key(LINE_SAMPLE, sample(pen, em), &words)
    }

    /// All but the agents'.
    pub fn of_task(&mut self, crop: &Crop) -> Vec<Key> {
        let (episode, em) = (self.episode, self.em);
        let middle = |width: f32| pos2(width / 2.0, HALF_LINE) * em;
        let mut entries = vec![(1.0, ink::start(middle(1.0), em), "Start".to_owned())];
        let is_hidden =
            |end| episode.goals.iter().any(|goal| crop.project(*goal).distance(crop.project(end)) < 0.3 * em);
        if episode.walks.iter().any(|walk| !is_hidden(walk.end())) {
            let color = if episode.walks.len() == 1 { PENS[0].color } else { ink::MUTED };
            entries.push((0.6, ink::end(middle(0.6), color, em), "End".into()));
        }
        if !episode.goals.is_empty() {
            entries.push((1.5, ink::goal(middle(1.5) + vec2(0.0, 0.06 * em), em), "Goal".into()));
        }
        if let Some(radius) = episode.goal_radius.filter(|_| plan::ring_radius(episode, crop, em).is_some()) {
            let name = format!("{} m radius", (radius * 100.0).round() / 100.0);
            entries.push((1.1, ink::goal_ring(middle(1.1), 0.5 * em, em), name));
        }
        entries.extend(episode.reference.iter().map(|line| (LINE_SAMPLE, sample(REFERENCE, em), line.name.into())));
        if episode.lines().flatten().any(|place| !episode.is_on_storey(*place)) {
            entries.push((LINE_SAMPLE, ink::faint(&sample(ELSEWHERE, em)), "On another level".into()));
        }
        let key = |(width, mark, name): (f32, String, String)| {
            let words = self.words("", &name);
            self.key(width, mark, &words)
        };
        entries.into_iter().map(key).collect()
    }

    fn words(&mut self, strong: &str, plain: &str) -> Words {
        self.sheet.words(strong, plain, ink::TEXT, self.width - (LINE_SAMPLE + SPACE) * self.em)
    }

    fn key(&self, width: f32, sample: String, words: &Words) -> Key {
        let room = if self.is_list { LINE_SAMPLE } else { width };
        let (sample, indent) =
            (moved(pos2((room - width) / 2.0 * self.em, 0.0), &sample), vec2((room + SPACE) * self.em, 0.0));
        Key { markup: sample + &words.at(indent.to_pos2()), size: words.size + indent }
    }
}

fn sample(pen: Pen, em: f32) -> String {
    let ends = [0.3, LINE_SAMPLE - 0.2].map(|x| pos2(x, HALF_LINE) * em);
    pen.halo(&ends, em) + &pen.line(&ends, em)
}

/// In rows no wider than `width`. A group shares the row of the one before only if all of it fits there.
pub fn flow(groups: [&[Key]; 2], width: f32, em: f32) -> Key {
    let (mut markup, mut next, mut bottom) = (String::new(), Pos2::ZERO, 0.0_f32);
    for group in groups {
        let whole = group.iter().map(|key| key.size.x + BETWEEN * em).sum::<f32>() - BETWEEN * em;
        for (index, key) in group.iter().enumerate() {
            if next.x > 0.0 && next.x + if index == 0 { whole } else { key.size.x } > width {
                next = pos2(0.0, bottom + 0.25 * em);
            }
            markup += &moved(next, &key.markup);
            (next.x, bottom) = (next.x + key.size.x + BETWEEN * em, bottom.max(next.y + key.size.y));
        }
    }
    Key { markup, size: vec2(width, bottom) }
}
