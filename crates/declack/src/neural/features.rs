//! The network's inputs. They are all ratios, so a recording's level does not matter.

use bytemuck::Zeroable;

use super::neighbours::{Aligned, LOW_BINS, Neighbours};
use crate::bands::{BANDS, Bands, bins_of, pool_with};
use crate::simd::*;
use crate::stage::{Framing, Spectrum};
use crate::steady::{Evidence, Imcra, Level, OmLsa};
use crate::stft::POWER_FLOOR;

/// Values for each band: this frame's level, the cosine and sine of its phase's advance, its
/// posterior SNR, its OM-LSA gain, and the cosine and sine of its group delay. The next frame's
/// first three come before them.
pub const FEATURES: usize = 10;
const OF_NEXT_FRAME: usize = 3;
/// OM-LSA's gain follows both frames' levels and phases, and the posterior SNR.
const CLASSICAL_GAIN: usize = 2 * OF_NEXT_FRAME + 1;

/// Bands more than 70 dB below the running level all look alike, whether empty or dithered.
const DEPTH: f32 = 1e-7;
/// Logarithms are scaled by this, to about ±2.
const PER_NEPER: f32 = 0.25;
/// Every input lies within this, so that it fits the network's fixed point.
const LARGEST: f32 = 6.0;
/// The bands below 8 kHz.
const SPEECH_BANDS: usize = 112;

/// The bins that the bands cover, and the one at their top.
const BINS: usize = bins_of(BANDS - 1).end + 1;
/// The step into a stream's first frames is not a hit.
const OPENING_FRAMES: u64 = 3;

/// What is needed of a frame to act on a network's outputs for it.
#[derive(Clone, Copy, Zeroable)]
pub struct Measured {
    pub power: Bands,
    /// The steady noise's power.
    pub noise_power: Bands,
    /// OM-LSA's gains.
    pub classical_gains: Bands,
    pub neighbours: Aligned,
    pub is_opening: bool,
}

/// Computes the inputs for one channel, a frame at a time.
#[derive(Clone)]
pub struct Features {
    imcra: Imcra,
    omlsa: OmLsa,
    level: Level,
    next_power: Buffer,
    power: Buffer,
    neighbours: Neighbours,
    turn_re: Buffer,
    turn_im: Buffer,
    /// The values of the frame that is still the look-ahead.
    ahead: Buffer,
    values: Buffer,
}

impl Features {
    /// Features of frames cut this way.
    pub fn new(framing: &Framing) -> Self {
        let mut features = Self {
            imcra: Imcra::new(BANDS),
            omlsa: OmLsa::new(BANDS, SPEECH_BANDS),
            level: Level::default(),
            next_power: Buffer::zeros(BANDS),
            power: Buffer::zeros(BANDS),
            neighbours: Neighbours::new(framing),
            turn_re: Buffer::zeros(framing.bins().min(BINS)),
            turn_im: Buffer::zeros(framing.bins().min(BINS)),
            ahead: Buffer::zeros((FEATURES - OF_NEXT_FRAME) * BANDS),
            values: Buffer::zeros(FEATURES * BANDS),
        };
        features.reset();
        features
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.imcra.reset();
        self.omlsa.reset();
        self.level = Level::default();
        self.next_power.fill(0.0);
        self.neighbours.reset();
        self.ahead.fill(0.0);
        self.ahead[..BANDS].fill(DEPTH.ln().mul_add(PER_NEPER, 1.0));
    }

    /// Keeps the measurements of the frame that the last inputs were for.
    pub(super) fn measure(&self, measured: &mut Measured) {
        measured.power.copy_from_slice(&self.power);
        measured
            .noise_power
            .copy_from_slice(self.imcra.noise_power());
        let classical = &self.values[CLASSICAL_GAIN * BANDS..][..BANDS];
        measured.classical_gains.copy_from_slice(classical);
        self.neighbours.keep(&mut measured.neighbours);
        measured.is_opening = self.imcra.frames() <= OPENING_FRAMES;
    }

    /// Takes the next frame and returns the inputs for the one before it, feature by feature.
    pub fn step(&mut self, next: &Spectrum) -> &[f32] {
        std::mem::swap(&mut self.next_power, &mut self.power);
        self.neighbours.push(next);
        let split = OF_NEXT_FRAME * BANDS;
        self.values[split..].copy_from_slice(&self.ahead);
        run!(simd => self.describe(simd, next));
        self.values[..split].copy_from_slice(&self.ahead[..split]);
        &self.values
    }

