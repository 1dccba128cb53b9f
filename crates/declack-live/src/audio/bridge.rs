//! Carries mono audio from one device's clock to another's, at a steady latency.
//!
//! The outlet watches the age of the audio that it hands on. It absorbs small errors, such as
//! clock drift, by resampling a little faster or slower, and drops what a stall has piled up.
//! Neither end allocates, locks or waits. Times are seconds on one clock of the caller's.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{
    Adjustable, Async, FixedAsync, Resampler, ResamplerConstructionError, Resizable,
    SincInterpolationParameters, SincInterpolationType, WindowFunction,
};

/// Seconds of audio kept in hand beyond the usual wait for input, against ordinary jitter.
const MARGIN: f64 = 0.005;
/// Seconds of output between corrections: longer than the cycle of any device.
const WINDOW: f64 = 0.25;
/// The number of windows over which the usual wait is judged: enough to outvote one stall.
const HISTORY: usize = 16;
/// Seconds in which resampling removes most of an error: slow enough not to follow jitter.
const SETTLING: f64 = 3.0;
/// The most that the speed is changed. It is nine cents of pitch, and far beyond any real drift.
const MAX_CORRECTION: f64 = 0.005;
/// Seconds of lasting excess that are dropped, because resampling them away would take too long.
const MAX_EXCESS: f64 = 0.015;
/// Seconds of excess that only a stall can cause. So much is dropped at once.
const STALE: f64 = 0.25;
/// Seconds without input after which an output that waits is given silence.
const PATIENCE: f64 = 0.1;
/// Seconds over which the step in the waveform at a dropout is smoothed away.
const SPLICE: f32 = 0.002;
/// Output samples resampled at a time.
const CHUNK: usize = 256;
/// Taps of the resampling filter: flat to nine tenths of the band, at 1.3 ms of delay at 48 kHz.
const SINC_TAPS: usize = 128;

/// How a host's devices pass their audio.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The seconds that they are asked to pass at a time.
    pub block: f64,
    /// The output has a buffer of its own, and takes only what is [ready](Outlet::ready). That one
    /// buffer then covers late input too, and the bridge need keep nothing in hand.
    pub output_waits: bool,
}

impl Pace {
    /// The age at which audio should leave, given the usual wait between blocks of input.
    fn target(self, usual_wait: f64) -> f64 {
        match self.output_waits {
            true => (usual_wait - self.block).max(0.0),
            false => usual_wait + MARGIN,
        }
    }
}

/// What the inlet tells the outlet. Each is a time in seconds, stored as the bits of an `f64`.
#[derive(Default)]
struct Arrivals {
    /// The arrival time of sample 0, worked back from the latest block at the nominal rate.
    origin: AtomicU64,
    /// The longest wait between two blocks since the outlet last looked.
    longest_wait: AtomicU64,
}

pub fn bridge(
    input_rate: u32,
    output_rate: u32,
    pace: Pace,
) -> Result<(Inlet, Outlet), ResamplerConstructionError> {
    let (producer, consumer) = rtrb::RingBuffer::new(input_rate as usize);
    let (input_rate, output_rate) = (f64::from(input_rate), f64::from(output_rate));
    let arrivals = Arc::new(Arrivals::default());
    let filter = SincInterpolationParameters::new(SINC_TAPS, WindowFunction::Blackman2)
        .oversampling_factor(256)
        .interpolation(SincInterpolationType::Linear);
    let ratio = output_rate / input_rate;
    let ratio_range = 1.0 + 2.0 * MAX_CORRECTION;
    let resampler = Async::new_sinc(ratio, ratio_range, &filter, CHUNK, 1, FixedAsync::Output)?;
    let inlet = Inlet {
        queue: producer,
        arrivals: arrivals.clone(),
        rate: input_rate,
        written: 0,
        last_push: None,
        origin: f64::INFINITY,
        origin_before_burst: f64::INFINITY,
    };
    let outlet = Outlet {
        queue: consumer,
        arrivals,
        input_rate,
        output_rate,
        read: 0,
        scratch: vec![0.0; resampler.input_frames_max()],
        resampler,
        flowing: false,
        splice: Splice::new(input_rate as f32),
        waits: Vec::with_capacity(HISTORY),
        pace,
        target: pace.target(pace.block),
        window_left: WINDOW,
        least_age: f64::INFINITY,
        settled_age: pace.target(pace.block),
        dropouts: 0,
    };
    Ok((inlet, outlet))
}

