//! The network's inputs. They are all ratios, so a recording's level does not matter.

use crate::bands::{BANDS, pool_with};
use crate::simd::*;
use crate::stage::{Framing, Spectrum};
use crate::steady::{Evidence, Imcra, Level, OmLsa};
use crate::stft::POWER_FLOOR;

/// Values for each band: the next frame's level, then this frame's level, posterior SNR, OM-LSA
/// gain, and the cosine and sine of its group delay.
pub const FEATURES: usize = 6;

/// Bands more than 70 dB below the running level all look alike, whether empty or dithered.
const DEPTH: f32 = 1e-7;
/// Logarithms are scaled by this, to about ±2.
const PER_NEPER: f32 = 0.25;
/// Every input lies within this, so that it fits the network's fixed point.
const LARGEST: f32 = 6.0;
/// The bands below 8 kHz.
const SPEECH_BANDS: usize = 112;

/// Computes the inputs for one channel, a frame at a time.
#[derive(Clone)]
pub struct Features {
    imcra: Imcra,
    omlsa: OmLsa,
    level: Level,
    next_power: Buffer,
    power: Buffer,
    turn_re: Buffer,
    turn_im: Buffer,
    /// All but the first feature, for the frame that is still the look-ahead.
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
            turn_re: Buffer::zeros(framing.bins().min(769)),
            turn_im: Buffer::zeros(framing.bins().min(769)),
            ahead: Buffer::zeros((FEATURES - 1) * BANDS),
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
        self.ahead.fill(0.0);
        self.ahead[..BANDS].fill(DEPTH.ln().mul_add(PER_NEPER, 1.0));
    }

    /// The power in each band of the frame that the inputs are for.
    pub fn power(&self) -> &[f32] {
        &self.power
    }

    /// OM-LSA's gain in each band of that frame.
    pub fn classical_gains(&self) -> &[f32] {
        &self.values[3 * BANDS..4 * BANDS]
    }

    /// How many frames have had sound.
    pub fn frames(&self) -> u64 {
        self.imcra.frames()
    }

    /// The steady noise's power in each band.
    pub fn noise_power(&self) -> &[f32] {
        self.imcra.noise_power()
    }

    /// Takes the next frame and returns the inputs for the one before it, feature by feature.
    pub fn step(&mut self, next: &Spectrum) -> &[f32] {
        std::mem::swap(&mut self.next_power, &mut self.power);
        self.values[BANDS..].copy_from_slice(&self.ahead);
        run!(simd => self.describe(simd, next));
        self.values[..BANDS].copy_from_slice(&self.ahead[..BANDS]);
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
        let (levels, rest) = self.ahead.split_at_mut(BANDS);
        let (snrs, rest) = rest.split_at_mut(BANDS);
        let (gains, rest) = rest.split_at_mut(BANDS);
        let (cosines, sines) = rest.split_at_mut(BANDS);
        self.omlsa.gains(
            &self.next_power,
            self.imcra.noise_power(),
            Evidence::None,
            gains,
        );

        // The turn of phase from one bin to the next says when in the frame the sound falls.
        let (res, ims) = (spectrum.re(), spectrum.im());
        for at in starts(self.turn_re.len() - LANES) {
            let (re, im) = (load(simd, res, at), load(simd, ims, at));
            let (next_re, next_im) = (load(simd, res, at + 1), load(simd, ims, at + 1));
            store(next_re.mul_add(re, next_im * im), &mut self.turn_re, at);
            store(next_im.mul_sub(re, next_re * im), &mut self.turn_im, at);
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
        }
    }
}
