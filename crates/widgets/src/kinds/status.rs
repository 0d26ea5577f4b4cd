use super::Kind;

pub(super) const KIND: Kind =
    Kind { name: "status", about: "", example: "{}", read: |_, _| Err("Not built yet".into()), append: None };