pub struct Inlet {
    queue: rtrb::Producer<f32>,
    arrivals: Arc<Arrivals>,
    rate: f64,
    written: u64,
    last_push: Option<f64>,
    origin: f64,
    origin_before_burst: f64,
}

impl Inlet {
    pub fn push(&mut self, samples: &[f32], now: f64) {
        // The queue fills only while the output is stalled, when what is lost would be stale.
        let (taken, _) = self.queue.push_partial_slice(samples);
        self.written += taken.len() as u64;
        let wait = self
            .last_push
            .replace(now)
            .map_or(0.0, |before| now - before);
        // The bits of positive floats are in the order of their values.
        self.arrivals
            .longest_wait
            .fetch_max(wait.to_bits(), Relaxed);
        // A block can be late but never early, so the earlier of two estimates is the better.
        let starts_burst = wait > 0.5 * samples.len() as f64 / self.rate;
        if starts_burst {
            self.origin_before_burst = self.origin;
        }
        self.origin = now - self.written as f64 / self.rate;
        let origin = self.origin.min(self.origin_before_burst);
        self.arrivals.origin.store(origin.to_bits(), Relaxed);
    }
}

pub struct Outlet {
    queue: rtrb::Consumer<f32>,
    arrivals: Arc<Arrivals>,
    input_rate: f64,
    output_rate: f64,
    read: u64,
    resampler: Async<f32>,
    scratch: Vec<f32>,
    /// False while the queue fills, at the start and after it has run dry.
    flowing: bool,
    splice: Splice,
    /// Each recent window's longest wait for input, oldest first.
    waits: Vec<f64>,
    pace: Pace,
    /// The age that audio must keep if the queue is not to run dry.
    target: f64,
    window_left: f64,
    least_age: f64,
    settled_age: f64,
    dropouts: u32,
}

impl Outlet {
    /// Seconds from a sample's arrival to its departure.
    pub fn latency(&self) -> f64 {
        self.settled_age + self.resampler.output_delay() as f64 / self.output_rate
    }

    /// How often the audio has been interrupted.
    pub fn dropouts(&self) -> u32 {
        self.dropouts
    }

    /// False while it gives silence for want of input.
    pub fn is_flowing(&self) -> bool {
        self.flowing
    }

    /// The samples that can be pulled without running dry. With no input flowing there is no limit,
    /// as there is nothing to wait for.
    pub fn ready(&self, now: f64) -> usize {
        // The resampler's speed and rounding can each make it take a little more.
        let spare = self.queue.slots().saturating_sub(2) as f64 * (1.0 - 2.0 * MAX_CORRECTION);
        match (spare * self.output_rate / self.input_rate) as usize {
            _ if !self.flowing => usize::MAX,
            0 if self.age(now) > PATIENCE => usize::MAX,
            ready => ready,
        }
    }

    pub fn pull(&mut self, output: &mut [f32], now: f64) {
        let duration = output.len() as f64 / self.output_rate;
        let excess = self.age(now) - duration - self.target;
        if excess > STALE {
            self.skip(excess);
        }
        let has_enough = self.queue.slots() as f64 / self.input_rate > duration + MARGIN;
        if !self.flowing && has_enough && excess >= 0.0 {
            self.flowing = true;
            self.splice.mark();
        }
        for chunk in output.chunks_mut(CHUNK) {
            if self.resample(chunk).is_none() {
                chunk.fill(0.0);
            }
        }
        if self.flowing {
            self.least_age = self.least_age.min(self.age(now));
        }
        self.window_left -= duration;
        if self.window_left <= 0.0 {
            self.correct();
        }
    }

