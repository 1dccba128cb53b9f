//! Learning a noise from recordings of it.

mod hits;
mod recording;
mod speech;

use fastrand::Rng;

use crate::bands;
use crate::error::{check_block, check_format};
use crate::profile::{Hit, MAX_FRAMES, MAX_HITS, Source};
use crate::{Error, Profile};
use hits::Found;
use recording::Recording;
use speech::{Activity, Heard};

/// Fewer hits than this say too little about how the noise varies.
const LEAST_HITS: usize = 3;
/// Frames (30 s) that are searched for hits at a time, which bounds the memory.
const STRETCH: usize = 3000;
/// Hits this far (30 dB) below the loud ones are stray sounds.
const STRAY: f32 = 1e-3;
/// A recording is mostly speech when speech is this share of all that sounds in it.
const MOST_SPEECH: f32 = 0.45;
/// A hit within this many frames of speech may be a consonant.
const SPEECH_MARGIN: usize = 4;
/// Among speech, a sound is a hit only if the network leaves less than this share of it.
const MOST_KEPT: f32 = 0.25;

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

/// The hits in a mono recording that is known to hold no speech.
pub fn observe(samples: &[f32], rate: u32) -> Result<Profile, LearnError> {
    let mut lesson = Lesson::expecting(Speech::None);
    lesson.begin(rate, 1)?;
    lesson.push(samples)?;
    lesson.observations()
}

/// How much speech the recordings may have.
#[derive(Clone, Copy, PartialEq)]
enum Speech {
    None,
    Little,
    Any,
}

struct Kept {
    /// A random rank, by which a long lesson keeps an even sample of its hits.
    rank: u32,
    hit: Hit,
    above_floor_db: f32,
}

/// Learns a noise from any number of recordings, fed in blocks, in bounded memory.
pub struct Lesson {
    speech: Speech,
    recording: Option<Recording>,
    kept: Vec<Kept>,
    rng: Rng,
    found: usize,
    seconds: f64,
    bandwidth_hz: f32,
    has_sound: bool,
    speech_frames: usize,
    sounding_frames: usize,
}

impl Default for Lesson {
    fn default() -> Self {
        Self::new()
    }
}

impl Lesson {
    /// A lesson from recordings of the noise alone.
    pub fn new() -> Self {
        Self::expecting(Speech::Little)
    }

    /// A lesson from recordings that also have speech: only the hits in its pauses are used.
    pub fn in_pauses() -> Self {
        Self::expecting(Speech::Any)
    }

    fn expecting(speech: Speech) -> Self {
        Self {
            speech,
            recording: None,
            kept: Vec::new(),
            rng: Rng::with_seed(0),
            found: 0,
            seconds: 0.0,
            bandwidth_hz: 24_000.0,
            has_sound: false,
            speech_frames: 0,
            sounding_frames: 0,
        }
    }

    /// Starts the next recording.
    pub fn begin(&mut self, rate: u32, channels: usize) -> Result<(), Error> {
        check_format(rate, channels)?;
        self.harvest();
        self.bandwidth_hz = self.bandwidth_hz.min(rate as f32 / 2.0);
        self.recording = Some(Recording::new(rate, channels, self.speech != Speech::None));
        Ok(())
    }

    /// Adds an interleaved block of the recording that [`begin`](Self::begin) started.
    pub fn push(&mut self, samples: &[f32]) -> Result<(), Error> {
        let recording = self.recording.as_ref().ok_or(Error::NotBegun)?;
        let (channels, hop) = (recording.channels(), recording.framing.hop());
        check_block(samples.len(), channels)?;
        self.seconds += (samples.len() / channels) as f64 / f64::from(recording.framing.rate());
        for block in samples.chunks(hop * channels) {
            let Some(recording) = &mut self.recording else {
                break;
            };
            recording.push(block);
            if recording.frames.len() == STRETCH {
                self.harvest();
            }
        }
        Ok(())
    }

