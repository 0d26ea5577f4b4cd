//! Speaks a reply as it streams in. The next sentence is fetched while one plays.

use std::{
    io::Write,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use canvas_model::{ChatOrder, ChatReply, Said};
use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::Role;
use crate::{Services, Transcript, UNEXPECTED};

/// Dropping it is silence at once.
pub(crate) struct Reciter {
    services: Services,
    /// The next line, and the next of its sentences.
    place: (usize, usize),
    voice: Option<Voice>,
}

struct Voice {
    sentences: Sender<String>,
    unspoken: Arc<AtomicUsize>,
    failure: Receiver<String>,
    _going: Sender<()>,
}

impl Reciter {
    /// Of the answers from this line on.
    pub fn new(services: Services, line: usize) -> Self {
        Self { services, place: (line, 0), voice: None }
    }

    pub fn is_speaking(&self) -> bool {
        self.voice.as_ref().is_some_and(|voice| voice.unspoken.load(Relaxed) > 0)
    }

    pub fn go_on(&mut self, transcript: &Transcript) -> Result<(), String> {
        let (line, next) = &mut self.place;
        while let Some(entry) = transcript.entries.get(*line) {
            let later = &transcript.entries[*line + 1..];
            // A person can say more while an answer still streams.
            let is_whole = !transcript.is_at_work() || later.iter().any(|later| !matches!(later.said, Said::Person(_)));
            let ready = entry.sentences.len().saturating_sub(usize::from(!is_whole));
            for sentence in entry.sentences.get(*next..ready).unwrap_or_default() {
                let voice = self.voice.get_or_insert_with(|| Voice::new(&self.services));
                voice.unspoken.fetch_add(1, Relaxed);
                voice.sentences.send(sentence.clone()).ok();
            }
            if !is_whole {
                *next = ready.max(*next);
                break;
            }
            (*line, *next) = (*line + 1, 0);
        }
        self.voice.as_ref().and_then(|voice| voice.failure.try_recv().ok()).map_or(Ok(()), Err)
    }
}

impl Voice {
    fn new(services: &Services) -> Self {
        let ((sentences, queue), (_going, stop)) = (crossbeam_channel::unbounded(), crossbeam_channel::bounded(0));
        let ((fetched, sounds), (fail, failure)) = (crossbeam_channel::bounded(0), crossbeam_channel::bounded(1));
        let (own, stopped) = (services.clone(), stop.clone());
        std::thread::spawn(move || {
            let mut wanted = queue.iter().take_while(|_| stopped.try_recv() == Err(TryRecvError::Empty));
            wanted.try_for_each(|sentence| match own.order(ChatOrder::Speak(sentence)) {
                Ok(Some(ChatReply::Speech(sound))) => fetched.send(Ok(sound)).ok(),
                other => fetched.send(Err(other.err().unwrap_or_else(|| UNEXPECTED.into()))).ok().and(None),
            })
        });
        let (own, unspoken) = (services.clone(), Arc::new(AtomicUsize::new(0)));
        let count = unspoken.clone();
        std::thread::spawn(move || {
            let played = sounds.iter().try_for_each(|sound: Result<Vec<u8>, String>| {
                let sound = sound?;
                let played = Role::Player.run(&own.home, &stop, |mut input, _output| drop(input.write_all(&sound)));
                count.fetch_sub(1, Relaxed);
                (own.wake)();
                played.map_err(|error| format!("{error:#}"))
            });
            played.unwrap_or_else(|why| drop(fail.send(why)));
            (own.wake)();
        });
        Self { sentences, unspoken, failure, _going }
    }
}
