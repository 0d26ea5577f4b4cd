use super::Kind;

pub(super) const KIND: Kind =
    Kind { name: "form", about: "", example: "{}", read: |_, _| Err("Not built yet".into()), append: None };
