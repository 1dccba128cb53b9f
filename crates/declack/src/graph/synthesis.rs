//! The synthetic measurement: stock speech, hits and steady noise, mixed as band powers, so that
//! neither the library nor a profile has to hold audio.

use std::f32::consts::LN_10;

use fastrand::Rng;

use super::coarse::{self, COARSE, Coarse, LOW};
use crate::Profile;
use crate::simd::*;

/// Frames (3 s) in a block: one talker, one object and one noise through one microphone.
pub const BLOCK: usize = 300;
/// One decibel, as a natural logarithm of power.
const DB: f32 = LN_10 / 10.0;

/// Frames of band powers in half-decibel steps, one recording after another.
pub type Statistics = [[u8; COARSE]];

/// The embedded speech and noise, as band powers, with which hits are mixed for fitting.
#[derive(Clone, Copy)]
pub struct Stock<'a> {
    /// Talkers.
    pub speech: &'a Statistics,
    /// Backgrounds, each one block long.
    pub noise: &'a Statistics,
}

/// The stored byte that stands for the power of a recording's mean frame.
pub const MEAN_STEP: f32 = 200.0;

/// One object's hits in the graph's bands, each scaled so that its loudest frame has unit power.
pub struct Object(pub Vec<Vec<Coarse>>);

impl Object {
    pub fn new(profile: &Profile) -> Self {
        let bandwidth_hz = profile.bandwidth_hz();
        let hits = profile.hits().into_iter().map(|hit| {
            let mut frames: Vec<Coarse> = hit.iter().map(|frame| coarse::pool(frame)).collect();
            frames
                .iter_mut()
                .for_each(|frame| coarse::extend_above(frame, bandwidth_hz));
            let peak = frames
                .iter()
                .map(|frame| frame.iter().sum())
                .fold(1e-20, f32::max);
            frames
                .as_flattened_mut()
                .iter_mut()
                .for_each(|power| *power /= peak);
            frames
        });
        Self(hits.collect())
    }
}

/// A frame of the measurement. The mean frame of speech has unit power.
#[derive(Clone, Copy, Default)]
pub struct Measured {
    pub total: Coarse,
    pub transient: Coarse,
    pub background: Coarse,
}

/// Makes blocks of the measurement.
pub struct Mixer<'a> {
    stock: Stock<'a>,
    /// Frames of noise, each band fluctuating about 1 as far as its width allows.
    fluctuations: Vec<Coarse>,
    /// The bins in each band.
    widths: Coarse,
    is_calm: bool,
    pub rng: Rng,
}

impl<'a> Mixer<'a> {
    pub fn new(stock: Stock<'a>, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let widths = coarse::pool(&[1.0; crate::bands::BANDS]);
        let spreads = widths.map(|bins| (0.9 / (bins + 0.3)).sqrt());
        let mut state = [0.0; COARSE];
        let mut next = || {
            // Frames overlap, so each resembles the last.
            state = state.map(|last| 0.55 * last + 0.835 * normal(&mut rng));
            std::array::from_fn(|band| (spreads[band] * (state[band] - spreads[band] / 2.0)).exp())
        };
        Self {
            stock,
            widths,
            is_calm: false,
            fluctuations: (0..4 * BLOCK).map(|_| next()).collect(),
            rng,
        }
    }

    /// Only steady noise, at least 10 dB below the speech, as in the paper.
    pub fn calm(self) -> Self {
        Self {
            is_calm: true,
            ..self
        }
    }

    /// A block, with hits of `object` if there is one.
    pub fn block(&mut self, object: Option<&Object>) -> Vec<Measured> {
        let mut block = vec![Measured::default(); BLOCK];
        if self.rng.f32() < 0.95 {
            self.add_speech(&mut block);
        }
        if self.rng.f32() < if object.is_some() { 0.92 } else { 0.5 } {
            self.add_noise(&mut block);
        }
        if let Some(object) = object {
            self.add_hits(object, &mut block);
        }
        let top_hz = [4_000.0, 8_000.0, 24_000.0]
            [[0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2][self.rng.usize(..12)]];
        let heard: Coarse = std::array::from_fn(|band| f32::from(coarse::centre_hz(band) < top_hz));
        let beats = &self.fluctuations[self.rng.usize(..self.fluctuations.len() - BLOCK)..];
        for (frame, beats) in block.iter_mut().zip(beats) {
            for band in 0..COARSE {
                let (rest, hit) = (frame.total[band], frame.transient[band]);
                let (rest_part, hit_part) = beating(rest, hit, beats[band]);
                frame.total[band] = (rest_part + hit_part) * heard[band];
                frame.transient[band] = hit_part * heard[band];
                frame.background[band] *= rest_part / (rest + 1e-20) * heard[band];
            }
        }
        block
    }

    /// Stock speech at another speed, with its resonances moved and its colour changed.
    fn add_speech(&mut self, block: &mut [Measured]) {
        let (colour, shift) = (self.colour(3.0, 0.0), self.between(-0.8, 0.8));
        let (speed, start) = (
            self.between(0.75, 1.3),
            self.rng.usize(..self.stock.speech.len() - 2 * BLOCK),
        );
        let pause = if self.rng.bool() {
            self.rng.usize(..60)
        } else {
            0
        };
        run!(simd => for (index, frame) in block[pause..].iter_mut().enumerate() {
            let time = index as f32 * speed;
            let (now, next) = (&self.stock.speech[start + time as usize], &self.stock.speech[start + time as usize + 1]);
            let mut steps = [0.0; COARSE];
            for band in 0..COARSE {
                steps[band] = f32::from(now[band]) + (f32::from(next[band]) - f32::from(now[band])) * time.fract();
            }
            frame.total = powers(simd, &shifted(&steps, shift));
            frame.total.iter_mut().zip(colour).for_each(|(power, gain)| *power *= gain);
        });
    }

