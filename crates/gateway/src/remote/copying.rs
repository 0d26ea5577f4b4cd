//! Which bytes a mirror asks for, and what it does with the answers.

use std::io;

use canvas_model::{Event, Level, Notice};

use super::{
    messages::{PIECE_BYTES, Range},
    mirror::Mirror,
    replica::Replica,
};

/// An event waits behind at most this many pieces.
const MOST_READS: usize = 8;

impl Mirror {
    /// The next read to ask for: of the newest world that lacks something, and its scene first.
    pub fn next_read(&mut self) -> Option<Range> {
        if self.reads.len() >= MOST_READS || self.is_full {
            return None;
        }
        self.worlds.iter_mut().rev().find_map(|(&world, known)| {
            let scene = known.scene().and_then(|path| self.scenes.get_mut(path));
            let replicas = scene.map(|scene| (scene, true)).into_iter().chain([(&mut known.replica, false)]);
            replicas.into_iter().find_map(|(replica, shared)| {
                let piece = replica.next_piece()?;
                self.reads.push_back((replica.path.clone(), piece));
                Some(Range { world, shared, offset: piece.offset, length: piece.length })
            })
        })
    }

    /// Takes the answer to the oldest read.
    pub fn take_bytes(&mut self, answer: Result<(u64, Vec<u8>), String>) -> io::Result<()> {
        let Some((path, piece)) = self.reads.pop_front() else { return Ok(()) };
        self.check_room();
        let world = self.worlds.iter().find(|(_, known)| known.replica.path == path).map(|(id, _)| *id);
        let is_full = self.is_full;
        let Some(replica) = self.replicas().find(|one| one.path == path) else { return Ok(()) };
        if is_full || !replica.awaits(piece) {
            replica.is_resting = true;
            return Ok(());
        }
        let appended = answer.and_then(|(size, bytes)| {
            replica.wanted = if world.is_some() { replica.wanted } else { size };
            replica.append(piece, &bytes).map_err(|error| format!("{}: {error}", path.display()))
        });
        match appended {
            Ok(true) => world.map_or(Ok(()), |world| self.find_scene(world)),
            Ok(false) => self.discard(&path),
            Err(cause) => {
                let is_news = !replica.has_failed;
                replica.fail();
                if is_news {
                    self.tell(Level::Error, format!("A recording could not be copied from the engine: {cause}"));
                }
                Ok(())
            }
        }
    }

    /// Gives what failed, or found the disk full, another try.
    pub fn retry(&mut self) {
        self.check_room();
        self.replicas().filter(|replica| replica.is_resting).for_each(Replica::start_over);
    }

    pub fn disconnect(&mut self) {
        self.is_connected = false;
        self.reads.clear();
        self.replicas().for_each(Replica::start_over);
    }

    fn check_room(&mut self) {
        let free = fs4::available_space(self.folder.path()).unwrap_or(u64::MAX);
        // Going on takes more room than stopping does, so that it does not go to and fro.
        let margin = PIECE_BYTES as u64 * if self.is_full { 64 } else { 1 };
        let was_full = std::mem::replace(&mut self.is_full, free < self.reserve.saturating_add(margin));
        if self.is_full && !was_full {
            let place = format!("{} has {} MB free", self.folder.path().display(), free >> 20);
            let advice = "The engine still records. Free some room, or set TMPDIR to a larger disk";
            self.tell(Level::Error, format!("Copying recordings has stopped: {place}. {advice}."));
        }
    }

    pub fn tell(&mut self, level: Level, text: String) {
        self.events.push(Event::Notice(Notice { level, text }));
    }

    fn replicas(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.worlds.values_mut().map(|known| &mut known.replica).chain(self.scenes.values_mut())
    }
}
