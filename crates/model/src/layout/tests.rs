use super::*;
use crate::Position;

/// Each card's columns and height.
impl Sizes for Vec<(u32, f32)> {
    fn columns(&self, card: usize) -> u32 {
        self[card].0
    }

    fn height(&mut self, card: usize, _: f32) -> f32 {
        self[card].1
    }
}

const METRIC: (u32, f32) = (3, 100.0);
const CHART: (u32, f32) = (6, 240.0);

/// Each card's left, top, width and height, from the first card's corner.
fn check(cards: &[Component], sizes: &[(u32, f32)], columns: u32, template: Option<Template>, wanted: &[[u32; 4]]) {
    let layout = BoardLayout::of(cards, 0, columns, template, &mut sizes.to_vec());
    let rect =
        |slot: &Slot| [slot.min.x - MARGIN, slot.min.y - HEADER, slot.size.x, slot.size.y].map(|side| side as u32);
    assert_eq!(layout.cards.iter().map(rect).collect::<Vec<_>>(), wanted);
}

#[test]
fn spans_fill_the_highest_gap() {
    let cards = [[2, 2], [1, 1], [1, 1], [9, 1]].map(|span| Component { span: Some(span), ..Default::default() });
    check(&cards, &[], 3, None, &[[0, 0, 152, 64], [160, 0, 72, 28], [160, 36, 72, 28], [0, 72, 232, 28]]);
}

#[test]
fn small_cards_share_a_row_or_stack_beside_a_large_one_and_a_narrow_board_has_one_column() {
    let cards = vec![Component::default(); 4];
    let row = [[0, 0, 312, 100], [320, 0, 312, 100], [640, 0, 312, 100], [0, 108, 952, 240]];
    check(&cards, &[METRIC, METRIC, METRIC, CHART], 12, None, &row);
    check(&cards[..3], &[METRIC, METRIC, CHART], 12, None, &[[0, 0, 312, 116], [0, 124, 312, 116], [320, 0, 632, 240]]);
    check(
        &cards[..3],
        &[CHART, METRIC, METRIC],
        12,
        None,
        &[[0, 0, 632, 240], [640, 0, 312, 116], [640, 124, 312, 116]],
    );
    check(&cards[..2], &[METRIC, METRIC], 6, None, &[[0, 0, 472, 100], [0, 108, 472, 100]]);
}

#[test]
fn a_position_is_honoured_and_the_rest_flow_around_it() {
    let position = Some(Position { col: Some(6), row: Some(1), width: Some(4), height: Some(2) });
    let cards = [Component::default(), Component { position, ..Default::default() }, Component::default()];
    check(
        &cards,
        &[METRIC, METRIC, (12, 240.0)],
        12,
        None,
        &[[0, 0, 952, 100], [480, 108, 312, 208], [0, 324, 952, 240]],
    );
}

#[test]
fn slots_order_the_cards_and_hide_none() {
    let cards =
        ["nowhere", "side", "main", "header"].map(|slot| Component { slot: Some(slot.into()), ..Default::default() });
    let wanted = [[0, 356, 952, 100], [640, 108, 312, 240], [0, 108, 632, 240], [0, 0, 952, 100]];
    check(&cards, &[METRIC, (4, 200.0), CHART, METRIC], 12, Some(Template::Dashboard), &wanted);
}

#[test]
fn cards_never_overlap_or_leave_the_board() {
    let random = &mut fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let template = Template::ALL.get(random.usize(..8)).copied();
        let slots: Vec<_> =
            template.iter().flat_map(|one| one.rows().concat()).map(|(name, _)| name.to_owned()).collect();
        let (count, positioned) = (random.usize(..14), random.f32() - 0.3);
        let card = |_| {
            let mut field = |range| random.bool().then(|| random.u32(range));
            let position = Position { col: field(0..12), row: field(0..6), width: field(1..13), height: field(1..4) };
            let position = Some(position).filter(|_| random.f32() < positioned);
            Component { position, slot: slots.get(random.usize(..7)).cloned(), ..Default::default() }
        };
        let cards: Vec<_> = (0..count).map(card).collect();
        let mut sizes: Vec<_> = (0..count).map(|_| (random.u32(2..13), random.u32(40..500) as f32)).collect();
        let layout = BoardLayout::of(&cards, random.usize(..=count.min(2)), random.u32(3..25), template, &mut sizes);
        for (index, slot) in layout.cards.iter().enumerate() {
            let is_inside = slot.min.x >= MARGIN - 0.6 && slot.max().cmple(layout.size - MARGIN + 0.6).all();
            let is_alone = !layout.cards[..index].iter().any(|other| other.overlaps(slot));
            assert!(is_inside && is_alone && slot.size.min_element() > 20.0, "card {index} of {layout:?}");
        }
    }
}
