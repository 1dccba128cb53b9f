//! The low bins of three frames in a row, whose phases show how to separate a voice's harmonics
//! from the noise that shares their bins.

use std::f32::consts::TAU;

use bytemuck::Zeroable;

use crate::simd::*;
use crate::stage::{Framing, Spectrum};
use crate::stft::POWER_FLOOR;

/// The bins below 4 kHz, which every rate has.
pub const LOW_BINS: usize = 128;
/// The bins below 2 kHz, each a band of its own.
pub const FILTERED_BINS: usize = 64;
/// For each of those, the weights of the frame before and of the next: real, then imaginary.
pub type Taps = [[f32; FILTERED_BINS]; 4];

#[derive(Clone)]
pub struct Neighbours {
    /// The turn in one hop of a tone at each bin's centre.
    hop_turn: [Buffer; 2],
    /// The frame before, this one and the next.
    frames: [[Buffer; 2]; 3],
}

impl Neighbours {
    pub fn new(framing: &Framing) -> Self {
        let angles = (0..LOW_BINS)
            .map(|bin| TAU * (bin * framing.hop() % framing.size()) as f32 / framing.size() as f32);
        Self {
            hop_turn: [f32::cos, f32::sin]
                .map(|part| Buffer::padded(&angles.clone().map(part).collect::<Vec<_>>())),
            frames: [(); 3].map(|()| [(); 2].map(|()| Buffer::zeros(LOW_BINS))),
        }
    }

    pub fn reset(&mut self) {
        self.frames
            .iter_mut()
            .flatten()
            .for_each(|part| part.fill(0.0));
    }

    pub fn push(&mut self, next: &Spectrum) {
        self.frames.rotate_left(1);
        for (kept, part) in self.frames[2].iter_mut().zip([next.re(), next.im()]) {
            kept.copy_from_slice(&part[..LOW_BINS]);
        }
    }

    /// The frame before, this one and the next, turned so that a tone at a bin's centre is the
    /// same in all three.
    #[inline(always)]
    pub fn aligned<S: Simd>(&self, simd: S, at: usize) -> [Complex<S>; 3] {
        let ([before, here, next], turn) = (&self.frames, Complex::load(simd, &self.hop_turn, at));
        [
            Complex::load(simd, before, at).times(turn),
            Complex::load(simd, here, at),
            Complex::load(simd, next, at).times(turn.conjugate()),
        ]
    }

    /// Keeps what the filter needs of the three frames.
    pub fn keep(&self, kept: &mut Aligned) {
        run!(simd => for at in starts(FILTERED_BINS) {
            for (frame, [re, im]) in self.aligned(simd, at).into_iter().zip(&mut kept.0) {
                store(frame.re, re, at);
                store(frame.im, im, at);
            }
        });
    }
}

/// The filtered bins of the frame before, this one and the next: real parts, then imaginary.
#[derive(Clone, Copy, Zeroable)]
pub struct Aligned([[[f32; FILTERED_BINS]; 2]; 3]);

impl Aligned {
    /// Adds the weighted neighbours to this frame's bins, and expresses that as a change to their
    /// gains and a turn of their phase. So a bin is still only ever scaled and turned.
    pub fn filter(&self, taps: &Taps, gains: &mut [f32], turns: &mut [[f32; FILTERED_BINS]; 2]) {
        let weights = [[&taps[0][..], &taps[1]], [&taps[2], &taps[3]]];
        let [before, here, next] = self.0.each_ref().map(|[re, im]| [&re[..], im]);
        run!(simd => for at in starts(FILTERED_BINS) {
            let here = Complex::load(simd, &here, at);
            let added = Complex::load(simd, &before, at)
                .times(Complex::load(simd, &weights[0], at))
                .plus(Complex::load(simd, &next, at).times(Complex::load(simd, &weights[1], at)));
            let (change, per_power) = (added.times(here.conjugate()), 1.0 / (here.power() + POWER_FLOOR));
            let ratio = Complex { re: change.re.mul_add(per_power, 1.0), im: change.im * per_power };
            let size = (ratio.power() + POWER_FLOOR).sqrt();
            store(load(simd, gains, at) * size, gains, at);
            store(ratio.re / size, &mut turns[0], at);
            store(ratio.im / size, &mut turns[1], at);
        });
    }
}

#[cfg(test)]
mod tests {
    use num_complex::Complex32;

    use super::*;
    use crate::stft::each_spectrum;

    #[test]
    fn the_gains_and_turns_make_the_weighted_sum() {
        let (framing, mut rng) = (Framing::low_delay(44_100), fastrand::Rng::with_seed(1));
        let samples: Vec<f32> = (0..6 * framing.hop()).map(|_| rng.f32() - 0.5).collect();
        let taps: Taps = [(); 4].map(|()| [(); FILTERED_BINS].map(|()| rng.f32() - 0.5));
        let (mut neighbours, mut spectra) = (Neighbours::new(&framing), Vec::new());
        each_spectrum(&samples, &framing, |spectrum| {
            neighbours.push(spectrum);
            spectra.push(spectrum.clone());
        });
        let (mut gains, mut turns) = ([0.5; FILTERED_BINS], [[0.0; FILTERED_BINS]; 2]);
        let mut aligned = Aligned::zeroed();
        neighbours.keep(&mut aligned);
        aligned.filter(&taps, &mut gains, &mut turns);
        for bin in 0..FILTERED_BINS {
            let [before, here, next] = [3, 4, 5]
                .map(|frame| Complex32::new(spectra[frame].re()[bin], spectra[frame].im()[bin]));
            let turn = Complex32::cis(TAU * bin as f32 * framing.bin_hz() / 100.0);
            let sum = here
                + before * turn * Complex32::new(taps[0][bin], taps[1][bin])
                + next / turn * Complex32::new(taps[2][bin], taps[3][bin]);
            let made = here * gains[bin] * Complex32::new(turns[0][bin], turns[1][bin]);
            assert!((made - 0.5 * sum).norm() < 1e-6, "bin {bin}");
        }
    }
}
