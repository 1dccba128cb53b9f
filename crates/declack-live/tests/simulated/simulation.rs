//! The engine and the bridge between two simulated devices, each on its own clock.

use std::ops::Range;

use declack::{Config, Stream};
use declack_live::audio::bridge::{Inlet, Outlet, Pace, bridge};

/// Seconds after which the ramp of [`timestamp`] starts again; longer than any latency.
const RAMP: f64 = 4.0;

#[derive(Clone)]
pub struct Device {
    pub rate: u32,
    /// How fast its clock runs, in parts per million.
    pub drift_ppm: f64,
    pub block: usize,
    /// Blocks that it passes in one go.
    pub burst: usize,
    /// The most seconds by which a callback is late.
    pub jitter: f64,
    /// Times when callbacks are held up. They all come when the stall ends.
    pub stalls: Vec<Range<f64>>,
    /// Whether the callbacks of a stall never come at all.
    pub loses_blocks: bool,
}

impl Device {
    /// Ten-millisecond blocks, up to two milliseconds late.
    pub fn new(rate: u32, drift_ppm: f64) -> Self {
        Self {
            rate,
            drift_ppm,
            block: rate as usize / 100,
            burst: 1,
            jitter: 0.002,
            stalls: Vec::new(),
            loses_blocks: false,
        }
    }

    fn time_of(&self, sample: usize) -> f64 {
        sample as f64 / (f64::from(self.rate) * (1.0 + self.drift_ppm / 1e6))
    }
}

/// A device's next callback.
struct Clock {
    device: Device,
    random: fastrand::Rng,
    blocks: usize,
    due: f64,
    buffer: Vec<f32>,
}

impl Clock {
    fn new(device: Device) -> Self {
        let mut clock = Self {
            random: fastrand::Rng::with_seed(device.drift_ppm.to_bits()),
            blocks: 0,
            due: 0.0,
            buffer: vec![0.0; device.block],
            device,
        };
        clock.advance();
        clock
    }

    fn advance(&mut self) {
        let device = &self.device;
        loop {
            self.blocks += 1;
            let ideal = device.time_of(self.blocks.next_multiple_of(device.burst) * device.block);
            let time = ideal + device.jitter * self.random.f64();
            match device.stalls.iter().find(|stall| stall.contains(&time)) {
                Some(_) if device.loses_blocks => continue,
                Some(stall) => self.due = self.due.max(stall.end),
                None => self.due = self.due.max(time),
            }
            return;
        }
    }

    /// When a sample of the present block meets the air.
    fn time_of(&self, index: usize) -> f64 {
        self.device
            .time_of((self.blocks - 1) * self.device.block + index)
    }
}

pub struct Simulation {
    input: Clock,
    output: Clock,
    stream: Stream,
    inlet: Inlet,
    pub outlet: Outlet,
}

impl Simulation {
    pub fn new(input: Device, output: Device, config: &Config) -> Self {
        let (inlet, outlet) = bridge(
            input.rate,
            output.rate,
            Pace {
                block: input.time_of(input.block),
                output_waits: false,
            },
        )
        .unwrap();
        Self {
            stream: Stream::new(input.rate, 1, config).unwrap(),
            input: Clock::new(input),
            output: Clock::new(output),
            inlet,
            outlet,
        }
    }

    /// Runs up to the time `end`. `sound` gives the input at a time; `listen` is given each output
    /// block and the time of its callback, had that been punctual.
    pub fn run(
        &mut self,
        end: f64,
        sound: impl Fn(f64) -> f32,
        mut listen: impl FnMut(&[f32], f64),
    ) {
        let Self { input, output, .. } = self;
        while output.due < end {
            if input.due <= output.due {
                for index in 0..input.buffer.len() {
                    input.buffer[index] = sound(input.time_of(index));
                }
                self.stream.process(&mut input.buffer).unwrap();
                self.inlet.push(&input.buffer, input.due);
                input.advance();
            } else {
                self.outlet.pull(&mut output.buffer, output.due);
                listen(&output.buffer, output.time_of(output.buffer.len()));
                output.advance();
            }
        }
    }

    /// Runs up to `end` on a sound that tells its own time, which the engine must pass unchanged.
    /// Returns the median seconds, over the last second, from the air to a block's last sample.
    pub fn latency_at(&mut self, end: f64) -> f64 {
        let mut latencies = [0.0; 100];
        let mut count = 0;
        self.run(end, timestamp, |block, now| {
            if now > end - 1.0 && count < latencies.len() {
                latencies[count] =
                    (now - RAMP * f64::from(block[block.len() - 1])).rem_euclid(RAMP);
                count += 1;
            }
        });
        *latencies[..count]
            .select_nth_unstable_by(count / 2, f64::total_cmp)
            .1
    }

    /// The same latency, as the engine and the bridge report it.
    pub fn reported_latency(&self) -> f64 {
        self.stream.latency() as f64 / f64::from(self.input.device.rate) + self.outlet.latency()
    }
}

fn timestamp(time: f64) -> f32 {
    (time / RAMP).fract() as f32
}

/// The default method doing all its work, with the delayed input as its output.
pub fn bypass() -> Config {
    let mut config = Config::default();
    config.controls.output = declack::Output::Bypass;
    config
}
