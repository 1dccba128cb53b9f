//! The `lowrank` method: the paper's decomposition on blocks of sixteen frames.
//!
//! A block is stored with one vector for each bin, whose lanes are the frames. The constants here
//! were fitted together, for SDR and PESQ, on mixtures of the training corpus.

mod block;
mod floor;
mod matrix;
mod presence;
mod smoother;
mod solver;
mod stage;
mod transients;

pub use stage::LowRankStage;

/// Frames in a block: one in each lane. Longer blocks let the dictionary rebuild the noise.
const FRAMES: usize = crate::simd::LANES;
/// Frames from one block to the next.
const STRIDE: usize = FRAMES / 2;

/// A block's weight in the frame this far into its first half; the block before has the rest.
fn fade_in(frame: usize) -> f32 {
    (frame as f32 + 0.5) / STRIDE as f32
}
