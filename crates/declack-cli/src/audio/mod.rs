//! Audio files, read and written as blocks of interleaved `f32`.

mod flac;
mod format;
mod input;
mod output;
mod packets;
pub mod pcm;
mod sniff;
mod tags;
pub mod wav;

use anyhow::{Result, ensure};

pub use format::{Container, Format};
pub use input::{Input, ReadOptions, no_such_track};
pub use output::Output;
pub use pcm::Encoding;
pub use sniff::looks_like_audio;
pub use tags::Tags;

pub const MAX_CHANNELS: usize = 32;

/// Samples in one read: enough that system calls cost little, few enough to stay in the L2 cache.
const BLOCK_SAMPLES: usize = 32_768;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spec {
    pub rate: u32,
    pub channels: usize,
    /// Which loudspeakers the channels feed, as WAV's channel mask; 0 if not stated.
    pub speakers: u32,
}

impl Spec {
    /// Every reader comes through here before it sizes anything by a header's word.
    pub fn new(rate: u32, channels: usize, speakers: u32) -> Result<Self> {
        let (low, high) = (declack::MIN_RATE, declack::MAX_RATE);
        ensure!(
            (low..=high).contains(&rate),
            "its sample rate is {rate} Hz; declack takes {low} to {high} Hz"
        );
        ensure!(
            (1..=MAX_CHANNELS).contains(&channels),
            "it has {channels} channels; declack takes 1 to {MAX_CHANNELS}"
        );
        Ok(Self {
            rate,
            channels,
            speakers,
        })
    }

    pub fn seconds(self, frames: u64) -> f64 {
        frames as f64 / f64::from(self.rate)
    }
}

/// What a header says of the number of frames.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Unknown,
    /// Good for a progress bar only.
    About(u64),
    /// Fewer means that the file is damaged.
    AtLeast(u64),
    Exactly(u64),
    /// The file is already known to be too small for what its header promises.
    CutShort {
        present: u64,
        promised: u64,
    },
}

/// A file whose header has been read.
pub struct Opened {
    pub spec: Spec,
    /// `None` for lossy audio.
    pub encoding: Option<Encoding>,
    pub length: Length,
    pub tags: Tags,
    pub decoder: Box<dyn Decoder>,
}

pub trait Decoder {
    /// Replaces `samples` with the next whole frames. It is left empty at the end.
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<()>;

    /// The bytes of the last block, if they are PCM in the file's own encoding.
    fn stored(&self) -> Option<&[u8]> {
        None
    }

    /// Anything odd about a file that could be read to its end all the same.
    fn warning(&self) -> Option<String> {
        None
    }
}

pub trait Encoder {
    /// Queues the input's own bytes, to be written for each sample that comes back unchanged.
    fn remember(&mut self, _stored: &[u8]) {}

    fn write(&mut self, samples: &[f32]) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}
