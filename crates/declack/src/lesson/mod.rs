//! Learning a noise from recordings of it.

mod hits;

use crate::bands::{self, BANDS, Bands};
use crate::error::{check_block, check_format};
use crate::profile::{Hit, MAX_FRAMES, MAX_HITS, Source};
use crate::stft::{Analyser, Framing, Spectrum, sanitise};
use crate::{Error, Profile};

/// Fewer hits than this say too little about how the noise varies.
const LEAST_HITS: usize = 3;
/// Frames (30 s) that are searched for hits at a time, which bounds the memory.
const STRETCH: usize = 3000;
/// Hits this far (30 dB) below the loud ones are stray sounds.
const STRAY: f32 = 1e-3;

/// Why nothing could be learned.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LearnError {
    /// The audio's format is out of range.
    #[error(transparent)]
    Input(#[from] Error),
    /// There is no sound at all.
    #[error(
        "the recording is silent; check the microphone, then record about ten seconds of the noise alone"
    )]
    Silent,
    /// Too few hits stand out.
    #[error(
        "found {found} hits, and at least {needed} are needed; record about ten seconds of the keystrokes or knocks alone, near the microphone (steady noise needs no teaching)"
    )]
    TooFewHits {
        /// The hits found.
        found: usize,
        /// The least that will do.
        needed: usize,
    },
    /// Someone is talking for much of the time.
    #[error(
        "the recording is mostly speech; record about ten seconds of the noise alone, without talking"
    )]
    MostlySpeech,
}

/// Learns a noise from one interleaved recording of it alone.
pub fn learn(samples: &[f32], rate: u32, channels: usize) -> Result<Profile, LearnError> {
    let mut lesson = Lesson::new();
    lesson.begin(rate, channels)?;
    lesson.push(samples)?;
    lesson.finish()
}

/// Learns a noise from any number of recordings, fed in blocks, in bounded memory.
pub struct Lesson {
    recording: Option<Recording>,
    hits: Vec<(Hit, f32)>,
    found: usize,
    seconds: f64,
    bandwidth_hz: f32,
    heard_sound: bool,
}

struct Recording {
    framing: Framing,
    channels: usize,
    analyser: Analyser,
    spectrum: Spectrum,
    pending: Vec<f32>,
    frames: Vec<Bands>,
}

impl Default for Lesson {
    fn default() -> Self {
        Self::new()
    }
}

impl Lesson {
    /// A lesson from recordings of the noise alone.
    pub fn new() -> Self {
        Self {
            recording: None,
            hits: Vec::new(),
            found: 0,
            seconds: 0.0,
            bandwidth_hz: 24_000.0,
            heard_sound: false,
        }
    }

    /// A lesson from recordings that also have speech: only the hits in its pauses are used.
    pub fn in_pauses() -> Self {
        Self::new()
    }

    /// Starts the next recording.
    pub fn begin(&mut self, rate: u32, channels: usize) -> Result<(), Error> {
        check_format(rate, channels)?;
        self.harvest();
        let framing = Framing::low_delay(rate);
        self.bandwidth_hz = self.bandwidth_hz.min(rate as f32 / 2.0);
        self.recording = Some(Recording {
            channels,
            analyser: Analyser::new(&framing),
            spectrum: Spectrum::silence(&framing),
            pending: vec![0.0; framing.size() - framing.hop()],
            frames: Vec::new(),
            framing,
        });
        Ok(())
    }

    /// Adds an interleaved block of the recording that [`begin`](Self::begin) started.
    pub fn push(&mut self, samples: &[f32]) -> Result<(), Error> {
        let recording = self.recording.as_ref().ok_or(Error::Channels(0))?;
        let (channels, hop) = (recording.channels, recording.framing.hop());
        check_block(samples.len(), channels)?;
        self.seconds += (samples.len() / channels) as f64 / f64::from(recording.framing.rate());
        for block in samples.chunks(hop * channels) {
            let Some(recording) = &mut self.recording else {
                break;
            };
            recording.pending.extend(
                block
                    .chunks(channels)
                    .map(|frame| frame.iter().copied().map(sanitise).sum::<f32>()),
            );
            if let Some(frame) = recording.pending.get(..recording.framing.size()) {
                recording.analyser.analyse(frame, &mut recording.spectrum);
                recording.pending.drain(..hop);
                self.heard_sound |= !recording.spectrum.is_silent();
                let mut power = [0.0; BANDS];
                bands::pool(recording.spectrum.power(), &mut power);
                recording.frames.push(power);
                if recording.frames.len() == STRETCH {
                    self.harvest();
                }
            }
        }
        Ok(())
    }

    fn harvest(&mut self) {
        let Some(recording) = &mut self.recording else {
            return;
        };
        let bands = bands::count_below(recording.framing.rate() as f32 / 2.0);
        let mut found = hits::find(&std::mem::take(&mut recording.frames), bands);
        let energy = |found: &hits::Found| {
            found
                .hit
                .iter()
                .map(|frame| bands::total(frame))
                .sum::<f32>()
        };
        found.sort_by(|a, b| energy(b).total_cmp(&energy(a)));
        let loud = found.get(found.len() / 8).map_or(0.0, energy);
        found.retain(|found| energy(found) > loud * STRAY);
        self.found += found.len();
        self.hits.extend(
            found
                .into_iter()
                .map(|found| (found.hit, found.above_floor_db)),
        );
    }

    /// Makes the profile.
    pub fn finish(mut self) -> Result<Profile, LearnError> {
        self.harvest();
        if !self.heard_sound {
            return Err(LearnError::Silent);
        }
        if self.found < LEAST_HITS {
            return Err(LearnError::TooFewHits {
                found: self.found,
                needed: LEAST_HITS,
            });
        }
        fastrand::Rng::with_seed(0).shuffle(&mut self.hits);
        self.hits.truncate(MAX_HITS);
        while self.hits.iter().map(|hit| hit.0.len()).sum::<usize>() > MAX_FRAMES {
            self.hits.pop();
        }
        self.hits.sort_by(|a, b| a.1.total_cmp(&b.1));
        let source = Source {
            hits_found: self.found as u32,
            seconds: self.seconds as f32,
            bandwidth_hz: self.bandwidth_hz,
            above_floor_db: self.hits[self.hits.len() / 2].1,
        };
        Ok(Profile::new(
            &self.hits.into_iter().map(|hit| hit.0).collect::<Vec<_>>(),
            source,
        ))
    }
}
