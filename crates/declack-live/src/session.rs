//! One microphone, cleaned into one output. Everything but the output can change while it runs.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use declack::{Config, Controls, Method, Replacement, Stream};

use crate::audio::bridge::bridge;
use crate::audio::{Feed, FeedState, Handover, Switcher, peak};
use crate::open_device::{CHECK_INTERVAL, OpenDevice, PATIENCE, Priority};
use crate::{Callback, Device, Error, Host, Loss};

/// Seconds of the microphone's own sound that can wait for a reading.
const TAP_SECONDS: usize = 2;

/// What has happened since the last reading.
#[derive(Default)]
pub struct Reading {
    /// The microphone's own samples.
    pub input: Vec<f32>,
    pub output_peak: f32,
    pub hits: u32,
    pub dropouts: u32,
    /// From the microphone to the output, by the devices' own account of their share.
    pub latency: Duration,
    /// The engine's part of the latency.
    pub engine_latency: Duration,
    /// Whether both audio threads have real-time priority. `None` where the system sees to that.
    pub real_time: Option<bool>,
}

pub struct Session {
    input: Input,
    /// Earlier inputs, which are heard until the latest has faded in.
    outgoing: Vec<Input>,
    output: OpenDevice,
    feeds: Arc<Handover<Option<Feed>>>,
    config: Config,
    clock: Instant,
}

impl Session {
    pub fn start(
        host: &dyn Host,
        input: &Device,
        output: &Device,
        config: &Config,
    ) -> Result<Self, Error> {
        let clock = Instant::now();
        let (input, feed) = Input::open(host, input, output.rate, config, clock)?;
        let switcher = Switcher::new(feed, output.rate);
        let feeds = switcher.arrivals.clone();
        let play = Player { switcher, clock };
        Ok(Self {
            input,
            outgoing: Vec::new(),
            output: OpenDevice::new(host, output, Priority::RealTime, play)?,
            feeds,
            config: config.clone(),
            clock,
        })
    }

    pub fn input(&self) -> &Device {
        &self.input.open.device
    }

    /// Fades to another microphone or method. If that fails, the session goes on as it was.
    pub fn switch(
        &mut self,
        host: &dyn Host,
        input: &Device,
        config: &Config,
    ) -> Result<(), Error> {
        let (input, feed) = Input::open(host, input, self.output.device.rate, config, self.clock)?;
        self.feeds.send(Some(feed));
        self.outgoing
            .push(std::mem::replace(&mut self.input, input));
        self.config = config.clone();
        Ok(())
    }

    /// Fades to other profiles.
    pub fn set_profiles(&mut self, profiles: &[declack::Profile]) -> Result<(), Error> {
        self.config.profiles = profiles.to_vec();
        let stream = Stream::new(self.input().rate, 1, &self.config)?;
        self.input.shared.replacement.send(stream.into());
        Ok(())
    }

    /// Controls that the method cannot take are ignored.
    pub fn set_controls(&mut self, controls: Controls) {
        self.config.controls = controls;
        for input in self.outgoing.iter().chain([&self.input]) {
            input.shared.controls.send(controls);
        }
    }

    /// Call it about ten times a second. It fails if either device has gone.
    pub fn read(&mut self) -> Result<Reading, Error> {
        for open in [&mut self.input.open, &mut self.output] {
            if let Some(Loss::Gone(cause)) = open.check() {
                return Err(open.lost(Loss::Gone(cause)));
            }
        }
        let mut reading = Reading {
            input: std::iter::from_fn(|| self.input.tap.pop().ok()).collect(),
            output_peak: f32::from_bits(self.input.shared.output_peak.swap(0, Relaxed)),
            hits: self.input.shared.hits.swap(0, Relaxed),
            engine_latency: self.input.engine_latency,
            real_time: (self
                .input
                .open
                .is_real_time()
                .zip(self.output.is_real_time()))
            .map(|(input, output)| input && output),
            dropouts: self.output.health.take_dropouts(),
            ..Reading::default()
        };
        for input in self.outgoing.iter().chain([&self.input]) {
            reading.dropouts +=
                input.open.health.take_dropouts() + input.feed.dropouts.swap(0, Relaxed);
        }
        if self.input.feed.is_on_air.load(Relaxed) {
            self.outgoing.clear();
        }
        let heard = self.outgoing.first().unwrap_or(&self.input);
        reading.latency = heard.latency_through(&self.output);
        Ok(reading)
    }

