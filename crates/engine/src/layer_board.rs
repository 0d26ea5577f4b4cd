//! The board of a world that brings none, made from its layers.

use anyhow::Result;
use canvas_model::*;
use canvas_nodes::episode_log;
use serde_json::json;

use crate::{arrange, canvas::Canvas};

const COLUMNS: u32 = 6;
const MOST_PICTURES: usize = 6;
const MOST_SCALARS: usize = 6;
const MOST_PROBABILITIES: usize = 2;
/// On one card.
const MOST_LAYERS: usize = 8;

pub(crate) fn id(world: WorldId, index: usize) -> String {
    format!("world-{}-board-{index}", world.0)
}

/// The inverse of [`id`].
pub(crate) fn index(world: WorldId, id: &str) -> Option<usize> {
    id.strip_prefix(&format!("world-{}-board-", world.0))?.parse().ok()
}

/// Cards for the first few layers of each kind. `None` if no card would show any.
pub(crate) fn of(title: &str, layers: &[LayerSpec]) -> Option<Board> {
    let paths = |kinds: &'static [LayerKind]| {
        let shown = layers.iter().filter(move |spec| kinds.contains(&spec.key.kind) && !spec.style.hidden);
        shown.map(|spec| spec.key.path.as_str())
    };
    let first = |kinds, most| paths(kinds).take(most).collect::<Vec<_>>();
    let mut components = Vec::new();
    let mut card = |kind: &str, title: String, layers: &[&str], span| {
        // A card keeps its id as others are added, and with it what a person scrolled to.
        let id = format!("{kind}-{}", components.iter().filter(|card: &&Component| card.kind == kind).count());
        let layers = layers.iter().map(|path| path.to_string()).collect();
        let (kind, data) = (kind.into(), json!({}).into());
        components.push(Component { id, kind, title, data, layers, span: Some(span), ..Default::default() });
    };

    let pictures = first(&[LayerKind::Image, LayerKind::Depth, LayerKind::Mask], MOST_PICTURES);
    for (index, path) in pictures.iter().enumerate() {
        let found = paths(&[LayerKind::Detections]).filter(|found| lineage(found).any(|parent| parent == *path));
        let layers: Vec<_> = std::iter::once(*path).chain(found).take(MOST_LAYERS).collect();
        let width = width(index, pictures.len(), 3);
        card("image", name(path, &pictures), &layers, [width, (2 * width).min(8)]);
    }
    let scalars = first(&[LayerKind::Scalar], MOST_SCALARS);
    for (index, path) in scalars.iter().enumerate() {
        card("metric", name(path, &scalars), &[path], [width(index, scalars.len(), 3), 2]);
    }
    // Each has its own chart, since their scales differ.
    for (index, path) in scalars.iter().enumerate() {
        card("chart", name(path, &scalars), &[path], [width(index, scalars.len(), 2), 4]);
    }
    let probabilities = first(&[LayerKind::Probabilities], MOST_PROBABILITIES);
    for (index, path) in probabilities.iter().enumerate() {
        card("chart", name(path, &probabilities), &[path], [width(index, probabilities.len(), 2), 4]);
    }
    let texts = first(&[LayerKind::Text], MOST_LAYERS);
    if !texts.is_empty() {
        card("log", "Log".into(), &texts, [COLUMNS, 3]);
    }
    (!components.is_empty()).then(|| Board { title: title.into(), columns: COLUMNS, components, ..Default::default() })
}

/// Of one of `count` cards that fill even rows of at most `across`.
fn width(index: usize, count: usize, across: usize) -> u32 {
    let across = count.div_ceil(count.div_ceil(across));
    COLUMNS / (count - index / across * across).min(across) as u32
}

/// The last part of the path, unless another's ends the same.
fn name(path: &str, among: &[&str]) -> String {
    let last = |path: &str| path.rsplit('/').next().unwrap_or_default().replace('_', " ");
    if among.iter().filter(|other| last(other) == last(path)).count() > 1 { path.into() } else { last(path) }
}

