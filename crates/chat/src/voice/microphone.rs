//! One utterance, from the press of a key to its words.

use std::{
    io::Read,
    sync::{
        Arc,
        atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed},
    },
};

use canvas_model::{ChatOrder, ChatReply, Level};
use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::Role;
use crate::{Services, UNEXPECTED};

const RATE: usize = 16_000;
/// Loudness is measured over moments of 50 ms.
const MOMENT_BYTES: usize = RATE * 2 / 20;
const LONGEST_MOMENTS: usize = 5 * 60 * 20;
/// What is shorter was a tap.
const SHORTEST_MOMENTS: usize = 6;
/// Speech has this many moments that are louder than a whisper, and well above the room's own noise.
const LOUD_MOMENTS: usize = 3;
const WHISPER: f32 = 0.004;
const ABOVE_NOISE: f32 = 2.0;
/// Of the meter: the moments that it keeps, and the decibels that it spans.
const METERED: usize = 96;
const METER_RANGE: f32 = 54.0;

/// The words, or why there are none.
type Heard = Result<String, (Level, String)>;

struct Meter {
    ring: [AtomicU8; METERED],
    count: AtomicUsize,
}

/// Dropping it closes the microphone, and sends nothing.
pub(crate) struct Microphone {
    held: Option<Sender<()>>,
    /// Unless this is dropped, what was recorded is wanted.
    _wanted: Sender<()>,
    meter: Arc<Meter>,
    heard: Receiver<Heard>,
}

impl Drop for Microphone {
    fn drop(&mut self) {
        // Before `held`, whose end has the thread look at it.
        self._wanted = crossbeam_channel::bounded(0).0;
    }
}

impl Microphone {
    pub fn open(services: Services) -> Self {
        let ((held, release), (_wanted, wish)) = (crossbeam_channel::bounded(0), crossbeam_channel::bounded::<()>(0));
        let meter = Arc::new(Meter { ring: std::array::from_fn(|_| AtomicU8::new(0)), count: AtomicUsize::new(0) });
        let ((tell, heard), shared) = (crossbeam_channel::bounded(1), meter.clone());
        std::thread::spawn(move || {
            let recorded = record(&services, &release, &shared);
            if recorded.is_ok() {
                // The recorder may have ended by itself.
                release.recv().ok();
            }
            if wish.try_recv() == Err(TryRecvError::Empty) {
                tell.send(recorded.and_then(|samples| transcribe(&services, &samples))).ok();
                (services.wake)();
            }
        });
        Self { held: Some(held), _wanted, meter, heard }
    }

    pub fn is_open(&self) -> bool {
        self.held.is_some()
    }

    pub fn release(&mut self) {
        self.held = None;
    }

    pub fn levels(&self) -> Vec<f32> {
        let count = self.meter.count.load(Relaxed);
        let level = |moment: usize| f32::from(self.meter.ring[moment % METERED].load(Relaxed)) / 255.0;
        (count.saturating_sub(METERED)..count).map(level).collect()
    }

    pub fn heard(&self) -> Option<Heard> {
        self.heard.try_recv().ok()
    }
}

fn record(services: &Services, release: &Receiver<()>, meter: &Meter) -> Result<Vec<u8>, (Level, String)> {
    let mut samples = Vec::new();
    let ran = Role::Recorder.run(&services.home, release, |_, mut output| {
        let mut moment = [0; MOMENT_BYTES];
        while output.read_exact(&mut moment).is_ok() {
            if samples.len() < LONGEST_MOMENTS * MOMENT_BYTES {
                samples.extend(moment);
                let share = 1.0 + 20.0 * loudness(&moment).log10() / METER_RANGE;
                meter.ring[meter.count.load(Relaxed) % METERED].store((share * 255.0) as u8, Relaxed);
                meter.count.fetch_add(1, Relaxed);
                (services.wake)();
            }
        }
    });
    ran.map(|()| samples).map_err(|error| (Level::Error, format!("The microphone did not open: {error:#}")))
}

/// The standard deviation, from 0 to 1, since a cheap microphone's silence is not at zero.
fn loudness(moment: &[u8]) -> f32 {
    let values = || moment.as_chunks().0.iter().map(|pair| f32::from(i16::from_le_bytes(*pair)) / 32768.0);
    let count = (moment.len() / 2) as f32;
    let mean = values().sum::<f32>() / count;
    (values().map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt()
}

/// A speech model makes words up when it is given none.
fn has_speech(samples: &[u8]) -> bool {
    let mut levels: Vec<_> = samples.chunks(MOMENT_BYTES).map(loudness).collect();
    levels.sort_by(f32::total_cmp);
    levels[levels.len() - LOUD_MOMENTS] > WHISPER.max(ABOVE_NOISE * levels[levels.len() / 10])
}

fn transcribe(services: &Services, samples: &[u8]) -> Heard {
    const SILENT: &str = "No speech was heard. Check that the microphone is not muted.";
    if samples.len() < SHORTEST_MOMENTS * MOMENT_BYTES {
        return Err((Level::Info, "Keep holding while you speak.".into()));
    } else if !has_speech(samples) {
        return Err((Level::Info, SILENT.into()));
    }
    services.lend_keys();
    match services.order(ChatOrder::Transcribe(wav(samples))) {
        // Whisper describes what is no speech, as in "[BLANK_AUDIO]".
        Ok(Some(ChatReply::Heard(text))) => match text.trim() {
            text if !text.contains(char::is_alphanumeric) || text.starts_with('[') && text.ends_with(']') => {
                Err((Level::Info, SILENT.into()))
            }
            text => Ok(text.into()),
        },
        Ok(_) => Err((Level::Error, UNEXPECTED.into())),
        Err(why) => Err((Level::Error, format!("The speech was not transcribed: {why}"))),
    }
}

fn wav(samples: &[u8]) -> Vec<u8> {
    let (number, length) = (|value: usize| (value as u32).to_le_bytes(), samples.len());
    // Integers in one channel; the rate; bytes a second; bytes and bits a sample.
    let format = [[1, 0, 1, 0], number(RATE), number(RATE * 2), [2, 0, 16, 0]].concat();
    [&b"RIFF"[..], &number(36 + length), b"WAVEfmt ", &number(16), &format, b"data", &number(length), samples].concat()
}
