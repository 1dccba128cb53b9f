use super::{Framing, Spectrum};
use crate::simd::*;

/// Rebuilds what the gains take out of one channel, by overlap-add.
///
/// Rebuilding the removed part, not the kept one, leaves the input exact wherever the gains are 1.
#[derive(Clone)]
pub struct Synthesiser {
    framing: Framing,
    re: Buffer,
    im: Buffer,
    packed: Buffer,
    scratch: Buffer,
    removed: Buffer,
}

impl Synthesiser {
    /// A synthesiser with nothing pending.
    pub fn new(framing: &Framing) -> Self {
        Self {
            framing: framing.clone(),
            re: Buffer::zeros(framing.bins()),
            im: Buffer::zeros(framing.bins()),
            packed: Buffer::zeros(framing.size()),
            scratch: Buffer::zeros(2 * framing.0.inverse.get_inplace_scratch_len()),
            removed: Buffer::zeros(framing.delay()),
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.removed.fill(0.0);
    }

    /// Adds a frame and returns the hop that it completes. `gains` has every bin's real part and
    /// the lowest bins' imaginary parts, if any. `offset_gain` is the gain at 0 Hz exactly.
    pub fn removed(&mut self, spectrum: &Spectrum, gains: [&[f32]; 2], offset_gain: f32) -> &[f32] {
        let (hop, span) = (self.framing.hop(), self.framing.delay());
        self.removed.copy_within(hop..span, 0);
        self.removed[span - hop..].fill(0.0);
        run!(simd => self.add_frame(simd, spectrum, gains, spectrum.offset * (1.0 - offset_gain)));
        &self.removed[..hop]
    }

    #[inline(always)]
    fn add_frame<S: Simd>(
        &mut self,
        simd: S,
        spectrum: &Spectrum,
        gains: [&[f32]; 2],
        offset: f32,
    ) {
        let plan = &*self.framing.0;
        let (res, ims, packed) = (&mut *self.re, &mut *self.im, &mut *self.packed);
        let mut largest = splat(simd, offset.abs());
        for at in starts(res.len()) {
            let cut = Complex {
                re: 1.0 - load(simd, gains[0], at),
                im: -load_or_zero(simd, gains[1], at),
            };
            let removed = Complex::load(simd, &[spectrum.re(), spectrum.im()], at).times(cut);
            largest = largest.max(removed.re.abs());
            store(removed.re, res, at);
            store(removed.im, ims, at);
        }
        ims[0] = 0.0; // A real signal has no phase at 0 Hz.
        if largest.reduce_max() == 0.0 {
            return;
        }
        // The analyser's unpacking, reversed.
        for at in starts(plan.size / 2) {
            let mirror = plan.size / 2 - (at + LANES - 1);
            let (re, im) = (load(simd, res, at), load(simd, ims, at));
            let (mirror_re, mirror_im) = (
                load(simd, res, mirror).reverse(),
                load(simd, ims, mirror).reverse(),
            );
            let (odd_re, odd_im) = (re - mirror_re, im + mirror_im);
            let (cos, sin) = (
                load(simd, &plan.twiddle_re, at),
                load(simd, &plan.twiddle_im, at),
            );
            let out_re = odd_re.mul_add(sin, re + mirror_re) - odd_im * cos;
            let out_im = odd_re.mul_add(cos, odd_im.mul_add(sin, im - mirror_im));
            let (low, high) = out_re.interleave(out_im);
            store(low, packed, 2 * at);
            store(high, packed, 2 * at + LANES);
        }
        plan.inverse.process_with_scratch(
            bytemuck::cast_slice_mut(packed),
            bytemuck::cast_slice_mut(&mut self.scratch),
        );
        let windows = plan.synthesis.iter().zip(plan.cross_fade.iter());
        let samples = packed[plan.size - plan.span..].iter().zip(windows);
        for (out, (sample, (weight, fade))) in self.removed.iter_mut().zip(samples) {
            *out += sample * weight + offset * fade;
        }
    }
}
