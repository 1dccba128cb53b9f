use super::Framing;
use crate::simd::*;

/// The least power in any bin (−240 dBFS), so that ratios and logarithms are always finite.
pub const POWER_FLOOR: f32 = 1e-24;

/// One frame's spectrum. Its slices are [`Framing::padded_bins`] long, with no sound in the padding.
#[derive(Clone, Debug)]
pub struct Spectrum {
    pub(super) re: Buffer,
    pub(super) im: Buffer,
    pub(super) power: Buffer,
    /// The constant offset that was taken out before analysis.
    pub(super) offset: f32,
    pub(super) silent: bool,
}

impl Spectrum {
    /// The spectrum of digital silence.
    pub fn silence(framing: &Framing) -> Self {
        let bins = framing.bins();
        let (re, im, power) = (
            Buffer::zeros(bins),
            Buffer::zeros(bins),
            Buffer::filled(bins, POWER_FLOOR),
        );
        Self {
            re,
            im,
            power,
            offset: 0.0,
            silent: true,
        }
    }

    /// Each bin's squared magnitude, never below 10⁻²⁴.
    #[inline]
    pub fn power(&self) -> &[f32] {
        &self.power
    }

    /// Each bin's real part.
    #[inline]
    pub fn re(&self) -> &[f32] {
        &self.re
    }

    /// Each bin's imaginary part.
    #[inline]
    pub fn im(&self) -> &[f32] {
        &self.im
    }

    /// Whether the frame's newest hop is digital silence. A stage should learn nothing from it.
    #[inline]
    pub fn is_silent(&self) -> bool {
        self.silent
    }

    /// Makes this the spectrum of digital silence.
    pub fn clear(&mut self) {
        self.re.fill(0.0);
        self.im.fill(0.0);
        self.power.fill(POWER_FLOOR);
        (self.offset, self.silent) = (0.0, true);
    }

    /// Adds another sound, each bin of it scaled by its gain. It may be at a lower rate.
    pub fn add(&mut self, other: &Self, gains: &[f32]) {
        run!(simd => for at in starts(self.power.len().min(other.power.len())) {
            let gain = load(simd, gains, at);
            let re = load(simd, &other.re, at).mul_add(gain, load(simd, &self.re, at));
            let im = load(simd, &other.im, at).mul_add(gain, load(simd, &self.im, at));
            self.set(at, re, im);
        });
        self.silent &= other.silent;
    }

    #[inline(always)]
    pub(super) fn set<S: Simd>(&mut self, at: usize, re: Vector<S>, im: Vector<S>) {
        store(re, &mut self.re, at);
        store(im, &mut self.im, at);
        store(
            re.mul_add(re, im.mul_add(im, POWER_FLOOR)),
            &mut self.power,
            at,
        );
    }
}
