use canvas_model::{Span, SpanId};
use canvas_traces::Tree;
use serde_json::{Value, json};

use crate::span;

fn outline(tree: &Tree) -> Vec<(u64, usize)> {
    tree.walk().into_iter().map(|(index, depth)| (tree[index].span.id.0, depth)).collect()
}

fn tree(links: &[(u64, u64)]) -> Tree {
    links.iter().map(|(id, parent)| span(*id, *parent, Value::Null)).collect()
}

#[test]
fn any_order_and_any_repeats_give_the_same_tree() {
    let mut random = fastrand::Rng::with_seed(8);
    let spans: Vec<_> = (1..200).map(|id| span(id, random.u64(..id), Value::Null)).collect();
    let expected = outline(&spans.iter().cloned().collect());
    for _ in 0..20 {
        let running = spans.iter().map(|span| Span { end: None, ..span.clone() });
        let mut mixed: Vec<_> = running.chain(spans.clone()).chain(spans.clone()).collect();
        random.shuffle(&mut mixed);
        let tree: Tree = mixed.into_iter().collect();
        assert_eq!(outline(&tree), expected);
        assert!(tree.nodes().iter().all(|node| node.span.end.is_some()));
    }
}

#[test]
fn an_orphan_is_a_root_until_its_parent_comes() {
    let mut tree = tree(&[(2, 5), (3, 2), (9, 0)]);
    assert_eq!(outline(&tree), [(2, 0), (3, 1), (9, 0)]);
    assert_eq!(tree.head(), tree.find(SpanId(9)));
    tree.insert(span(5, 9, Value::Null));
    assert_eq!(outline(&tree), [(9, 0), (5, 1), (2, 2), (3, 3)]);
}

#[test]
fn cycles_are_cut_and_lose_no_span() {
    assert_eq!(outline(&tree(&[(1, 1), (2, 3), (3, 4), (4, 2)])), [(1, 0), (4, 0), (3, 1), (2, 2)]);
}

#[test]
fn a_trace_may_be_a_hundred_thousand_deep() {
    let links: Vec<_> = (1..=100_000).map(|id| (id, id - 1)).collect();
    for links in [links.clone(), links.into_iter().rev().collect()] {
        let mut tree = tree(&links);
        tree.insert(span(1, 0, json!({"agent_canvas.world": "kitchen", "agent_canvas.step": 3})));
        tree.insert(span(7, 6, json!({"agent_canvas.seconds": 1.5})));
        assert_eq!(outline(&tree).last(), Some(&(100_000, 99_999)));
        let moment = tree.moment(tree.find(SpanId(100_000)).unwrap());
        assert_eq!((moment.world.as_deref(), moment.step, moment.seconds), (Some("kitchen"), None, Some(1.5)));
        assert_eq!(tree.calls(), []);
    }
}
