use bevy::{ecs::entity::EntityIndexSet, prelude::*};

/// A board, a world, a layer or an arrow; and whatever is selected with it, until the first is replaced.
#[derive(Resource, Default)]
pub struct Selection(pub Option<Entity>, EntityIndexSet);

impl Selection {
    fn several(&self) -> Option<&EntityIndexSet> {
        Some(&self.1).filter(|all| all.first().is_some_and(|first| Some(*first) == self.0))
    }

    /// In the order in which they were selected.
    pub fn all(&self) -> Vec<Entity> {
        self.several().map_or(self.0.into_iter().collect(), |all| all.iter().copied().collect())
    }

    pub fn count(&self) -> usize {
        self.several().map_or(self.0.iter().count(), |all| all.len())
    }

    pub fn contains(&self, entity: Entity) -> bool {
        self.0 == Some(entity) || self.several().is_some_and(|all| all.contains(&entity))
    }

    pub fn pair(&self) -> Option<[Entity; 2]> {
        self.several().filter(|all| all.len() == 2).map(|all| [all[0], all[1]])
    }

    pub fn set(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.1 = entities.into_iter().collect();
        self.0 = self.1.first().copied();
    }

    /// Adds `entities` or, if they are all in it, takes them out.
    pub fn toggle(&mut self, entities: &[Entity]) {
        let (mut all, are_in) = (self.all(), entities.iter().all(|entity| self.contains(*entity)));
        if are_in {
            all.retain(|entity| !entities.contains(entity))
        } else {
            all.extend(entities)
        }
        self.set(all);
    }
}
