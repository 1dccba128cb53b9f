//! When transients were removed, in any channel.

use std::ops::Range;

use declack::Frame;

pub struct Hits {
    /// One bit for each of the engine's steps: 45 kB an hour.
    steps: Vec<u64>,
    hop: usize,
    rate: f64,
    /// The recording's length, in frames.
    end: u64,
}

impl Hits {
    pub fn new(hop: usize, rate: u32) -> Self {
        Self {
            steps: Vec::new(),
            hop,
            rate: rate.into(),
            end: 0,
        }
    }

    pub fn observe(&mut self, frame: &Frame) {
        if frame.hit() {
            let step = frame.position() / self.hop;
            self.steps.resize(self.steps.len().max(step / 64 + 1), 0);
            self.steps[step / 64] |= 1 << (step % 64);
        }
    }

    pub fn end_at(&mut self, frames: u64) {
        self.end = frames;
    }

    /// Each unbroken run of steps with a hit, in seconds.
    pub fn times(&self) -> impl Iterator<Item = Range<f64>> {
        let count = (self.steps.len() * 64).min(self.end.div_ceil(self.hop as u64) as usize);
        let is_hit = |step: usize| self.steps[step / 64] >> (step % 64) & 1 == 1;
        // A step's position is its centre.
        let edge = |step: usize| {
            ((step as f64 - 0.5) * self.hop as f64).clamp(0.0, self.end as f64) / self.rate
        };
        let mut next = 0;
        std::iter::from_fn(move || {
            let start = (next..count).find(|&step| is_hit(step))?;
            next = (start..count).find(|&step| !is_hit(step)).unwrap_or(count);
            Some(edge(start)..edge(next))
        })
    }

    pub fn audacity_labels(&self) -> String {
        self.times()
            .zip(1..)
            .map(|(time, number)| format!("{:.6}\t{:.6}\thit {number}\n", time.start, time.end))
            .collect()
    }
}
