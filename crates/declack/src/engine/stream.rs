use super::channel::{Channel, Settings};
use crate::error::{check_block, check_format};
use crate::stage::{Framing, Stage};
use crate::{Config, Controls, Error, Frame, Method};

/// Cleans audio as it arrives, in blocks of any size, with a fixed delay.
///
/// Samples are `f32` in ±1. NaN, infinities and values beyond ±10⁶ count as zero. Channels are
/// cleaned independently. Once made, a stream never allocates, locks or panics.
///
/// To clean a recording without lag, drop the first [`latency`](Self::latency) samples of each
/// channel and feed as many zeros at the end; [`clean`](crate::clean) does that.
pub struct Stream {
    framing: Framing,
    method: Option<Method>,
    settings: Settings,
    channels: Vec<Channel>,
}

impl Stream {
    /// Sets up a stream, allocating all that it will need.
    pub fn new(rate: u32, channels: usize, config: &Config) -> Result<Self, Error> {
        check_format(rate, channels)?;
        let settings = settings(Some(config.method), config.controls)?;
        let (framing, stages) = config.method.stages(rate, channels, &config.profiles);
        Ok(Self::assemble(
            framing,
            stages,
            Some(config.method),
            settings,
        ))
    }

    /// Sets up a stream that runs a method of your own, with a copy of `stage` for each channel.
    pub fn with_stage<S>(framing: &Framing, channels: usize, stage: S) -> Result<Self, Error>
    where
        S: Stage + Clone + 'static,
    {
        check_format(framing.rate(), channels)?;
        let stages = crate::method::copies(stage, channels);
        Ok(Self::assemble(
            framing.clone(),
            stages,
            None,
            Settings::from(Controls::default()),
        ))
    }

    fn assemble(
        framing: Framing,
        stages: Vec<Box<dyn Stage>>,
        method: Option<Method>,
        settings: Settings,
    ) -> Self {
        // Detection reads the environment, which must not happen on the audio thread.
        crate::simd::level();
        let channels = stages
            .into_iter()
            .enumerate()
            .map(|(index, stage)| Channel::new(index, &framing, stage));
        Self {
            channels: channels.collect(),
            framing,
            method,
            settings,
        }
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.channels.len()
    }

    /// Samples by which each channel's output lags its input.
    pub fn latency(&self) -> usize {
        self.channels[0].latency()
    }

    /// Samples from one [`Frame`] to the next: 10 ms, rounded down.
    pub fn hop(&self) -> usize {
        self.framing.hop()
    }

    /// Bins in a [`Frame`].
    pub fn bins(&self) -> usize {
        self.framing.bins()
    }

    /// Hertz from one bin to the next.
    pub fn bin_hz(&self) -> f32 {
        self.framing.bin_hz()
    }

    /// Cleans an interleaved block in place.
    pub fn process(&mut self, samples: &mut [f32]) -> Result<(), Error> {
        self.process_observed(samples, &mut |_| {})
    }

    /// Like [`process`](Self::process), showing `observer` each frame that the block completes.
    /// Frames come in order of time, and within one time in order of channel.
    pub fn process_observed(
        &mut self,
        samples: &mut [f32],
        observer: &mut dyn FnMut(&Frame),
    ) -> Result<(), Error> {
        let stride = self.channels.len();
        check_block(samples.len(), stride)?;
        for block in samples.chunks_mut(self.framing.hop() * stride) {
            for (index, channel) in self.channels.iter_mut().enumerate() {
                channel.process(&mut block[index..], stride, &self.settings, observer);
            }
        }
        Ok(())
    }

    /// Cleans a block of one channel in place, for hosts that keep channels apart.
    pub fn process_channel(&mut self, channel: usize, samples: &mut [f32]) -> Result<(), Error> {
        let channels = self.channels.len();
        let channel = self
            .channels
            .get_mut(channel)
            .ok_or(Error::NoSuchChannel { channel, channels })?;
        channel.process(samples, 1, &self.settings, &mut |_| {});
        Ok(())
    }

    /// Changes the controls. The change fades in over the next 20 ms.
    pub fn set_controls(&mut self, controls: Controls) -> Result<(), Error> {
        self.settings = settings(self.method, controls)?;
        Ok(())
    }

    /// Forgets all audio, as if the stream were new. The controls stay.
    pub fn reset(&mut self) {
        self.channels.iter_mut().for_each(Channel::reset);
    }
}

fn settings(method: Option<Method>, controls: Controls) -> Result<Settings, Error> {
    if controls.limit_db.is_nan() || controls.limit_db < 0.0 {
        return Err(Error::Limit(controls.limit_db));
    }
    match method {
        Some(method) if controls.keep_background && !method.finds_transients() => {
            Err(Error::CannotKeepBackground(method))
        }
        _ => Ok(controls.into()),
    }
}
