//! One run of input, engine and output, and what it tells the meter.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use declack::{Config, Stream};

use super::bridge::bridge;
use super::host::{Device, Host, Running};

/// Written on the audio threads, read by the meter.
#[derive(Default)]
struct Counters {
    /// The bits of the peak since the last reading; they sort as the peaks do.
    input_peak: AtomicU32,
    output_peak: AtomicU32,
    hits: AtomicU32,
    dropouts: AtomicU32,
    bridge_latency_us: AtomicU32,
}

pub struct Reading {
    pub input_peak: f32,
    pub output_peak: f32,
    pub hits: u32,
    pub dropouts: u32,
    /// From the microphone to the output, by the devices' own account of their share.
    pub latency: Duration,
}

pub struct Session {
    input: Running,
    output: Running,
    counters: Arc<Counters>,
    pub engine_latency: Duration,
}

impl Session {
    pub fn start(
        host: &dyn Host,
        input: &Device,
        output: &Device,
        config: &Config,
    ) -> Result<Self> {
        let mut stream = Stream::new(input.rate, 1, config)
            .with_context(|| format!("cannot clean the input {:?}", input.description))?;
        let engine_latency = Duration::from_secs(stream.latency() as u64) / input.rate;
        let (mut inlet, mut outlet) = bridge(input.rate, output.rate)?;
        let clock = Instant::now();
        let counters = Arc::<Counters>::default();

        let seen = counters.clone();
        let play = move |block: &mut [f32]| {
            outlet.pull(block, clock.elapsed().as_secs_f64());
            seen.dropouts.store(outlet.dropouts(), Relaxed);
            (seen.bridge_latency_us).store((outlet.latency() * 1e6) as u32, Relaxed);
        };

        let seen = counters.clone();
        let mut in_hit = false;
        let clean = move |block: &mut [f32]| {
            seen.input_peak.fetch_max(peak(block).to_bits(), Relaxed);
            // Only a partial frame is refused, and mono has none.
            let _ = stream.process_observed(block, &mut |frame| {
                seen.hits
                    .fetch_add(u32::from(frame.hit() && !in_hit), Relaxed);
                in_hit = frame.hit();
            });
            seen.output_peak.fetch_max(peak(block).to_bits(), Relaxed);
            inlet.push(block, clock.elapsed().as_secs_f64());
        };

        Ok(Self {
            output: Running::start(host, output, play)?,
            input: Running::start(host, input, clean)?,
            counters,
            engine_latency,
        })
    }

    /// Fails if either device has gone.
    pub fn read(&mut self) -> Result<Reading> {
        self.input.check()?;
        self.output.check()?;
        let counters = &self.counters;
        let bridge = Duration::from_micros(counters.bridge_latency_us.load(Relaxed).into());
        Ok(Reading {
            input_peak: f32::from_bits(counters.input_peak.swap(0, Relaxed)),
            output_peak: f32::from_bits(counters.output_peak.swap(0, Relaxed)),
            hits: counters.hits.load(Relaxed),
            dropouts: counters.dropouts.load(Relaxed),
            latency: self.input.latency() + self.engine_latency + bridge + self.output.latency(),
        })
    }
}

pub fn peak(samples: &[f32]) -> f32 {
    samples
        .iter()
        .fold(0.0, |peak, sample| sample.abs().max(peak))
}
