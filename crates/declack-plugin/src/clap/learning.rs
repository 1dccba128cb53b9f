//! Learning from what is playing: the audio thread fills a buffer that the main thread made, and
//! a worker thread turns it into a profile.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use clack_plugin::prelude::HostSharedHandle;
use declack::{LearnError, Profile};

/// A lesson ends by itself after this long: ten seconds are enough, and the buffer stays small.
const LESSON_SECONDS: usize = 30;

/// Mono audio. It is full when `samples` reaches the capacity that it started with.
pub struct Recording {
    samples: Vec<f32>,
    rate: u32,
}

impl Recording {
    fn room(&self) -> usize {
        self.samples.capacity() - self.samples.len()
    }
}

#[derive(Default)]
pub struct Recorder(Mutex<Option<Recording>>);

impl Recorder {
    /// Starts a lesson, unless one is under way.
    pub fn start(&self, rate: u32) {
        self.lock().get_or_insert_with(|| Recording {
            samples: Vec::with_capacity(LESSON_SECONDS * rate as usize),
            rate,
        });
    }

    pub fn is_full(&self) -> bool {
        self.lock()
            .as_ref()
            .is_some_and(|recording| recording.room() == 0)
    }

    pub fn stop(&self) -> Option<Recording> {
        self.lock().take()
    }

    /// Adds a block without waiting or allocating, and says whether the lesson is now full.
    pub fn record(&self, channels: &[&mut [f32]]) -> bool {
        let Ok(mut slot) = self.0.try_lock() else {
            return false;
        };
        let (Some(recording), Some(first)) = (slot.as_mut(), channels.first()) else {
            return false;
        };
        let mix = (0..first.len()).map(|frame| {
            channels.iter().map(|channel| channel[frame]).sum::<f32>() / channels.len() as f32
        });
        // Silence before playback starts is left out.
        if !recording.samples.is_empty() || mix.clone().any(|sample| sample != 0.0) {
            recording.samples.extend(mix.take(recording.room()));
        }
        recording.room() == 0
    }

    fn lock(&self) -> MutexGuard<'_, Option<Recording>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A thread that learns a profile, then asks the host for a call on the main thread.
pub struct Worker<'a> {
    thread: Option<JoinHandle<()>>,
    outcome: Receiver<Result<Profile, LearnError>>,
    _host: HostSharedHandle<'a>,
}

impl<'a> Worker<'a> {
    #[allow(unsafe_code, reason = "the host's handle is not 'static")]
    pub fn spawn(recording: Recording, host: HostSharedHandle<'a>) -> std::io::Result<Self> {
        let (sender, outcome) = mpsc::channel();
        let learn = move || {
            // The receiver outlives this thread.
            let _ = sender.send(declack::learn(&recording.samples, recording.rate, 1));
            host.request_callback();
        };
        // SAFETY: the thread borrows only the host, and is joined when the worker is dropped, which
        // is at the latest when the host destroys the plug-in.
        let thread = unsafe { thread::Builder::new().spawn_unchecked(learn)? };
        Ok(Self {
            thread: Some(thread),
            outcome,
            _host: host,
        })
    }

    pub fn poll(&self) -> Option<Result<Profile, LearnError>> {
        self.outcome.try_recv().ok()
    }

    pub fn wait(&self) -> Option<Result<Profile, LearnError>> {
        self.outcome.recv().ok()
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            // A panic there has been printed, and must not reach the host.
            let _ = thread.join();
        }
    }
}
