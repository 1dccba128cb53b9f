//! The parameters: the common controls, a Learn switch, and a read-only line about the profile.

use std::ffi::CStr;
use std::fmt::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use clack_extensions::params::{
    ParamDisplayWriter, ParamInfo, ParamInfoFlags, ParamInfoWriter, PluginMainThreadParams,
};
use clack_plugin::events::event_types::ParamValueEvent;
use clack_plugin::prelude::*;

use super::Shared;
use super::main_thread::MainThread;
use crate::controls::{Control, NO_LIMIT_DB, Values};

#[derive(Clone, Copy)]
enum Param {
    Control(Control),
    Learn,
    Status,
}

impl Param {
    /// A parameter's place here is its ID in hosts' projects, so new ones go last.
    const ALL: [Self; 7] = [
        Self::Control(Control::Limit),
        Self::Control(Control::KeepBackground),
        Self::Control(Control::ListenToRemoved),
        Self::Control(Control::Bypass),
        Self::Learn,
        Self::Status,
        Self::Control(Control::Sensitivity),
    ];

    fn from_id(id: ClapId) -> Option<Self> {
        Self::ALL.get(id.get() as usize).copied()
    }

    fn info(self, id: ClapId) -> ParamInfo<'static> {
        let stepped = ParamInfoFlags::IS_STEPPED;
        let (name, flags, max, default) = match self {
            Self::Control(control) => {
                let mut flags = ParamInfoFlags::IS_AUTOMATABLE;
                flags.set(stepped, control.is_switch());
                flags.set(ParamInfoFlags::IS_BYPASS, control == Control::Bypass);
                (control.name(), flags, control.max(), control.default())
            }
            Self::Learn => (c"Learn", stepped, 1.0, 0.0),
            Self::Status => {
                let flags = stepped | ParamInfoFlags::IS_ENUM | ParamInfoFlags::IS_READONLY;
                (c"Profile", flags, (Status::TEXTS.len() - 1) as f32, 0.0)
            }
        };
        ParamInfo {
            id,
            flags,
            cookie: Default::default(),
            name: name.to_bytes(),
            module: b"",
            min_value: 0.0,
            max_value: max.into(),
            default_value: default.into(),
        }
    }

    /// The values that are shown as words.
    fn words(self) -> impl Iterator<Item = (f64, &'static str)> {
        let (first, words): (f32, &[&str]) = match self {
            Self::Control(Control::Limit) => (NO_LIMIT_DB, &["None"]),
            Self::Control(Control::Sensitivity) => (0.0, &[]),
            Self::Control(_) | Self::Learn => (0.0, &["Off", "On"]),
            Self::Status => (0.0, &Status::TEXTS),
        };
        (first as u32..).map(f64::from).zip(words.iter().copied())
    }
}

/// Where the profile came from, or how the last lesson went. The plug-in has no window to say so.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Untaught,
    DefaultProfile,
    DefaultUnreadable,
    Listening,
    Learning,
    Taught,
    Silent,
    TooFewHits,
    MostlySpeech,
    Failed,
    WrongRate,
}

impl Status {
    const TEXTS: [&str; Self::WrongRate as usize + 1] = [
        "Not taught",
        "Default profile",
        "Default profile is unreadable",
        "Listening: play the noise",
        "Learning",
        "Taught",
        "Not learned: only silence",
        "Not learned: too few hits",
        "Not learned: mostly speech",
        "Not learned",
        "Off: unsupported sample rate",
    ];
}

pub struct Params {
    /// The bits of each control's value.
    controls: [AtomicU32; Control::ALL.len()],
    learning: AtomicBool,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            controls: Control::ALL.map(|control| control.default().to_bits().into()),
            learning: false.into(),
        }
    }
}

impl Params {
    pub fn controls(&self) -> Values {
        (self.controls.each_ref()).map(|bits| f32::from_bits(bits.load(Relaxed)))
    }

    pub fn set(&self, control: Control, value: f32) {
        self.controls[control as usize].store(control.clamp(value).to_bits(), Relaxed);
    }

    pub fn is_learning(&self) -> bool {
        self.learning.load(Relaxed)
    }

    pub fn stop_learning(&self) {
        self.learning.store(false, Relaxed);
    }
}

impl Shared<'_> {
    /// Acts on a host's event, on either thread.
    pub fn apply(&self, event: &UnknownEvent) {
        let Some(event) = event.as_event::<ParamValueEvent>() else {
            return;
        };
        // CLAP truncates the values of stepped parameters.
        let step = event.value().trunc() as f32;
        match event.param_id().and_then(Param::from_id) {
            Some(Param::Control(control)) if control.is_switch() => self.params.set(control, step),
            Some(Param::Control(control)) => self.params.set(control, event.value() as f32),
            Some(Param::Learn) => {
                self.params.learning.store(step > 0.0, Relaxed);
                self.host.request_callback();
            }
            Some(Param::Status) | None => {}
        }
    }
}

impl PluginMainThreadParams for MainThread<'_> {
    fn count(&self) -> u32 {
        Param::ALL.len() as u32
    }

    fn get_info(&self, index: u32, writer: &mut ParamInfoWriter) {
        if let Some(param) = Param::ALL.get(index as usize) {
            writer.set(&param.info(ClapId::new(index)));
        }
    }

    fn get_value(&self, id: ClapId) -> Option<f64> {
        let params = &self.shared.params;
        Some(match Param::from_id(id)? {
            Param::Control(control) => params.controls()[control as usize].into(),
            Param::Learn => params.is_learning().into(),
            Param::Status => (self.status() as u8).into(),
        })
    }

    fn value_to_text(&self, id: ClapId, value: f64, text: &mut ParamDisplayWriter) -> fmt::Result {
        let param = Param::from_id(id).ok_or(fmt::Error)?;
        match (
            param.words().find(|&(step, _)| step == value.trunc()),
            param,
        ) {
            (Some((_, word)), _) => text.write_str(word),
            (None, Param::Control(Control::Limit)) => write!(text, "{value:.1} dB"),
            (None, _) => write!(text, "{value:.2}"),
        }
    }

    fn text_to_value(&self, id: ClapId, text: &CStr) -> Option<f64> {
        let text = text.to_str().ok()?.trim().to_lowercase();
        let mut words = Param::from_id(id)?.words();
        match words.find(|(_, word)| word.eq_ignore_ascii_case(&text)) {
            Some((step, _)) => Some(step),
            None => text.trim_end_matches("db").trim().parse().ok(),
        }
    }

    fn flush(&self, events: &InputEvents, _: &mut OutputEvents) {
        events.iter().for_each(|event| self.shared.apply(event));
    }
}
