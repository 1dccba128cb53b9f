//! Keeps a session going, and takes requests.
//!
//! No fault removes the virtual microphone, as the server would move its listeners to a real one.
//! They hear silence until the fault has passed.

use std::time::{Duration, Instant};

use declack::{Config, Output, Summary};

use crate::control::{Address, Inbox, Request, Switch};
use crate::lesson::LiveLesson;
use crate::open_device::CHECK_INTERVAL;
use crate::{
    Choice, Device, Direction, Error, Host, Profiles, Reading, Rule, Session, Settings, Status,
    VIRTUAL_MICROPHONE, choice, system,
};

/// The wait before a server or a device is tried again, and between looks for a request when idle.
const RETRY: Duration = Duration::from_millis(250);

#[derive(Clone, PartialEq)]
pub enum Mode {
    /// Plays to the output with this name. Any fault ends it.
    Output(String),
    /// Offers the virtual microphone. A fault ends it only if nobody is listening.
    Foreground,
    /// Offers the virtual microphone, and opens the real one only while somebody listens. No fault
    /// ends it.
    Background,
}

pub struct Service {
    mode: Mode,
    status: Status,
    profiles: Profiles,
    choice: Choice,
    session: Option<Session>,
    /// The input and the output, once both are found.
    devices: Option<(Device, Device)>,
    host: Option<Box<dyn Host>>,
    /// Whether the devices and the listeners must be listed again.
    is_stale: bool,
    /// Why there is no session, and since when.
    fault: Option<(String, Instant)>,
    reading: Reading,
    lesson: Option<LiveLesson>,
    lesson_outcome: Option<Result<Summary, Error>>,
    was_stopped: bool,
    /// Last, so that it is given up after everything else.
    inbox: Option<Inbox>,
}

impl Service {
    /// Opens no device yet: the first [`step`](Self::step) does.
    pub fn new(mode: Mode, settings: Settings, profiles: Profiles) -> Result<Self, Error> {
        settings.check()?;
        let (inbox, rule) = match mode {
            // Several may play at once. The first takes the requests.
            Mode::Output(_) => (Inbox::open(Address::Output).ok(), Rule::Usual),
            Mode::Foreground => (Some(Inbox::open(Address::Microphone)?), Rule::Usual),
            Mode::Background => (Some(Inbox::open(Address::Microphone)?), Rule::Remembered),
        };
        Ok(Self {
            choice: Choice::load(Rule::new(settings.input.as_deref(), rule)),
            status: Status {
                version: env!("CARGO_PKG_VERSION").into(),
                pid: std::process::id(),
                background: mode == Mode::Background,
                microphone: None,
                microphone_open: false,
                output: VIRTUAL_MICROPHONE.into(),
                settings,
                profiles: Vec::new(),
                bypass: false,
                listen_to_removed: false,
                listeners: Vec::new(),
                latency_ms: None,
                real_time: None,
                hits: 0,
                dropouts: 0,
                problem: None,
            },
            mode,
            profiles,
            session: None,
            devices: None,
            host: None,
            is_stale: true,
            fault: None,
            reading: Reading::default(),
            lesson: None,
            lesson_outcome: None,
            was_stopped: false,
            inbox,
        })
    }

    /// Waits a moment, then deals with whatever has happened. Returns false once it has been told
    /// to stop, or the user has logged out.
    pub fn step(&mut self) -> Result<bool, Error> {
        let is_idle = self.session.is_none();
        match &mut self.host {
            Some(host) if is_idle => self.is_stale |= host.wait_for_change(RETRY),
            Some(host) => self.is_stale |= host.wait_for_change(CHECK_INTERVAL),
            None if self.fault.is_some() => std::thread::sleep(RETRY),
            None => {}
        }
        if let Err(error) = self.keep_going() {
            self.session = None;
            self.reading = Reading::default();
            let is_heard = !self.status.listeners.is_empty();
            if self.mode != Mode::Background && !is_heard {
                return Err(error);
            }
            self.fault = Some((error.to_string(), Instant::now()));
        }
        self.go_on_with_lesson();
        while let Some(client) = self.inbox.as_ref().and_then(Inbox::accept) {
            client.answer(|request| self.carry_out(request).map(|()| self.status()));
        }
        let logged_out = self.status.background && self.inbox.iter().any(Inbox::is_removed);
        Ok(!self.was_stopped && !logged_out)
    }

