use crate::{Link, MAX_CHANNELS, MAX_RATE, MIN_RATE, Method};

/// A stream was set up or called with arguments that it cannot take.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The sample rate is out of range.
    #[error("the sample rate is {0} Hz; it must be from {MIN_RATE} to {MAX_RATE} Hz")]
    Rate(u32),
    /// The channel count is out of range.
    #[error("there are {0} channels; there must be from 1 to {MAX_CHANNELS}")]
    Channels(usize),
    /// The limit is negative or not a number.
    #[error("the limit is {0} dB; it must be 0 or more")]
    Limit(f32),
    /// The sensitivity is out of range or not a number.
    #[error("the sensitivity is {0}; it must be from 0 to 1")]
    Sensitivity(f32),
    /// No way of linking channels has this name.
    #[error("channels cannot be linked {0:?}; the choices are {names}", names = Link::ALL.map(Link::name).join(", "))]
    UnknownLink(String),
    /// No method has this name.
    #[error("there is no method named {0:?}; the methods are {names}", names = Method::ALL.map(Method::name).join(", "))]
    UnknownMethod(String),
    /// Keeping the background needs a method that finds transients.
    #[error("the method {0} cannot keep the background: it does not tell transients from it")]
    CannotKeepBackground(Method),
    /// An interleaved block ends part-way through its channels.
    #[error("a block of {samples} samples does not divide into {channels} channels")]
    PartialFrame {
        /// The block's length.
        samples: usize,
        /// The stream's channel count.
        channels: usize,
    },
    /// Planar blocks differ in length, or are not as many as the stream's channels.
    #[error("the stream needs {0} blocks, one for each channel, all of one length")]
    UnevenBlocks(usize),
    /// A replacement does not fit the running stream.
    #[error("the replacement's rate, channels or latency differ from the stream's")]
    UnlikeStream,
    /// A replacement was used twice.
    #[error("the replacement has already been used; make another")]
    SpentReplacement,
    /// Samples were pushed to a lesson before a recording was begun.
    #[error("the lesson has no recording; begin one first")]
    NotBegun,
    /// The stream has no channel with this index.
    #[error("there is no channel {channel} in a stream of {channels}")]
    NoSuchChannel {
        /// The index asked for.
        channel: usize,
        /// The stream's channel count.
        channels: usize,
    },
}

pub(crate) fn check_format(rate: u32, channels: usize) -> Result<(), Error> {
    if !(MIN_RATE..=MAX_RATE).contains(&rate) {
        return Err(Error::Rate(rate));
    }
    check_channels(channels)
}

pub(crate) fn check_channels(channels: usize) -> Result<(), Error> {
    if !(1..=MAX_CHANNELS).contains(&channels) {
        return Err(Error::Channels(channels));
    }
    Ok(())
}

pub(crate) fn check_block(samples: usize, channels: usize) -> Result<(), Error> {
    if channels == 1 || samples.is_multiple_of(channels) {
        Ok(())
    } else {
        Err(Error::PartialFrame { samples, channels })
    }
}
