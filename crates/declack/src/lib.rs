#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
// Some shared code serves only the papers' methods or the tools. The full build finds what is dead.
#![cfg_attr(
    not(all(feature = "papers", feature = "studio", feature = "internals")),
    allow(dead_code, unused_imports)
)]

mod bands;
mod config;
mod engine;
mod error;
mod gate;
#[cfg(feature = "papers")]
mod graph;
#[cfg(feature = "papers")]
mod graph2012;
mod lesson;
#[cfg(feature = "papers")]
mod lowrank;
mod method;
mod neural;
mod profile;
mod recording;
mod simd;
pub mod stage;
mod steady;
mod stft;

pub use config::{Config, Controls, Link, Output};
pub use engine::{Estimate, Frame, Replacement, Stream, Stretches};
pub use error::Error;
pub use lesson::{LearnError, Lesson, learn};
pub use method::Method;
pub use neural::{Model, ModelError};
pub use profile::{Profile, ProfileError, Summary};
pub use recording::{
    Cleaner, Ending, Hit, Hits, Label, LabelError, Regions, TimeError, clean, clean_observed,
    parse_time, read_labels,
};

/// The lowest sample rate accepted, in hertz.
pub const MIN_RATE: u32 = 8_000;
/// The highest sample rate accepted, in hertz.
pub const MAX_RATE: u32 = 192_000;
/// The most channels in one stream; a guard against a miscounted or transposed array.
pub const MAX_CHANNELS: usize = 256;

/// What training, stage tests and benchmarks reach into. Not a stable interface.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::bands::{BANDS, Bands, pool, spread};
    pub use crate::lesson::observe;
    pub use crate::neural::features::{FEATURES, Features};
    pub use crate::neural::nodes::{NODE_FRAMES, NODES, taught_nodes};
    pub use crate::neural::{FILTERED_BINS, GROUPS, Listener, WINDOW};
    pub use crate::simd::Buffer;
    pub use crate::steady::lsa::Lsa;
    pub use crate::steady::{Evidence, Imcra, OmLsa, Suppressor};
    pub use crate::stft::{Analyser, Synthesiser, each_spectrum, sanitise};
    #[cfg(feature = "papers")]
    pub use crate::{
        graph::TransientEstimator,
        graph::built_in::{band_statistics, fit_built_in},
        graph::synthesis::Stock,
        graph2012::{Graph2012Stage, Repair},
        lowrank::proximal,
    };
}