impl Canvas {
    /// Puts one of a world's boards where it stands. One that is neither there nor new was closed, and stays so.
    pub fn show_world_board(
        &mut self,
        world: WorldId,
        index: usize,
        board: Board,
        is_new: bool,
        inherited: Option<Placement>,
    ) {
        let board = Board { id: id(world, index), ..board };
        let placement = match (self.boards.get(&board.id), self.worlds.get(&world)) {
            (Some(known), _) if known.board != board => known.placement,
            (None, Some(world)) if is_new => inherited.unwrap_or_else(|| self.place_for_board(world, index)),
            _ => return,
        };
        self.put_own_board(board, placement, Some(world))
            .unwrap_or_else(|error| self.notify(Level::Error, format!("{error:#}")));
    }

    /// The chart goes on the world's first board, which is made if there is none.
    pub fn plot(&mut self, world: WorldId, path: &str, shown: bool) -> Result<()> {
        let title = self.world(world)?.info.name.clone();
        let known = self.boards.get(&id(world, 0)).map(|placed| placed.board.clone());
        let mut board = known.unwrap_or(Board { title, columns: COLUMNS, ..Default::default() });
        board.components.retain(|card| card.kind != "chart" || card.layers != [path]);
        if shown {
            let is_free = |id: &String| board.component(id).is_none();
            board.components.push(Component {
                id: (0..).map(|number| format!("plot-{number}")).find(is_free).unwrap_or_default(),
                kind: "chart".into(),
                title: path.into(),
                data: json!({"whole": true}).into(),
                layers: vec![path.into()],
                span: Some([board.columns, 4]),
                ..Default::default()
            });
        }
        Board { id: id(world, 0), ..board.clone() }.check()?;
        match board.components.is_empty() {
            true => self.remove_items(&[Item::Board(id(world, 0))])?,
            false => self.show_world_board(world, 0, board, true, None),
        }
        Ok(())
    }

    /// At the world's side if that is free, and else behind it. The scale is for a full board, as this one will grow.
    fn place_for_board(&self, world: &World, index: usize) -> Placement {
        let full = episode_log::board(String::new(), String::new());
        let bounds = arrange::room_of(world);
        let occupied = self.occupied();
        let mut placement = arrange::board(occupied, Some(bounds), &full);
        if index == 0 && occupied.is_some_and(|occupied| occupied.max.x > bounds.max.x) {
            placement.position = bounds.center().with_y(0.0).with_z(bounds.min.z - bounds.size().z * 0.15);
        }
        placement
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn board(layers: impl IntoIterator<Item = (String, LayerKind)>) -> Option<Board> {
        let spec = |(path, kind)| LayerSpec::new(path, kind, Mode::Latest, Style::default());
        of("title", &layers.into_iter().map(spec).collect::<Vec<_>>())
    }

    #[test]
    fn each_kind_gets_its_card() {
        use LayerKind::*;
        let layers = [
            ("a/rgb", Image),
            ("a/rgb/found", Detections),
            ("a/rgb2", Detections),
            ("b/rgb", Mask),
            ("m/soft_spl", Scalar),
            ("policy", Probabilities),
            ("said", Text),
            ("scan", Points),
        ];
        let cards = board(layers.map(|(path, kind)| (path.into(), kind))).unwrap().components;
        let cards: Vec<_> = cards.iter().map(|card| format!("{} {} {:?}", card.id, card.title, card.layers)).collect();
        let expected = [
            r#"image-0 a/rgb ["a/rgb", "a/rgb/found"]"#,
            r#"image-1 b/rgb ["b/rgb"]"#,
            r#"metric-0 soft spl ["m/soft_spl"]"#,
            r#"chart-0 soft spl ["m/soft_spl"]"#,
            r#"chart-1 policy ["policy"]"#,
            r#"log-0 Log ["said"]"#,
        ];
        assert_eq!(cards, expected);
        assert_eq!(board([("scan".into(), Points)]), None);
    }

    #[test]
    fn any_number_of_layers_makes_a_small_board_of_full_rows() {
        for count in (1..8).chain([5000]) {
            let kinds = [LayerKind::Image, LayerKind::Scalar, LayerKind::Text, LayerKind::Probabilities];
            let layers = (0..count).flat_map(|index| kinds.map(|kind| (format!("{index}"), kind)));
            let cards = board(layers).unwrap().components;
            assert!(cards.len() <= 21 && cards.iter().all(|card| card.layers.len() <= MOST_LAYERS));
            assert_eq!(cards.iter().map(|card| card.span.unwrap()[0]).sum::<u32>() % COLUMNS, 0);
        }
    }
}
