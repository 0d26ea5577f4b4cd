//! Keeps a card that a person took to another board in step with the component that its agent writes.
//!
//! What is passed on is stored after the agent's own write. If that is cut short, loading mends it from the origin.

use std::collections::{BTreeMap, HashMap};

use canvas_model::*;

use crate::canvas::Canvas;

impl Canvas {
    /// After `changes` to the board `source`.
    pub fn pass_to_guests(&mut self, source: &str, changes: &[Change]) {
        let mut passed = BTreeMap::<String, Vec<Change>>::new();
        for (host, guest, origin) in self.lent_cards().filter(|(.., origin)| origin.board == source) {
            let is_its =
                |change: &&Change| !matches!(change, Change::Guest(_)) && change.component() == Some(&origin.component);
            for change in changes.iter().filter(is_its) {
                let change = Change::Guest(Box::new(change.redirected(&guest.component.id)));
                passed.entry(host.into()).or_default().push(change);
            }
        }
        passed.into_iter().for_each(|(host, changes)| self.derive(&host, changes, true));
    }

    /// After boards were put whole or removed, or their guests changed. A guest outlives its origin's board as it was.
    pub fn settle_guests(&mut self) {
        let (mut due, mut lent) = (BTreeMap::<String, Vec<Change>>::new(), HashMap::<&str, Vec<String>>::new());
        for (host, guest, origin) in self.lent_cards() {
            let Some(source) = self.boards.get(&origin.board) else { continue };
            lent.entry(&origin.board).or_default().push(origin.component.clone());
            let id = guest.component.id.clone();
            let change = match source.board.component(&origin.component) {
                Some(now) => Some(Component { id, ..now.clone() })
                    .filter(|now| guest.is_absent || *now != guest.component)
                    .map(Change::Put),
                None => (!guest.is_absent).then_some(Change::Remove(id)),
            };
            if let Some(change) = change {
                due.entry(host.into()).or_default().push(Change::Guest(change.into()));
            }
        }
        let is_outdated = |(id, placed): (&String, &PlacedBoard)| {
            let lent = lent.remove(id.as_str()).unwrap_or_default();
            (lent != placed.lent).then(|| (id.clone(), lent))
        };
        let outdated: Vec<_> = self.boards.iter().filter_map(is_outdated).collect();
        outdated.into_iter().for_each(|(id, lent)| self.derive(&id, vec![Change::Lent(lent)], false));
        due.into_iter().for_each(|(host, changes)| self.derive(&host, changes, true));
    }

    /// Each with the id of the board that shows it.
    fn lent_cards(&self) -> impl Iterator<Item = (&str, &Guest, &CardId)> {
        let guests = self.boards.iter().flat_map(|(id, host)| host.guests.iter().map(move |guest| (id, guest)));
        guests.filter_map(|(id, guest)| Some((id.as_str(), guest, guest.origin.as_ref()?)))
    }

    fn derive(&mut self, id: &str, mut changes: Vec<Change>, is_news: bool) {
        let host = self.boards.get(id).filter(|host| is_news && host.agent.is_none());
        changes.extend(host.map(|_| Change::Updated(crate::writes::now())));
        self.store.change_board(id, &changes).unwrap_or_else(|error| tracing::error!("{error}"));
        self.show_changes(id, changes);
    }
}
