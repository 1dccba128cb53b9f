use crate::stage::Stage;

/// What a method saw and did in one 10 ms step of one channel.
pub struct Frame<'a> {
    pub(super) channel: usize,
    pub(super) position: usize,
    pub(super) hit: bool,
    pub(super) power: &'a [f32],
    pub(super) gains: &'a [f32],
    pub(super) stage: &'a dyn Stage,
}

impl Frame<'_> {
    /// The channel's index.
    pub fn channel(&self) -> usize {
        self.channel
    }

    /// The input sample at the frame's centre, to the nearest hop: 0, one hop, two hops and so on.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Whether a transient is being removed.
    pub fn hit(&self) -> bool {
        self.hit
    }

    /// The input's power in each bin.
    pub fn power(&self) -> &[f32] {
        self.power
    }

    /// The gain applied to each bin, from 0 to 1.
    pub fn gains(&self) -> &[f32] {
        self.gains
    }

    /// Writes a value for each bin. Returns false if the method has no such estimate, or if `out`
    /// is not as long as [`power`](Self::power).
    pub fn estimate(&self, what: Estimate, out: &mut [f32]) -> bool {
        out.len() == self.power.len() && self.stage.estimate(what, self.power, out)
    }
}

/// An intermediate result of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Estimate {
    /// The power of the steady noise.
    NoisePower,
    /// The power of the transients.
    TransientPower,
    /// The probability that speech is present.
    SpeechPresence,
    /// The decomposition's speech term, as a magnitude.
    Speech,
    /// The decomposition's low-rank noise term, as a magnitude.
    LowRankNoise,
    /// The decomposition's outlier term, as a magnitude.
    Outliers,
}

impl Estimate {
    /// Every estimate.
    pub const ALL: [Self; 6] = [
        Self::NoisePower,
        Self::TransientPower,
        Self::SpeechPresence,
        Self::Speech,
        Self::LowRankNoise,
        Self::Outliers,
    ];

    /// The name in snake case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::NoisePower => "noise_power",
            Self::TransientPower => "transient_power",
            Self::SpeechPresence => "speech_presence",
            Self::Speech => "speech",
            Self::LowRankNoise => "low_rank_noise",
            Self::Outliers => "outliers",
        }
    }
}
