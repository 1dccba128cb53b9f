//! A frame's floored log spectrum. The paper takes the lesson and the speech to be at one level; a
//! profile has no level, so both are measured against their own recent peak.

use faer::Mat;

use crate::graph::coarse::{self, COARSE, Coarse, LOW};
use crate::simd::*;
use crate::stft::POWER_FLOOR;

/// The peak's decay in a frame: 2 dB a second, which bridges the pauses between words.
const PEAK_DECAY: f32 = 0.995;
/// The peak is at least this far (23 dB) above the steady noise, or noise alone would look loud.
const LEAST_PEAK_OVER_NOISE: f32 = 200.0;
/// It is at most this far (50 dB) above the present frame, or one overload would deafen it for minutes.
const MOST_PEAK_OVER_FRAME: f32 = 1e5;
/// A band's power is floored this far (60 dB) below the peak frame's total.
const FLOOR: f32 = 1e-6;

/// The bands that are compared: those below 8 kHz, as in the paper, that the audio can hold.
#[derive(Clone, Copy, PartialEq)]
pub struct LogSpectrum(usize);

impl LogSpectrum {
    pub fn at_rate(rate: u32) -> Self {
        let heard = (0..LOW).filter(|&band| coarse::centre_hz(band) < rate as f32 / 2.0);
        Self(heard.count())
    }

    /// The power in those bands.
    pub fn total(self, power: &Coarse) -> f32 {
        power[..self.0].iter().sum()
    }

    /// Moves the recent peak on by a frame.
    pub fn next_peak(self, peak: f32, power: &Coarse, steady: &Coarse) -> f32 {
        let least = LEAST_PEAK_OVER_NOISE * self.total(steady) + POWER_FLOOR;
        let most = MOST_PEAK_OVER_FRAME * self.total(power).max(self.total(steady));
        (peak * PEAK_DECAY)
            .min(most)
            .max(self.total(power))
            .max(least)
    }

    /// A frame's features, which are zero in the bands that are not compared.
    pub fn of(self, power: &Coarse, peak: f32) -> Coarse {
        let mut features = [0.0; COARSE];
        run!(simd => for at in starts(COARSE) {
            store(ln(load(simd, power, at).mul_add(1.0 / peak, FLOOR)), &mut features, at);
        });
        features[self.0..].fill(0.0);
        features
    }

    /// The features of several frames, each with its peak, as columns.
    pub fn matrix<'a>(self, frames: impl Iterator<Item = (&'a Coarse, f32)>) -> Mat<f32> {
        let columns: Vec<Coarse> = frames.map(|(power, peak)| self.of(power, peak)).collect();
        Mat::from_fn(COARSE, columns.len(), |band, frame| columns[frame][band])
    }
}
