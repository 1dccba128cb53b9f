//! Whole-clip methods in the library's engine: a spectrogram goes out, and gains come back.

use anyhow::{Result, ensure};
use declack::internals::each_spectrum;
use declack::stage::{Framing, Spectrum, Stage};
use declack::{Cleaner, Error, MAX_RATE, MIN_RATE, Stream};
use faer::Mat;

pub fn check_rate(rate: u32) -> Result<()> {
    ensure!((MIN_RATE..=MAX_RATE).contains(&rate), Error::Rate(rate));
    Ok(())
}

/// The second paper's frames: Hann windows of 32 ms, 10 ms apart.
pub fn framing(rate: u32) -> Result<Framing> {
    check_rate(rate)?;
    Ok(Framing::hann(rate))
}

/// The magnitudes of every frame that touches the clip, one in each column, at an RMS of 1.
pub fn magnitudes(samples: &[f32], framing: &Framing) -> Mat<f32> {
    let (bins, mut values) = (framing.bins(), Vec::new());
    let padded = [samples, &vec![0.0; framing.size()]].concat();
    each_spectrum(&padded, framing, |spectrum| {
        values.extend(spectrum.power()[..bins].iter().map(|power| power.sqrt()));
    });
    let matrix = Mat::from_fn(bins, values.len() / bins, |bin, frame| {
        values[frame * bins + bin]
    });
    faer::Scale((values.len() as f32).sqrt() / matrix.norm_l2()) * matrix
}

/// Scales the clip's spectra by the share that `speech` has of `noisy`, raised to at least
/// `least_gain`.
pub fn resynthesise(
    samples: &[f32],
    framing: &Framing,
    [speech, noisy]: [&Mat<f32>; 2],
    least_gain: f32,
) -> Result<Vec<f32>> {
    let gains = Mat::from_fn(noisy.nrows(), noisy.ncols(), |bin, frame| {
        let share = (speech[(bin, frame)] / noisy[(bin, frame)]).clamp(0.0, 1.0);
        least_gain + (1.0 - least_gain) * share
    });
    run(samples, framing, Replay { gains, frame: 0 })
}

pub fn run(
    samples: &[f32],
    framing: &Framing,
    stage: impl Stage + Clone + 'static,
) -> Result<Vec<f32>> {
    let mut cleaner = Cleaner::from(Stream::with_stage(framing, 1, stage)?);
    Ok(cleaner.clean_clip(samples, &mut |_| {})?.samples)
}

/// A stage that gives out gains found beforehand.
#[derive(Clone)]
struct Replay {
    gains: Mat<f32>,
    frame: usize,
}

impl Stage for Replay {
    fn lookahead(&self) -> usize {
        0
    }

    fn step(&mut self, _: &Spectrum, _keep_background: bool, gains: &mut [f32]) -> bool {
        let column = self
            .gains
            .col_as_slice(self.frame.min(self.gains.ncols() - 1));
        gains[..column.len()].copy_from_slice(column);
        self.frame += 1;
        false
    }

    fn reset(&mut self) {
        self.frame = 0;
    }
}