    #[inline(always)]
    fn describe<S: Simd>(&mut self, simd: S, spectrum: &Spectrum) {
        pool_with(simd, spectrum.power(), &mut self.next_power);
        for at in starts(BANDS) {
            store(
                load(simd, &self.next_power, at).max(POWER_FLOOR),
                &mut self.next_power,
                at,
            );
        }
        if !spectrum.is_silent() {
            self.imcra.update(&self.next_power);
            self.level
                .update(sum(simd, &self.next_power) / BANDS as f32);
        }
        let [levels, advance_re, advance_im, snrs, gains, cosines, sines] =
            self.ahead.as_chunks_mut::<BANDS>().0
        else {
            unreachable!("there is a row for each value")
        };
        self.omlsa.gains(
            &self.next_power,
            self.imcra.noise_power(),
            Evidence::None,
            gains,
        );

        // The turn of phase from one frame to the next says where in the bin a tone lies.
        for at in starts(LOW_BINS) {
            let [_, here, next] = self.neighbours.aligned(simd, at);
            let turn = next.times(here.conjugate());
            store(turn.re, &mut self.turn_re, at);
            store(turn.im, &mut self.turn_im, at);
        }
        pool_with(simd, &self.turn_re[..LOW_BINS + LANES], advance_re);
        pool_with(simd, &self.turn_im[..LOW_BINS + LANES], advance_im);

        // The turn from one bin to the next says when in the frame the sound falls.
        let bins = [spectrum.re(), spectrum.im()];
        for at in starts(self.turn_re.len() - LANES) {
            let (here, next) = (
                Complex::load(simd, &bins, at),
                Complex::load(simd, &bins, at + 1),
            );
            let turn = next.times(here.conjugate());
            store(turn.re, &mut self.turn_re, at);
            store(turn.im, &mut self.turn_im, at);
        }
        pool_with(simd, &self.turn_re, cosines);
        pool_with(simd, &self.turn_im, sines);

        let floor = self.level.ln().exp() * DEPTH;
        for at in starts(BANDS) {
            let power = load(simd, &self.next_power, at) + floor;
            let noise = load(simd, self.imcra.noise_power(), at) + floor;
            let ln_power = ln(power);
            store(
                (ln_power - self.level.ln())
                    .mul_add(PER_NEPER, 1.0)
                    .min(LARGEST),
                levels,
                at,
            );
            store(
                ((ln_power - ln(noise)) * PER_NEPER)
                    .max(-LARGEST)
                    .min(LARGEST),
                snrs,
                at,
            );
            // An empty band's gain would depend on whether it is dithered.
            store(load(simd, gains, at) * (1.0 - floor / power), gains, at);
            let (cosine, sine) = (load(simd, cosines, at), load(simd, sines, at));
            let scale = 2.0 / (power + cosine.abs() + sine.abs());
            store(cosine * scale, cosines, at);
            store(sine * scale, sines, at);
            let scale = 3.0 / (power + load(simd, &self.power, at));
            store(load(simd, advance_re, at) * scale, advance_re, at);
            store(load(simd, advance_im, at) * scale, advance_im, at);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use num_complex::Complex64;

    use super::*;
    use crate::stft::each_spectrum;

    /// A frame's seven rows, band by band in double precision. The noise tracker and OM-LSA have
    /// references of their own, so their results are taken as given.
    fn plain(framing: &Framing, frames: [&Spectrum; 2], features: &Features) -> Vec<f64> {
        let [before, here] = frames;
        let bin = |frame: &Spectrum, bin: usize| match bin < framing.bins() {
            true => Complex64::new(frame.re()[bin].into(), frame.im()[bin].into()),
            false => Complex64::ZERO,
        };
        let level = f64::from(features.level.ln());
        let floor = level.exp() * 1e-7;
        let mut rows = vec![0.0; 7 * BANDS];
        for band in 0..BANDS {
            let mean = |top: usize, value: &dyn Fn(usize) -> Complex64| {
                let bins = bins_of(band).filter(|&bin| bin < top);
                bins.map(value).sum::<Complex64>() / bins_of(band).len() as f64
            };
            let top = framing.bins() / LANES * LANES;
            let power_of = |frame: &Spectrum| mean(top, &|at| bin(frame, at).norm_sqr().into()).re;
            let power = power_of(here) + floor;
            let advance = mean(LOW_BINS, &|at| {
                let turn = TAU * (at * framing.hop()) as f64 / framing.size() as f64;
                bin(here, at) * bin(before, at).conj() * Complex64::cis(-turn)
            }) * (3.0 / (power + power_of(before)));
            let delay = mean(top, &|at| bin(here, at + 1) * bin(here, at).conj());
            let delay = delay * 2.0 / (power + delay.l1_norm());
            let noise = f64::from(features.imcra.noise_power()[band]) + floor;
            let values = [
                ((power.ln() - level) / 4.0 + 1.0).min(6.0),
                advance.re,
                advance.im,
                ((power / noise).ln() / 4.0).clamp(-6.0, 6.0),
                1.0 - floor / power,
                delay.re,
                delay.im,
            ];
            for (row, value) in values.into_iter().enumerate() {
                rows[row * BANDS + band] = value;
            }
        }
        rows
    }

    #[test]
    fn match_a_plain_reference() {
        for rate in [8_000, 16_000, 44_100, 96_000] {
            let (framing, mut rng) = (Framing::low_delay(rate), fastrand::Rng::with_seed(3));
            let tone = |n: usize| (n as f32 * 2_800.0 / rate as f32).sin() * (n / 1_500 % 2) as f32;
            let samples: Vec<f32> = (0..30 * framing.hop())
                .map(|n| tone(n) + (rng.f32() - 0.5) * if n % 3_000 < 20 { 2.0 } else { 0.01 })
                .collect();
            let (mut features, mut omlsa) =
                (Features::new(&framing), OmLsa::new(BANDS, SPEECH_BANDS));
            let (mut before, mut last) = (Spectrum::silence(&framing), None::<Vec<f64>>);
            each_spectrum(&samples, &framing, |spectrum| {
                let ours = features.step(spectrum).to_vec();
                let mut next = plain(&framing, [&before, spectrum], &features);
                let mut gains = [0.0; BANDS];
                omlsa.gains(
                    &features.next_power,
                    features.imcra.noise_power(),
                    Evidence::None,
                    &mut gains,
                );
                for (share, gain) in next[4 * BANDS..].iter_mut().zip(gains) {
                    *share *= f64::from(gain);
                }
                let expected = next[..3 * BANDS].iter().chain(last.iter().flatten());
                for (at, (&ours, plain)) in ours.iter().zip(expected).enumerate() {
                    let (row, band) = (at / BANDS, at % BANDS);
                    let error = (f64::from(ours) - plain).abs();
                    assert!(
                        error < 2e-3,
                        "{rate} Hz, row {row}, band {band}: {ours} for {plain}"
                    );
                }
                (before, last) = (spectrum.clone(), Some(next));
            });
        }
    }
}
