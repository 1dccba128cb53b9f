//! Reads Ogg, MP4, Matroska and compressed CAF through Symphonia's demuxers.
//!
//! Symphonia is made for players: it skips over damage, and leaves some encoder delays in. This
//! module trims the audio to the sample and reports every hole that the format can show.

mod aac;
pub mod matroska;
pub mod mp4;
mod ogg;
mod reader;
mod route;

use symphonia::core::errors::Error as DemuxError;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::meta::MetadataRevision;

use crate::error::{Error, Result};
use crate::guard::guarded;
use crate::source::Source;
use crate::stream::{Company, Length, Opened};
use crate::tags::Tags;
use crate::timeline::{PacketDecoder, Timeline};
use matroska::{CheckedElements, Paddings};
use reader::{PacketReader, tick};
pub use route::Wrapper;

/// `index` counts the audio tracks from 0.
pub fn open(mut source: Source, wrapper: Wrapper, index: usize) -> Result<Opened> {
    let paddings = Paddings::default();
    let (mut frames, mut revisions, mut edit_lists, mut is_fragmented) =
        (None, None, Vec::new(), false);
    let mut demuxer = match wrapper {
        Wrapper::Ogg => {
            frames = ogg::last_granule(&mut source);
            probe(ReadOnlySource::new(ogg::CheckedPages::new(source)))
        }
        Wrapper::Matroska => {
            // Tags may lie at the end, where only a demuxer that can seek finds them.
            if source.size.is_some() {
                revisions = probe(source.rewound_file()?)
                    .ok()
                    .map(|mut demuxer| metadata(&mut *demuxer));
                source.rewound_file()?;
            }
            probe(ReadOnlySource::new(CheckedElements::new(
                source,
                paddings.clone(),
            )))
        }
        Wrapper::Mp4 | Wrapper::Caf if source.size.is_none() => {
            return Err(Error::malformed(
                "MP4, M4A and compressed CAF cannot be read from a pipe; name the file",
            ));
        }
        Wrapper::Mp4 => {
            is_fragmented = mp4::Layout::read(&mut source).is_fragmented;
            edit_lists = mp4::edit_lists(&mut source);
            probe(source.rewound_file()?)
        }
        Wrapper::Caf => probe(source.rewound_file()?),
    }?;
    let revisions = revisions.unwrap_or_else(|| metadata(&mut *demuxer));
    let mut tags = Tags::default();
    revisions
        .iter()
        .for_each(|revision| tags.add_revision(revision));

    let (track, company) = choose_track(demuxer.tracks(), index)?;
    if wrapper == Wrapper::Ogg && company.other_tracks > 0 {
        // Symphonia sorts them by their serial numbers, which are random.
        return Err(Error::unsupported("has several tracks"));
    }
    let media = *demuxer.media_info();
    let reader = PacketReader::new(demuxer, wrapper, track.clone(), paddings)?;
    let spec = reader.spec();
    let mut timeline = Timeline::new(spec);
    let stated = match wrapper {
        Wrapper::Matroska => media
            .duration
            .map(|ticks| ticks.get() as f64 * tick(media.time_base)),
        // A fragmented file may state the length of its first fragment only.
        _ => track
            .duration
            .filter(|_| !is_fragmented)
            .map(|ticks| ticks.get() as f64 * tick(track.time_base)),
    };
    let stated = stated
        .map(|seconds| spec.frames(seconds))
        .filter(|&frames| frames > 0);
    if wrapper == Wrapper::Mp4 {
        let list = edit_lists
            .iter()
            .find(|(number, _)| *number == track.id)
            .map_or(&[][..], |(_, list)| list);
        timeline.begin(mp4::edits(
            list,
            &revisions,
            stated,
            tick(track.time_base),
            spec,
        )?);
    } else {
        timeline.begin([reader.first_edit()]);
    }
    Ok(Opened {
        spec,
        encoding: reader.encoding,
        length: Length::about(frames.or(stated)),
        tags,
        company,
        decoder: PacketDecoder::boxed(reader, timeline),
    })
}

fn probe(source: impl MediaSource + 'static) -> Result<Box<dyn FormatReader>> {
    let stream = MediaSourceStream::new(Box::new(source), Default::default());
    let probe = || {
        symphonia::default::get_probe().probe(
            &Default::default(),
            stream,
            Default::default(),
            Default::default(),
        )
    };
    guarded(probe).map_err(|error| match error {
        DemuxError::IoError(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            Error::Malformed(format!("damaged: {error}"))
        }
        other => Error::Unsupported(format!("is damaged or of an unusual kind ({other})")),
    })
}

/// The blocks of tags, the latest first.
fn metadata(demuxer: &mut dyn FormatReader) -> Vec<MetadataRevision> {
    let mut log = demuxer.metadata();
    let mut revisions: Vec<_> = std::iter::from_fn(|| log.pop()).collect();
    revisions.extend(log.current().cloned());
    revisions.reverse();
    revisions
}

fn choose_track(tracks: &[Track], index: usize) -> Result<(Track, Company)> {
    let of_kind = |kind| {
        tracks
            .iter()
            .filter(move |track| track.track_type() == kind)
    };
    let count = of_kind(Some(TrackType::Audio)).count();
    let Some(track) = of_kind(Some(TrackType::Audio)).nth(index) else {
        return Err(Error::no_such_track(index, count));
    };
    let company = Company {
        other_tracks: count - 1,
        has_picture: of_kind(Some(TrackType::Video)).next().is_some(),
        has_unknown_tracks: of_kind(None).next().is_some(),
    };
    Ok((track.clone(), company))
}
