use super::Kind;

pub(super) const KIND: Kind =
    Kind { name: "timeline", about: "", example: "{}", read: |_, _| Err("Not built yet".into()), append: None };
