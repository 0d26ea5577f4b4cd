//! The one board that all agents share. A card's id is `agent/skill`, so each reaches only its own.

use anyhow::{Result, ensure};
use canvas_model::*;

use crate::{canvas::Canvas, writes::stamp};

impl Canvas {
    pub(super) fn publish_on_today(&mut self, agent: &str, component: Component) -> Result<Body> {
        let (skills, most) = (self.skills_of(agent), limits::CARDS_ON_TODAY);
        let existed = skills.contains(&component.id);
        ensure!(
            existed || skills.len() < most,
            "this agent already has {most} cards on Today; reuse a skill_id, or call delete_skill_output"
        );
        let title = if component.title.is_empty() { &component.id } else { &component.title };
        let title: String = title.chars().take(limits::TITLE_CHARACTERS - agent.chars().count() - 3).collect();
        let Component { id, kind, data, media, .. } = component.clone();
        let (id, title) = (Board::id_of(agent, &id), format!("{title} · {agent}"));
        let card = Component { id, kind, title, data, media, ..Default::default() };
        let count = self.boards.get(TODAY).map_or(0, |today| today.board.components.len());
        self.admit(std::slice::from_ref(&card), if existed { 0 } else { count + 1 })?;
        if self.boards.contains_key(TODAY) {
            self.patch(TODAY, vec![Change::Put(card)])?;
        } else {
            self.make_today(card)?;
        }
        Ok(Body::Skills { skills: self.skills_of(agent), existed })
    }

    fn make_today(&mut self, card: Component) -> Result<()> {
        let (id, title) = (TODAY.into(), "Today".to_owned());
        let saved = Some(Saved { name: title.clone(), icon: "sun".into() });
        let today = PlacedBoard {
            board: Board { id, title, columns: STANDARD_COLUMNS, components: vec![card], template: None },
            placement: self.free_plot(),
            keeping: Keeping { saved, ..Default::default() },
            ..Default::default()
        };
        self.put_board(PlacedBoard { updated: stamp(&today), ..today })?;
        self.offer_tab(TODAY);
        Ok(())
    }

    pub(super) fn take_off_today(&mut self, agent: &str, skill: &str) -> Result<Body> {
        let existed = self.skills_of(agent).iter().any(|known| known == skill);
        existed.then(|| self.patch(TODAY, vec![Change::Remove(Board::id_of(agent, skill))])).transpose()?;
        Ok(Body::Skills { skills: self.skills_of(agent), existed })
    }

    /// Today with only this agent's cards, as it wrote them.
    pub fn today_of(&self, agent: &str) -> Option<PlacedBoard> {
        let (today, prefix, signature) = (self.boards.get(TODAY)?, Board::id_of(agent, ""), format!(" · {agent}"));
        let own = |card: &Component| {
            let title = card.title.strip_suffix(&signature).unwrap_or(&card.title).into();
            Some(Component { id: card.id.strip_prefix(&prefix)?.into(), title, ..card.clone() })
        };
        let components = today.board.components.iter().filter_map(own).collect();
        let board = Board { id: TODAY.into(), title: today.title().into(), components, ..Default::default() };
        Some(PlacedBoard { board, updated: today.updated, ..Default::default() })
    }

    fn skills_of(&self, agent: &str) -> Vec<String> {
        self.today_of(agent).into_iter().flat_map(|own| own.board.components).map(|card| card.id).collect()
    }
}
