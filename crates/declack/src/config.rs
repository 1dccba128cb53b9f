use std::{fmt, str::FromStr};

use crate::{Error, Method, Profile};

/// How to clean. The default is the best method for the use, untaught, with no limit.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The method.
    pub method: Method,
    /// Taught noises, all of which are removed. Methods for steady noise alone ignore them.
    pub profiles: Vec<Profile>,
    /// The settings that may change while a stream runs.
    pub controls: Controls,
}

/// The settings that [`Stream::set_controls`](crate::Stream::set_controls) can change at any time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Controls {
    /// The most that anything is turned down, in decibels: 0 changes nothing, infinity is no limit.
    pub limit_db: f32,
    /// Remove transients only. Away from them the output is the input, sample for sample.
    pub keep_background: bool,
    /// Which signal comes out.
    pub output: Output,
    /// Remove music too. Only `studio` heeds it: the other methods cannot tell music from noise.
    pub remove_music: bool,
    /// How readily a sound is taken for a hit and not for the room: from 0, for only the plainest,
    /// to 1. The default is 0.5. It matters most with `keep_background`.
    pub sensitivity: f32,
    /// Whether channels are cleaned together.
    pub link: Link,
}

impl Controls {
    /// The sensitivity as a factor for a stage's thresholds: 4 at 0, 1 at 0.5, and ¼ at 1.
    pub fn threshold_scale(&self) -> f32 {
        (2.0 - 4.0 * self.sensitivity).exp2()
    }
}

impl Default for Controls {
    fn default() -> Self {
        Self {
            limit_db: f32::INFINITY,
            keep_background: false,
            output: Output::Cleaned,
            remove_music: false,
            sensitivity: 0.5,
            link: Link::Auto,
        }
    }
}

/// The signal that a stream puts out. All three have the same latency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// The speech.
    #[default]
    Cleaned,
    /// What was taken out: the input less the cleaned signal.
    Removed,
    /// The input.
    Bypass,
}

/// Whether channels are cleaned together, so that what is left of the noise holds still between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Link {
    /// Together while they hear one scene, and apart while they hear different things.
    #[default]
    Auto,
    /// Each keeps whatever another keeps.
    Together,
    /// Each is cleaned as if it were alone.
    Apart,
}

impl Link {
    /// Every choice, the default first.
    pub const ALL: [Self; 3] = [Self::Auto, Self::Together, Self::Apart];

    /// The name that users type.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Together => "together",
            Self::Apart => "apart",
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Link {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.into_iter().find(|link| link.name() == name);
        known.ok_or_else(|| Error::UnknownLink(name.to_owned()))
    }
}
