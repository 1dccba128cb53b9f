//! What live audio needs from the system's sound service, and the choice of a device.

use std::any::Any;
use std::fmt::{self, Display, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

/// The block that devices are asked for: one analysis step of the engine.
pub const BLOCKS_PER_SECOND: u32 = 100;
/// How often a running stream should be checked.
pub const CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// Checks in a row with no audio before a device is given up: enough for a headset to wake.
const PATIENCE: u32 = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Input,
    Output,
}

impl Display for Direction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Input => "input",
            Self::Output => "output",
        })
    }
}

#[derive(Clone)]
pub struct Device {
    pub direction: Direction,
    pub id: String,
    pub description: String,
    pub rate: u32,
    pub is_default: bool,
    /// An input that carries what an output plays. It is never chosen unasked.
    pub is_monitor: bool,
}

/// Takes a block of mono audio from an input, or fills one for an output, on an audio thread.
pub type Callback = Box<dyn FnMut(&mut [f32]) + Send>;

pub trait Host {
    fn devices(&mut self, direction: Direction) -> Result<Vec<Device>>;

    /// Starts a stream at the device's rate. It lasts until the returned value is dropped.
    fn start(
        &self,
        device: &Device,
        callback: Callback,
        health: Arc<Health>,
    ) -> Result<Box<dyn Any>>;
}

/// What an audio thread reports about its device.
#[derive(Default)]
pub struct Health {
    has_run: AtomicBool,
    latency_us: AtomicU32,
    failure: OnceLock<String>,
}

impl Health {
    /// `latency` lies between the device and the last sample of the latest block.
    pub fn set_latency(&self, latency: Duration) {
        self.latency_us.store(latency.as_micros() as u32, Relaxed);
    }

    pub fn fail(&self, cause: impl Display) {
        self.failure.get_or_init(|| cause.to_string());
    }
}

/// An open device.
pub struct Running {
    name: String,
    health: Arc<Health>,
    idle_checks: u32,
    _stream: Box<dyn Any>,
}

impl Running {
    pub fn start(
        host: &dyn Host,
        device: &Device,
        mut callback: impl FnMut(&mut [f32]) + Send + 'static,
    ) -> Result<Self> {
        let name = format!("the {} {:?}", device.direction, device.description);
        let health = Arc::<Health>::default();
        let pulse = health.clone();
        let callback = Box::new(move |block: &mut [f32]| {
            pulse.has_run.store(true, Relaxed);
            callback(block);
        });
        match host.start(device, callback, health.clone()) {
            Ok(stream) => Ok(Self {
                name,
                health,
                idle_checks: 0,
                _stream: stream,
            }),
            Err(error) => Err(error.context(format!("cannot open {name}"))),
        }
    }

    /// Fails if the device has gone. Call it every [`CHECK_INTERVAL`].
    pub fn check(&mut self) -> Result<()> {
        if self.health.has_run.swap(false, Relaxed) {
            self.idle_checks = 0;
        } else if self.idle_checks < PATIENCE {
            self.idle_checks += 1;
        } else {
            self.health.fail("it has stopped responding");
        }
        match self.health.failure.get() {
            Some(cause) => bail!("lost {}: {cause}", self.name),
            None => Ok(()),
        }
    }

    pub fn latency(&self) -> Duration {
        Duration::from_micros(self.health.latency_us.load(Relaxed).into())
    }
}

/// The sound server.
#[cfg(all(target_os = "linux", not(feature = "alsa")))]
pub fn connect() -> Result<Box<dyn Host>> {
    match super::pulse::Server::connect() {
        Ok(server) => Ok(Box::new(server)),
        Err(error) => bail!(
            "{error:#}\nTo use ALSA devices without a sound server, install ALSA's headers \
             (libasound2-dev or alsa-lib-devel) and build declack with `--features alsa`."
        ),
    }
}

/// The sound server on Linux, or else the system's own audio interface.
#[cfg(any(not(target_os = "linux"), feature = "alsa"))]
pub fn connect() -> Result<Box<dyn Host>> {
    #[cfg(target_os = "linux")]
    if let Ok(server) = super::pulse::Server::connect() {
        return Ok(Box::new(server));
    }
    Ok(Box::new(cpal::default_host()))
}

/// The device with the ID or description `wanted`, or with part of one; otherwise the default.
pub fn choose(host: &mut dyn Host, direction: Direction, wanted: Option<&str>) -> Result<Device> {
    let devices = host.devices(direction)?;
    let Some(wanted) = wanted.filter(|&wanted| wanted != "default") else {
        let usable = || devices.iter().filter(|device| !device.is_monitor);
        let chosen = usable()
            .find(|device| device.is_default)
            .or(usable().next());
        return chosen.cloned().ok_or_else(|| match direction {
            Direction::Input => anyhow!("found no microphone; see `declack live --list`"),
            Direction::Output => anyhow!("found no output device"),
        });
    };
    let lowercase = wanted.to_lowercase();
    let has_part = |device: &Device| {
        [&device.id, &device.description]
            .iter()
            .any(|name| name.to_lowercase().contains(&lowercase))
    };
    let ways_to_match: [&dyn Fn(&Device) -> bool; 4] = [
        &|device| device.id == wanted,
        &|device| device.description == wanted,
        &|device| has_part(device) && !device.is_monitor,
        &has_part,
    ];
    for matches in ways_to_match {
        let found: Vec<Device> = devices
            .iter()
            .filter(|device| matches(device))
            .cloned()
            .collect();
        match &found[..] {
            [] => {}
            [device] => return Ok(device.clone()),
            _ => bail!("several {direction}s match {wanted:?}:{}", table(&found)),
        }
    }
    bail!(
        "no {direction} matches {wanted:?}; the {direction}s are:{}",
        table(&devices)
    )
}

/// Each device on a new line.
pub fn table(devices: &[Device]) -> String {
    let mut text = String::new();
    for device in devices {
        let mark = if device.is_default { '*' } else { ' ' };
        let _ = write!(
            text,
            "\n  {mark} {} ({} Hz)  {}",
            device.description, device.rate, device.id
        );
    }
    text
}
