//! Gathers the spectra before, after and removed, in memory that does not grow with the file.

use std::ops::Range;

use declack::{Frame, Stream};

/// The width of a spectrogram, in pixels.
pub const PANEL_WIDTH: usize = 1200;

/// When there are this many columns, neighbours are merged. Half of it still fills the picture.
const MAX_COLUMNS: usize = 2 * PANEL_WIDTH;

/// Nothing above this is heard, in hertz.
const TOP_HZ: f32 = 20_000.0;

/// Before, after and removed.
pub const PANELS: usize = 3;

pub struct Spectrograms {
    /// Summed power, by column, then panel, then bin.
    power: Vec<f32>,
    /// How many frames each column sums.
    frames: Vec<u32>,
    bins: usize,
    pub bin_hz: f32,
    /// Samples of one channel that a column spans.
    span: usize,
    hop: usize,
    rate: f64,
}

impl Spectrograms {
    pub fn new(stream: &Stream, rate: u32) -> Self {
        let (bin_hz, hop) = (stream.bin_hz(), stream.hop());
        let bins = stream.bins().min((TOP_HZ / bin_hz) as usize + 1);
        Self {
            power: Vec::new(),
            frames: Vec::new(),
            bins,
            bin_hz,
            span: hop,
            hop,
            rate: rate.into(),
        }
    }

    pub fn top_hz(&self) -> f32 {
        (self.bins - 1) as f32 * self.bin_hz
    }

    pub fn observe(&mut self, frame: &Frame) {
        while frame.position() / self.span >= MAX_COLUMNS {
            self.merge_neighbours();
        }
        let (column, size) = (frame.position() / self.span, PANELS * self.bins);
        if column >= self.frames.len() {
            self.frames.resize(column + 1, 0);
            self.power.resize((column + 1) * size, 0.0);
        }
        self.frames[column] += 1;
        let (before, rest) = self.power[column * size..][..size].split_at_mut(self.bins);
        let (after, removed) = rest.split_at_mut(self.bins);
        let sums = before.iter_mut().zip(after).zip(removed);
        for (((before, after), removed), (&power, &gain)) in
            sums.zip(frame.power().iter().zip(frame.gains()))
        {
            *before += power;
            *after += power * gain * gain;
            *removed += power * (1.0 - gain) * (1.0 - gain);
        }
    }

    fn merge_neighbours(&mut self) {
        let size = PANELS * self.bins;
        for column in 1..self.frames.len() {
            self.frames[column / 2] += std::mem::take(&mut self.frames[column]);
            let (earlier, rest) = self.power.split_at_mut(column * size);
            for (sum, power) in earlier[column / 2 * size..]
                .iter_mut()
                .zip(&mut rest[..size])
            {
                *sum += std::mem::take(power);
            }
        }
        self.span *= 2;
    }

    /// The mean power of each bin over a stretch of seconds, or of the column nearest to it.
    pub fn spectrum(&self, panel: usize, time: Range<f64>) -> Vec<f32> {
        // The first frame is centred on zero, so columns start half a hop early.
        let edge = |seconds: f64| (seconds * self.rate + self.hop as f64 / 2.0) / self.span as f64;
        let (start, end) = (edge(time.start), edge(time.end));
        let middle = ((start + end) / 2.0) as usize;
        let columns = (start.round() as usize).min(middle)
            ..(end.round() as usize)
                .max(middle + 1)
                .min(self.frames.len());
        let frames = columns
            .clone()
            .map(|column| self.frames[column])
            .sum::<u32>()
            .max(1) as f32;
        let mut mean = vec![0.0; self.bins];
        for column in columns {
            for (mean, power) in mean
                .iter_mut()
                .zip(&self.power[(column * PANELS + panel) * self.bins..])
            {
                *mean += power / frames;
            }
        }
        mean
    }
}
