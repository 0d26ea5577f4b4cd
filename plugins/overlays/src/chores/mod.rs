//! What can be done to the selection or to the board in view. Each becomes actions that say all.

mod clipboard;
mod lining_up;

use bevy::prelude::*;
use canvas_arranging::{Axis, Formation, Side};
use canvas_link::BoardState;
use canvas_model::{Address, Bookmark, Command, Form, Item, RefreshOrder, STANDARD_COLUMNS, Step, TabOrder, Viewpoint};
use canvas_space::{new_id, orbit_pose, standing_at};

pub(crate) use self::clipboard::{Clipboard, way_aside};
use crate::{
    Shell,
    actions::Action,
    dialogs::{Naming, Wanted},
    exporting::Export,
    tabs,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Chore {
    SelectAll,
    Copy,
    CopyCard(Entity),
    Paste,
    Duplicate,
    Delete,
    /// Spares a world that is recording, since its episode would not come back.
    DeleteGently,
    Group,
    Ungroup,
    Align(Axis, Side),
    Distribute(Axis),
    Form(Formation),
    AddNote,
    NewBoard,
    Bookmark,
    CloseTab,
    /// Forwards, or back.
    NextTab(bool),
    PopOut,
    CopyLink,
    Save,
    Pin,
    Refresh,
    Schedule,
    Share,
    Versions,
    ToTemplate,
    Export(canvas_export::Format),
}

type Done = Result<Vec<Action>, &'static str>;

impl Chore {
    /// `at` is where new things go, in pixels.
    pub fn meaning(self, shell: &Shell, subject: Option<Entity>, at: Vec2, clipboard: &mut Clipboard) -> Vec<Action> {
        let chosen = if shell.selection.0.is_some() { shell.selection.all() } else { subject.into_iter().collect() };
        let done = match self {
            Self::SelectAll => Ok(vec![Action::SelectThese(shell.items.all().collect())]),
            Self::Copy => clipboard.copy(shell, &chosen),
            Self::CopyCard(card) => clipboard.copy_card(shell, card),
            Self::Paste => clipboard.paste(shell, at),
            Self::Duplicate => clipboard::duplicate(shell, &chosen),
            Self::Delete | Self::DeleteGently => delete(shell, self == Self::DeleteGently),
            Self::Group => lining_up::group(shell),
            Self::Ungroup => Ok(vec![Action::Edit(lining_up::ungroup(shell))]),
            Self::Align(axis, side) => lining_up::shift(shell, 2, |units| canvas_arranging::align(units, axis, side)),
            Self::Distribute(axis) => lining_up::shift(shell, 3, |units| canvas_arranging::distribute(units, axis)),
            Self::Form(formation) => lining_up::form(shell, formation),
            Self::AddNote => Ok(vec![Action::Dialog(Wanted::NewNote(before_boards(shell, at)))]),
            Self::NewBoard => {
                let (id, name) = (new_id("board"), "Untitled board".into());
                let (open, placement) = (TabOrder::Open(Item::Board(id.clone())), lining_up::beside_all(shell));
                let made =
                    Step::NewBoard { id: id.clone(), name, form: Form::Board, columns: STANDARD_COLUMNS, placement };
                let hint = Action::Hint("Drag cards here by their tops, or paste them");
                Ok(vec![made.into(), Action::Tab(open), Action::Show(Some(Item::Board(id))), hint])
            }
            Self::Bookmark => bookmark(shell),
            Self::CloseTab => {
                Ok(shell.preferences.active_tab.iter().flat_map(|item| tabs::close(shell, item)).collect())
            }
            Self::NextTab(forwards) => Ok(vec![Action::Show(tabs::next(shell, forwards))]),
            _ => subject.ok_or("Select a board or a world first").and_then(|subject| self.of_one(shell, subject)),
        };
        done.unwrap_or_else(|hint| vec![Action::Hint(hint)])
    }

    /// For those that concern one board or world.
    pub fn of_one(self, shell: &Shell, subject: Entity) -> Done {
        let item = shell.items.item(subject).ok_or("Select a board or a world first")?;
        match self {
            Self::PopOut => {
                let leaves = (shell.preferences.active_tab.as_ref() == Some(&item)).then_some(Action::Show(None));
                Ok(leaves.into_iter().chain([Action::Tab(TabOrder::PopOut(item))]).collect())
            }
            Self::CopyLink => {
                Ok(vec![Action::CopyText(address(shell, &item).to_string()), Action::Hint("Link copied")])
            }
            Self::Duplicate => clipboard::duplicate(shell, &[subject]),
            _ => Ok(vec![self.of_board(shell.items.board_of(subject).ok_or("That is for boards, not worlds")?.1)?]),
        }
    }

    fn of_board(self, placed: &BoardState) -> Result<Action, &'static str> {
        let board = placed.board.id.clone();
        Ok(match self {
            Self::Refresh | Self::Schedule if placed.agent.is_none() => {
                return Err("This board has no agent to refresh it");
            }
            Self::Refresh => Action::Send(Command::Refresh(RefreshOrder::Now(board)).into()),
            Self::Schedule => Action::Dialog(Wanted::Schedule(board, None)),
            Self::Pin => Step::Pin { board, pinned: !placed.keeping.pinned }.into(),
            Self::Share => Action::Dialog(Wanted::Share(board)),
            Self::Versions => Action::Dialog(Wanted::Versions(board)),
            Self::ToTemplate => Action::Dialog(Wanted::Name(Naming::Template(board), placed.title().into())),
            Self::Export(format) => Action::Export(Export::Board(board, format)),
            _ => Action::Dialog(Wanted::Save(board)),
        })
    }
}

