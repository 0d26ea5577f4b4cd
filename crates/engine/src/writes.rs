//! An agent's writes. Each is checked whole against the board and the limits before anything changes.

use std::{collections::HashSet, sync::Arc};

use anyhow::{Context, Error, Result, ensure};
use canvas_model::*;
use canvas_widgets::kinds;

use crate::{agents::Caller, arrange, canvas::Canvas};

/// An updated component up to this size goes back to the caller, which can then say whether it still draws.
const ECHOED_BYTES: usize = 32 << 10;

pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub(crate) fn json_bytes(value: &impl serde::Serialize) -> usize {
    struct Count(usize);
    impl std::io::Write for Count {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut count = Count(0);
    serde_json::to_writer(&mut count, value).ok();
    count.0
}

/// Gives each component without an id the first of `b1`, `b2`, … from its place on that is free.
fn assign_ids(components: &mut [Component], known: &[Component]) -> Vec<String> {
    let mut taken: HashSet<_> = known.iter().chain(&*components).map(|component| component.id.clone()).collect();
    for (place, component) in (known.len() + 1..).zip(&mut *components).filter(|(_, one)| one.id.is_empty()) {
        component.id =
            (place..).map(|number| format!("b{number}")).find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
    components.iter().map(|component| component.id.clone()).collect()
}

impl Canvas {
    pub fn set_components(
        &mut self,
        caller: &Caller,
        title: Option<String>,
        template: Option<Template>,
        audience: Option<Audience>,
        mut components: Vec<Component>,
    ) -> Result<Vec<String>> {
        let ids = assign_ids(&mut components, &[]);
        self.admit(&components, components.len())?;
        let mut placed = self.own_board(caller).cloned().or_else(|_| self.new_board(caller))?;
        placed.board = Board { title: title.unwrap_or(placed.board.title), template, components, ..placed.board };
        placed.audience = audience.unwrap_or(placed.audience);
        self.put_version(placed)?;
        Ok(ids)
    }

    pub fn add(
        &mut self,
        caller: &Caller,
        title: Option<String>,
        mut components: Vec<Component>,
    ) -> Result<Vec<String>> {
        let known = self.boards.get(&caller.board_id()).map_or(&[][..], |placed| &placed.board.components);
        let ids = assign_ids(&mut components, known);
        let new = ids.iter().filter(|id| known.iter().all(|component| component.id != **id)).count();
        self.admit(&components, if new > 0 { known.len() + new } else { 0 })?;
        self.write(caller, components.into_iter().map(Change::Put).chain(title.map(Change::Title)).collect())?;
        Ok(ids)
    }

    pub fn replace(&mut self, caller: &Caller, components: Vec<Component>) -> Result<Vec<String>> {
        self.own_board(caller)?;
        components.iter().try_for_each(|component| self.component(caller, &component.id).map(drop))?;
        self.add(caller, None, components)
    }

    pub fn update(&mut self, caller: &Caller, update: Update) -> Result<Option<Box<Component>>> {
        let Update { id, title, data, append, media, slot, position, anchor } = update;
        if let Setting::Set(anchor) = &anchor {
            self.world_named(&anchor.world).context("anchor.world")?;
        }
        let old = self.component(caller, &id)?;
        let label = Component {
            title: title.unwrap_or(old.title.clone()),
            slot: slot.over(old.slot.clone()),
            position: position.over(old.position),
            anchor: anchor.over(old.anchor.clone()),
            ..old.without_content()
        };
        let mut changes = Vec::new();
        let echoes = data.is_some();
        match data {
            Some(DataUpdate::Replace(data)) => changes.push(Change::Put(Component { data, ..label })),
            merge => {
                changes.extend((label != old.without_content()).then_some(Change::Relabel(label)));
                if let Some(DataUpdate::Merge(patch)) = merge {
                    changes.push(Change::Merge {
                        id: id.clone(),
                        patch: kinds::completed_patch(&old.kind, &old.data, patch),
                    });
                }
            }
        }
        changes.extend(media.map(|media| Change::Media { id: id.clone(), media }));
        if let Some(items) = append {
            let plan = kinds::find(&old.kind).and_then(|kind| kind.append).with_context(|| {
                let takers: Vec<_> =
                    kinds::KINDS.iter().filter(|kind| kind.append.is_some()).map(|kind| kind.name).collect();
                format!("append: a {:?} takes none, so patch its data. These do: {}", old.kind, takers.join(", "))
            })?;
            let data = if echoes { changed(old, &changes).data } else { old.data.clone() };
            let additions = plan(&data, items).map_err(Error::msg).context("append")?;
            changes.extend(
                additions.into_iter().map(|addition| Change::Append { id: id.clone(), addition: Arc::new(addition) }),
            );
        }
        // Sizes are summed as an upper bound, and measured again only when that would matter.
        let (key, added) = ((caller.board_id(), id.clone()), json_bytes(&changes));
        let mut bytes = self.component_bytes.get(&key).copied().unwrap_or_else(|| json_bytes(old)) + added;
        let crosses = |limit: usize| bytes > limit && bytes - added <= limit;
        if matches!(changes[..], [Change::Put(_), ..]) || crosses(ECHOED_BYTES) || self.fits(&id, bytes).is_err() {
            bytes = json_bytes(&changed(old, &changes));
        }
        self.fits(&id, bytes)?;
        self.has_room_for(added)?;
        self.write(caller, changes)?;
        self.component_bytes.insert(key, bytes);
        Ok((echoes && bytes <= ECHOED_BYTES).then(|| self.component(caller, &id).cloned()).transpose()?.map(Box::new))
    }

    pub fn remove(&mut self, caller: &Caller, id: String) -> Result<()> {
        self.component(caller, &id)?;
        self.write(caller, vec![Change::Remove(id)])
    }

    pub fn ask(&mut self, caller: &Caller, prompt: Prompt) -> Result<()> {
        let open =
            self.own_board(caller).map_or(0, |placed| placed.prompts.iter().filter(|one| one.id != prompt.id).count());
        let most = limits::PROMPTS_PER_BOARD;
        ensure!(open < most, "board {:?} already has {most} unanswered prompts; reuse a prompt_id", caller.canvas);
        self.write(caller, vec![Change::Ask(prompt)])?;
        self.invite(&caller.agent, Sight::Board { id: caller.board_id(), component: None }, true);
        Ok(())
    }

    pub fn withdraw(&mut self, caller: &Caller, id: String) -> Result<bool> {
        let is_open = self.own_board(caller).is_ok_and(|placed| placed.prompts.iter().any(|prompt| prompt.id == id));
        is_open.then(|| self.change_board(&caller.board_id(), vec![Change::Withdraw(id)])).transpose()?;
        Ok(is_open)
    }

    /// Changes the caller's board, or makes it with these changes.
    fn write(&mut self, caller: &Caller, changes: Vec<Change>) -> Result<()> {
        let id = caller.board_id();
        self.windows.writers.insert(caller.agent.clone());
        if self.boards.contains_key(&id) {
            return self.patch(&id, changes);
        }
        let mut placed = self.new_board(caller)?;
        changes.into_iter().for_each(|change| placed.apply(change));
        self.put_version(placed)
    }

    pub fn patch(&mut self, id: &str, mut changes: Vec<Change>) -> Result<()> {
        let placed = self.board(id)?;
        if changes.iter().any(|change| change.component().is_some()) {
            self.keep_now_and_then(placed)?;
        }
        changes.push(Change::Updated(stamp(placed)));
        self.change_board(id, changes)
    }

    /// Puts a whole board, and keeps the one that it replaces.
    pub fn put_version(&mut self, placed: PlacedBoard) -> Result<()> {
        let (id, agent) = (placed.board.id.clone(), placed.agent.clone().unwrap_or_default());
        self.windows.writers.insert(agent.clone());
        let is_new = !self.boards.contains_key(&id);
        self.put_board(PlacedBoard { updated: stamp(&placed), ..placed })?;
        if is_new {
            self.invite(&agent, Sight::Board { id, component: None }, true);
        }
        Ok(())
    }

    pub fn new_board(&self, caller: &Caller) -> Result<PlacedBoard> {
        let most = self.settings.limits.boards_per_agent;
        ensure!(
            self.boards_of(&caller.agent).count() < most,
            "this agent already has {most} boards, which is the limit (boards_per_agent in settings.toml); \
             write to one of them, or retire one with clear_canvas"
        );
        Ok(PlacedBoard {
            board: Board { id: caller.board_id(), columns: STANDARD_COLUMNS, ..Default::default() },
            placement: self.free_plot(),
            agent: Some(caller.agent.clone()),
            ..Default::default()
        })
    }

    pub fn free_plot(&self) -> Placement {
        arrange::in_grid(self.occupied_by([]), self.boards.values())
    }

    /// Checks new components, for a board that would then have `count`.
    pub fn admit(&self, components: &[Component], count: usize) -> Result<()> {
        let most = self.settings.limits.components_per_board;
        ensure!(
            count <= most,
            "the board would have {count} components; the limit is {most} (components_per_board in settings.toml)"
        );
        let mut total = 0;
        for component in components {
            let anchor = component.anchor.as_ref().map(|anchor| self.world_named(&anchor.world));
            anchor.transpose().with_context(|| format!("component {:?}: anchor.world", component.id))?;
            let bytes = json_bytes(component);
            self.fits(&component.id, bytes)?;
            total += bytes;
        }
        self.has_room_for(total)
    }

    fn fits(&self, id: &str, bytes: usize) -> Result<()> {
        let most = self.settings.limits.component_mb;
        ensure!(
            bytes <= usize::from(most) << 20,
            "component {id:?} would be over the limit of {most} MB (component_mb in settings.toml)"
        );
        Ok(())
    }

    pub fn has_room_for(&self, bytes: usize) -> Result<()> {
        let most = self.settings.limits.canvas_mb;
        ensure!(
            self.store.bytes_of_boards() + bytes <= usize::from(most) << 20,
            "all boards together would be over the limit of {most} MB (canvas_mb in settings.toml); clear one first"
        );
        Ok(())
    }
}

/// Now, but later than what a person has seen even if the clock was set back.
pub(crate) fn stamp(placed: &PlacedBoard) -> i64 {
    now().max(placed.seen + 1)
}

/// What `component` would become.
fn changed(component: &Component, changes: &[Change]) -> Component {
    let board = Board { components: vec![component.clone()], ..Default::default() };
    let mut trial = PlacedBoard { board, ..Default::default() };
    changes.iter().cloned().for_each(|change| trial.apply(change));
    trial.board.components.pop().unwrap_or_default()
}
