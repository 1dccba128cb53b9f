//! Decodes a track packet by packet, trimmed to the sample, and watches for holes.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::packet::Packet;

use super::codec::Codec;
use super::{Wrapper, ends_early, guarded, mp4, mpeg, tail, to_frames};
use crate::audio::{BLOCK_SAMPLES, Decoder};
use crate::clock;

/// Frames kept back until the end shows how many are padding: more than any codec's packet.
const MAX_PADDING: usize = 8192;

/// Matroska's timestamps come from a recorder's clock, so only a gap of this many seconds counts.
const MATROSKA_GAP: f64 = 0.5;

const TRUNCATED: &str = "the file is truncated";

pub struct PacketReader {
    demuxer: Box<dyn FormatReader>,
    wrapper: Wrapper,
    path: Option<PathBuf>,
    track: Track,
    codec: Codec,
    pub mpeg: Option<mpeg::Watch>,
    /// Frames of encoder delay that are still to be dropped.
    pub delay: u64,
    /// Frames that may still be handed out, where the container says so.
    pub remaining: Option<u64>,
    last: Option<Packet>,
    /// Another track's packet, if that came after `last`.
    last_of_others: Option<Packet>,
    /// The latest timestamp of any track.
    reached: i64,
    /// The most that one packet has moved `reached`. A slide show's last picture may last as long.
    longest_step: i64,
    /// The time, in seconds, at which the next packet should start.
    expected: Option<f64>,
    warning: Option<String>,
    decoded: Vec<f32>,
    /// Decoded samples that are not yet handed out.
    held: Vec<f32>,
    /// How the stream ended, once it has.
    end: Option<Result<()>>,
}

fn explain(error: Error) -> anyhow::Error {
    if ends_early(&error) {
        anyhow!(TRUNCATED)
    } else {
        anyhow!("{error}")
    }
}

impl PacketReader {
    pub fn new(
        demuxer: Box<dyn FormatReader>,
        wrapper: Wrapper,
        path: Option<PathBuf>,
        track: Track,
        codec: Codec,
    ) -> Self {
        Self {
            demuxer,
            wrapper,
            path,
            track,
            delay: codec.pre_skip,
            codec,
            mpeg: None,
            remaining: None,
            last: None,
            last_of_others: None,
            reached: 0,
            longest_step: 0,
            expected: (wrapper == Wrapper::Plain).then_some(0.0),
            warning: None,
            decoded: Vec::new(),
            held: Vec::new(),
            end: None,
        }
    }

    /// Decodes one more packet into `held`, and returns false at the end of the stream.
    fn advance(&mut self) -> Result<bool> {
        let packet = match guarded(|| self.demuxer.next_packet()) {
            Ok(Some(packet)) => packet,
            Ok(None) => return Ok(false),
            Err(Error::ResetRequired) => return self.next_link().map(|()| true),
            // Browsers and live encoders write no sizes, and just stop. `finish` tells that from damage.
            Err(error)
                if ends_early(&error)
                    && self.track.num_frames.is_none()
                    && self.wrapper != Wrapper::Mp4 =>
            {
                return Ok(false);
            }
            Err(error) => return Err(explain(error)),
        };
        let reached = self
            .reached
            .max(packet.pts.saturating_add(packet.dur).get());
        self.longest_step = self.longest_step.max(reached - self.reached);
        self.reached = reached;
        if packet.track_id != self.track.id {
            self.last_of_others = Some(packet);
            return Ok(true);
        }
        self.check_for_hole(&packet)?;
        guarded(|| self.codec.decode(&packet, &mut self.decoded)).map_err(explain)?;

        let spec = self.codec.spec;
        if self.wrapper == Wrapper::Matroska && self.last.is_none() && !self.codec.trims_its_start {
            // Matroska states a codec's delay by starting before zero.
            self.delay = to_frames(packet.pts.get(), self.track.time_base, spec)
                .min(0)
                .unsigned_abs();
        }
        let frames = (self.decoded.len() / spec.channels) as u64;
        self.expected = Some(self.seconds(packet.pts.get()) + spec.seconds(frames));
        let dropped = self.delay.min(frames);
        let kept = self.remaining.unwrap_or(u64::MAX).min(frames - dropped);
        self.delay -= dropped;
        self.remaining = self.remaining.map(|remaining| remaining - kept);
        self.held.extend(
            &self.decoded[dropped as usize * spec.channels..][..kept as usize * spec.channels],
        );
        (self.last, self.last_of_others) = (Some(packet), None);
        Ok(true)
    }

    fn seconds(&self, ticks: i64) -> f64 {
        to_frames(ticks, self.track.time_base, self.codec.spec) as f64
            / f64::from(self.codec.spec.rate)
    }

