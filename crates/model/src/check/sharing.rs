use super::{Checked, Refusal, agent::id};
use crate::{EVERY_AGENT, KeyHolder, SharingOrder};

const AGENTS_PER_KEY: usize = 1000;
const AUDIT_ENTRIES: usize = 100_000;
/// The start of the year 9999, in milliseconds since 1970.
const LATEST_EXPIRY: i64 = 253_370_764_800_000;

impl SharingOrder {
    pub(super) fn check(&self) -> Checked {
        match self {
            Self::Share { expires: Some(time), .. } => {
                require!(*time < LATEST_EXPIRY, "the expiry must be before the year 9999");
            }
            Self::AddKey { name, holder } => id("the key's name", name).and(holder.check())?,
            Self::RevokeKey(name) => id("the key's name", name)?,
            Self::Revoke(share) => id("the link's id", share)?,
            Self::Audit(count) => {
                require!(*count <= AUDIT_ENTRIES, "at most {AUDIT_ENTRIES} entries are read at once");
            }
            _ => {}
        }
        Ok(())
    }
}

impl KeyHolder {
    fn check(&self) -> Checked {
        let agent = |name: &String| {
            require!(!name.contains('/'), "an agent's name holds no slash; a key is for all of an agent's boards");
            id("the agent's name", name)
        };
        match self {
            Self::Agent(name) => {
                require!(name != EVERY_AGENT, "an agent's key is for one agent");
                agent(name)
            }
            Self::Person(all) => {
                require!(
                    (1..=AGENTS_PER_KEY).contains(&all.len()),
                    "a person's key names 1 to {AGENTS_PER_KEY} agents"
                );
                all.keys().try_for_each(agent)
            }
        }
    }
}
