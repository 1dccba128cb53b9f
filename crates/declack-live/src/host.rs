//! What live audio needs from the system's sound service.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::audio::bridge::Pace;
use crate::{Device, Direction, Error};

/// What a stream does with its mono audio, on an audio thread.
pub trait Callback: Send {
    /// Takes a block from an input, or fills one for an output.
    fn process(&mut self, block: &mut [f32]);

    /// For an output that can wait: fills as much of `block` as is ready, and says how much.
    fn fill_some(&mut self, block: &mut [f32]) -> usize {
        self.process(block);
        block.len()
    }
}

impl<F: FnMut(&mut [f32]) + Send> Callback for F {
    fn process(&mut self, block: &mut [f32]) {
        self(block);
    }
}

pub trait Host {
    fn devices(&mut self, direction: Direction) -> Result<Vec<Device>, Error>;

    /// Starts a stream at the device's rate. It lasts until the returned value is dropped, and it
    /// never moves to another device.
    fn start(
        &self,
        device: &Device,
        callback: Box<dyn Callback>,
        health: Arc<Health>,
    ) -> Result<Box<dyn Any>, Error>;

    fn pace(&self) -> Pace;

    /// Waits for up to `longest`, and says whether devices or listeners have changed.
    fn wait_for_change(&mut self, longest: Duration) -> bool {
        std::thread::sleep(longest);
        false
    }

    /// Makes or mends the virtual microphone, as its only feeder. Returns the output that feeds it.
    fn keep_microphone(&mut self) -> Result<Device, Error> {
        Err(Error::NoVirtualMicrophone)
    }

    /// The applications that have the virtual microphone open.
    fn listeners(&mut self) -> Result<Vec<Listener>, Error> {
        Ok(Vec::new())
    }

    /// Removes the virtual microphone, and says whether there was one. Its listeners are cut off
    /// first, or the server would move them to a real microphone.
    fn remove_microphone(&mut self) -> Result<bool, Error> {
        Ok(false)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listener {
    pub application: String,
    pub paused: bool,
}

/// Why a stream has ended.
#[derive(Clone, Debug)]
pub enum Loss {
    Gone(String),
    /// The device is still there, perhaps at another rate, and can be opened again.
    Reconfigured,
}

/// What an audio thread reports about its device.
#[derive(Default)]
pub struct Health {
    has_run: AtomicBool,
    latency_us: AtomicU32,
    dropouts: AtomicU32,
    /// The kernel's ID for the audio thread, or 0 if it is not known.
    thread: AtomicI32,
    loss: OnceLock<Loss>,
}

impl Health {
    /// `latency` lies between the device and the last sample of the latest block.
    pub fn set_latency(&self, latency: Duration) {
        self.latency_us.store(latency.as_micros() as u32, Relaxed);
    }

    pub fn count_dropout(&self) {
        self.dropouts.fetch_add(1, Relaxed);
    }

    pub fn end(&self, loss: Loss) {
        self.loss.get_or_init(|| loss);
    }

    /// Call it on the audio thread before `start` returns, to have that given real-time priority.
    #[cfg(target_os = "linux")]
    pub(crate) fn note_thread(&self) {
        self.thread.store(crate::priority::this_thread(), Relaxed);
    }

    /// Call it whenever the device has passed audio, or asked for it.
    pub fn note_activity(&self) {
        self.has_run.store(true, Relaxed);
    }

    pub(crate) fn take_activity(&self) -> bool {
        self.has_run.swap(false, Relaxed)
    }

    pub(crate) fn thread(&self) -> Option<i32> {
        Some(self.thread.load(Relaxed)).filter(|&id| id != 0)
    }

    pub(crate) fn latency(&self) -> Duration {
        Duration::from_micros(self.latency_us.load(Relaxed).into())
    }

    pub(crate) fn take_dropouts(&self) -> u32 {
        self.dropouts.swap(0, Relaxed)
    }

    pub(crate) fn loss(&self) -> Option<&Loss> {
        self.loss.get()
    }
}