    fn check_for_hole(&mut self, packet: &Packet) -> Result<()> {
        if let Some(watch) = &mut self.mpeg {
            watch.expect(&packet.data)?;
        }
        let Some(expected) = self.expected else {
            return Ok(());
        };
        let missing = self.seconds(packet.pts.get()) - expected;
        match self.wrapper {
            // FLAC's demuxer drops a frame that fails its checksum.
            Wrapper::Plain => ensure!(
                missing < self.codec.spec.seconds(1),
                "{missing:.2} s of audio is unreadable"
            ),
            // A recording that was paused looks the same as one with a hole.
            Wrapper::Matroska if missing > MATROSKA_GAP => {
                let at = clock::position(expected, 2);
                self.warning.get_or_insert(format!(
                    "it has no audio for {missing:.2} s at {at}; the gap was closed"
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Goes on to the next of several Ogg streams that were joined end to end.
    fn next_link(&mut self) -> Result<()> {
        const CHANGES: &str = "the audio changes its format";
        self.track = self
            .demuxer
            .first_track(TrackType::Audio)
            .context(CHANGES)?
            .clone();
        let codec = Codec::new(&self.track, self.wrapper)?
            .ok()
            .filter(|codec| codec.spec == self.codec.spec);
        self.codec = codec.context(CHANGES)?;
        self.delay = self.codec.pre_skip;
        Ok(())
    }

    /// Checks the end of the stream, and drops the encoder's padding.
    fn finish(&mut self) -> Result<()> {
        let spec = self.codec.spec;
        let mut padding = 0;
        if self.wrapper == Wrapper::Mpeg {
            self.mpeg
                .as_mut()
                .map(mpeg::Watch::expect_end)
                .transpose()?;
            padding = self.track.padding.unwrap_or(0) as usize;
        }
        if let (Wrapper::Mp4, None, Some(last)) = (self.wrapper, self.remaining, &self.last)
            && let audible @ 1.. = to_frames(last.dur.get() as i64, self.track.time_base, spec)
        {
            padding = (self.decoded.len() / spec.channels).saturating_sub(audible as usize);
        }
        if let (Wrapper::Matroska, Some(stated)) =
            (self.wrapper, self.demuxer.media_info().duration)
        {
            let [stated, reached] = [
                stated.get() as i64,
                self.reached.saturating_add(self.longest_step),
            ]
            .map(|ticks| self.seconds(ticks));
            let promised = clock::position(stated, 2);
            ensure!(
                stated - reached < MATROSKA_GAP,
                "nothing can be read from there to its end at {promised}"
            );
        }
        let counted = self.wrapper == Wrapper::Plain && self.track.num_frames.is_some();
        if let (Wrapper::Matroska | Wrapper::Plain, false, Some(path), Some(last)) =
            (self.wrapper, counted, &self.path, &self.last)
        {
            let end = tail::read(path)?;
            ensure!(
                !tail::goes_on(&end, &self.last_of_others.as_ref().unwrap_or(last).data),
                TRUNCATED
            );
            padding = (tail::padding_seconds(&end, &last.data).unwrap_or(0.0)
                * f64::from(spec.rate))
            .round() as usize;
        }
        self.held.truncate(
            self.held
                .len()
                .saturating_sub(padding.min(MAX_PADDING) * spec.channels),
        );
        self.check_for_sequel()
    }

    /// The demuxers stop at the end of the first of several files that were joined.
    fn check_for_sequel(&self) -> Result<()> {
        let is_joined = match (self.wrapper, &self.path) {
            (Wrapper::Mp4, Some(path)) => mp4::is_joined(&mut File::open(path)?),
            (Wrapper::Matroska, Some(path)) => tail::matroska_is_joined(&mut File::open(path)?),
            _ => false,
        };
        ensure!(!is_joined, "another file has been joined to its end");
        Ok(())
    }
}

impl Decoder for PacketReader {
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        let reserve = MAX_PADDING * self.codec.spec.channels;
        while self.end.is_none() && self.held.len() < reserve + BLOCK_SAMPLES {
            self.end = match self.advance() {
                Ok(true) => None,
                Ok(false) => Some(self.finish()),
                Err(error) => Some(Err(error)),
            };
        }
        samples.clear();
        // The good audio goes out first, so that an error is reported at its true time.
        if self.held.is_empty() {
            return self.end.replace(Ok(())).unwrap_or(Ok(()));
        }
        let ready = self.held.len() - if self.end.is_some() { 0 } else { reserve };
        samples.extend(self.held.drain(..ready));
        Ok(())
    }

    fn warning(&self) -> Option<String> {
        self.warning.clone()
    }
}
