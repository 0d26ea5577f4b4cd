use super::*;

const HOSTILE: &str = r#"</text></svg></title></style><script>alert(1)</script>"'><img src=x onerror=alert(1)>&amp;"#;

/// The value, with each string in it that is not a setting replaced.
fn spoiled(value: &Value) -> Value {
    match value {
        Value::String(_) => HOSTILE.into(),
        Value::Array(items) => items.iter().map(spoiled).collect(),
        Value::Object(fields) => {
            let field = |(key, value): (&String, &Value)| {
                (key.clone(), if ["type", "direction"].contains(&&**key) { value.clone() } else { spoiled(value) })
            };
            fields.iter().map(field).collect()
        }
        other => other.clone(),
    }
}

#[test]
fn hostile_text_in_any_field_stays_text() {
    let mut placed = examples();
    for component in &mut placed.board.components {
        (component.title, component.data) = (format!("{HOSTILE}\0\u{ffff}"), spoiled(&component.data).into());
    }
    let diagram =
        "flowchart LR\n A[\"<script>x</script><image href='/etc/hostname'/>\"] --> B\n click A \"javascript:alert(1)\"";
    let link = r#"<a href='https://example.com/"onclick="alert(1)'>link</a>"#;
    placed.board.components.extend([card("diagram", "x", diagram.into()), card("html", "y", link.into())]);
    (placed.board.id, placed.board.title, placed.agent) = (HOSTILE.into(), HOSTILE.into(), Some(HOSTILE.into()));
    placed.prompts = vec![Prompt {
        id: "p".into(),
        kind: PromptKind::Radio,
        question: HOSTILE.into(),
        options: vec![HOSTILE.into()],
    }];

    let page = text_file(&placed, Format::Html, &Options::default());
    let body = &page[page.find("<body>").unwrap()..page.find("</html>").unwrap()];
    assert!(!page.contains("<script") && !page.contains("<img") && page.matches("</style>").count() == 1);
    for markup in [&svg(&placed), &web_body(&placed, &Options::default()).unwrap(), body] {
        for node in roxmltree::Document::parse(markup).unwrap().descendants() {
            assert!(!["script", "img", "foreignObject"].contains(&node.tag_name().name()));
            assert!(node.attributes().all(|attribute| !attribute.name().starts_with("on")));
            let address = node.attribute("href").unwrap_or("#");
            assert!(
                ["#", "data:image/", "https://example.com/"].iter().any(|start| address.starts_with(start)),
                "{address}"
            );
        }
        assert!(lines(markup).iter().any(|line| line.contains("<script>alert(1)</script>")));
    }
    let Some(pages) = pdf_pages(&placed) else { return };
    assert!(pages[0].contains("<script>alert(1)</script>"));
}

#[test]
fn model_prompts_are_left_out_unless_chosen() {
    let button =
        |prompt: &str| json!({"label": "Go", "tier": "agent", "assignment": prompt, "context": {"a": "SECRET"}});
    let quoted = json!({"actions": [{"label": "Go", "_scope": "SECRET-quoted"}]}).to_string();
    let table = json!({"type": "table", "data": {"rows": [{"tier": "agent", "scope": "a plain cell"}]}});
    let mut placed = board(vec![
        card("card", "a", json!({"actions": [button("SECRET-button")]})),
        card("form", "b", json!({"fields": ["name"], "submit": button("SECRET-form")})),
        card("layout", "c", json!({"children": [{"type": "card", "data": quoted}, table]})),
        // A card that cannot be drawn shows its data.
        card("card", "d", json!({"actions": [button("SECRET-broken"), {}]})),
    ]);
    placed.keeping.refresh =
        Some(Refresh { prompt: "SECRET-refresh".into(), schedule: Some("07:00".into()), event: None });
    let all = |with_prompts| {
        let kept = canvas_export::for_export(&placed, with_prompts);
        let shown = lines(&text_file(&placed, Format::Svg, &Options { with_prompts, ..Default::default() }));
        [shown.concat(), canvas_widgets::cards::board_markdown(&kept), serde_json::to_string(&kept).unwrap()]
    };
    for text in all(false) {
        assert!(!text.contains("SECRET") && !text.contains("07:00") && text.contains("a plain cell"), "{text}");
    }
    for text in all(true) {
        assert!(!text.contains("07:00"));
        for place in ["refresh", "button", "form", "quoted", "broken"] {
            assert!(text.contains(&format!("SECRET-{place}")), "{place} is not in {text}");
        }
    }
}

#[test]
fn a_failed_save_names_the_file_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("taken.pdf");
    std::fs::create_dir(&path).unwrap();
    let error = canvas_export::save(&examples(), Format::Pdf, &Options::default(), &path).unwrap_err();
    assert!(format!("{error:#}").contains("taken.pdf"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
