//! Keeps cleaned audio within full scale.
//!
//! Filtering can raise a peak, and lossy audio decodes to a little more than it was encoded from.
//! Where a sample would clip, all channels are turned down just enough for a few milliseconds.
//! Everything else passes unchanged.

use crate::stream::Spec;

/// The seconds over which the gain falls before a peak, and rises after it. The audio is held
/// back by as much.
const RAMP: f64 = 0.002;

/// Where a peak is brought to: under full scale, so that no meter counts it as clipped.
const CEILING: f32 = 0.999;

pub struct Limiter {
    channels: usize,
    ramp: usize,
    /// The latest frames, which a peak still to come may turn down.
    held: Vec<f32>,
    /// The gain of each frame from the first that is held, as far as any is under 1.
    gains: Vec<f32>,
    /// The least gain yet.
    pub least_gain: f32,
}

/// The largest magnitude, leaving out what is not finite.
pub fn peak(samples: &[f32]) -> f32 {
    // As integers, magnitudes sort in the same order, and the loop vectorises.
    let magnitudes = samples.iter().map(|sample| sample.abs().to_bits() as i32);
    let finite = magnitudes.map(|bits| {
        if bits < f32::INFINITY.to_bits() as i32 {
            bits
        } else {
            0
        }
    });
    f32::from_bits(finite.fold(0, i32::max) as u32)
}

impl Limiter {
    pub fn new(spec: Spec) -> Self {
        Self {
            channels: spec.channels,
            ramp: spec.frames(RAMP) as usize,
            held: Vec::new(),
            gains: Vec::new(),
            least_gain: 1.0,
        }
    }

    /// Takes the next samples, and leaves in their place those that are ready.
    pub fn process(&mut self, samples: &mut Vec<f32>) {
        if samples
            .iter()
            .fold(false, |is_over, sample| is_over | (sample.abs() > 1.0))
        {
            self.plan(samples);
        }
        // The block's end is taken before its start is added, so that it never has to grow.
        let ready = (self.held.len() + samples.len()).saturating_sub(self.ramp * self.channels);
        let released = ready.min(self.held.len());
        self.held.extend(samples.drain(ready - released..));
        samples.splice(..0, self.held.drain(..released));
        self.apply(samples);
    }

    /// The samples that were held back.
    pub fn finish(&mut self) -> Vec<f32> {
        let mut rest = std::mem::take(&mut self.held);
        self.apply(&mut rest);
        rest
    }

    fn plan(&mut self, samples: &[f32]) {
        let peaks = samples
            .chunks_exact(self.channels)
            .map(peak)
            .zip(self.held.len() / self.channels..);
        for (peak, frame) in peaks.filter(|&(peak, _)| peak > 1.0) {
            let least = CEILING / peak;
            self.least_gain = self.least_gain.min(least);
            self.gains
                .resize(self.gains.len().max(frame + self.ramp), 1.0);
            for near in frame.saturating_sub(self.ramp - 1)..frame + self.ramp {
                let gain = least + (1.0 - least) * near.abs_diff(frame) as f32 / self.ramp as f32;
                self.gains[near] = self.gains[near].min(gain);
            }
        }
    }

    fn apply(&mut self, samples: &mut [f32]) {
        let count = self.gains.len().min(samples.len() / self.channels);
        for (frame, gain) in samples
            .chunks_exact_mut(self.channels)
            .zip(self.gains.drain(..count))
        {
            frame.iter_mut().for_each(|sample| *sample *= gain);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_milliseconds_around_a_peak_change_whatever_the_blocks() {
        let mut input: Vec<_> = (0..8_000)
            .map(|index| (index as f32 * 0.1).sin() * 0.5)
            .collect();
        (input[3], input[4_001], input[7_999]) = (1.5, -1.2, 1.01);
        let limited = |block: usize| {
            let mut limiter = Limiter::new(Spec::new(8_000, 2, 0).unwrap());
            let mut output = Vec::new();
            for mut samples in input.chunks(block).map(<[f32]>::to_vec) {
                limiter.process(&mut samples);
                output.extend(samples);
            }
            [output, limiter.finish()].concat()
        };
        let output = limited(8_000);
        assert!((0.998..1.0).contains(&peak(&output)) && output.len() == input.len());
        assert!(
            output[40..3_960] == input[40..3_960] && output[4_040..7_960] == input[4_040..7_960]
        );
        assert!([2, 30, 4_002].iter().all(|&block| limited(block) == output));
    }
}
