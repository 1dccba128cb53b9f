//! Columns of a waveform and spectrogram, a byte for each value.
//!
//! A column is its lowest sample, its highest, and the level of each row from the lowest frequency
//! up. `web/app/src/engine/picture.ts` repeats the layout and the frequency scale.

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::Arc;

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

const ROWS: usize = 160;
/// Nothing above this is heard, in hertz.
const TOP_HZ: f32 = 20_000.0;
/// The frequency scale is even below this and logarithmic above, as the mel scale is.
const KNEE_HZ: f32 = 700.0;
/// The levels that bytes 0 and 255 stand for, in decibels from a full-scale sine.
const LEVELS_DB: Range<f32> = -100.0..-20.0;
/// The window in seconds: short enough close up to part a keystroke's impacts, and long enough
/// further out to show a voice's harmonics.
const WINDOW: Range<f64> = 0.004..0.024;
/// Between those, the window spans this many columns.
const WINDOW_COLUMNS: f64 = 24.0;

pub struct Painter {
    channels: usize,
    /// Frames from one column to the next.
    step: f64,
    window: Vec<f32>,
    fft: Arc<dyn Fft<f32>>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
    /// The bins of each row.
    rows: Vec<Range<usize>>,
}

impl Painter {
    pub fn new(rate: u32, channels: usize, step: f64) -> Self {
        let frames = |seconds: f64| seconds * f64::from(rate);
        let len = (step * WINDOW_COLUMNS).clamp(frames(WINDOW.start), frames(WINDOW.end)) as usize;
        // Scaled so that a full-scale sine has a power of 1.
        let hann = |n: usize| (PI * (n as f32 + 0.5) / len as f32).sin().powi(2) * 4.0 / len as f32;
        let size = (frames(WINDOW.end) as usize).next_power_of_two();
        let fft = FftPlanner::new().plan_fft_forward(size);

        let top = TOP_HZ.min(rate as f32 / 2.0);
        let edge = |row: usize| {
            let hz = KNEE_HZ * ((1.0 + top / KNEE_HZ).powf(row as f32 / ROWS as f32) - 1.0);
            (hz * size as f32 / rate as f32).round() as usize
        };
        let bins = |row| edge(row)..edge(row + 1).max(edge(row) + 1);
        Self {
            channels,
            step,
            window: (0..len).map(hann).collect(),
            spectrum: vec![Complex32::ZERO; size],
            scratch: vec![Complex32::ZERO; fft.get_inplace_scratch_len()],
            fft,
            rows: (0..ROWS).map(bins).collect(),
        }
    }

    /// Appends the column that starts at a frame of the interleaved samples.
    pub fn column(&mut self, samples: &[f32], start: f64, out: &mut Vec<u8>) {
        let index = |frame: f64| (frame as usize * self.channels).min(samples.len());
        // One frame more, so that neighbouring columns touch however narrow they are.
        let spanned = &samples[index(start)..index(start + self.step + 1.0)];
        let first = spanned.first().copied().unwrap_or(0.0);
        let (low, high) = spanned.iter().fold((first, first), |(low, high), &it| {
            (
                if it < low { it } else { low },
                if it > high { it } else { high },
            )
        });
        // The square root lets a soft click show beside loud speech.
        out.extend(
            [low, high].map(|it| (128.0 + 127.0 * it.abs().sqrt().copysign(it)).round() as u8),
        );

        // A column wider than the window shows its loudest moment, so that no hit falls between two.
        let peak = if high > -low { high } else { low };
        let at = spanned.iter().position(|&it| it == peak).unwrap_or(0);
        let centre = if self.step > self.window.len() as f64 {
            index(start) + at
        } else {
            index(start + self.step / 2.0)
        } / self.channels;
        self.analyse(samples, centre, at % self.channels);

        out.extend(self.rows.iter().map(|bins| {
            let powers = self.spectrum[bins.clone()].iter().map(Complex32::norm_sqr);
            let db = 10.0 * powers.fold(0.0, f32::max).log10();
            (255.0 * (db - LEVELS_DB.start) / (LEVELS_DB.end - LEVELS_DB.start)) as u8
        }));
    }

    /// One channel is analysed, as a mix could cancel.
    fn analyse(&mut self, samples: &[f32], centre: usize, channel: usize) {
        let (len, frames) = (self.window.len(), samples.len() / self.channels);
        // The window stays inside the samples, since a cut edge would look like a click.
        let first = centre
            .saturating_sub(len / 2)
            .min(frames.saturating_sub(len));
        let frames = samples[first * self.channels..].chunks_exact(self.channels);
        self.spectrum.fill(Complex32::ZERO);
        for ((bin, weight), frame) in self.spectrum.iter_mut().zip(&self.window).zip(frames) {
            bin.re = weight * frame[channel];
        }
        self.fft
            .process_with_scratch(&mut self.spectrum, &mut self.scratch);
    }
}