    /// A stock noise, or steady noise from white to rumbling, 0 to 42 dB below the speech.
    fn add_noise(&mut self, block: &mut [Measured]) {
        let [steady, beats] = [(); 2].map(|()| self.rng.usize(..self.fluctuations.len() - BLOCK));
        let mut noise = self.fluctuations[steady..][..BLOCK].to_vec();
        let mut colour = self.colour(3.0, 0.0);
        if self.rng.f32() < 0.6 && !self.is_calm {
            let stock =
                &self.stock.noise[self.rng.usize(..self.stock.noise.len() / BLOCK) * BLOCK..];
            let turn = self.rng.usize(..BLOCK);
            run!(simd => for (index, frame) in noise.iter_mut().enumerate() {
                // Back and forth from a random place, so that there is no join.
                let index = (BLOCK - 1) - (index + turn).abs_diff(BLOCK - 1);
                *frame = powers(simd, &stock[index].map(f32::from));
            });
        } else {
            let slope = self.between(-1.8, 0.3).min(0.0);
            colour = self.colour(-2.0 * slope, slope);
            colour
                .iter_mut()
                .zip(self.widths)
                .for_each(|(power, bins)| *power *= bins);
        }
        let low_power =
            |frame: &Coarse| (0..LOW).map(|band| frame[band] * colour[band]).sum::<f32>();
        let mean = noise.iter().step_by(10).map(low_power).sum::<f32>() / (BLOCK / 10) as f32;
        let level = (-self.between(if self.is_calm { 10.0 } else { 0.0 }, 42.0) * DB).exp() / mean;
        for (frame, (noise, beats)) in block
            .iter_mut()
            .zip(noise.iter().zip(&self.fluctuations[beats..]))
        {
            for band in 0..COARSE {
                let noise = level * colour[band] * noise[band];
                let (speech, noise) = beating(frame.total[band], noise, beats[band]);
                (frame.total[band], frame.background[band]) = (speech + noise, noise);
            }
        }
    }

    /// From separate knocks to fast typing, at random times so that some overlap.
    fn add_hits(&mut self, object: &Object, block: &mut [Measured]) {
        let (loudest_db, count) = (
            self.between(-3.0, 20.0),
            self.between(1.6, 3.3).exp() as usize,
        );
        let room = self.colour(2.0, 0.0);
        for _ in 0..count {
            let (hit, start) = (
                &object.0[self.rng.usize(..object.0.len())],
                self.rng.usize(..BLOCK),
            );
            let (colour, shift) = (self.colour(1.5, 0.0), self.between(-0.5, 0.5));
            let mut level = ((loudest_db - self.between(0.0, 14.0)) * DB).exp();
            let damping = (self.between(-0.25, 0.2) * DB).exp();
            for (frame, power) in block[start..].iter_mut().zip(hit) {
                let power = shifted(power, shift);
                for band in 0..COARSE {
                    frame.transient[band] += power[band] * level * colour[band] * room[band];
                }
                level *= damping;
            }
        }
    }

    /// A smooth random gain in power for each band, about a slope in decibels per band.
    fn colour(&mut self, spread_db: f32, slope_db: f32) -> Coarse {
        const KNOT_BANDS: usize = 6;
        let knots = [(); COARSE / KNOT_BANDS + 2].map(|()| normal(&mut self.rng) * spread_db);
        std::array::from_fn(|band| {
            let (below, above) = (knots[band / KNOT_BANDS], knots[band / KNOT_BANDS + 1]);
            let wave = below + (above - below) * (band % KNOT_BANDS) as f32 / KNOT_BANDS as f32;
            ((wave + slope_db * band as f32) * DB).exp()
        })
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.rng.f32()
    }
}

/// Two sounds of like power beat against each other. Gives each one's part in the power of their sum.
#[inline(always)]
fn beating(first: f32, second: f32, fluctuation: f32) -> (f32, f32) {
    let beat = 0.5 * (first * second).sqrt() * (fluctuation - 1.0).min(1.5);
    ((first + beat).max(0.0), (second + beat).max(0.0))
}

#[inline(always)]
fn powers<S: Simd>(simd: S, steps: &Coarse) -> Coarse {
    let mut powers = [0.0; COARSE];
    for at in starts(COARSE) {
        store(
            exp((load(simd, steps, at) - MEAN_STEP) * (DB / 2.0)),
            &mut powers,
            at,
        );
    }
    powers
}

/// Moves a spectrum by up to a band either way.
#[inline(always)]
fn shifted(values: &Coarse, shift: f32) -> Coarse {
    let (mut neighbours, mut moved) = (*values, *values);
    if shift < 0.0 {
        neighbours[1..].copy_from_slice(&values[..COARSE - 1]);
    } else {
        neighbours[..COARSE - 1].copy_from_slice(&values[1..]);
    }
    moved
        .iter_mut()
        .zip(neighbours)
        .for_each(|(value, neighbour)| *value += (neighbour - *value) * shift.abs());
    moved
}

/// Close enough to a standard normal draw.
pub(super) fn normal(rng: &mut Rng) -> f32 {
    (rng.f32() + rng.f32() + rng.f32() - 1.5) * 2.0
}
