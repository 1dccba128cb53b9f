//! Decodes one track of a demuxer's packets.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};

use symphonia::core::codecs::audio::well_known::CODEC_ID_AAC;
use symphonia::core::errors::Error as DemuxError;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::packet::Packet;
use symphonia::core::units::TimeBase;

use super::aac;
use super::matroska::Paddings;
use super::route::{self, Wrapper};
use crate::codec::Codec;
use crate::encoding::Encoding;
use crate::error::{CHANGES_FORMAT, ENDS_UNTIDILY, Error, Result, TRUNCATED};
use crate::guard::guarded;
use crate::stream::Spec;
use crate::timeline::{Edit, MAX_GAP, MIN_GAP, Packets, Timeline};

/// Packets that are looked at before the track is taken on.
const PREVIEWED_PACKETS: usize = 5;

pub struct PacketReader {
    /// `None` once the track has ended.
    demuxer: Option<Box<dyn FormatReader>>,
    wrapper: Wrapper,
    track: Track,
    codec: Codec,
    pub encoding: Option<Encoding>,
    previewed: VecDeque<std::result::Result<Option<Packet>, DemuxError>>,
    /// When the earliest of the other tracks starts, in seconds.
    others_start: f64,
    paddings: Paddings,
    /// Frames at the end of what has been decoded that are padding, if the track ends there.
    padding: u64,
    samples: Vec<f32>,
}

/// The seconds in a tick.
pub fn tick(base: Option<TimeBase>) -> f64 {
    base.map_or(0.0, |base| {
        f64::from(base.numer.get()) / f64::from(base.denom.get())
    })
}

fn codec_of(track: &Track, wrapper: Wrapper) -> Result<(Codec, Option<Encoding>)> {
    let params = track
        .codec_params
        .as_ref()
        .and_then(|params| params.audio());
    route::built_in(wrapper, &params.cloned().unwrap_or_default())
}

impl PacketReader {
    pub fn new(
        demuxer: Box<dyn FormatReader>,
        wrapper: Wrapper,
        track: Track,
        paddings: Paddings,
    ) -> Result<Self> {
        let (codec, encoding) = codec_of(&track, wrapper)?;
        let mut reader = Self {
            demuxer: Some(demuxer),
            wrapper,
            track,
            codec,
            encoding,
            previewed: VecDeque::new(),
            others_start: f64::INFINITY,
            paddings,
            padding: 0,
            samples: Vec::new(),
        };
        while reader.previewed.len() < PREVIEWED_PACKETS
            && matches!(reader.previewed.back(), None | Some(Ok(Some(_))))
        {
            let packet = reader.next_packet();
            reader.previewed.push_back(packet);
        }
        let params = reader
            .track
            .codec_params
            .as_ref()
            .and_then(|params| params.audio());
        let packets = reader.previewed.iter().flatten().flatten();
        if params.is_some_and(|params| params.codec == CODEC_ID_AAC)
            && 2 * packets
                .filter(|packet| aac::has_upper_band(&packet.data))
                .count()
                > reader.previewed.len()
        {
            return Err(Error::unsupported(
                "is HE-AAC, which declack does not decode itself",
            ));
        }
        Ok(reader)
    }

    pub fn spec(&self) -> Spec {
        self.codec.spec
    }

    /// What is played of a track that has no edit list.
    pub fn first_edit(&self) -> Edit {
        let first = self
            .previewed
            .iter()
            .flatten()
            .flatten()
            .next()
            .filter(|_| self.wrapper == Wrapper::Matroska);
        let start = first.map_or(0.0, |packet| {
            packet.pts.get() as f64 * tick(self.track.time_base)
        });
        // Matroska states a codec's delay by starting before zero.
        let delay = self.codec.delay.unwrap_or(self.spec().frames(-start));
        let late = Some(start - self.others_start.max(0.0))
            .filter(|late| (MIN_GAP..MAX_GAP).contains(late));
        Edit {
            silence_before: late.map_or(0, |late| self.spec().frames(late)),
            ..Edit::after(delay)
        }
    }

