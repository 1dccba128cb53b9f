//! Which microphone to clean.
//!
//! The system's default is a poor guide. Once the virtual microphone is the default, it says
//! nothing. When a device goes, the server picks another by itself, perhaps a webcam in another
//! room. So the chosen microphone is remembered, and the default is followed only when the user
//! can be seen to have changed it.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::device::matching;
use crate::{Device, Direction, Error, Kind};

/// A device that becomes the default this soon after it appears was picked by the server.
pub(crate) const NEWLY_PLUGGED: Duration = Duration::from_secs(2);

/// How the microphone is first chosen.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// The one that the name fits, whatever the default becomes.
    Named(String),
    /// The system's default, or the remembered one if the default is not a real microphone.
    SystemDefault,
    /// As `SystemDefault`, but the remembered one too if the virtual microphone was last the default.
    Usual,
    /// The remembered one, if there is one.
    Remembered,
}

impl Rule {
    /// The rule for the value of `--input`.
    pub fn new(input: Option<&str>, otherwise: Self) -> Self {
        match input {
            None => otherwise,
            Some("default") => Self::SystemDefault,
            Some(name) => Self::Named(name.to_owned()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Microphone {
    pub id: String,
    pub description: String,
}

impl From<&Device> for Microphone {
    fn from(device: &Device) -> Self {
        Self {
            id: device.id.clone(),
            description: device.description.clone(),
        }
    }
}

/// What is kept from one run to the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Memory {
    microphone: Option<Microphone>,
    /// The user has made the virtual microphone the default. While that is away, the server's
    /// default is only a stand-in.
    virtual_is_default: bool,
}

#[derive(Clone)]
pub struct Choice {
    rule: Rule,
    /// Whether the rule has been applied, so that `memory` holds its answer.
    is_made: bool,
    memory: Memory,
    saved: Memory,
    last_default: Option<Device>,
    /// When each present input appeared, by its serial.
    first_seen: HashMap<u32, Instant>,
}

impl Choice {
    /// Starts with nothing remembered.
    pub fn new(rule: Rule) -> Self {
        Self {
            rule,
            is_made: false,
            memory: Memory::default(),
            saved: Memory::default(),
            last_default: None,
            first_seen: HashMap::new(),
        }
    }

    /// Starts with what was last saved.
    pub fn load(rule: Rule) -> Self {
        let read = || serde_json::from_slice(&fs::read(memory_path().ok()?).ok()?).ok();
        let saved: Memory = read().unwrap_or_default();
        Self {
            memory: saved.clone(),
            saved,
            ..Self::new(rule)
        }
    }

    /// Saves the choice for later runs, if it has changed.
    pub fn save(&mut self) -> Result<(), Error> {
        if self.memory == self.saved {
            return Ok(());
        }
        let path = memory_path()?;
        let write = || {
            fs::create_dir_all(path.with_file_name(""))?;
            let unfinished = path.with_extension("new");
            fs::write(&unfinished, serde_json::to_vec(&self.memory)?)?;
            fs::rename(unfinished, &path)
        };
        write().map_err(Error::in_file(&path))?;
        self.saved = self.memory.clone();
        Ok(())
    }

    /// Removes what was saved.
    pub fn forget() {
        // There may be nothing to remove, and what stays does no harm.
        let _ = memory_path().map(fs::remove_file);
    }

    pub fn set_rule(&mut self, rule: Rule) {
        self.rule = rule;
        self.is_made = false;
    }

    /// Call it on connecting to a server: a restarted one has a default that nobody chose just now.
    pub fn forget_devices(&mut self) {
        self.last_default = None;
        self.first_seen.clear();
    }

    /// The chosen microphone, connected or not.
    pub fn microphone(&self) -> Option<&Microphone> {
        self.memory.microphone.as_ref().filter(|_| self.is_made)
    }

    /// Takes the inputs as they are now, and returns the one to clean. If the chosen one is
    /// missing, that is an error: no other takes its place.
    pub fn update(&mut self, inputs: &[Device], now: Instant) -> Result<Device, Error> {
        self.watch_default(inputs, now);
        let chosen = match self.microphone() {
            Some(chosen) => chosen.clone(),
            None => self.apply_rule(inputs)?,
        };
        self.memory.microphone = Some(chosen.clone());
        self.is_made = true;
        let present = inputs.iter().find(|input| input.id == chosen.id);
        present.cloned().ok_or(Error::Absent(chosen.description))
    }

    fn watch_default(&mut self, inputs: &[Device], now: Instant) {
        let present = inputs.iter().filter(|input| input.kind != Kind::Unplugged);
        let since = |serial| *self.first_seen.get(&serial).unwrap_or(&now);
        let first_seen = present.map(|input| (input.serial, since(input.serial)));
        self.first_seen = first_seen.collect();

        let default = inputs.iter().find(|input| input.is_default);
        let before = std::mem::replace(&mut self.last_default, default.cloned());
        let Some(default) = default else { return };
        // The server changes the default only because one device has gone or another has come.
        let age = |device: &Device| {
            self.first_seen
                .get(&device.serial)
                .map(|&since| now - since)
        };
        if default.kind == Kind::Own {
            self.memory.virtual_is_default |= match &before {
                Some(old) => old.kind != Kind::Own && age(old).is_some(),
                None => inputs.iter().any(|input| input.kind == Kind::Real),
            };
        }
        let user_chose = before.is_some_and(|old| old.id != default.id && age(&old).is_some())
            && age(default).is_some_and(|age| age > NEWLY_PLUGGED);
        if user_chose && default.kind == Kind::Real {
            self.memory.virtual_is_default = false;
            if !matches!(self.rule, Rule::Named(_)) {
                self.memory.microphone = Some(default.into());
            }
        }
    }

    fn apply_rule(&self, inputs: &[Device]) -> Result<Microphone, Error> {
        let is_real = |input: &&Device| matches!(input.kind, Kind::Real | Kind::Unplugged);
        let real: Vec<Device> = inputs.iter().filter(is_real).cloned().collect();
        let default = real.iter().find(|input| input.is_default);
        let remembered = self
            .memory
            .microphone
            .clone()
            .filter(|remembered| match &self.rule {
                // Its own ID means that very microphone, and not another whose name contains the ID.
                Rule::Named(name) => *name == remembered.id,
                Rule::SystemDefault | Rule::Usual if real.is_empty() => false,
                Rule::SystemDefault => default.is_none(),
                Rule::Usual => default.is_none() || self.memory.virtual_is_default,
                Rule::Remembered => true,
            });
        match (remembered, &self.rule, default, &real[..]) {
            (Some(remembered), ..) => Ok(remembered),
            (_, Rule::Named(name), ..) => Ok((&find(inputs, Direction::Input, name)?).into()),
            (_, _, Some(device), _) | (.., [device]) => Ok(device.into()),
            (.., []) => Err(Error::NoMicrophone),
            _ => Err(Error::NoDefaultMicrophone(real)),
        }
    }
}

/// The output that a name fits, or the system's for `default`.
pub(crate) fn output(outputs: &[Device], name: &str) -> Result<Device, Error> {
    if name != "default" {
        return find(outputs, Direction::Output, name);
    }
    let usable = || outputs.iter().filter(|output| output.kind != Kind::Own);
    let chosen = usable().find(|output| output.is_default);
    chosen.or(usable().next()).cloned().ok_or(Error::NoOutput)
}

fn find(devices: &[Device], direction: Direction, name: &str) -> Result<Device, Error> {
    match <[Device; 1]>::try_from(matching(devices, name)) {
        Ok([device]) => Ok(device),
        Err(found) if found.is_empty() => {
            Err(Error::NoMatch(direction, name.into(), devices.into()))
        }
        Err(found) => Err(Error::SeveralMatch(direction, name.into(), found)),
    }
}

fn memory_path() -> Result<PathBuf, Error> {
    let folder = dirs::state_dir().ok_or(Error::NoHome)?;
    Ok(folder.join("declack").join("microphone.json"))
}
