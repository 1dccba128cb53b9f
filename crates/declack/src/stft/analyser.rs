use num_complex::Complex32;

use super::{Framing, Spectrum};
use crate::simd::*;

/// Beyond this (120 dB over full scale) a sample is corrupt, not loud.
const LARGEST_SAMPLE: f32 = 1e6;
/// Below this (−200 dBFS) a sample is silence, which keeps denormals out of every stage.
const SMALLEST_SAMPLE: f32 = 1e-10;
/// Hops over which the constant offset is averaged: one second, far below any voice.
const OFFSET_HOPS: f32 = 100.0;

/// Zero for NaN, infinities, absurd values and denormals; any other sample as it is.
#[inline(always)]
pub fn sanitise(sample: f32) -> f32 {
    if (sample.abs() >= SMALLEST_SAMPLE) & (sample.abs() <= LARGEST_SAMPLE) {
        sample
    } else {
        0.0
    }
}

/// Turns one channel's frames into spectra.
#[derive(Clone)]
pub struct Analyser {
    framing: Framing,
    packed: Buffer,
    scratch: Buffer,
    /// A constant offset would leak through the window into the low bins, so it is tracked and
    /// taken out first.
    offset: f32,
    offset_hops: f32,
    /// Samples since the last digital silence, which has no offset to take out.
    sounding: usize,
    /// Samples since the last sound.
    quiet: usize,
}

impl Analyser {
    /// An analyser that has seen only silence.
    pub fn new(framing: &Framing) -> Self {
        Self {
            framing: framing.clone(),
            packed: Buffer::zeros(framing.size() + 2 * LANES),
            scratch: Buffer::zeros(2 * framing.0.forward.get_inplace_scratch_len()),
            offset: 0.0,
            offset_hops: 0.0,
            sounding: 0,
            quiet: framing.size(),
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        (self.offset, self.offset_hops, self.sounding, self.quiet) =
            (0.0, 0.0, 0, self.framing.size());
    }

    /// Analyses `frame`: [`Framing::size`] sanitised samples, one hop on from the last call's.
    pub fn analyse(&mut self, frame: &[f32], spectrum: &mut Spectrum) {
        run!(simd => self.analyse_with(simd, frame, spectrum));
    }

    #[inline(always)]
    fn analyse_with<S: Simd>(&mut self, simd: S, frame: &[f32], spectrum: &mut Spectrum) {
        let size = self.framing.size();
        self.track_offset(simd, &frame[size - self.framing.hop()..]);
        if self.quiet >= size {
            return spectrum.clear();
        }
        let (plan, packed) = (&*self.framing.0, &mut *self.packed);
        let (window, lead) = (&plan.analysis[..size], size - self.sounding);
        for (range, offset) in [(0..lead, 0.0), (lead..size, self.offset)] {
            let samples = frame[range.clone()].iter().zip(&window[range.clone()]);
            for (out, (sample, weight)) in packed[range].iter_mut().zip(samples) {
                *out = (sample - offset) * weight;
            }
        }
        let pairs: &mut [Complex32] = bytemuck::cast_slice_mut(packed);
        plan.forward.process_with_scratch(
            &mut pairs[..size / 2],
            bytemuck::cast_slice_mut(&mut self.scratch),
        );
        pairs[size / 2] = pairs[0];

        // Even and odd samples went in as real and imaginary parts; bins k and size/2 − k
        // together give their two spectra.
        for at in starts(size / 2) {
            let mirror = size - 2 * (at + LANES - 1);
            let (re, im) =
                load(simd, packed, 2 * at).deinterleave(load(simd, packed, 2 * at + LANES));
            let (mirror_re, mirror_im) =
                load(simd, packed, mirror).deinterleave(load(simd, packed, mirror + LANES));
            let (mirror_re, mirror_im) = (mirror_re.reverse(), mirror_im.reverse());
            let (odd_re, odd_im) = (im + mirror_im, mirror_re - re);
            let (cos, sin) = (
                load(simd, &plan.twiddle_re, at),
                load(simd, &plan.twiddle_im, at),
            );
            let out_re = odd_re.mul_add(cos, re + mirror_re) - odd_im * sin;
            let out_im = odd_re.mul_add(sin, odd_im.mul_add(cos, im - mirror_im));
            spectrum.set(at, out_re * 0.5, out_im * 0.5);
        }
        let mut nyquist = splat(simd, 0.0);
        nyquist[0] = packed[0] - packed[1];
        spectrum.set(size / 2, nyquist, splat(simd, 0.0));
        spectrum.silent = self.sounding == 0;
        spectrum.offset = if lead + plan.span <= size {
            self.offset
        } else {
            0.0
        };
    }

    #[inline(always)]
    fn track_offset<S: Simd>(&mut self, simd: S, hop: &[f32]) {
        let size = self.framing.size();
        if hop.iter().all(|&sample| sample == 0.0) {
            (self.sounding, self.quiet) = (0, (self.quiet + hop.len()).min(size));
            return;
        }
        let (whole, rest) = hop.split_at(hop.len() - hop.len() % LANES);
        let mean = (sum(simd, whole) + rest.iter().sum::<f32>()) / hop.len() as f32;
        self.offset_hops = (self.offset_hops + 1.0).min(OFFSET_HOPS);
        // Anything past full scale is a glitch, which must not linger in the average.
        self.offset =
            sanitise(self.offset + (mean.clamp(-1.0, 1.0) - self.offset) / self.offset_hops);
        (self.sounding, self.quiet) = ((self.sounding + hop.len()).min(size), 0);
    }
}

/// Calls `each` with the spectrum after every whole hop of a mono clip.
pub fn each_spectrum(samples: &[f32], framing: &Framing, mut each: impl FnMut(&Spectrum)) {
    let (mut analyser, mut spectrum) = (Analyser::new(framing), Spectrum::silence(framing));
    let mut padded = vec![0.0; framing.size() - framing.hop()];
    padded.extend(samples.iter().copied().map(sanitise));
    for frame in padded.windows(framing.size()).step_by(framing.hop()) {
        analyser.analyse(frame, &mut spectrum);
        each(&spectrum);
    }
}
