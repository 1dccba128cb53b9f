//! What every reader and writer has in common.

use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::tags::Tags;

pub const MAX_CHANNELS: usize = 32;

/// Samples in one read: enough that system calls cost little, few enough to stay in the L2 cache.
pub const BLOCK_SAMPLES: usize = 32_768;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spec {
    pub rate: u32,
    pub channels: usize,
    /// Which loudspeakers the channels feed, as WAV's channel mask; 0 if not stated.
    pub speakers: u32,
}

impl Spec {
    /// Checks the limits. Readers call this before they allocate by a header's numbers.
    pub fn new(rate: u32, channels: usize, speakers: u32) -> Result<Self> {
        let (low, high) = (declack::MIN_RATE, declack::MAX_RATE);
        if !(low..=high).contains(&rate) {
            return Err(Error::OverLimit(format!(
                "its sample rate is {rate} Hz; declack takes {low} to {high} Hz"
            )));
        }
        if !(1..=MAX_CHANNELS).contains(&channels) {
            return Err(Error::OverLimit(format!(
                "it has {channels} channels; declack takes 1 to {MAX_CHANNELS}"
            )));
        }
        Ok(Self {
            rate,
            channels,
            speakers,
        })
    }

    /// The loudspeakers that FLAC, Vorbis and Opus assume for 3 to 8 channels, or else 0.
    pub(crate) fn usual_speakers(self) -> u32 {
        let layouts = [0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f];
        layouts
            .get(self.channels.wrapping_sub(3))
            .copied()
            .unwrap_or(0)
    }

    /// The same for Apple's lossless codec.
    pub(crate) fn apple_speakers(self) -> u32 {
        let layouts = [0x7, 0x107, 0x37, 0x3f, 0x13f, 0xff];
        layouts
            .get(self.channels.wrapping_sub(3))
            .copied()
            .unwrap_or(0)
    }

    pub fn seconds(self, frames: u64) -> f64 {
        frames as f64 / f64::from(self.rate)
    }

    /// The nearest number of frames, or 0 for a negative time.
    pub fn frames(self, seconds: f64) -> u64 {
        (seconds * f64::from(self.rate)).round() as u64
    }
}

/// What a header says of the number of frames.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Unknown,
    /// Good for a progress bar only.
    About(u64),
    /// Fewer means that the file is damaged.
    Exactly(u64),
    /// The file is already known to be too small for what its header promises.
    CutShort {
        present: u64,
        promised: u64,
    },
}

impl Length {
    pub fn about(frames: Option<u64>) -> Self {
        frames.map_or(Self::Unknown, Self::About)
    }
}

/// A file whose header has been read.
pub struct Opened {
    pub spec: Spec,
    /// `None` for lossy audio.
    pub encoding: Option<Encoding>,
    pub length: Length,
    pub tags: Tags,
    pub company: Company,
    pub decoder: Box<dyn Decoder>,
}

/// What else a file holds beside the audio track that is read.
#[derive(Clone, Copy, Default)]
pub struct Company {
    pub other_tracks: usize,
    pub has_picture: bool,
    /// Tracks that the built-in demuxer does not know, which may be sound.
    pub has_unknown_tracks: bool,
}

pub trait Decoder: Send {
    /// Replaces `samples` with the next whole frames. It is left empty at the end.
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<()>;

    /// The last block as little-endian PCM, if it was stored as PCM.
    fn stored(&self) -> Option<&[u8]> {
        None
    }

    /// Anything odd about a file that could be read to its end all the same.
    fn warning(&self) -> Option<String> {
        None
    }
}

pub trait Encoder: Send {
    /// Queues the input's own bytes, to be written for each sample that comes back unchanged.
    fn remember(&mut self, _stored: &[u8]) {}

    fn write(&mut self, samples: &[f32]) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}
