//! What the plus of the tab bar opens: boards, worlds and templates.

use canvas_model::{
    ASSISTANT, ChatOrder, ChatReply, Command, Form, Item, LibraryOrder, LibraryReply, Lifecycle, Reply, TabOrder,
    TemplateSummary,
};
use crossbeam_channel::Receiver;
use egui::{Key, Modifiers, Popup, ScrollArea, Ui};
use egui_phosphor::regular as icon;

use super::{Desk, Dialog, Inquiry, Wanted, age};
use crate::{
    actions::Action,
    chores::Chore,
    controls::{choice, heading, hinted_row, menu_row, search_field},
    exporting::Export,
    files::TOO_QUICK,
    graphs, menus,
    search::Query,
    tabs,
};

/// Of each kind. Typing finds the others.
const LISTED: usize = 6;
const NO_AGENT_YET: &str = "default";

pub(super) struct Picker {
    query: String,
    cursor: usize,
    /// Whose board a template becomes.
    agent: String,
    /// Whether the assistant has a model, and so is there to fill one in.
    assistant: Inquiry,
    templates: Inquiry,
    /// Making a board of a template, or importing or deleting one.
    change: Inquiry,
    manifest: Option<Receiver<Result<String, String>>>,
    /// Of the imported template that was chosen.
    unread_prompt: Option<String>,
}

#[derive(Clone)]
enum Choice {
    Open(Item),
    Blank,
    Graph(Action),
    Template(TemplateSummary),
    Import,
}

impl Picker {
    pub fn new(desk: &mut Desk) -> Self {
        let boards = desk.shell.items.boards().map(|(_, board)| board).filter(|board| board.agent.is_some());
        let agent = boards.max_by_key(|board| board.updated).and_then(|board| board.agent.clone());
        Self {
            query: String::new(),
            cursor: 0,
            agent: agent.unwrap_or(NO_AGENT_YET.into()),
            assistant: Inquiry::of(desk.link, Command::Chat(ChatOrder::Status)),
            templates: Inquiry::of(desk.link, Command::Library(LibraryOrder::Templates)),
            change: Inquiry::default(),
            manifest: None,
            unread_prompt: None,
        }
    }

    /// Each with its section, icon, name and hint.
    fn choices(&self, desk: &Desk) -> Vec<(&'static str, &'static str, String, String, Choice)> {
        let (query, mut all) = (Query::new(&self.query), Vec::new());
        let boards = desk.shell.items.boards().map(|(_, board)| board);
        let mut boards: Vec<_> =
            boards.filter(|board| board.form != Form::Note && query.is_in(&[board.title(), &board.board.id])).collect();
        boards.sort_by_key(|b| {
            (desk.shell.tabs.has(&b.item()), !b.keeping.pinned, b.lifecycle() == Lifecycle::Ephemeral, -b.updated)
        });
        for board in boards.into_iter().take(LISTED) {
            let hint = board.agent.iter().map(|agent| format!("{agent}, {}", age(board.updated))).collect();
            all.push(("Boards", tabs::symbol(board), board.title().into(), hint, Choice::Open(board.item())));
        }
        let worlds = desk.shell.worlds.all().into_iter().rev().filter(|world| query.is_in(&[&world.state.info.name]));
        for world in worlds.take(LISTED) {
            let open = Choice::Open(Item::World(world.state.id));
            all.push(("Worlds", icon::GLOBE_SIMPLE, world.state.info.name.clone(), String::new(), open));
        }
        all.extend(
            query
                .is_in(&["new blank board"])
                .then(|| ("New", icon::PLUS, "Blank board".into(), String::new(), Choice::Blank)),
        );
        let graph =
            |name: &str, hint: &str, action| ("New", graphs::ICON, name.into(), hint.into(), Choice::Graph(action));
        all.extend(query.is_in(&["new empty graph"]).then(|| graph("Empty graph", "", Action::NewGraph(None))));
        let examples = graphs::EXAMPLES.iter().filter(|one| query.is_in(&["example graph", &one.name, one.file]));
        all.extend(examples.map(|one| graph(&one.name, "example graph", one.action.clone())));
        if let Some(Reply::Library(LibraryReply::Templates(templates))) = self.templates.reply() {
            for one in templates
                .iter()
                .filter(|one| query.is_in(&["template", &one.name, &one.description, &one.tags.join(" ")]))
            {
                let symbol = canvas_widgets::icon_named(&one.icon).unwrap_or(icon::BLUEPRINT);
                all.push(("New", symbol, one.name.clone(), one.tags.join(", "), Choice::Template(one.clone())));
            }
        }
        let import = ("New", icon::UPLOAD_SIMPLE, "Import a template…".into(), String::new(), Choice::Import);
        all.extend(query.is_in(&["import a template"]).then_some(import));
        all
    }

