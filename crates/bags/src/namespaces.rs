//! Robots that each publish `NAMESPACE/tf`, with the same names for their frames, as Nav2's do.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
};

use crate::{
    convert::child_frame,
    storage::Message,
    topic::{Role, Topic},
};

#[derive(Default)]
pub(crate) struct Namespaces {
    /// Those that have transforms of their own.
    all: BTreeSet<String>,
    /// The frames that several of them move. A root, such as `map`, is one that they share.
    clashing: BTreeSet<String>,
}

impl Namespaces {
    pub fn new(sample: &[Message]) -> Self {
        let (mut found, mut movers) = (Self::default(), HashMap::new());
        for message in sample.iter().filter(|one| matches!(one.topic.role, Role::Transforms | Role::StaticTransforms)) {
            let namespace = message.topic.path().rsplit_once('/').map_or("", |(parent, _)| parent);
            found.all.insert(namespace.into());
            let noted = message.decode(|value| {
                for child in value.one_or_many("transforms").iter().map(child_frame) {
                    if *movers.entry(child.to_owned()).or_insert(namespace) != namespace {
                        found.clashing.insert(child.into());
                    }
                }
                Ok(())
            });
            noted.ok();
        }
        found
    }

    /// The name in the whole log of a frame that `topic` names.
    pub fn frame<'a>(&self, topic: &Topic, name: &'a str) -> Cow<'a, str> {
        let holds =
            |namespace: &&String| topic.path().strip_prefix(*namespace).is_some_and(|rest| rest.starts_with('/'));
        match self.clashing.contains(name).then(|| self.all.iter().rfind(holds)).flatten() {
            Some(namespace) => crate::topic::path_of(&format!("{namespace}/{name}")).to_owned().into(),
            None => name.into(),
        }
    }
}
