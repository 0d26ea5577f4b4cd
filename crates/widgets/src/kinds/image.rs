use super::Kind;

pub(super) const KIND: Kind =
    Kind { name: "image", about: "", example: "{}", read: |_, _| Err("Not built yet".into()), append: None };
