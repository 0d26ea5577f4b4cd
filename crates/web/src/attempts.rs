//! Counts the wrong keys that each address has shown this minute.

use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

const PERIOD: Duration = Duration::from_secs(60);
const MOST_FAILURES: u32 = 20;
/// Further addresses are counted together.
const MOST_ADDRESSES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Attempts(Mutex<Period>);

#[derive(Default)]
struct Period {
    began: Option<Instant>,
    failures: HashMap<Option<IpAddr>, u32>,
}

impl Period {
    fn account(&self, address: IpAddr) -> Option<IpAddr> {
        Some(address).filter(|_| self.failures.len() < MOST_ADDRESSES || self.failures.contains_key(&Some(address)))
    }
}

impl Attempts {
    pub fn are_spent(&self, address: IpAddr) -> bool {
        let period = self.period();
        period.failures.get(&period.account(address)).is_some_and(|count| *count >= MOST_FAILURES)
    }

    pub fn count_failure(&self, address: IpAddr) {
        let mut period = self.period();
        let account = period.account(address);
        period.began.get_or_insert_with(Instant::now);
        *period.failures.entry(account).or_default() += 1;
    }

    fn period(&self) -> MutexGuard<'_, Period> {
        let mut period = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if period.began.is_some_and(|began| began.elapsed() > PERIOD) {
            *period = Period::default();
        }
        period
    }
}
