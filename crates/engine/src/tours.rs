//! Tours that agents write.

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use crate::canvas::Canvas;

impl Canvas {
    pub fn serve_tour(&mut self, agent: &str, act: TourAct) -> Result<Body> {
        let (name, mut new) = match act {
            TourAct::List => return Ok(Body::Tours(self.marks.tours.values().cloned().collect())),
            TourAct::Set(tour) => (tour.name.clone(), Some(Tour { author: Some(agent.into()), ..tour })),
            TourAct::Delete(name) => (name, None),
        };
        let known = self.marks.tours.iter().find(|(_, tour)| tour.name.to_lowercase() == name.trim().to_lowercase());
        ensure!(
            known.is_none_or(|(_, tour)| tour.author.as_deref() == Some(agent)),
            "the tour {name:?} is another's, or a person has changed it; use another name"
        );
        let free = || (1..).map(|number| format!("tour-{number}")).find(|id| !self.marks.tours.contains_key(id));
        let (existed, id) = (known.is_some(), known.map(|(id, _)| id.clone()).or_else(free).unwrap_or_default());
        for (index, stop) in new.iter_mut().flat_map(|tour| &mut tour.stops).enumerate() {
            self.resolve_stop(agent, stop).with_context(|| format!("stops[{index}]"))?;
        }
        self.arrange(vec![Step::Tour(id, new.clone())], &Actor::Agent(agent.into()))?;
        Ok(new.map_or(Body::Existed(existed), |tour| Body::Tours(vec![tour])))
    }

    fn resolve_stop(&self, agent: &str, stop: &mut Stop) -> Result<()> {
        if let StopView::Board { id, component } = &mut stop.view {
            let placed = self.find_board(id, agent)?;
            let lacking = component.as_ref().filter(|card| placed.board.component(card).is_none());
            ensure!(lacking.is_none(), "board {id:?} has no component {:?}", lacking.cloned().unwrap_or_default());
            id.clone_from(&placed.board.id);
        }
        stop.worlds_mut().try_for_each(|world| self.world_named(&world.name).map(|found| *world = WorldName::of(found)))
    }
}
