use super::Kind;

pub(super) const KIND: Kind =
    Kind { name: "layout", about: "", example: "{}", read: |_, _| Err("Not built yet".into()), append: None };
