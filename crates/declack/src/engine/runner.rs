use std::ops::Range;

use super::channel::Channel;
use super::delay_line::DelayLine;
use super::link::Linker;
use super::settings::Settings;
use crate::stage::{Framing, Stage};
use crate::{Controls, Frame};

/// The work for one hop of some or all of a stream's channels.
pub struct Step<'a> {
    /// Hops since the start of the audio.
    pub number: u64,
    pub channels: Range<usize>,
    pub lines: &'a mut [DelayLine],
    pub settings: &'a Settings,
    pub observer: &'a mut dyn FnMut(&Frame),
}

/// What a runner's output is used for in one step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    WarmingUp,
    FadingIn,
    /// Heard, but the frames are reported by the runner that fades in over it.
    FadingOut,
    Heard,
}

/// A method running over every channel, continuously from a fresh state.
pub struct Runner {
    channels: Vec<Channel>,
    linker: Linker,
}

impl Runner {
    pub fn new(framing: &Framing, stages: impl Iterator<Item = Box<dyn Stage>>) -> Self {
        let channels: Vec<_> = stages.map(|stage| Channel::new(framing, stage)).collect();
        Self {
            linker: Linker::new(framing, channels.len()),
            channels,
        }
    }

    pub fn set_controls(&mut self, controls: &Controls) {
        for channel in &mut self.channels {
            channel.set_controls(controls);
        }
    }

    pub fn reset(&mut self, channels: Range<usize>) {
        self.channels[channels].iter_mut().for_each(Channel::reset);
        self.linker.reset();
    }

    /// `position` is that of the frame whose gains are due, unless it lies before the audio.
    pub fn run(&mut self, step: &mut Step, role: Role, position: Option<usize>) {
        let settings = step.settings;
        for index in step.channels.clone() {
            let hop = step.lines[index].newest();
            self.channels[index].listen(hop, settings.controls.keep_background);
        }
        if step.channels.len() > 1 {
            self.linker.link(&mut self.channels, &settings.controls);
        }
        for index in step.channels.clone() {
            let (channel, line) = (&mut self.channels[index], &mut step.lines[index]);
            channel.limit_gains(settings.least_gain);
            if let (Role::FadingIn | Role::Heard, Some(position)) = (role, position) {
                (step.observer)(&channel.frame(index, position));
            }
            let removed = channel.remove(settings);
            match role {
                Role::WarmingUp => {}
                Role::FadingIn => line.fade_to(removed, settings),
                Role::FadingOut | Role::Heard => line.play(removed, settings),
            }
        }
    }
}
