use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

use super::delay_line::DelayLine;
use super::relay::Relay;
use super::runner::{Role, Step};
use super::settings::Settings;
use crate::error::{check_block, check_channels, check_format};
use crate::stage::{Framing, Prototype, Stage};
use crate::{Config, Controls, Error, Frame, MIN_RATE, Method, Model, Profile, Regions, Stretches};

/// Steps (one second) for which a replacement listens before it is heard, to learn the room.
const REPLACEMENT_WARM_UP: u64 = 100;
/// The highest rate that plug-in hosts offer, in hertz.
const MAX_HOST_RATE: u32 = 768_000;

/// Cleans audio as it arrives, in blocks of any size, with a fixed delay.
///
/// Samples are `f32` in ±1. NaN, infinities and values beyond ±10⁶ count as zero. Once made, a
/// stream never allocates, frees, locks or panics. For a recording, use a
/// [`Cleaner`](crate::Cleaner), which removes the delay.
pub struct Stream {
    lines: Vec<DelayLine>,
    settings: Settings,
    relay: Relay,
    /// The relay that is about to take over, or else the one that was last replaced.
    spare: Option<Relay>,
    /// The step in which the spare relay takes over.
    handover: Option<u64>,
}

/// A stream's method and profiles, ready to take over from those of a running one.
///
/// Make it from a new [`Stream`], away from the audio thread, for [`Stream::replace`].
pub struct Replacement {
    relay: Option<Relay>,
    is_spent: bool,
}

impl From<Stream> for Replacement {
    fn from(mut stream: Stream) -> Self {
        stream.reset();
        Self {
            relay: Some(stream.relay),
            is_spent: false,
        }
    }
}

impl Stream {
    /// Sets up a stream, allocating all that it will need.
    pub fn new(rate: u32, channels: usize, config: &Config) -> Result<Self, Error> {
        Self::unreserved(rate, channels, config, Method::FOR_STREAMS).map(Self::reserved)
    }

    /// As [`new`](Self::new) with [`Method::Neural`], at rates up to 768 kHz. A program that makes
    /// its streams this way carries neither `studio`'s weights nor the other methods.
    pub fn neural(
        rate: u32,
        channels: usize,
        profiles: &[Profile],
        controls: Controls,
    ) -> Result<Self, Error> {
        Self::with_model(rate, channels, &Model::neural(), profiles, controls)
    }

    /// As [`neural`](Self::neural), with weights of your own.
    pub fn with_model(
        rate: u32,
        channels: usize,
        model: &Model,
        profiles: &[Profile],
        controls: Controls,
    ) -> Result<Self, Error> {
        if !(MIN_RATE..=MAX_HOST_RATE).contains(&rate) {
            return Err(Error::Rate(rate));
        }
        check_channels(channels)?;
        let prototype = crate::method::network(&Framing::low_delay(rate), model, profiles);
        let relay = Relay::new(prototype, Some(model.method()), channels);
        Self::assemble(relay, controls).map(Self::reserved)
    }

    /// Sets up a stream that runs a method of your own, with copies of `stage` for the channels.
    pub fn with_stage<S>(framing: &Framing, channels: usize, stage: S) -> Result<Self, Error>
    where
        S: Stage + Clone + 'static,
    {
        check_format(framing.rate(), channels)?;
        let relay = Relay::new(Prototype::new(framing, stage), None, channels);
        Self::assemble(relay, Controls::default()).map(Self::reserved)
    }

    /// A stream that must be told to [`reserve`](Self::reserve) memory as the audio goes on.
    pub(crate) fn unreserved(
        rate: u32,
        channels: usize,
        config: &Config,
        default: Method,
    ) -> Result<Self, Error> {
        check_format(rate, channels)?;
        let method = config.method.or(default);
        // Before any slow fit, so that a mistake is reported at once.
        Settings::new(Some(method), config.controls)?;
        let prototype = method.prototype(rate, &config.profiles);
        let relay = Relay::new(prototype, Some(method), channels);
        Self::assemble(relay, config.controls)
    }

