use crate::{Method, Profile};

/// How to clean. The default is the neural method, untaught, removing all that it can.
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
}

impl Default for Controls {
    fn default() -> Self {
        Self {
            limit_db: f32::INFINITY,
            keep_background: false,
            output: Output::Cleaned,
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
