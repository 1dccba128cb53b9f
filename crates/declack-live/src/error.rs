use std::io;
use std::path::{Path, PathBuf};

use crate::device::{Device, Direction, table};

/// Why live audio cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "no PipeWire or PulseAudio server can be reached without the library libpulse.so.0; \
         install libpulse0, pulseaudio-libs or libpulse"
    )]
    NoLibpulse,
    #[error(
        "no PipeWire or PulseAudio server is running for this user \
         (PipeWire needs its pipewire-pulse service): {0}"
    )]
    NoServer(String),
    #[error(
        "{0}\nTo use ALSA devices without a sound server, install ALSA's headers \
         (libasound2-dev or alsa-lib-devel) and build declack with `--features alsa`."
    )]
    NoAlsa(Box<Self>),
    #[error("lost the sound server: {0}")]
    ServerLost(String),
    /// The sound server or the system's audio interface said no.
    #[error("{0}")]
    Refused(String),

    #[error("this system lets only a driver add a microphone; give --output")]
    NoVirtualMicrophone,
    #[error("the virtual microphone is already running; `declack live --uninstall` stops it")]
    AlreadyRunning,
    #[error("the sound server has a device named {0:?} that declack did not make")]
    NameTaken(&'static str),

    #[error("found no microphone; see `declack live --list`")]
    NoMicrophone,
    #[error("found no output device")]
    NoOutput,
    #[error("the system's default is not a real microphone; choose one with --input:{}", table(.0))]
    NoDefaultMicrophone(Vec<Device>),
    #[error("the microphone {0:?} is not connected; plug it in, or choose another with --input")]
    Absent(String),
    #[error("no {0} matches {1:?}; the {0}s are:{devices}", devices = table(.2))]
    NoMatch(Direction, String, Vec<Device>),
    #[error("several {0}s match {1:?}:{devices}", devices = table(.2))]
    SeveralMatch(Direction, String, Vec<Device>),
    #[error("cannot open {device}: {cause}")]
    CannotOpen { device: Device, cause: Box<Self> },
    #[error("lost {device}: {cause}")]
    Lost { device: Device, cause: String },

    #[error(transparent)]
    Engine(#[from] declack::Error),
    #[error(transparent)]
    Lesson(#[from] declack::LearnError),
    #[error(transparent)]
    Profile(#[from] declack_profiles::Error),
    #[error("there is no home folder for this user")]
    NoHome,
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("the running declack did not answer: {0}")]
    NoAnswer(io::Error),
}

impl Error {
    /// For `map_err`: blames a failure on this file.
    pub(crate) fn in_file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File {
            path: path.to_owned(),
            cause,
        }
    }
}
