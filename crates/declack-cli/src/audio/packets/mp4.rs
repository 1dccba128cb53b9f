//! Which part of an MP4 track is meant to be heard. Symphonia plays the encoder's delay too.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::formats::Track;
use symphonia::core::meta::{MetadataRevision, RawValue};

use super::to_frames;
use crate::audio::Spec;

/// The fields that are needed lie in a box's first bytes.
const BODY_BYTES: u64 = 256;

pub struct Span {
    pub start: u64,
    pub frames: Option<u64>,
}

/// A stretch of the track that is played.
struct Edit {
    /// In the track's ticks.
    start: i64,
    seconds: f64,
    /// How finely `seconds` is stated.
    resolution: f64,
}

/// `None` if the track is played in several pieces.
pub fn audible_span(
    file: &mut File,
    track: &Track,
    tags: &[MetadataRevision],
    spec: Spec,
) -> Option<Span> {
    let edits = edits(file, track.id).unwrap_or_default();
    let frames = |ticks| to_frames(ticks, track.time_base, spec).max(0) as u64;
    // A fragmented file may state the length of its first fragment only.
    let is_whole = !is_fragmented(file);
    let stored = track
        .duration
        .map(|ticks| frames(ticks.get() as i64))
        .filter(|&frames| frames > 0 && is_whole);
    match (&edits[..], itunes_span(tags)) {
        ([] | [Edit { start: 0, .. }], Some(span)) => Some(span),
        ([], None) => Some(Span {
            start: 0,
            frames: stored,
        }),
        ([edit], _) => {
            let start = frames(edit.start);
            let rate = f64::from(spec.rate);
            // The samples' own durations are exact; the edit counts only where it really cuts.
            let frames = stored
                .map(|stored| stored.saturating_sub(start))
                .map(|rest| {
                    let cuts =
                        edit.seconds > 0.0 && edit.seconds + edit.resolution < rest as f64 / rate;
                    if cuts {
                        (edit.seconds * rate).round() as u64
                    } else {
                        rest
                    }
                });
            Some(Span { start, frames })
        }
        _ => None,
    }
}

/// Where the box ends that the file is too short for, if there is one.
pub fn overrun(file: &mut File) -> Option<u64> {
    let mut rest = 0..file.metadata().ok()?.len();
    while rest.start < rest.end {
        // Bytes that some cameras and taggers add after the last box do not count.
        let (name, contents) = next_box(file, &rest)
            .ok()
            .filter(|(_, contents)| contents.start <= contents.end)?;
        if contents.end > rest.end {
            return matches!(&name, b"mdat" | b"moov" | b"moof").then_some(contents.end);
        }
        rest.start = contents.end;
    }
    None
}

/// Whether a second file follows the first, other than as further fragments, which the demuxer reads.
pub fn is_joined(file: &mut File) -> bool {
    let whole = 0..file.metadata().map_or(0, |about| about.len());
    !is_fragmented(file) && children(file, whole, b"ftyp").count() > 1
}

/// Apple's encoders state the delay, the padding and the length in a tag, in hexadecimal.
fn itunes_span(revisions: &[MetadataRevision]) -> Option<Span> {
    let tag = revisions
        .iter()
        .flat_map(|revision| &revision.media.tags)
        .find(|tag| tag.raw.key.ends_with("iTunSMPB"))?;
    let RawValue::String(text) = &tag.raw.value else {
        return None;
    };
    let field = |index| u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
    Some(Span {
        start: field(1)?,
        frames: field(3).filter(|&frames| frames > 0),
    })
}

fn movie(file: &mut File) -> Option<Range<u64>> {
    let whole = 0..file.metadata().ok()?.len();
    children(file, whole, b"moov").next()
}

fn is_fragmented(file: &mut File) -> bool {
    movie(file).is_some_and(|movie| children(file, movie, b"mvex").next().is_some())
}

fn edits(file: &mut File, track_id: u32) -> Option<Vec<Edit>> {
    let movie = movie(file)?;
    let timescale = f64::from(field_after_dates(&body(file, movie.clone(), b"mvhd")?)?);
    let tracks: Vec<_> = children(file, movie, b"trak").collect();
    let track = tracks.into_iter().find(|track| {
        body(file, track.clone(), b"tkhd").and_then(|header| field_after_dates(&header))
            == Some(track_id)
    })?;
    let container = children(file, track, b"edts").next()?;
    let list = body(file, container, b"elst")?;
    let width = if *list.first()? == 1 { 8 } else { 4 };
    let entries = list
        .get(8..)?
        .chunks_exact(2 * width + 4)
        .map(|entry| Edit {
            start: signed(&entry[width..2 * width]),
            seconds: signed(&entry[..width]) as f64 / timescale,
            resolution: 1.0 / timescale,
        });
    // A start of -1 only places the track later than the picture.
    Some(entries.filter(|edit| edit.start >= 0).collect())
}

fn signed(bytes: &[u8]) -> i64 {
    bytes[1..]
        .iter()
        .fold(i64::from(bytes[0] as i8), |value, &byte| {
            value << 8 | i64::from(byte)
        })
}

/// The timescale of an `mvhd` box, or the track's number of a `tkhd` box.
fn field_after_dates(body: &[u8]) -> Option<u32> {
    let at = if *body.first()? == 1 { 20 } else { 12 };
    Some(u32::from_be_bytes(*body.get(at..)?.first_chunk()?))
}

fn body(file: &mut File, parent: Range<u64>, name: &[u8; 4]) -> Option<Vec<u8>> {
    let range = children(file, parent, name).next()?;
    file.seek(SeekFrom::Start(range.start)).ok()?;
    let mut body = Vec::new();
    file.take(BODY_BYTES.min(range.end - range.start))
        .read_to_end(&mut body)
        .ok()?;
    Some(body)
}

/// Where the contents lie of each box called `name` in `parent`.
fn children(
    file: &mut File,
    mut parent: Range<u64>,
    name: &[u8; 4],
) -> impl Iterator<Item = Range<u64>> {
    let boxes = std::iter::from_fn(move || {
        let (found, contents) = next_box(file, &parent).ok()?;
        parent.start = contents.end;
        (contents.start <= contents.end && contents.end <= parent.end).then_some((found, contents))
    });
    boxes
        .filter(move |(found, _)| found == name)
        .map(|(_, contents)| contents)
}

fn next_box(file: &mut File, within: &Range<u64>) -> io::Result<([u8; 4], Range<u64>)> {
    file.seek(SeekFrom::Start(within.start))?;
    let mut words = [[0; 4]; 2];
    file.read_exact(words.as_flattened_mut())?;
    let (header, size) = match u32::from_be_bytes(words[0]) {
        0 => (8, within.end - within.start),
        1 => {
            let mut long = [0; 8];
            file.read_exact(&mut long)?;
            (16, u64::from_be_bytes(long))
        }
        size => (8, size.into()),
    };
    Ok((
        words[1],
        within.start + header..within.start.saturating_add(size),
    ))
}
