use std::f64::consts::PI;
use std::sync::Arc;

use num_complex::Complex64;
use rustfft::Fft;

use crate::simd::{Buffer, LANES};

/// Seconds in a window: long enough to resolve the harmonics of a low voice.
const WINDOW_SECONDS: f64 = 0.032;
const HOPS_PER_SECOND: u32 = 100;

/// How audio at one rate is cut into frames: 32 ms windows, 10 ms apart, so bins are about
/// 31.25 Hz wide at every rate. Cheap to clone.
#[derive(Clone)]
pub struct Framing(pub(super) Arc<Plan>);

pub(super) struct Plan {
    rate: u32,
    pub size: usize,
    pub hop: usize,
    /// How many of a frame's last samples are resynthesised.
    pub span: usize,
    /// Scaled so that a sound has the same power per bin at every rate.
    pub analysis: Buffer,
    pub synthesis: Buffer,
    /// The product of the two windows over the span.
    pub cross_fade: Buffer,
    /// e^(−2πik/size), which turns a complex FFT of half the size into a real one.
    pub twiddle_re: Buffer,
    pub twiddle_im: Buffer,
    pub forward: Arc<dyn Fft<f32>>,
    pub inverse: Arc<dyn Fft<f32>>,
}

impl Framing {
    /// A window that rises for 22 ms and falls for 10, of which only the last 20 ms are
    /// resynthesised: the resolution of a 32 ms frame with the delay of a 20 ms one.
    pub fn low_delay(rate: u32) -> Self {
        let (size, hop) = sizes(rate);
        let rise = |n: usize, len: usize| (PI / 2.0 * (n as f64 + 0.5) / len as f64).sin();
        let analysis: Vec<f64> = (0..size)
            .map(|n| {
                if n < size - hop {
                    rise(n, size - hop)
                } else {
                    rise(size - 1 - n, hop)
                }
            })
            .collect();
        let fade = (0..2 * hop).map(|n| rise(n, hop).powi(2)).collect();
        Self::new(rate, &analysis, fade)
    }

    /// A periodic Hann window for both analysis and synthesis, with 32 ms of delay.
    pub fn hann(rate: u32) -> Self {
        let size = sizes(rate).0;
        let window: Vec<f64> = (0..size)
            .map(|n| (PI * n as f64 / size as f64).sin().powi(2))
            .collect();
        Self::new(rate, &window, window.iter().map(|w| w * w).collect())
    }

    fn new(rate: u32, analysis: &[f64], fade: Vec<f64>) -> Self {
        let ((size, hop), span) = (sizes(rate), fade.len());
        let overlap = |n: usize| fade.iter().skip(n % hop).step_by(hop).sum::<f64>();
        let fade: Vec<f64> = (0..span).map(|n| fade[n] / overlap(n)).collect();
        let synthesis = fade
            .iter()
            .zip(&analysis[size - span..])
            .map(|(f, a)| f / a.max(1e-12));
        let twiddles: Vec<_> = (0..=size / 2)
            .map(|k| Complex64::cis(-2.0 * PI * k as f64 / size as f64))
            .collect();
        // The general planner would add its scalar transforms to a web page's download.
        #[cfg(target_feature = "simd128")]
        let mut planner = rustfft::FftPlannerWasmSimd::new().expect("it takes f32");
        #[cfg(not(target_feature = "simd128"))]
        let mut planner = rustfft::FftPlanner::new();
        Self(Arc::new(Plan {
            rate,
            size,
            hop,
            span,
            analysis: narrowed(analysis.iter().map(|a| a / size as f64)),
            synthesis: narrowed(synthesis),
            cross_fade: narrowed(fade.iter().copied()),
            twiddle_re: narrowed(twiddles.iter().map(|t| t.re)),
            twiddle_im: narrowed(twiddles.iter().map(|t| t.im)),
            forward: planner.plan_fft_forward(size / 2),
            inverse: planner.plan_fft_inverse(size / 2),
        }))
    }

    /// Samples per second.
    pub fn rate(&self) -> u32 {
        self.0.rate
    }

    /// Samples in a frame.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// Samples from one frame to the next.
    pub fn hop(&self) -> usize {
        self.0.hop
    }

    /// Samples of delay that analysis and synthesis add.
    pub fn delay(&self) -> usize {
        self.0.span
    }

    /// Bins from 0 Hz to half the rate.
    pub fn bins(&self) -> usize {
        self.0.size / 2 + 1
    }

    /// The length of every per-bin slice: [`bins`](Self::bins) rounded up to a multiple of 16.
    pub fn padded_bins(&self) -> usize {
        self.bins().next_multiple_of(LANES)
    }

    /// Hertz from one bin to the next.
    pub fn bin_hz(&self) -> f32 {
        self.0.rate as f32 / self.0.size as f32
    }

    /// The analysis window, divided by the frame's size.
    pub fn window(&self) -> &[f32] {
        &self.0.analysis[..self.0.size]
    }
}

fn narrowed(values: impl Iterator<Item = f64>) -> Buffer {
    Buffer::padded(&values.map(|value| value as f32).collect::<Vec<_>>())
}

/// The frame and hop sizes. The frame is a multiple of 32, so that it fills whole vectors, and
/// has only small factors, so that no rate gets a slow FFT.
fn sizes(rate: u32) -> (usize, usize) {
    let is_smooth = |size: &usize| {
        let strip = |mut n: usize, factor: usize| {
            while n.is_multiple_of(factor) {
                n /= factor;
            }
            n
        };
        [2, 3, 5, 7, 11].into_iter().fold(*size, strip) == 1
    };
    let ideal = (f64::from(rate) * WINDOW_SECONDS).round() as usize;
    let candidates = (2 * LANES..=2 * ideal).step_by(2 * LANES).filter(is_smooth);
    let size = candidates
        .min_by_key(|size| size.abs_diff(ideal))
        .unwrap_or(2 * LANES);
    (size, (rate / HOPS_PER_SECOND).max(1) as usize)
}