    /// Makes the profile.
    pub fn finish(self) -> Result<Profile, LearnError> {
        self.observations()
    }

    fn harvest(&mut self) {
        let Some(recording) = &mut self.recording else {
            return;
        };
        let (frames, heard) = (
            std::mem::take(&mut recording.frames),
            std::mem::take(&mut recording.heard),
        );
        let mut found = hits::find(
            &frames,
            bands::count_below(recording.framing.rate() as f32 / 2.0),
        );
        self.has_sound |= recording.has_sound;

        let activity = speech::activity(&heard);
        self.speech_frames += activity
            .iter()
            .filter(|&&frame| frame == Activity::Speech)
            .count();
        self.sounding_frames += activity
            .iter()
            .filter(|&&frame| frame != Activity::Pause)
            .count();
        found.retain_mut(|found| {
            apart_from_speech(
                found,
                &activity,
                (self.speech == Speech::Any).then_some(&heard),
            )
        });

        let energy = |found: &Found| {
            found
                .hit
                .iter()
                .map(|frame| bands::total(frame))
                .sum::<f32>()
        };
        found.sort_by(|a, b| energy(b).total_cmp(&energy(a)));
        let loud = found.get(found.len() / 8).map_or(0.0, energy);
        for Found {
            hit,
            above_floor_db,
            ..
        } in found
            .into_iter()
            .filter(|found| energy(found) > loud * STRAY)
        {
            self.found += 1;
            self.kept.push(Kept {
                rank: self.rng.u32(..),
                hit,
                above_floor_db,
            });
        }
        self.kept.sort_by_key(|kept| kept.rank);
        self.kept.truncate(MAX_HITS);
    }

    fn observations(mut self) -> Result<Profile, LearnError> {
        self.harvest();
        if !self.has_sound {
            return Err(LearnError::Silent);
        }
        if self.speech == Speech::Little
            && self.speech_frames as f32 > self.sounding_frames as f32 * MOST_SPEECH
        {
            return Err(LearnError::MostlySpeech);
        }
        if self.found < LEAST_HITS {
            return Err(LearnError::TooFewHits {
                found: self.found,
                needed: LEAST_HITS,
            });
        }
        while self.kept.iter().map(|kept| kept.hit.len()).sum::<usize>() > MAX_FRAMES {
            self.kept.pop();
        }
        self.kept
            .sort_by(|a, b| a.above_floor_db.total_cmp(&b.above_floor_db));
        let source = Source {
            hits_found: self.found as u32,
            seconds: self.seconds as f32,
            bandwidth_hz: self.bandwidth_hz,
            above_floor_db: self.kept[self.kept.len() / 2].above_floor_db.min(400.0),
        };
        Ok(Profile::new(
            &self
                .kept
                .into_iter()
                .map(|kept| kept.hit)
                .collect::<Vec<_>>(),
            source,
        ))
    }
}

/// Cuts a hit short where speech begins, and says whether enough of it is left. With `heard`, the
/// network must also agree that it is noise: a lone consonant or a short word is not a syllable.
fn apart_from_speech(found: &mut Found, activity: &[Activity], heard: Option<&Vec<Heard>>) -> bool {
    let (start, end) = (found.start, found.start + found.hit.len());
    let mut nearby = start.saturating_sub(SPEECH_MARGIN)..(end + SPEECH_MARGIN).min(activity.len());
    if let Some(speech) = nearby.find(|&frame| activity[frame] == Activity::Speech) {
        found
            .hit
            .truncate(speech.saturating_sub(start + SPEECH_MARGIN));
        if found.hit.len() < SPEECH_MARGIN {
            return false;
        }
    }
    heard.is_none_or(|heard| {
        let frames = &heard[start..start + found.hit.len()];
        frames
            .iter()
            .map(|frame| frame.kept - frame.power * MOST_KEPT)
            .sum::<f32>()
            < 0.0
    })
}
