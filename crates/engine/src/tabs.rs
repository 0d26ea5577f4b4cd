//! The tab bar. A tab outlives its item until the engine next starts, so that undoing a deletion brings it back.

use anyhow::Result;
use canvas_model::*;

use crate::canvas::Canvas;

pub(crate) const DOCUMENT: &str = "tabs";
/// Of tabs that no person asked for. The oldest gives way.
const MOST_UNASKED: usize = 8;

impl Canvas {
    pub fn order_tabs(&mut self, order: TabOrder) -> Result<()> {
        if let TabOrder::Open(item) | TabOrder::Move { item, .. } | TabOrder::PopOut(item) = &order {
            anyhow::ensure!(self.has(item), "it is no longer on the canvas");
        }
        self.edit_tabs(|tabs| tabs.apply(order))
    }

    pub fn has(&self, item: &Item) -> bool {
        match item {
            Item::Board(id) => self.boards.contains_key(id),
            Item::World(id) => self.worlds.contains_key(id),
        }
    }

    /// Gives an agent's board a tab, for as long as the agent is at work.
    pub fn offer_tab(&mut self, board: &str) {
        let item = Item::Board(board.into());
        if self.tabs.has(&item) || self.tabs.is_out(&item) {
            return;
        }
        let offered = self.edit_tabs(|tabs| {
            let unasked = || tabs.open.iter().enumerate().filter(|(_, tab)| !tab.is_kept);
            let oldest = unasked().next().filter(|_| unasked().count() >= MOST_UNASKED).map(|(place, _)| place);
            oldest.map(|place| tabs.open.remove(place));
            tabs.open.push(Tab { item, is_kept: false });
        });
        offered.unwrap_or_else(|error| tracing::error!("{error:#}"));
    }

    /// An unasked tab stays for good once its board is saved, and otherwise goes when its writer has.
    pub fn tend_tabs(&mut self) {
        let verdict = |tab: &Tab| {
            let Item::Board(id) = &tab.item else { return None };
            let Some(placed) = self.boards.get(id) else { return Some(TabOrder::Close(vec![tab.item.clone()])) };
            let is_wanted = placed.agent.as_ref().is_some_and(|agent| self.is_at_work(agent))
                || !placed.prompts.is_empty()
                || self.windows.open_boards().any(|open| open == id);
            match placed.lifecycle() {
                Lifecycle::Ephemeral => (!is_wanted).then(|| TabOrder::Close(vec![tab.item.clone()])),
                _ => Some(TabOrder::Open(tab.item.clone())),
            }
        };
        let orders: Vec<_> = self.tabs.open.iter().filter(|tab| !tab.is_kept).filter_map(verdict).collect();
        if !orders.is_empty() {
            // This follows from what is stored, so a full disk loses nothing by it.
            orders.into_iter().for_each(|order| self.tabs.apply(order));
            self.store.put_document(DOCUMENT, &self.tabs).ok();
            self.subscribers.publish(Event::Tabs(self.tabs.clone()));
        }
    }

    pub fn forget_lost_tabs(&mut self) {
        let mut tabs = std::mem::take(&mut self.tabs);
        tabs.open.retain(|tab| self.has(&tab.item));
        tabs.windows.retain(|window| self.has(&window.item));
        self.tabs = tabs;
    }

    pub fn edit_tabs(&mut self, edit: impl FnOnce(&mut Tabs)) -> Result<()> {
        let mut tabs = self.tabs.clone();
        edit(&mut tabs);
        if tabs != self.tabs {
            self.store.put_document(DOCUMENT, &tabs)?;
            self.subscribers.publish(Event::Tabs(tabs.clone()));
            self.tabs = tabs;
        }
        Ok(())
    }
}