    fn choose_manifest(&mut self, desk: &Desk) {
        let ((read, manifest), waker) = (crossbeam_channel::bounded(1), desk.waker.clone());
        self.manifest = Some(manifest);
        std::thread::spawn(move || {
            let opened = std::time::Instant::now();
            let text = match rfd::FileDialog::new()
                .set_title("Import a template")
                .add_filter("Template", &["json"])
                .pick_file()
            {
                Some(path) => std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display())),
                None if opened.elapsed() > TOO_QUICK => return,
                None => Err("This desktop has no file dialog. Use “agent-canvas template import FILE”.".into()),
            };
            read.send(text).ok();
            waker.wake();
        });
    }
}

fn open(item: Item, desk: &mut Desk) {
    desk.asked.extend([Action::Tab(TabOrder::Open(item.clone())), Action::Show(Some(item))]);
}

impl Dialog for Picker {
    fn width(&self) -> f32 {
        560.0
    }

    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        match self.manifest.as_ref().and_then(|manifest| manifest.try_recv().ok()) {
            Some(Ok(text)) => self.change.ask(desk.link, Command::Library(LibraryOrder::Import(text))),
            Some(Err(cause)) => self.change.answer = Some(Err(cause)),
            None => {}
        }
        if self.change.poll(desk.link) {
            if let Some(Reply::Library(LibraryReply::Made(id))) = self.change.reply() {
                open(Item::Board(id.clone()), desk);
                desk.asked.extend(
                    self.unread_prompt.take().map(|prompt| Action::Dialog(Wanted::Schedule(id.clone(), Some(prompt)))),
                );
                return true;
            }
            self.templates.ask(desk.link, Command::Library(LibraryOrder::Templates));
        }
        self.templates.poll(desk.link);
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
        ui.spacing_mut().item_spacing.y = 2.0;
        search_field(ui, &mut self.query, "Open a board or a world, or start from a template")
            .changed()
            .then(|| self.cursor = 0);
        ui.separator();
        let choices = self.choices(desk);
        self.cursor = (self.cursor + down).saturating_sub(up).min(choices.len().saturating_sub(1));
        let (mut chosen, mut section) = (choices.get(self.cursor).filter(|_| enter > 0), "");
        let room = ui.content_rect().height() - 230.0;
        ScrollArea::vertical().max_height(room).min_scrolled_height(room).show(ui, |ui| {
            for (index, one @ (title, symbol, name, hint, choice)) in choices.iter().enumerate() {
                (std::mem::replace(&mut section, title) != *title).then(|| heading(ui, title));
                let row = hinted_row(ui, index == self.cursor, [symbol, name, hint], 0.0);
                (index == self.cursor && up + down > 0).then(|| row.scroll_to_me(None));
                chosen = chosen.or(row.clicked().then_some(one));
                let Choice::Template(template) = choice else { continue };
                let row = if template.description.is_empty() { row } else { row.on_hover_text(&template.description) };
                Popup::context_menu(&row).show(|ui| {
                    menus::prepare(ui);
                    let export = menu_row(ui, icon::DOWNLOAD_SIMPLE, "Export as JSON…", "");
                    desk.asked.extend(export.then(|| Action::Export(Export::Template(template.id.clone()))));
                    if !template.is_built_in && menu_row(ui, icon::TRASH, "Delete the template", "") {
                        self.change.ask(desk.link, Command::Library(LibraryOrder::DeleteTemplate(template.id.clone())));
                    }
                });
            }
        });
        self.change.show_refusal(ui);
        self.assistant.poll(desk.link);
        let has_model = |reply: &ChatReply| matches!(reply, ChatReply::Status(status) if status.model.is_some());
        let assistant =
            matches!(self.assistant.reply(), Some(Reply::Chat(reply)) if has_model(reply)).then_some(ASSISTANT);
        let others = || desk.shell.items.boards().filter_map(|(_, board)| board.agent.as_deref());
        if assistant.is_some() && others().next().is_none() {
            self.agent = ASSISTANT.into();
        }
        let agents = others().chain([self.agent.as_str()]).chain(assistant);
        let agents: std::collections::BTreeSet<_> = agents.collect();
        let agents: Vec<_> =
            agents.into_iter().map(|agent| (agent.into(), format!("{agent} fills in a template"))).collect();
        ui.separator();
        choice(ui, "Agent", &mut self.agent, &agents);
        match chosen.map(|(.., choice)| choice.clone()) {
            Some(Choice::Open(item)) => open(item, desk),
            Some(Choice::Graph(action)) => desk.asked.push(action),
            Some(Choice::Blank) => desk.asked.push(Action::Chore(Chore::NewBoard)),
            Some(Choice::Template(TemplateSummary { id: template, is_imported, setup_prompt, .. })) => {
                self.unread_prompt = Some(setup_prompt).filter(|prompt| is_imported && !prompt.is_empty());
                self.change.ask(
                    desk.link,
                    Command::Library(LibraryOrder::FromTemplate { template, agent: self.agent.clone() }),
                );
                return false;
            }
            Some(Choice::Import) => {
                self.choose_manifest(desk);
                return false;
            }
            None => return false,
        }
        true
    }
}
