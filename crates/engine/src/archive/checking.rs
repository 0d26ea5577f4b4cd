//! A manifest, as far as it can be judged without the canvas.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use super::manifest::{Folder, Manifest, PackedWorld};
use crate::writes::json_bytes;

const MOST_BOARDS: usize = 50_000;
const MOST_WORLDS: usize = 2_000;
const MOST_FILES: usize = 50_000;
const LONGEST_FILE_NAME: usize = 255;

impl Manifest {
    pub fn check(&self) -> Result<()> {
        let counts = [
            ("boards", self.boards.len(), MOST_BOARDS),
            ("worlds", self.worlds.len(), MOST_WORLDS),
            ("folders", self.folders.len(), MOST_WORLDS),
            ("files", self.files().count(), MOST_FILES),
        ];
        for (what, count, most) in counts {
            ensure!(count <= most, "it has {count} {what}; the limit is {most}");
        }
        let mut seen = HashSet::new();
        self.items()
            .try_for_each(|item| seen.replace(item).map_or(Ok(()), |twice| anyhow::bail!("it has {twice:?} twice")))?;
        self.folders.iter().try_for_each(Folder::check)?;
        for placed in &self.boards {
            check_board(placed).with_context(|| format!("board {:?}", placed.board.id))?;
        }
        for packed in &self.worlds {
            self.check_world(packed).with_context(|| format!("world {}", packed.world.id.0))?;
        }
        self.marks.check()?;
        let Marks { groups, arrows, bookmarks, tours } = &self.marks;
        let is_usable = |id: &String| (1..=limits::ID_BYTES).contains(&id.len()) && !id.contains(char::is_control);
        ensure!(
            groups.keys().chain(arrows.keys()).chain(bookmarks.keys()).chain(tours.keys()).all(is_usable),
            "a mark's id is unusable"
        );
        self.view.iter().try_for_each(|view| Command::SaveView(view.clone()).check()).context("the view")
    }

    fn check_world(&self, PackedWorld { world, folder, file }: &PackedWorld) -> Result<()> {
        world.info.check().and(world.placement.check()).and(world.look.check())?;
        WorldInfo { bounds: world.reach, ..world.info.clone() }.check()?;
        let files = &self.folders.get(*folder).context("its folder is not among the file's")?.files;
        let is_listed = |name: &String| files.iter().any(|file| file.name == *name);
        ensure!(file.as_ref().is_none_or(is_listed), "its recording is not among the file's");
        Ok(())
    }
}

impl Folder {
    /// Recordings name each other, so files keep their names. Each must be a name and nothing more.
    fn check(&self) -> Result<()> {
        let mut seen = HashSet::new();
        for name in self.files.iter().map(|file| &file.name) {
            let is_plain = !name.contains(['/', '\0']) && !name.trim_matches('.').is_empty();
            // SQLite would act on such a file beside a bag.
            let is_sqlites = ["-journal", "-shm"].iter().any(|ending| name.to_lowercase().ends_with(ending));
            ensure!(is_plain && !is_sqlites && name.len() <= LONGEST_FILE_NAME, "{name:?} is no name for a recording");
            ensure!(seen.insert(name), "it has the recording {name:?} twice");
        }
        Ok(())
    }
}

fn check_board(placed: &PlacedBoard) -> Result<()> {
    placed.check()?;
    match placed.agent.clone() {
        Some(agent) => {
            Command::Agent(AgentCall { agent, canvas: Some(placed.name().into()), act: Act::Get }).check()?
        }
        None => ensure!(!placed.board.id.contains('/'), "only an agent's board has a slash in its id"),
    }
    // Guests are laid out as the board's own are.
    for guests in placed.guests.chunks(limits::COMPONENTS_PER_BOARD) {
        let components = guests.iter().map(|guest| guest.component.without_content()).collect();
        Board { id: placed.board.id.clone(), columns: 1, components, ..Board::default() }.check()?;
    }
    Ok(())
}

/// Against the limits that are this home's settings.
pub(super) fn check_sizes(manifest: &Manifest, most_components: usize, most_mb: u16) -> Result<()> {
    for PlacedBoard { board, guests, .. } in &manifest.boards {
        let (id, count) = (&board.id, board.components.len().max(guests.len()));
        ensure!(
            count <= most_components,
            "board {id:?} has {count} components; the limit is {most_components} (components_per_board in settings.toml)"
        );
        for component in board.components.iter().chain(guests.iter().map(|guest| &guest.component)) {
            ensure!(
                json_bytes(component) <= usize::from(most_mb) << 20,
                "board {id:?}: component {:?} is over the limit of {most_mb} MB (component_mb in settings.toml)",
                component.id
            );
        }
    }
    Ok(())
}