    /// How long ago the next sample came. Unlike the queue's length, this does not jump by a
    /// block when one device's cycle slides past the other's.
    fn age(&self, now: f64) -> f64 {
        let origin = f64::from_bits(self.arrivals.origin.load(Relaxed));
        now - origin - self.read as f64 / self.input_rate
    }

    /// Fills `output` from the queue, or with silence while that is dry.
    fn resample(&mut self, output: &mut [f32]) -> Option<()> {
        let frames = output.len();
        self.resampler.set_chunk_size(frames).ok()?;
        let needed = self.resampler.input_frames_next();
        let input = &mut self.scratch[..needed];
        if self.flowing && self.queue.pop_entire_slice(input).is_err() {
            self.flowing = false;
            self.dropouts += 1;
            self.splice.mark();
        }
        if self.flowing {
            self.read += needed as u64;
        } else {
            input.fill(0.0);
        }
        self.splice.smooth(input);
        let input = InterleavedSlice::new(input, 1, needed).ok()?;
        let mut output = InterleavedSlice::new_mut(output, 1, frames).ok()?;
        let written = self
            .resampler
            .process_into_buffer(&input, &mut output, None);
        written.ok().map(drop)
    }

    fn skip(&mut self, seconds: f64) {
        let samples = self.queue.slots().min((seconds * self.input_rate) as usize);
        if let Ok(stale) = self.queue.read_chunk(samples) {
            stale.commit_all();
            self.read += samples as u64;
            self.dropouts += u32::from(self.flowing);
            self.splice.mark();
        }
    }

    /// Ends a window: steers the least age seen in it towards the target.
    fn correct(&mut self) {
        self.window_left = WINDOW;
        let usual_wait = self.usual_wait();
        self.target = self.pace.target(usual_wait);
        let mut error = 0.0;
        if self.least_age.is_finite() {
            error = self.least_age - self.target;
            if error > MAX_EXCESS {
                self.skip(error);
                error = 0.0;
            }
            self.settled_age = self.target + error;
        }
        self.least_age = f64::INFINITY;
        let correction = (error / SETTLING).clamp(-MAX_CORRECTION, MAX_CORRECTION);
        // The resampler was built for twice this range, so it cannot refuse.
        let _ = (self.resampler).set_resample_ratio_relative(1.0 - correction, false);
    }

    /// The upper quartile of the recent windows' longest waits for input. For an output that waits
    /// it is the lower quartile, which is the input's own cycle without the machine's delays.
    fn usual_wait(&mut self) -> f64 {
        if self.waits.len() == HISTORY {
            self.waits.remove(0);
        }
        let latest = f64::from_bits(self.arrivals.longest_wait.swap(0, Relaxed));
        self.waits.push(latest.min(STALE));
        let mut sorted = [0.0; HISTORY];
        let sorted = &mut sorted[..self.waits.len()];
        sorted.copy_from_slice(&self.waits);
        sorted.sort_unstable_by(f64::total_cmp);
        let quartile = if self.pace.output_waits { 1 } else { 3 };
        sorted[sorted.len() * quartile / 4]
    }
}

/// Hides a break in the audio by cancelling its step with an offset that dies away.
struct Splice {
    decay: f32,
    marked: bool,
    last: f32,
    offset: f32,
}

impl Splice {
    /// An offset too small to hear; ending here keeps it from becoming subnormal.
    const NEGLIGIBLE: f32 = 1e-7;

    fn new(rate: f32) -> Self {
        Self {
            decay: (-1.0 / (SPLICE * rate)).exp(),
            marked: false,
            last: 0.0,
            offset: 0.0,
        }
    }

    fn mark(&mut self) {
        self.marked = true;
    }

    fn smooth(&mut self, chunk: &mut [f32]) {
        let Some(&first) = chunk.first() else {
            return;
        };
        if std::mem::take(&mut self.marked) {
            self.offset = self.last - first;
        }
        if self.offset.abs() > Self::NEGLIGIBLE {
            for sample in &mut *chunk {
                *sample += self.offset;
                self.offset *= self.decay;
            }
        }
        self.last = chunk[chunk.len() - 1];
    }
}