    /// Opens both devices again if either has been reconfigured, as a Bluetooth headset is when a
    /// call begins. While that lasts the device may be missing, so it is waited for.
    pub fn reopen_if_reconfigured(self, host: &mut dyn Host) -> Result<Self, Error> {
        let both = [&self.input.open, &self.output];
        let is_reconfigured =
            |open: &&OpenDevice| matches!(open.health.loss(), Some(Loss::Reconfigured));
        if !both.iter().any(is_reconfigured) {
            return Ok(self);
        }
        let [input, output] = both.map(|open| open.device.clone());
        let config = self.config.clone();
        drop(self);
        let start = Instant::now();
        loop {
            let mut open = || {
                let (input, output) = (listed_again(host, &input)?, listed_again(host, &output)?);
                Self::start(host, &input, &output, &config)
            };
            match open() {
                Err(_) if start.elapsed() < PATIENCE => std::thread::sleep(CHECK_INTERVAL),
                outcome => return outcome,
            }
        }
    }
}

fn listed_again(host: &mut dyn Host, device: &Device) -> Result<Device, Error> {
    let mut devices = host.devices(device.direction)?.into_iter();
    (devices.find(|listed| listed.id == device.id)).ok_or_else(|| Error::Lost {
        device: device.clone(),
        cause: "it was unplugged or removed".into(),
    })
}

/// The output's audio thread.
struct Player {
    switcher: Switcher,
    clock: Instant,
}

impl Callback for Player {
    fn process(&mut self, block: &mut [f32]) {
        self.switcher
            .fill(block, self.clock.elapsed().as_secs_f64());
    }

    fn fill_some(&mut self, block: &mut [f32]) -> usize {
        self.switcher
            .fill_some(block, self.clock.elapsed().as_secs_f64())
    }
}

/// What passes to and from an input's audio thread.
#[derive(Default)]
struct Shared {
    controls: Handover<Controls>,
    replacement: Handover<Replacement>,
    /// The bits of the peak since the last reading; they sort as the peaks do.
    output_peak: AtomicU32,
    hits: AtomicU32,
}

/// An open microphone, with an engine on its audio thread.
struct Input {
    open: OpenDevice,
    shared: Arc<Shared>,
    feed: Arc<FeedState>,
    tap: rtrb::Consumer<f32>,
    engine_latency: Duration,
}

impl Input {
    fn open(
        host: &dyn Host,
        device: &Device,
        output_rate: u32,
        config: &Config,
        clock: Instant,
    ) -> Result<(Self, Feed), Error> {
        let cannot_open = |cause: Error| Error::CannotOpen {
            device: device.clone(),
            cause: cause.into(),
        };
        let mut stream =
            Stream::new(device.rate, 1, config).map_err(|error| cannot_open(error.into()))?;
        let engine_latency = Duration::from_secs(stream.latency() as u64) / device.rate;
        let (mut inlet, outlet) = bridge(device.rate, output_rate, host.pace())
            .map_err(|error| cannot_open(Error::Refused(error.to_string())))?;
        let (mut raw, tap) = rtrb::RingBuffer::new(TAP_SECONDS * device.rate as usize);
        let shared = Arc::<Shared>::default();

        let control = shared.clone();
        let mut in_hit = false;
        let clean = move |block: &mut [f32]| {
            // A replacement is made like this stream, and mono has no partial frames. So only
            // unsuitable controls can be refused here.
            (control.controls).receive(|controls| drop(stream.set_controls(*controls)));
            (control.replacement).receive(|next| drop(stream.replace(next)));
            let _ = raw.push_partial_slice(block);
            let _ = stream.process_observed(block, &mut |frame| {
                (control.hits).fetch_add(u32::from(frame.hit() && !in_hit), Relaxed);
                in_hit = frame.hit();
            });
            (control.output_peak).fetch_max(peak(block).to_bits(), Relaxed);
            inlet.push(block, clock.elapsed().as_secs_f64());
        };
        let input = Self {
            open: OpenDevice::new(host, device, priority(config.method), clean)?,
            shared,
            feed: Arc::default(),
            tap,
            engine_latency,
        };
        let state = input.feed.clone();
        Ok((input, Feed { outlet, state }))
    }

    fn latency_through(&self, output: &OpenDevice) -> Duration {
        let others = self.open.health.latency() + self.engine_latency + output.health.latency();
        let bridge_us = self.feed.latency_us.load(Relaxed).into();
        Duration::from_micros((others.as_micros() as u64).saturating_add_signed(bridge_us))
    }
}

/// Some methods compute in long bursts, for which the kernel would kill a real-time thread.
fn priority(method: Method) -> Priority {
    match method.name() {
        "auto" | "neural" | "graph" | "omlsa" => Priority::RealTime,
        _ => Priority::Ordinary,
    }
}
