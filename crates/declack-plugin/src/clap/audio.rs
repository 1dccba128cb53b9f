//! The audio thread's side of the plug-in.

use std::ops::Range;

use clack_extensions::params::PluginAudioProcessorParams;
use clack_plugin::prelude::*;
use clack_plugin::process::ConstantMask;

use super::Shared;
use super::main_thread::MainThread;
use crate::engine::Engine;

pub(super) struct AudioThread<'a> {
    shared: &'a Shared<'a>,
    /// `None` at a rate that the library does not take. The audio then passes unchanged.
    engine: Option<Engine>,
}

impl AudioThread<'_> {
    fn clean(
        &mut self,
        channels: &mut [&mut [f32]],
        span: Range<usize>,
    ) -> Result<(), PluginError> {
        let Some(engine) = self.engine.as_mut().filter(|_| !span.is_empty()) else {
            return Ok(());
        };
        if let Ok(mut slot) = self.shared.replacement.try_lock()
            && let Some(next) = &mut *slot
        {
            engine.replace(next)?;
        }
        engine.steer(self.shared.params.controls())?;
        let mut parts: [&mut [f32]; 2] = Default::default();
        let count = channels.len();
        for (part, samples) in parts.iter_mut().zip(channels) {
            *part = &mut samples[span.clone()];
        }
        engine.process(&mut parts[..count])?;
        Ok(())
    }
}

impl<'a> PluginAudioProcessor<'a, Shared<'a>, MainThread<'a>> for AudioThread<'a> {
    fn activate(
        _: HostAudioProcessorHandle<'a>,
        main_thread: &MainThread<'a>,
        shared: &'a Shared<'a>,
        config: PluginAudioConfiguration,
    ) -> Result<Self, PluginError> {
        let engine = main_thread.activate(config.sample_rate.round() as u32);
        Ok(Self { shared, engine })
    }

    fn deactivate(self, main_thread: &MainThread<'a>) {
        main_thread.deactivate();
    }

    fn reset(&mut self) {
        self.engine.iter_mut().for_each(Engine::restart);
    }

    fn process(
        &mut self,
        _: Process,
        mut audio: Audio,
        events: Events,
    ) -> Result<ProcessStatus, PluginError> {
        const WRONG_PORT: PluginError =
            PluginError::Message("the audio is not as the port declares");
        let frames = audio.frames_count() as usize;
        let mut port = audio.port_pair(0).ok_or(WRONG_PORT)?;
        port.output()
            .ok_or(WRONG_PORT)?
            .set_constant_mask(ConstantMask::FULLY_DYNAMIC);
        let mut pairs = port.channels()?.into_f32().ok_or(WRONG_PORT)?;
        let mut channels: [&mut [f32]; 2] = Default::default();
        let channels = &mut channels[..self.shared.channels.min(pairs.output_channel_count())];
        for (index, channel) in channels.iter_mut().enumerate() {
            *channel = match pairs.channel_pair(index) {
                Some(ChannelPair::InPlace(samples)) => samples,
                Some(ChannelPair::InputOutput(input, output)) => {
                    output.copy_from_slice(input);
                    output
                }
                Some(ChannelPair::OutputOnly(output)) => {
                    output.fill(0.0);
                    output
                }
                Some(ChannelPair::InputOnly(_)) | None => return Err(WRONG_PORT),
            };
        }

        if self.shared.params.is_learning() && self.shared.recorder.record(channels) {
            self.shared.host.request_callback();
        }

        let mut done = 0;
        for event in events.input {
            let time = (event.header().time() as usize).clamp(done, frames);
            self.clean(channels, done..time)?;
            self.shared.apply(event);
            done = time;
        }
        self.clean(channels, done..frames)?;
        Ok(ProcessStatus::Continue)
    }
}

impl PluginAudioProcessorParams for AudioThread<'_> {
    fn flush(&mut self, events: &InputEvents, _: &mut OutputEvents) {
        events.iter().for_each(|event| self.shared.apply(event));
    }
}
