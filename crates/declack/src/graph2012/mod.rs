//! Algorithm 1 of Talmon, Cohen, Gannot and Coifman (2012), whose equation numbers are used here.
//! `docs/graph-paper.md` describes it.

mod cache;
mod features;
mod filter;
mod kernel;
mod kmeans;
mod linear;
mod onsets;
mod stage;
mod training;

pub use stage::Graph2012Stage;

/// A departure from the equations as printed. Each includes those before it, so that their effects
/// can be measured in turn; the method has them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    /// None.
    AsPrinted,
    /// Drop the eigenvalues from (18), which makes it a projection.
    Projection,
    /// Scale the kernel by distances between frames, not by the variance of one band.
    KernelScale,
    /// Add nodes without transients, or normalising makes every frame a transient.
    SpeechNodes,
    /// EigenFilter the measurement's true transient power, not its noisy power.
    TransientTarget,
    /// Take no more than began suddenly, or vowels whose spectrum is like a hit's are removed.
    Onsets,
}

impl Repair {
    /// The method as it ships.
    pub const LAST: Self = Self::Onsets;
    /// Every step, in order.
    pub const ALL: [Self; 6] = [
        Self::AsPrinted,
        Self::Projection,
        Self::KernelScale,
        Self::SpeechNodes,
        Self::TransientTarget,
        Self::Onsets,
    ];
}
