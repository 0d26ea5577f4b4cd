use serde_json::Value;

use super::{Kind, document::Document};
use crate::cards::{Content, Reader, fields};

pub(super) const KIND: Kind = Kind {
    name: "html",
    about: "Sanitised HTML: no scripts, and no CSS but width and max-width. Style it with the kit's classes: \
        ck-grid-2/3/4 (ck-span-2, ck-span-full), ck-row, ck-stack, ck-card (ck-card-title, -meta, -body), \
        ck-section (ck-section-title, -sub), ck-kpi (ck-kpi-label, -value, -unit, -delta with ck-up/down/flat), \
        ck-callout and ck-chip (with ck-info/success/warning/danger), ck-table (ck-num), ck-figure (ck-caption), \
        ck-muted, ck-small, ck-mono, ck-right, ck-center.",
    example: r#"{"html":"<div class='ck-grid-2'><div class='ck-kpi'><div class='ck-kpi-label'>Success</div><div class='ck-kpi-value'>91%</div></div><div class='ck-card'><div class='ck-card-title'>Nightly</div><span class='ck-chip ck-success'>Passed</span></div></div>"}"#,
    read,
    append: None,
};

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let html = data.as_str().or(fields::first(data, &["html", "body", "content", "text"]).as_str());
    Ok(Box::new(Document::from_html(html.ok_or("\"html\" must be a string of HTML")?, reader)?))
}