fn delete(shell: &Shell, spares_live: bool) -> Done {
    let chosen = shell.selection.all();
    let is_live =
        |entity: &Entity| shell.items.item(*entity).and(shell.worlds.get(*entity)).is_some_and(|world| world.is_live());
    if spares_live && chosen.iter().any(is_live) {
        return Err("That would end a recording. If you mean it, hold Ctrl or Cmd too");
    }
    let arrows =
        chosen.iter().filter_map(|entity| shell.arrows.get(*entity).ok()).map(|of| Step::Arrow(of.0.clone(), None));
    let items = chosen.iter().filter_map(|entity| shell.items.item(*entity)).map(Step::Delete);
    let steps: Vec<_> = arrows.chain(items).collect();
    let hint = (!steps.is_empty()).then_some(Action::Hint("Taken off the canvas. Undo brings it back"));
    Ok([Action::Edit(steps)].into_iter().chain(hint).collect())
}

fn bookmark(shell: &Shell) -> Done {
    let timed = shell.active().filter(|world| world.layers.time_range.is_some() && !world.is_live());
    let viewpoint = Viewpoint { camera: shell.rig.orbit, moment: timed.map(|world| (world.state.id, world.now())) };
    let name = format!("View {}", shell.marks.bookmarks.len() + 1);
    let naming = Naming::Bookmark(new_id("bookmark"), Bookmark { name: String::new(), viewpoint });
    Ok(vec![Action::Dialog(Wanted::Name(naming, name))])
}

/// For a world, it holds the view and the moment.
fn address(shell: &Shell, item: &Item) -> Address {
    let world = match item {
        Item::Board(id) => return Address::of_board(id),
        Item::World(id) => shell.worlds.by_id(Some(*id)),
    };
    let file = world.and_then(|world| world.state.imported_from.as_ref().unwrap_or(&world.state.recording).file_name());
    let ends = [orbit_pose(&shell.rig.orbit).position, shell.rig.orbit.focus];
    Address::Recording {
        name: file.unwrap_or_default().to_string_lossy().into(),
        seconds: world.filter(|world| world.layers.time_range.is_some()).map(|world| world.seconds(world.now())),
        look: world.map(|world| ends.map(|end| world.state.to_canvas().inverse().transform_point3(end))),
    }
}

/// On the ground at `pixel`, or just in front of a board that would hide it there.
fn before_boards(shell: &Shell, pixel: Vec2) -> canvas_model::Placement {
    let (lens, mut placement) = (&shell.scene.lens, standing_at(&shell.scene.lens, &shell.rig, pixel));
    let (ray, ground) = (lens.ray(pixel), placement.position);
    if let Some(board) = shell.scene.board_at(pixel).filter(|board| *board < ray.at(0.0).distance(ground)) {
        placement.position = ray.at(board * 0.9);
        placement.scale *= lens.pixels_per_metre(ground) / lens.pixels_per_metre(placement.position);
    }
    placement
}