    fn assemble(mut relay: Relay, controls: Controls) -> Result<Self, Error> {
        // Detection reads the environment, which must not happen on the audio thread.
        crate::simd::level();
        let settings = Settings::new(relay.method, controls)?;
        relay.set_controls(&controls);
        let line = |_| DelayLine::new(&relay.framing, relay.latency);
        Ok(Self {
            lines: (0..relay.channels).map(line).collect(),
            settings,
            relay,
            spare: None,
            handover: None,
        })
    }

    fn reserved(mut self) -> Self {
        self.reserve(u64::MAX);
        self
    }

    /// Samples per second.
    pub fn rate(&self) -> u32 {
        self.relay.framing.rate()
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.lines.len()
    }

    /// Samples by which each channel's output lags its input.
    pub fn latency(&self) -> usize {
        self.relay.latency
    }

    /// Samples from one [`Frame`] to the next: 10 ms, rounded down.
    pub fn hop(&self) -> usize {
        self.relay.framing.hop()
    }

    /// Bins in a [`Frame`].
    pub fn bins(&self) -> usize {
        self.relay.framing.bins()
    }

    /// Hertz from one bin to the next.
    pub fn bin_hz(&self) -> f32 {
        self.relay.framing.bin_hz()
    }

    /// The controls in use.
    pub fn controls(&self) -> Controls {
        self.settings.controls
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
        let stride = self.channels();
        check_block(samples.len(), stride)?;
        let frames = samples.len() / stride;
        self.run_all(frames, observer, |line, channel, part| {
            let block = &mut samples[part.start * stride + channel..part.end * stride];
            line.exchange(block, stride);
        });
        Ok(())
    }

    /// As [`process`](Self::process), for a block of equal length for each channel.
    pub fn process_planar<B: AsMut<[f32]>>(&mut self, blocks: &mut [B]) -> Result<(), Error> {
        let frames = blocks.first_mut().map_or(0, |block| block.as_mut().len());
        if blocks.len() != self.channels()
            || (blocks.iter_mut()).any(|block| block.as_mut().len() != frames)
        {
            return Err(Error::UnevenBlocks(self.channels()));
        }
        self.run_all(frames, &mut |_| {}, |line, channel, part| {
            line.exchange(&mut blocks[channel].as_mut()[part], 1);
        });
        Ok(())
    }

    /// Cleans a block of one channel in place. The others are not at hand, so it is cleaned apart
    /// from them, whatever [`Controls::link`] says.
    pub fn process_channel(&mut self, channel: usize, samples: &mut [f32]) -> Result<(), Error> {
        let (channels, frames) = (self.channels(), samples.len());
        if channel >= channels {
            return Err(Error::NoSuchChannel { channel, channels });
        }
        let mut exchange = |line: &mut DelayLine, _, part| line.exchange(&mut samples[part], 1);
        self.run(channel..channel + 1, frames, &mut |_| {}, &mut exchange);
        Ok(())
    }

    fn run_all(
        &mut self,
        frames: usize,
        observer: &mut dyn FnMut(&Frame),
        mut exchange: impl FnMut(&mut DelayLine, usize, Range<usize>),
    ) {
        // Only `process_channel` can have put the channels out of step.
        let place = |line: &DelayLine| (line.steps(), line.room());
        if (self.lines[1..].iter()).all(|line| place(line) == place(&self.lines[0])) {
            return self.run(0..self.channels(), frames, observer, &mut exchange);
        }
        for channel in 0..self.channels() {
            self.run(channel..channel + 1, frames, observer, &mut exchange);
        }
    }

    /// Has `exchange` swap each channel's frames with its line's, at most a hop at a time.
    fn run(
        &mut self,
        channels: Range<usize>,
        frames: usize,
        observer: &mut dyn FnMut(&Frame),
        exchange: &mut impl FnMut(&mut DelayLine, usize, Range<usize>),
    ) {
        let mut done = 0;
        while done < frames {
            let end = frames.min(done + self.lines[channels.start].room());
            for channel in channels.clone() {
                exchange(&mut self.lines[channel], channel, done..end);
            }
            if self.lines[channels.start].room() == 0 {
                self.step(channels.clone(), observer);
            }
            done = end;
        }
    }

