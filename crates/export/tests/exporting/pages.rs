use super::*;

fn paragraphs(name: &str, count: usize) -> Component {
    card("markdown", name, json!({"markdown": String::from_iter((0..count).map(|line| format!("{name}-{line}.\n\n")))}))
}

#[test]
fn no_card_that_fits_a_page_is_split_and_each_page_is_titled_dated_and_numbered() {
    let lengths = [3, 20, 9, 30, 1, 14, 14, 25, 6, 28, 2, 17];
    let mut cards: Vec<_> =
        lengths.iter().zip('a'..).map(|(count, name)| paragraphs(&name.to_string(), *count)).collect();
    // Cards that overlap each other's heights leave no line across the board to end a page at.
    for (index, card) in (0..).zip(&mut cards[4..]) {
        card.position = Some(Position { col: Some(index % 2 * 6), width: Some(6), ..Default::default() });
    }
    let Some(pages) = pdf_pages(&board(cards)) else { return };
    assert!(pages.len() > 2);
    for (count, name) in lengths.into_iter().zip('a'..) {
        let on_page = |page: &String| (0..count).filter(|line| page.contains(&format!("{name}-{line}."))).count();
        let found: Vec<_> = pages.iter().map(on_page).filter(|found| *found > 0).collect();
        assert_eq!(found, [count], "card {name}");
    }
    for (page, number) in pages.iter().zip(1..) {
        for words in ["Nightly", "scout", "Jun 2026", "Exported", &format!("Page {number} of {}", pages.len())] {
            assert!(page.contains(words), "{words:?} is not in\n{page}");
        }
    }
}

#[test]
fn a_card_taller_than_a_page_goes_on_between_rows_under_its_title_and_head() {
    let row = |index: usize| {
        json!([format!("start-{index}."), format!("{} end-{index}.", "words that wrap ".repeat(index % 20))])
    };
    let table = json!({"columns": ["Episode", "Remark"], "rows": Value::from_iter((0..100).map(row))});
    let Some(pages) = pdf_pages(&board(vec![card("table", "Results", table), paragraphs("prose", 150)])) else {
        return;
    };
    let on = |words: String| Vec::from_iter((0..pages.len()).filter(|page| pages[*page].contains(&words)));
    for index in 0..100 {
        let start = on(format!("start-{index}."));
        assert!(start.len() == 1 && start == on(format!("end-{index}.")), "row {index}");
        let page = &pages[start[0]];
        assert!(page.contains("Remark") && (start[0] == 0 || page.contains("Results (continued)")));
    }
    (0..150).for_each(|line| assert_eq!(on(format!("prose-{line}.")).len(), 1, "line {line}"));
}

#[test]
fn a_pdf_has_its_links_its_facts_and_its_fonts() {
    let text = "See [the trace](https://example.com/a?b=1&c=é), and not [this](javascript:alert(1)).";
    let placed = board(vec![card("markdown", "Notes", json!({"markdown": text}))]);
    let Some(links) = poppler(&placed, "pdfinfo", &["-url"]) else { return };
    assert!(links.contains("https://example.com/a?b=1&c=%C3%A9") && !links.contains("javascript"), "{links}");
    let facts = poppler(&placed, "pdfinfo", &[]).unwrap();
    for (name, value) in [("Title:", "Nightly"), ("Author:", "scout"), ("Page size:", "A4"), ("JavaScript:", "no")] {
        assert!(facts.lines().any(|line| line.starts_with(name) && line.contains(value)), "{facts}");
    }
    let fonts = poppler(&placed, "pdffonts", &[]).unwrap();
    assert!(fonts.contains("Inter") && fonts.lines().skip(2).all(|line| line.contains("yes yes yes")), "{fonts}");
}
