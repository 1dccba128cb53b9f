//! A stream to or from a device, and the watch kept on it.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::{Callback, Device, Error, Health, Host, Loss};

/// How often an open device should be checked.
pub const CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// How long a device may pass no audio before it is given up: enough for a headset to wake.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// The scheduling that an audio thread asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    RealTime,
    Ordinary,
}

pub struct OpenDevice {
    pub device: Device,
    pub health: Arc<Health>,
    last_check: Instant,
    idle: Duration,
    _stream: Box<dyn Any>,
}

impl OpenDevice {
    pub fn new(
        host: &dyn Host,
        device: &Device,
        priority: Priority,
        callback: impl Callback + 'static,
    ) -> Result<Self, Error> {
        let health = Arc::<Health>::default();
        let stream = host.start(device, Box::new(callback), health.clone());
        let open = Self {
            _stream: stream.map_err(|cause| Error::CannotOpen {
                device: device.clone(),
                cause: cause.into(),
            })?,
            device: device.clone(),
            health,
            last_check: Instant::now(),
            idle: Duration::ZERO,
        };
        if let (Some(_thread), Priority::RealTime) = (open.health.thread(), priority) {
            #[cfg(target_os = "linux")]
            crate::priority::raise(_thread);
        }
        Ok(open)
    }

    /// Says why the stream has ended, if it has.
    pub fn check(&mut self) -> Option<Loss> {
        // Time in which this process was itself stopped is not the device's fault.
        let waited = self.last_check.elapsed().min(2 * CHECK_INTERVAL);
        self.last_check = Instant::now();
        self.idle = match self.health.take_activity() {
            true => Duration::ZERO,
            false => self.idle + waited,
        };
        if self.idle > PATIENCE {
            (self.health).end(Loss::Gone("it has stopped responding".into()));
        }
        self.health.loss().cloned()
    }

    pub fn lost(&self, loss: Loss) -> Error {
        Error::Lost {
            device: self.device.clone(),
            cause: match loss {
                Loss::Gone(cause) => cause,
                Loss::Reconfigured => "its settings changed".into(),
            },
        }
    }

    /// Whether the audio thread has real-time priority. `None` where the system sees to that.
    pub fn is_real_time(&self) -> Option<bool> {
        #[cfg(target_os = "linux")]
        return self.health.thread().map(crate::priority::is_real_time);
        #[cfg(not(target_os = "linux"))]
        None
    }
}
