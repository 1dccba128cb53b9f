//! What can go wrong with a file. Each message reads on from the file's name.

use std::io;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is not what it claims to be, or it is broken.
    #[error("{0}")]
    Malformed(String),
    /// Sound is missing, but what comes before can be salvaged.
    #[error("{0}")]
    Damaged(String),
    /// The file may be sound, but cannot be read or written in this way.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    OverLimit(String),
    #[error("has no sound: there is no audio track in it")]
    NoSound,
    /// `wanted` counts from 0.
    #[error("has no audio track {}, only {tracks}", wanted + 1)]
    NoSuchTrack { wanted: usize, tracks: usize },
    /// The output would hold one track, and none was named.
    #[error("has {0} audio tracks, and the output's format holds one")]
    SeveralTracks(usize),
    #[error("is a profile, not audio")]
    Profile,
    /// ffmpeg is missing or too old.
    #[error("{0}")]
    NeedsFfmpeg(String),
    /// ffmpeg failed, or wrote something else than it was given.
    #[error("{0}")]
    Ffmpeg(String),
}

impl Error {
    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::Malformed(cause.into())
    }

    pub(crate) fn unsupported(cause: impl Into<String>) -> Self {
        Self::Unsupported(cause.into())
    }

    pub(crate) fn no_such_track(wanted: usize, tracks: usize) -> Self {
        match tracks {
            0 => Self::NoSound,
            _ => Self::NoSuchTrack { wanted, tracks },
        }
    }
}

impl From<symphonia::core::errors::Error> for Error {
    fn from(error: symphonia::core::errors::Error) -> Self {
        match error {
            symphonia::core::errors::Error::IoError(error) => Self::Io(error),
            other => Self::Malformed(other.to_string()),
        }
    }
}

pub(crate) const TRUNCATED: &str = "the file is truncated";
pub(crate) const JOINED: &str = "another file has been joined to its end";
pub(crate) const CHANGES_FORMAT: &str = "the sample rate or the number of channels changes";
pub(crate) const ENDS_UNTIDILY: &str =
    "it stops in the middle of a frame, as a saved stream does; all before that was read";
pub(crate) const NEVER_FINISHED: &str =
    "its header was never finished, so it was read to the end of the file";
pub(crate) const CUT_ON_A_FRAME: &str = "it is shorter than its header says, but ends on a whole frame, as a file cut without encoding does";
