//! The most power that a hit could have, from how suddenly the sound began.
//!
//! The kernel sees one frame at a time, and a vowel's spectrum can be a hit's. But a hit begins
//! within a frame or two and then dies away, which a vowel does not.

use crate::graph::coarse::Coarse;
use crate::stft::POWER_FLOOR;

/// Power beyond this many times that of 20 and 30 ms before is sudden.
const SUDDEN_RISE: f32 = 2.0;
/// What is left of it a frame later: a decay of 1.5 dB in 10 ms.
const DECAY: f32 = 0.7;

#[derive(Clone, Default)]
pub struct Onsets {
    last: [Coarse; 3],
    ceiling: Coarse,
}

impl Onsets {
    /// Takes a frame, and gives each band's sudden power with what is left of the earlier frames'.
    pub fn step(&mut self, power: &Coarse) -> &Coarse {
        for (band, ceiling) in self.ceiling.iter_mut().enumerate() {
            let sudden = power[band] - SUDDEN_RISE * self.last[1][band].max(self.last[2][band]);
            *ceiling = (*ceiling * DECAY).max(sudden).max(POWER_FLOOR);
        }
        self.last = [*power, self.last[0], self.last[1]];
        &self.ceiling
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::coarse::COARSE;

    #[test]
    fn a_click_fits_under_the_ceiling_and_a_swell_does_not() {
        let shares = |power: fn(i32) -> f32| -> Vec<f32> {
            let mut onsets = Onsets::default();
            for _ in 0..100 {
                onsets.step(&[1e-3; COARSE]);
            }
            let share = |frame| onsets.step(&[power(frame); COARSE])[0] / power(frame);
            (0..10).map(share).collect()
        };
        let click = shares(|frame| 0.6f32.powi(frame));
        assert!(click.iter().all(|&share| share > 0.99), "{click:?}");
        let swell = shares(|frame| 1e-3 * 1.4f32.powi(frame));
        assert!(swell.iter().all(|&share| share < 1e-3), "{swell:?}");
    }
}
