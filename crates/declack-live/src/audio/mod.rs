//! The parts that run on audio threads. None of them allocates, frees or waits there.

pub mod bridge;
mod cushion;
mod downmix;
mod handover;
mod switcher;

pub use cushion::Cushion;
pub use downmix::Downmix;
pub use handover::Handover;
pub use switcher::{Feed, FeedState, Switcher};

/// The size of the largest sample.
pub fn peak(samples: &[f32]) -> f32 {
    samples
        .iter()
        .fold(0.0, |peak, sample| sample.abs().max(peak))
}
