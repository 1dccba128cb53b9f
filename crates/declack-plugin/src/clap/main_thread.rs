//! The main thread's side of the plug-in: it owns the profile and runs the lessons.

use std::cell::{Cell, RefCell};
use std::sync::PoisonError;

use clack_extensions::audio_ports::{
    AudioPortFlags, AudioPortInfo, AudioPortInfoWriter, AudioPortType, PluginAudioPortsImpl,
};
use clack_extensions::latency::{HostLatency, PluginLatencyImpl};
use clack_extensions::params::{HostParams, ParamRescanFlags};
use clack_extensions::state::HostState;
use clack_plugin::prelude::*;
use declack::{LearnError, Profile, Replacement};

use super::Shared;
use super::learning::Worker;
use super::params::Status;
use crate::engine::{self, Engine};
use crate::user_profile;

pub(super) struct MainThread<'a> {
    host: HostMainThreadHandle<'a>,
    pub shared: &'a Shared<'a>,
    status: Cell<Status>,
    profile: RefCell<Option<Profile>>,
    worker: RefCell<Option<Worker<'a>>>,
    /// `Some` while the plug-in is active and cleaning.
    rate: Cell<Option<u32>>,
    /// It was last activated at a rate that the library does not take.
    is_off: Cell<bool>,
    latency: Cell<u32>,
}

impl<'a> MainThread<'a> {
    pub fn new(host: HostMainThreadHandle<'a>, shared: &'a Shared<'a>) -> Self {
        // A damaged default must not stop a project, which has its own profile, from opening.
        let (status, profile) = match user_profile::load() {
            Ok(None) => (Status::Untaught, None),
            Ok(profile) => (Status::DefaultProfile, profile),
            Err(_) => (Status::DefaultUnreadable, None),
        };
        Self {
            host,
            shared,
            status: status.into(),
            profile: profile.into(),
            worker: None.into(),
            rate: None.into(),
            is_off: false.into(),
            latency: 0.into(),
        }
    }

    pub fn status(&self) -> Status {
        if self.is_off.get() {
            Status::WrongRate
        } else {
            self.status.get()
        }
    }

    /// Returns `None` at a rate that the library does not take. Hosts expect any rate to activate.
    pub fn activate(&self, rate: u32) -> Option<Engine> {
        let engine = Engine::new(rate, self.shared.channels, self.profile.borrow().as_ref()).ok();
        let latency = engine.as_ref().map_or(0, Engine::latency) as u32;
        if self.latency.replace(latency) != latency
            && let Some(extension) = self.host.get_extension::<HostLatency>()
        {
            extension.changed(&self.host);
        }
        self.rate.set(engine.as_ref().map(|_| rate));
        if self.is_off.replace(engine.is_none()) != engine.is_none() {
            self.show(self.status.get());
        }
        if self.shared.params.is_learning() {
            self.host.request_callback();
        }
        engine
    }

    pub fn deactivate(&self) {
        self.rate.set(None);
        self.send(None);
        // The next activation may be at another rate, so a lesson cannot go on.
        self.shared.params.stop_learning();
        if self.status.get() == Status::Listening {
            self.host.request_callback();
        }
    }

    /// The profile to save, which is the one being learned if a lesson has just ended.
    pub fn settled_profile(&self) -> Option<Profile> {
        self.finish_learning(Worker::wait);
        self.profile.borrow().clone()
    }

    /// Takes a project's profile in place of the present one, and of any lesson under way.
    pub fn restore(&self, profile: Option<Profile>) {
        self.shared.params.stop_learning();
        self.shared.recorder.stop();
        self.worker.take();
        let status = match profile {
            Some(_) => Status::Taught,
            None => Status::Untaught,
        };
        self.use_profile(profile);
        self.show(status);
    }

    fn use_profile(&self, profile: Option<Profile>) {
        let bytes = |profile: &Option<Profile>| profile.as_ref().map(Profile::to_bytes);
        let changed = bytes(&profile) != bytes(&self.profile.borrow());
        if let Some(rate) = self.rate.get().filter(|_| changed) {
            // The running engine has this rate, so this one can be made too.
            self.send(engine::replacement(rate, self.shared.channels, profile.as_ref()).ok());
        }
        self.profile.replace(profile);
    }

    fn send(&self, replacement: Option<Replacement>) {
        let slot = self.shared.replacement.lock();
        *slot.unwrap_or_else(PoisonError::into_inner) = replacement;
    }

    fn finish_learning(&self, outcome: fn(&Worker<'a>) -> Option<Result<Profile, LearnError>>) {
        let Some(outcome) = self.worker.borrow().as_ref().and_then(outcome) else {
            return;
        };
        self.worker.take();
        self.show(match outcome {
            Ok(profile) => {
                self.use_profile(Some(profile));
                if let Some(extension) = self.host.get_extension::<HostState>() {
                    extension.mark_dirty(&self.host);
                }
                Status::Taught
            }
            Err(LearnError::Silent) => Status::Silent,
            Err(LearnError::TooFewHits { .. }) => Status::TooFewHits,
            Err(LearnError::MostlySpeech) => Status::MostlySpeech,
            Err(_) => Status::Failed,
        });
    }

    fn show(&self, status: Status) {
        self.status.set(status);
        if let Some(extension) = self.host.get_extension::<HostParams>() {
            extension.rescan(&self.host, ParamRescanFlags::VALUES);
        }
    }
}

impl<'a> PluginMainThread<'a, Shared<'a>> for MainThread<'a> {
    fn on_main_thread(&self) {
        let Shared {
            params, recorder, ..
        } = self.shared;
        self.finish_learning(Worker::poll);
        if recorder.is_full() {
            params.stop_learning();
        }
        if params.is_learning() {
            if let Some(rate) = self.rate.get() {
                recorder.start(rate);
                self.show(Status::Listening);
            }
        } else if let Some(recording) = recorder.stop() {
            self.finish_learning(Worker::wait);
            let worker = Worker::spawn(recording, self.shared.host).ok();
            let status = match worker {
                Some(_) => Status::Learning,
                None => Status::Failed,
            };
            self.worker.replace(worker);
            self.show(status);
        }
    }
}

impl PluginLatencyImpl for MainThread<'_> {
    fn get(&self) -> u32 {
        self.latency.get()
    }
}

impl PluginAudioPortsImpl for MainThread<'_> {
    fn count(&self, _is_input: bool) -> u32 {
        1
    }

    fn get(&self, index: u32, _is_input: bool, writer: &mut AudioPortInfoWriter) {
        let channel_count = self.shared.channels as u32;
        if index == 0 {
            writer.set(&AudioPortInfo {
                id: ClapId::new(0),
                name: b"Main",
                channel_count,
                flags: AudioPortFlags::IS_MAIN,
                port_type: AudioPortType::from_channel_count(channel_count),
                in_place_pair: Some(ClapId::new(0)),
            });
        }
    }
}
