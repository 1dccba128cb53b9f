//! Reads FLAC, AIFF, CAF, MP3, Ogg, M4A and WebM through Symphonia.
//!
//! Symphonia is made for players: it skips over damage, and leaves some encoder delays in. This
//! module trims the audio to the sample and reports every hole.

mod codec;
mod matroska;
mod mp4;
mod mpeg;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Seek};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;
use symphonia::core::units::TimeBase;

use super::input::{Foreign, Source, no_such_track};
use super::{BLOCK_SAMPLES, Decoder, Length, Opened, Spec, Tags};
use codec::Codec;

/// Ogg's timestamps wander by less than this, in seconds, and a lost page is longer.
const OGG_JITTER: f64 = 0.05;

/// Frames kept back until the end shows how many are padding: more than any codec's packet.
const MAX_PADDING: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
enum Wrapper {
    Mpeg,
    Mp4,
    Matroska,
    Ogg,
    /// FLAC, AIFF and CAF, which count their samples exactly.
    Plain,
}

struct PacketReader {
    reader: Box<dyn FormatReader>,
    wrapper: Wrapper,
    path: Option<PathBuf>,
    track: Track,
    codec: Codec,
    mpeg: Option<mpeg::Watch>,
    /// Frames of encoder delay that are still to be dropped.
    delay: u64,
    /// Frames that may still be handed out, where the container says so.
    remaining: u64,
    last: Option<Packet>,
    decoded: Vec<f32>,
    /// Decoded samples that are not yet handed out.
    held: Vec<f32>,
    /// How the stream ended, once it has.
    end: Option<Result<()>>,
}

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a parser or decoder of another crate, whose panic on a damaged file is only a bad input.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    static QUIET: std::sync::Once = std::sync::Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                report(panic);
            }
        }));
    });
    GUARDED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(false);
    result.unwrap_or(Err(Error::DecodeError(
        "the decoder cannot make sense of it",
    )))
}

fn probe(source: impl MediaSource + 'static) -> Result<Box<dyn FormatReader>, Error> {
    let stream = MediaSourceStream::new(Box::new(source), Default::default());
    guarded(|| {
        symphonia::default::get_probe().probe(
            &Default::default(),
            stream,
            Default::default(),
            Default::default(),
        )
    })
}

fn ends_early(error: &Error) -> bool {
    matches!(error, Error::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof)
}

fn explain(error: Error) -> anyhow::Error {
    if ends_early(&error) {
        anyhow!("the file is truncated")
    } else {
        anyhow!("{error}")
    }
}

fn to_frames(ticks: i64, base: Option<TimeBase>, spec: Spec) -> i64 {
    let Some(TimeBase { numer, denom }) = base else {
        return ticks;
    };
    (ticks as f64 * f64::from(numer.get()) * f64::from(spec.rate) / f64::from(denom.get())).round()
        as i64
}

/// `path` is given if the source is a file that can be opened again.
pub fn open(source: Source, path: Option<&Path>, track: usize) -> Result<Result<Opened, Foreign>> {
    let probed = match source {
        Source::Pipe(pipe) => probe(ReadOnlySource::new(pipe)),
        Source::File(mut file) => probe(file.try_clone()?).or_else(|error| {
            // A truncated file's index points past its end. Read as a stream, it shows where it breaks.
            file.rewind()?;
            probe(ReadOnlySource::new(file)).map_err(|_| error)
        }),
    };
    let mut reader = match probed {
        Ok(reader) => reader,
        Err(error) if ends_early(&error) => {
            bail!("truncated: the file ends before its header or index does")
        }
        Err(error) => {
            return Ok(Err(Foreign(format!(
                "is damaged or of an unusual kind ({error})"
            ))));
        }
    };
    let wrapper = match reader.format_info().short_name {
        "mp1" | "mp2" | "mp3" => Wrapper::Mpeg,
        "isomp4" => Wrapper::Mp4,
        "matroska" => Wrapper::Matroska,
        "ogg" => Wrapper::Ogg,
        "flac" | "aiff" | "caf" => Wrapper::Plain,
        other => return Ok(Err(Foreign(format!("is in the {other} format")))),
    };
    let tracks: Vec<_> = reader
        .tracks()
        .iter()
        .filter(|track| track.track_type() == Some(TrackType::Audio))
        .collect();
    let Some(track) = tracks.get(track).copied().cloned() else {
        // A track that Symphonia does not know may be sound all the same.
        if path.is_some() && crate::ffmpeg::require().is_ok() {
            return Ok(Err(Foreign("has no such audio track".to_owned())));
        }
        return Err(no_such_track(track, tracks.len()));
    };
    let codec = match Codec::new(&track, wrapper)? {
        Ok(codec) => codec,
        Err(foreign) => return Ok(Err(foreign)),
    };
    let spec = codec.spec;

    let mut tags = Tags::default();
    let mut revisions = Vec::new();
    let mut log = reader.metadata();
    revisions.extend(std::iter::from_fn(|| log.pop()));
    revisions.extend(log.current().cloned());
    // The last is the richest: ID3v2 after ID3v1.
    revisions
        .iter()
        .rev()
        .for_each(|revision| tags.add_revision(revision));

    let (mut delay, mut remaining) = (codec.pre_skip, u64::MAX);
    let length = match (wrapper, track.num_frames) {
        (Wrapper::Mp4, _) => {
            let Some(span) = mp4::audible_span(path, &track, &revisions, spec)? else {
                return Ok(Err(Foreign(
                    "has been cut into pieces by an edit list".to_owned(),
                )));
            };
            delay = span.start;
            remaining = span.frames.unwrap_or(u64::MAX);
            span.frames.map_or(Length::Unknown, Length::About)
        }
        (Wrapper::Matroska, _) => {
            let media = reader.media_info();
            let frames = media
                .duration
                .map(|ticks| to_frames(ticks.get() as i64, media.time_base, spec));
            frames.map_or(Length::Unknown, |frames| Length::About(frames as u64))
        }
        (_, None) => Length::Unknown,
        // Without an encoder's tag, the length is a guess from the bit rate.
        (Wrapper::Mpeg, Some(frames)) if track.delay.is_none() => Length::About(frames),
        (Wrapper::Ogg, Some(frames)) => Length::AtLeast(
            frames.saturating_sub(delay + (OGG_JITTER * f64::from(spec.rate)) as u64),
        ),
        (_, Some(frames)) => Length::AtLeast(frames),
    };
    let mut mpeg = None;
    if wrapper == Wrapper::Mpeg {
        delay = track.delay.unwrap_or(0).into();
        mpeg = path.map(File::open).transpose()?.map(mpeg::Watch::new);
    }
    let encoding = codec.encoding;
    let decoder = Box::new(PacketReader {
        reader,
        wrapper,
        path: path.map(Path::to_owned),
        track,
        codec,
        mpeg,
        delay,
        remaining,
        last: None,
        decoded: Vec::new(),
        held: Vec::new(),
        end: None,
    });
    Ok(Ok(Opened {
        spec,
        encoding,
        length,
        tags,
        decoder,
    }))
}

