//! Cutting time into fixed stretches, each cleaned from a fresh state.

use std::cmp::Ordering;
use std::ops::Range;

use super::runner::Role;
use crate::stage::Framing;

/// How a method wants time cut up, in 10 ms frames.
///
/// Every `frames` frames, a stage is reset and then asked for `warm_up + frames` frames of gains.
/// The first `warm_up` of them are only heard at the start of the audio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StretchPlan {
    /// From one stretch to the next. It is raised to cover the warm-up and the look-ahead.
    pub frames: usize,
    /// How long a fresh stage needs before its gains are as good as those of one that kept running.
    pub warm_up: usize,
}

/// The fixed stretches in which a method cleans a recording.
///
/// Each depends on its own input alone, so threads can share out a recording, and an editor can
/// start anywhere in it. See [`Cleaner::begin_stretch`](crate::Cleaner::begin_stretch). Positions
/// are in frames of one sample per channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretches {
    channels: usize,
    hop: u64,
    /// Steps from one stretch's start to the next's.
    period: u64,
    /// The step of a stretch, counted from 0, in which it fades in over the one before.
    seam: u64,
    /// Frames from the start of a stretch's input to that of its output.
    lead: u64,
}

impl Stretches {
    pub(super) fn new(
        plan: StretchPlan,
        framing: &Framing,
        lookahead: usize,
        channels: usize,
    ) -> Self {
        let (hop, delay) = (framing.hop(), framing.delay());
        let warm_up = plan.warm_up.max(delay.div_ceil(hop));
        Self {
            channels,
            hop: hop as u64,
            period: plan.frames.max(warm_up + lookahead) as u64,
            seam: (warm_up + lookahead - 1) as u64,
            lead: (warm_up * hop - delay) as u64,
        }
    }

    /// The frames that a stretch must be fed. They overlap those of its neighbours.
    pub fn input(&self, index: u64) -> Range<u64> {
        let start = index * self.period;
        start * self.hop..(start + self.period + self.seam + 1) * self.hop
    }

    /// The frames that a stretch puts out. Each begins where the one before ends.
    pub fn output(&self, index: u64) -> Range<u64> {
        let end = |index: u64| self.input(index + 1).start + self.lead;
        index.checked_sub(1).map_or(0, end)..end(index)
    }

    /// The stretch that puts out this frame.
    pub fn index_at(&self, frame: u64) -> u64 {
        frame.saturating_sub(self.lead) / (self.period * self.hop)
    }

    /// The stretches in a recording of this many frames: at least one.
    pub fn count(&self, frames: u64) -> u64 {
        self.index_at(frames.saturating_sub(1)) + 1
    }

    /// Fades a stretch's first samples in from the [`seam`](crate::Ending::seam) of the one before.
    ///
    /// `next` must be at least as long as `seam`, which is at most 10 ms.
    pub fn join(&self, seam: &[f32], next: &mut [f32]) {
        cross_fade(seam, next, self.hop as usize, self.channels);
    }

    /// The step with which a stretch starts.
    pub(super) fn first_step(&self, index: u64) -> u64 {
        index * self.period
    }

    /// The one or two stretches that take this step, the older first, each with its steps so far.
    pub(super) fn running_at(self, step: u64) -> impl Iterator<Item = (u64, u64)> {
        let newest = step / self.period;
        (newest.saturating_sub(1)..=newest)
            .map(move |index| (index, step - self.first_step(index)))
            .filter(move |&(_, age)| age <= self.period + self.seam)
    }

    pub(super) fn role(&self, index: u64, age: u64) -> Role {
        match age.cmp(&self.seam) {
            Ordering::Less if index > 0 => Role::WarmingUp,
            Ordering::Equal if index > 0 => Role::FadingIn,
            _ if age == self.period + self.seam => Role::FadingOut,
            _ => Role::Heard,
        }
    }
}

/// Moves from `outgoing` to `incoming` over `frames` interleaved frames, in place. Where the two
/// are equal, nothing changes.
pub fn cross_fade(outgoing: &[f32], incoming: &mut [f32], frames: usize, channels: usize) {
    for (at, (incoming, outgoing)) in incoming.iter_mut().zip(outgoing).enumerate() {
        let share = ((at / channels) as f32 + 0.5) / frames as f32;
        *incoming = outgoing + (*incoming - outgoing) * share;
    }
}