    fn step(&mut self, channels: Range<usize>, observer: &mut dyn FnMut(&Frame)) {
        let step = &mut Step {
            number: self.lines[channels.start].steps(),
            channels: channels.clone(),
            lines: &mut self.lines,
            settings: &self.settings,
            observer,
        };
        match (self.handover, &mut self.spare) {
            (Some(handover), Some(next)) => match step.number.cmp(&handover) {
                Ordering::Less => {
                    self.relay.run(step, Role::Heard);
                    next.run(step, Role::WarmingUp);
                }
                Ordering::Equal => {
                    self.relay.run(step, Role::FadingOut);
                    next.run(step, Role::FadingIn);
                }
                Ordering::Greater => next.run(step, Role::Heard),
            },
            _ => self.relay.run(step, Role::Heard),
        }
        for line in &mut self.lines[channels] {
            line.next_hop(&self.settings);
        }
        if self.lines.iter().all(|line| self.has_handed_over(line)) {
            self.hand_over();
        }
    }

    fn has_handed_over(&self, line: &DelayLine) -> bool {
        self.handover.is_some_and(|step| line.steps() > step)
    }

    fn hand_over(&mut self) {
        if let (Some(_), Some(next)) = (self.handover.take(), &mut self.spare) {
            std::mem::swap(&mut self.relay, next);
        }
    }

    /// Changes the profiles, or the method, while the stream runs. The controls stay.
    ///
    /// Old and new both run for a second, and then one fades into the other. `next` must be from a
    /// stream with this one's rate, channels and latency. It is left holding what this stream no
    /// longer needs, so drop it away from the audio thread.
    pub fn replace(&mut self, next: &mut Replacement) -> Result<(), Error> {
        let (Some(relay), false) = (&mut next.relay, next.is_spent) else {
            return Err(Error::SpentReplacement);
        };
        let shape = |relay: &Relay| (relay.framing.rate(), relay.channels, relay.latency);
        if shape(relay) != shape(&self.relay) {
            return Err(Error::UnlikeStream);
        }
        Settings::new(relay.method, self.controls())?;
        relay.set_controls(&self.controls());
        if self.lines.iter().any(|line| self.has_handed_over(line)) {
            self.hand_over();
        }
        std::mem::swap(&mut self.spare, &mut next.relay);
        next.is_spent = true;

        let now = self.lines.iter().map(DelayLine::steps).max().unwrap_or(0);
        self.handover = Some(now + REPLACEMENT_WARM_UP + (self.latency() / self.hop()) as u64);
        if now == 0 {
            self.hand_over();
        }
        Ok(())
    }

    /// Changes the controls. The change fades in over the next 20 ms.
    pub fn set_controls(&mut self, controls: Controls) -> Result<(), Error> {
        let mut settings = Settings::new(self.relay.method, controls)?;
        if let (Some(_), Some(next)) = (self.handover, &mut self.spare) {
            Settings::new(next.method, controls)?;
            next.set_controls(&controls);
        }
        self.relay.set_controls(&controls);
        settings.regions = self.settings.regions.take();
        self.settings = settings;
        Ok(())
    }

    /// Forgets all audio, as if the stream were new. The controls stay.
    pub fn reset(&mut self) {
        self.restart(0..=u64::MAX);
    }
}

/// What a [`Cleaner`](crate::Cleaner) needs beyond a stream's public face.
impl Stream {
    /// Forgets all audio, and expects the input of these stretches.
    pub(crate) fn restart(&mut self, wanted: RangeInclusive<u64>) {
        self.hand_over();
        let first = |stretches: Stretches| stretches.first_step(*wanted.start());
        let step = self.stretches().map_or(0, first);
        self.lines.iter_mut().for_each(|line| line.restart_at(step));
        self.relay.restart(wanted);
    }

    pub(crate) fn stretches(&self) -> Option<Stretches> {
        self.relay.stretches
    }

    /// Allocates what the audio up to this frame will need.
    pub(crate) fn reserve(&mut self, frame: u64) {
        self.relay.reserve(frame, &self.settings.controls);
    }

    pub(crate) fn end_at(&mut self, frames: u64) {
        self.relay.end_at(frames);
    }

    pub(crate) fn set_regions(&mut self, regions: &Regions) {
        self.settings.regions = (*regions != Regions::all()).then(|| regions.clone());
    }
}
