//! Reads FLAC, AIFF, CAF, MP3, Ogg, M4A and WebM through Symphonia.
//!
//! Symphonia is made for players: it skips over damage, and leaves some encoder delays in. This
//! module trims the audio to the sample and reports every hole that the format can show.

mod codec;
mod guard;
pub mod mp4;
mod mpeg;
mod ogg;
mod reader;
mod tail;

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use anyhow::{Context, Result};
use symphonia::core::codecs::audio::well_known::CODEC_ID_ALAC;
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::units::TimeBase;

use super::input::{Foreign, Source, no_such_track};
use super::sniff::Kind;
use super::{Length, Opened, Spec, Tags, flac};
use codec::{Codec, UNKNOWN_CODEC};
pub use guard::guarded;
use reader::PacketReader;

#[derive(Clone, Copy, PartialEq)]
enum Wrapper {
    Mpeg,
    Mp4,
    Matroska,
    Ogg,
    /// FLAC, AIFF and CAF, which count their samples exactly.
    Plain,
}

/// `path` is given if the source is a file that can be opened again.
pub fn open(
    source: Source,
    kind: Kind,
    path: Option<&Path>,
    track: usize,
) -> Result<Result<Opened, Foreign>> {
    let probed = match source {
        source if kind == Kind::Ogg => probe(ReadOnlySource::new(ogg::CheckedPages::new(source))),
        Source::Pipe(pipe) => probe(ReadOnlySource::new(pipe)),
        Source::File(file) if kind == Kind::Mp4 => probe(file),
        Source::File(mut file) => probe(file.try_clone()?).or_else(|error| {
            // A truncated file's index points past its end. Read as a stream, it shows where it breaks.
            file.rewind()?;
            probe(ReadOnlySource::new(file)).map_err(|_| error)
        }),
    };
    let opened = match probed {
        Ok(demuxer) => open_track(demuxer, path, track)?,
        // An Ogg file whose pages are whole ends early only if none of its codecs is known.
        Err(error) if ends_early(&error) && kind == Kind::Ogg => {
            Err(Foreign(UNKNOWN_CODEC.to_owned()))
        }
        Err(error) if ends_early(&error) => Ok(path
            .and_then(flac::open_empty)
            .context("truncated: the file ends before its header or index does")?),
        Err(error) => Err(Foreign(format!(
            "is damaged or of an unusual kind ({error})"
        ))),
    };
    if let (Err(_), Kind::Ogg, Some(path)) = (&opened, kind, path) {
        ogg::check(path).context("damaged")?;
    }
    Ok(opened)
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

fn open_track(
    mut demuxer: Box<dyn FormatReader>,
    path: Option<&Path>,
    index: usize,
) -> Result<Result<Opened, Foreign>> {
    let foreign = |reason: &str| Ok(Err(Foreign(reason.to_owned())));
    let wrapper = match demuxer.format_info().short_name {
        "mp1" | "mp2" | "mp3" => Wrapper::Mpeg,
        "isomp4" => Wrapper::Mp4,
        "matroska" => Wrapper::Matroska,
        "ogg" => Wrapper::Ogg,
        "flac" | "aiff" | "caf" => Wrapper::Plain,
        other => return foreign(&format!("is in the {other} format")),
    };
    let tracks = || {
        demuxer
            .tracks()
            .iter()
            .filter(|track| track.track_type() == Some(TrackType::Audio))
    };
    // A track that Symphonia does not know may be sound all the same, and would be miscounted.
    let uncertain = tracks().count() <= index
        || index > 0
            && demuxer
                .tracks()
                .iter()
                .any(|track| track.track_type().is_none());
    if uncertain && path.is_some() && crate::ffmpeg::require().is_ok() {
        return foreign("has tracks of unknown kinds");
    }
    let track = tracks()
        .nth(index)
        .cloned()
        .ok_or_else(|| no_such_track(index, tracks().count()))?;
    let codec = match Codec::new(&track, wrapper)? {
        Ok(codec) => codec,
        Err(foreign) => return Ok(Err(foreign)),
    };
    let (spec, encoding) = (codec.spec, codec.encoding);
    let params = track
        .codec_params
        .as_ref()
        .and_then(|params| params.audio());
    let is_alac = params.is_some_and(|params| params.codec == CODEC_ID_ALAC);

    let mut log = demuxer.metadata();
    let mut revisions: Vec<_> = std::iter::from_fn(|| log.pop()).collect();
    revisions.extend(log.current().cloned());
    let mut tags = Tags::default();
    // The last is the richest: ID3v2 after ID3v1.
    revisions
        .iter()
        .rev()
        .for_each(|revision| tags.add_revision(revision));

    let media = *demuxer.media_info();
    let mut reader = PacketReader::new(
        demuxer,
        wrapper,
        path.map(Path::to_owned),
        track.clone(),
        codec,
    );
    let about = |frames: Option<u64>| frames.map_or(Length::Unknown, Length::About);
    let at_least = track.num_frames.map_or(Length::Unknown, Length::AtLeast);
    let length = match wrapper {
        // ffmpeg counts the last packet of ALAC in CAF as a whole one. The demuxer notices a cut.
        Wrapper::Plain if is_alac => about(track.num_frames),
        Wrapper::Plain => at_least,
        Wrapper::Ogg => about(
            path.map(tail::read)
                .transpose()?
                .and_then(|tail| ogg::last_granule(&tail)),
        ),
        Wrapper::Matroska => about(
            media
                .duration
                .map(|ticks| to_frames(ticks.get() as i64, media.time_base, spec) as u64),
        ),
        Wrapper::Mp4 => {
            let path = path.context("MP4 and M4A cannot be read from a pipe; name the file")?;
            let Some(span) = mp4::audible_span(&mut File::open(path)?, &track, &revisions, spec)
            else {
                return foreign("has been cut into pieces by an edit list");
            };
            (reader.delay, reader.remaining) = (span.start, span.frames);
            about(span.frames)
        }
        Wrapper::Mpeg => {
            reader.delay = track.delay.unwrap_or(0).into();
            reader.mpeg = path.map(File::open).transpose()?.map(mpeg::Watch::new);
            // Without an encoder's tag, the length is a guess from the bit rate.
            if track.delay.is_some() {
                at_least
            } else {
                about(track.num_frames)
            }
        }
    };
    Ok(Ok(Opened {
        spec,
        encoding,
        length,
        tags,
        decoder: Box::new(reader),
    }))
}

fn ends_early(error: &Error) -> bool {
    matches!(error, Error::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof)
}

fn to_frames(ticks: i64, base: Option<TimeBase>, spec: Spec) -> i64 {
    let Some(TimeBase { numer, denom }) = base else {
        return ticks;
    };
    (ticks as f64 * f64::from(numer.get()) * f64::from(spec.rate) / f64::from(denom.get())).round()
        as i64
}