    fn next_packet(&mut self) -> std::result::Result<Option<Packet>, DemuxError> {
        let Some(demuxer) = &mut self.demuxer else {
            return Ok(None);
        };
        loop {
            match guarded(|| demuxer.next_packet())? {
                Some(other) if other.track_id != self.track.id => {
                    self.others_start = self
                        .others_start
                        .min(other.pts.get() as f64 * tick(self.track.time_base));
                }
                own => return Ok(own),
            }
        }
    }

    fn decode(&mut self, packet: &Packet, timeline: &mut Timeline) -> Result<()> {
        // A recorder may write an empty packet where it had no sound.
        if packet.data.is_empty() {
            return Ok(());
        }
        self.codec.decode(&packet.data, &mut self.samples)?;
        let (spec, tick) = (self.spec(), tick(self.track.time_base));
        let frames = (self.samples.len() / spec.channels) as u64;
        if frames > 0 {
            timeline.stamp((packet.pts.get() as f64 * tick * f64::from(spec.rate)).round() as i64);
            timeline.push(&self.samples);
        }
        self.padding = match (self.wrapper, packet.trim_end.get(), packet.dur.get()) {
            (Wrapper::Mp4, _, ticks @ 1..) => {
                frames.saturating_sub(spec.frames(ticks as f64 * tick))
            }
            (Wrapper::Ogg, trimmed @ 1.., _) => self.padding + trimmed,
            _ => 0,
        };
        Ok(())
    }

    /// Goes on to the next of several Ogg streams that were joined end to end.
    fn next_link(&mut self, timeline: &mut Timeline) -> Result<()> {
        let track = self
            .demuxer
            .as_ref()
            .and_then(|demuxer| demuxer.first_track(TrackType::Audio));
        let codec = track.and_then(|track| codec_of(track, self.wrapper).ok());
        let next = track.zip(codec.filter(|(codec, _)| codec.spec == self.codec.spec));
        let (track, (codec, _)) = next.ok_or_else(|| Error::malformed(CHANGES_FORMAT))?;
        (self.track, self.codec) = (track.clone(), codec);
        timeline.trim_end(std::mem::take(&mut self.padding));
        timeline.begin([self.first_edit()]);
        Ok(())
    }

    /// Drops the encoder's padding, and checks what the demuxer has left unread.
    fn finish(&mut self, timeline: &mut Timeline) -> Result<()> {
        timeline.trim_end(self.padding + self.spec().frames(self.paddings.seconds(self.track.id)));
        let checked = self.demuxer.take().filter(|_| self.wrapper.is_checked());
        let Some(demuxer) = checked else {
            return Ok(());
        };
        match io::copy(&mut demuxer.into_inner(), &mut io::sink()) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                timeline.warning.get_or_insert(ENDS_UNTIDILY.to_owned());
                Ok(())
            }
            rest => Ok(rest.map(drop)?),
        }
    }
}

impl Packets for PacketReader {
    fn advance(&mut self, timeline: &mut Timeline) -> Result<bool> {
        match self
            .previewed
            .pop_front()
            .unwrap_or_else(|| self.next_packet())
        {
            Ok(Some(packet)) => self.decode(&packet, timeline).map(|()| true),
            Ok(None) => self.finish(timeline).map(|()| false),
            Err(DemuxError::ResetRequired) => self.next_link(timeline).map(|()| true),
            // Messengers, browsers and live encoders just stop. `finish` tells that from damage.
            Err(DemuxError::IoError(_)) if self.wrapper.is_checked() => {
                self.finish(timeline).map(|()| false)
            }
            Err(DemuxError::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                Err(Error::malformed(TRUNCATED))
            }
            Err(error) => Err(error.into()),
        }
    }
}