    pub fn carry_out(&mut self, request: Request) -> Result<(), Error> {
        match request {
            Request::Status => {}
            Request::Configure(settings) => self.configure(settings)?,
            Request::Switch(switch, to) => {
                let mut status = self.status.clone();
                let value = match switch {
                    Switch::Bypass => &mut status.bypass,
                    Switch::KeepBackground => &mut status.settings.keep_background,
                    Switch::ListenToRemoved => &mut status.listen_to_removed,
                };
                *value = to.unwrap_or(!*value);
                status.settings.check()?;
                self.status = status;
                let controls = self.config()?.controls;
                (self.session.iter_mut()).for_each(|session| session.set_controls(controls));
            }
            Request::Stop => self.was_stopped = true,
        }
        Ok(())
    }

    pub fn status(&self) -> Status {
        let fault = self.fault.as_ref().map(|(fault, _)| fault.clone());
        let latency_ms = self.reading.latency.as_millis() as u32;
        Status {
            microphone: self.choice.microphone().cloned(),
            microphone_open: self.session.is_some(),
            profiles: self.profiles.files.clone(),
            latency_ms: self.session.as_ref().map(|_| latency_ms),
            real_time: self.reading.real_time,
            problem: (fault.or(self.profiles.fault.as_ref().map(ToString::to_string)))
                .or(self.status.problem.clone()),
            ..self.status.clone()
        }
    }

    /// What the session saw in the last step.
    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// Starts to learn a new default profile from the open microphone.
    pub fn start_lesson(&mut self) -> Result<(), Error> {
        let session = self.session.as_ref().ok_or(Error::NoMicrophone)?;
        self.lesson = Some(LiveLesson::begin(session.input())?);
        Ok(())
    }

    pub fn cancel_lesson(&mut self) {
        self.lesson = None;
    }

    pub fn lesson_seconds_left(&self) -> Option<usize> {
        self.lesson.as_ref().map(LiveLesson::seconds_left)
    }

    /// How a lesson that has just ended went.
    pub fn take_lesson_outcome(&mut self) -> Option<Result<Summary, Error>> {
        self.lesson_outcome.take()
    }

    /// Stops, and removes the virtual microphone unless it is in use or a request stopped it.
    /// Returns the applications for whose sake it stays.
    pub fn finish(mut self) -> Vec<crate::Listener> {
        self.session = None;
        let is_ours = !matches!(self.mode, Mode::Output(_)) && !self.was_stopped;
        let Some(host) = self.host.as_mut().filter(|_| is_ours) else {
            return Vec::new();
        };
        // These fail only if the server has gone, and the microphone with it.
        let listeners = host.listeners().unwrap_or_default();
        if listeners.is_empty() {
            let _ = host.remove_microphone();
        }
        listeners
    }

    fn config(&self) -> Result<Config, Error> {
        let mut config = self.status.settings.config(&self.profiles.loaded)?;
        if self.status.bypass {
            config.controls.output = Output::Bypass;
        } else if self.status.listen_to_removed {
            config.controls.output = Output::Removed;
        }
        Ok(config)
    }

    fn keep_going(&mut self) -> Result<(), Error> {
        if self.profiles.refresh()
            && let Some(session) = &mut self.session
        {
            session.set_profiles(&self.profiles.loaded)?;
        }
        let is_too_soon = (self.fault.as_ref()).is_some_and(|(_, since)| since.elapsed() < RETRY);
        if self.is_stale || (self.fault.is_some() && !is_too_soon) {
            self.is_stale = false;
            self.find_devices()?;
        }
        if is_too_soon {
            return Ok(());
        }
        let is_heard = self
            .status
            .listeners
            .iter()
            .any(|listener| !listener.paused);
        let session = self.session.take();
        self.reading = Reading::default();
        if is_heard || self.mode != Mode::Background {
            self.run_session(session)?;
        }
        self.fault = None;
        Ok(())
    }