impl PacketReader {
    /// Decodes one more packet into `held`, and returns false at the end of the stream.
    fn advance(&mut self) -> Result<bool> {
        let packet = match guarded(|| self.reader.next_packet()) {
            Ok(Some(packet)) if packet.track_id != self.track.id => return Ok(true),
            Ok(Some(packet)) => packet,
            Ok(None) => return Ok(false),
            Err(Error::ResetRequired) => return self.next_link().map(|()| true),
            // Browsers and live encoders write no length, and just stop.
            Err(error) if ends_early(&error) && self.is_open_ended() => return Ok(false),
            Err(error) => return Err(explain(error)),
        };
        self.check_for_hole(&packet)?;
        guarded(|| self.codec.decode(&packet, &mut self.decoded)).map_err(explain)?;

        let channels = self.codec.spec.channels;
        if self.wrapper == Wrapper::Matroska && self.last.is_none() && !self.codec.trims_its_start {
            // Matroska states a codec's delay by starting before zero.
            self.delay = self.frames(packet.pts.get()).min(0).unsigned_abs();
        }
        let frames = (self.decoded.len() / channels) as u64;
        let dropped = self.delay.min(frames);
        let kept = self.remaining.min(frames - dropped);
        self.delay -= dropped;
        self.remaining -= kept;
        self.held
            .extend(&self.decoded[dropped as usize * channels..][..kept as usize * channels]);
        self.last = Some(packet);
        Ok(true)
    }

    fn is_open_ended(&self) -> bool {
        self.wrapper == Wrapper::Matroska && self.reader.media_info().duration.is_none()
            || self.wrapper == Wrapper::Plain && self.track.num_frames.is_none()
    }

    fn frames(&self, ticks: i64) -> i64 {
        to_frames(ticks, self.track.time_base, self.codec.spec)
    }

    fn check_for_hole(&mut self, packet: &Packet) -> Result<()> {
        if let Some(watch) = &mut self.mpeg {
            watch.expect(&packet.data)?;
        }
        let allowed = match self.wrapper {
            Wrapper::Plain => 0.0,
            Wrapper::Ogg => OGG_JITTER,
            Wrapper::Mpeg | Wrapper::Mp4 | Wrapper::Matroska => return Ok(()),
        };
        let expected = match &self.last {
            Some(last) => last.pts.saturating_add(last.block_dur()).get(),
            // An Ogg stream caught from the air starts at any time.
            None if self.wrapper == Wrapper::Ogg => return Ok(()),
            None => self.track.start_ts.get(),
        };
        let missing = self.codec.spec.seconds(
            self.frames(packet.pts.get().saturating_sub(expected))
                .max(0) as u64,
        );
        ensure!(missing <= allowed, "{missing:.2} s of audio is unreadable");
        Ok(())
    }

    /// Goes on to the next of several Ogg streams that were joined end to end.
    fn next_link(&mut self) -> Result<()> {
        const CHANGES: &str = "the audio changes its format";
        self.track = self
            .reader
            .first_track(TrackType::Audio)
            .context(CHANGES)?
            .clone();
        let codec = Codec::new(&self.track, self.wrapper)?
            .ok()
            .filter(|codec| codec.spec == self.codec.spec);
        self.codec = codec.context(CHANGES)?;
        self.delay = self.codec.pre_skip;
        self.last = None;
        Ok(())
    }

    /// Checks the end of the stream, and drops the encoder's padding.
    fn finish(&mut self) -> Result<()> {
        if let Some(watch) = &mut self.mpeg {
            watch.expect_end()?;
        }
        let padding = match (self.wrapper, &self.path, &self.last) {
            (Wrapper::Mpeg, ..) => self.track.padding.unwrap_or(0) as usize,
            (Wrapper::Matroska, Some(path), Some(last)) => {
                (matroska::padding_seconds(path, &last.data)? * f64::from(self.codec.spec.rate))
                    .round() as usize
            }
            _ => 0,
        };
        self.held.truncate(
            self.held
                .len()
                .saturating_sub(padding.min(MAX_PADDING) * self.codec.spec.channels),
        );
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
}
