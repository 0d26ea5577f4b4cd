use std::time::{Duration, Instant};

use canvas_model::{Event, Message, Snapshot};

/// A snapshot costs the whole canvas, so one that found no room is not made again at once.
const RETRY: Duration = Duration::from_millis(150);

/// What became of a message that was offered to a subscriber.
pub enum Delivery {
    Sent,
    Full,
    Gone,
}

pub(crate) type Sink = Box<dyn FnMut(Message) -> Delivery + Send>;

struct Subscriber {
    sink: Sink,
    /// It is new or missed an event, so it gets a snapshot next. The engine never waits for a viewer.
    behind: bool,
}

#[derive(Default)]
pub(crate) struct Subscribers {
    all: Vec<(u64, Subscriber)>,
    number: u64,
    retry_at: Option<Instant>,
    /// Hears each event, but is no viewer and needs no snapshot.
    pub tap: Option<Box<dyn Fn(&Event) + Send>>,
    pub shows: crate::presenting::Shows,
}

impl Subscribers {
    pub fn add(&mut self, id: u64, sink: Sink) {
        self.all.push((id, Subscriber { sink, behind: true }));
        self.retry_at = None;
    }

    pub fn remove(&mut self, id: u64) {
        self.all.retain(|(other, _)| *other != id);
        self.shows.forget(id);
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Of the last event.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Whether it is time for a snapshot.
    pub fn any_due(&self) -> bool {
        self.all.iter().any(|(_, subscriber)| subscriber.behind)
            && self.retry_at.is_none_or(|time| Instant::now() >= time)
    }

    pub fn publish(&mut self, event: Event) {
        self.tap.iter().for_each(|tap| tap(&event));
        self.number += 1;
        self.offer(false, event);
    }

    /// To one alone. It is no part of the canvas's history, so it takes no number.
    pub fn tell(&mut self, id: u64, event: Event) {
        if let Some((_, subscriber)) = self.all.iter_mut().find(|(other, one)| *other == id && !one.behind) {
            let delivery = (subscriber.sink)(Message::Event { number: self.number, event });
            subscriber.behind = matches!(delivery, Delivery::Full);
        }
    }

    pub fn catch_up(&mut self, snapshot: Snapshot) {
        self.all.iter().filter(|(_, subscriber)| subscriber.behind).for_each(|(id, _)| self.shows.doubt(*id));
        self.offer(true, Event::Snapshot(Box::new(snapshot)));
        self.retry_at = Some(Instant::now() + RETRY);
    }

    fn offer(&mut self, to_those_behind: bool, event: Event) {
        self.all.retain_mut(|(_, subscriber)| {
            if subscriber.behind != to_those_behind {
                return true;
            }
            let delivery = (subscriber.sink)(Message::Event { number: self.number, event: event.clone() });
            subscriber.behind = matches!(delivery, Delivery::Full);
            !matches!(delivery, Delivery::Gone)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_subscriber_skips_to_a_snapshot() {
        let (sender, messages) = crossbeam_channel::bounded(2);
        let mut subscribers = Subscribers::default();
        subscribers
            .add(0, Box::new(move |message| sender.try_send(message).map_or(Delivery::Full, |()| Delivery::Sent)));
        let drain = || {
            let kinds = messages.try_iter().map(|message| match message {
                Message::Event { number, event } => (number, matches!(event, Event::Snapshot(_))),
                Message::Outcome { .. } => unreachable!(),
            });
            kinds.collect::<Vec<_>>()
        };
        subscribers.catch_up(Snapshot::default());
        (0..5).for_each(|_| subscribers.publish(Event::Tasks(vec![])));
        assert_eq!(drain(), [(0, true), (1, false)]);
        subscribers.catch_up(Snapshot::default());
        subscribers.publish(Event::Tasks(vec![]));
        assert_eq!(drain(), [(5, true), (6, false)]);
    }
}