    fn find_devices(&mut self) -> Result<(), Error> {
        if let Mode::Output(name) = &self.mode {
            if self.devices.is_none() {
                let host = self.host.insert(system::connect()?);
                let inputs = host.devices(Direction::Input)?;
                let input = self.choice.update(&inputs, Instant::now())?;
                let output = choice::output(&host.devices(Direction::Output)?, name)?;
                self.status.output = output.description.clone();
                self.devices = Some((input, output));
            }
            return Ok(());
        }
        // After an error, the next try starts from a new connection.
        self.status.listeners.clear();
        if self.host.is_none() {
            self.choice.forget_devices();
        }
        let mut host = (self.host.take()).map_or_else(system::connect_to_server, Ok)?;
        let feed = host.keep_microphone()?;
        self.status.listeners = host.listeners()?;
        let inputs = host.devices(Direction::Input)?;
        self.host = Some(host);
        let input = self.choice.update(&inputs, Instant::now());
        self.save_choice();
        self.devices = Some((input?, feed));
        Ok(())
    }

    /// A choice that cannot be saved still serves this run.
    fn save_choice(&mut self) {
        self.status.problem = self.choice.save().err().map(|error| error.to_string());
    }

    fn run_session(&mut self, running: Option<Session>) -> Result<(), Error> {
        let config = self.config()?;
        let (Some(host), Some((input, output))) = (&mut self.host, &self.devices) else {
            return Ok(());
        };
        let mut session = match running {
            Some(session) => session.reopen_if_reconfigured(&mut **host)?,
            None => Session::start(&**host, input, output, &config)?,
        };
        if session.input().id != input.id {
            session.switch(&**host, input, &config)?;
        }
        self.reading = session.read()?;
        self.status.hits += self.reading.hits;
        self.status.dropouts += self.reading.dropouts;
        self.session = Some(session);
        Ok(())
    }

    /// Changes nothing unless all of it can be done.
    fn configure(&mut self, settings: Settings) -> Result<(), Error> {
        settings.check()?;
        let profiles = Profiles::read_with(&settings.profiles, declack_profiles::read)?;
        let config = settings.config(&profiles.loaded)?;
        let mut choice = self.choice.clone();
        choice.set_rule(Rule::new(settings.input.as_deref(), Rule::Remembered));
        if let Some(host) = &mut self.host {
            let input = match choice.update(&host.devices(Direction::Input)?, Instant::now()) {
                Err(Error::Absent(_)) => None,
                input => Some(input?),
            };
            if let (Some(session), Some(input)) = (&mut self.session, &input) {
                if session.input().id != input.id || settings.method != self.status.settings.method
                {
                    session.switch(&**host, input, &config)?;
                } else if profiles.files != self.profiles.files {
                    session.set_profiles(&config.profiles)?;
                }
                session.set_controls(config.controls);
            }
        }
        (self.choice, self.profiles, self.status.settings) = (choice, profiles, settings);
        (self.status.bypass, self.status.listen_to_removed) = (false, false);
        self.save_choice();
        self.is_stale = true;
        Ok(())
    }

    fn go_on_with_lesson(&mut self) {
        let Some(mut lesson) = self.lesson.take() else {
            return;
        };
        let input = self.session.as_ref().map(Session::input);
        let taught = &lesson.microphone;
        if !input.is_some_and(|input| input.id == taught.id && input.rate == taught.rate) {
            self.lesson_outcome = Some(Err(Error::Lost {
                device: lesson.microphone,
                cause: "it was changed during the lesson".into(),
            }));
        } else if let Err(error) = lesson.push(&self.reading.input) {
            self.lesson_outcome = Some(Err(error));
        } else if lesson.seconds_left() > 0 {
            self.lesson = Some(lesson);
        } else {
            let outcome = lesson.finish().and_then(|summary| {
                self.status.settings.profiles.clear();
                self.profiles = Profiles::read_with(&[], declack_profiles::read)?;
                let loaded = &self.profiles.loaded;
                (self.session.iter_mut()).try_for_each(|session| session.set_profiles(loaded))?;
                Ok(summary)
            });
            self.lesson_outcome = Some(outcome);
        }
    }
}
