//! What Symphonia does not tell of an MP4: whether it is whole, and which parts of a track are
//! meant to be heard.

use std::io::{Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::meta::{MetadataRevision, RawValue};

use crate::error::{Error, Result};
use crate::source::{Source, big_endian};
use crate::stream::Spec;
use crate::timeline::{Edit, MAX_GAP, MIN_GAP};

/// Room for thousands of edits, in bytes. The other boxes that are read are tiny.
const MAX_BODY_BYTES: u64 = 1 << 16;

/// Apple's tag is believed if it accounts for the track's length to within this many frames.
const APPLE_TAG_SLACK: u64 = 4096;

type Name = [u8; 4];

/// What the outermost boxes show.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// Fragments are written one by one, as by a live recorder, so the file states no length.
    pub is_fragmented: bool,
    /// Where the box ends that the file is too short for, if there is one.
    pub overrun: Option<u64>,
    /// Whether a second file follows, other than as further fragments, which are read.
    pub is_joined: bool,
}

impl Layout {
    pub fn read(file: &mut Source) -> Self {
        let size = file.size.unwrap_or(0);
        let boxes = children(file, 0..size);
        let is_fragmented = find(file, &[b"moov", b"mvex"]).is_some();
        // Bytes that some cameras and taggers add after the last box do not count.
        let last = boxes
            .last()
            .filter(|(name, _)| matches!(name, b"mdat" | b"moov" | b"moof"));
        Self {
            is_fragmented,
            overrun: last
                .map(|(_, contents)| contents.end)
                .filter(|&end| end > size),
            is_joined: !is_fragmented
                && boxes.iter().filter(|(name, _)| name == b"ftyp").count() > 1,
        }
    }
}

/// An entry of a track's edit list.
pub struct Entry {
    /// In the track's ticks. `None` for a pause.
    start: Option<u64>,
    seconds: f64,
    /// How finely `seconds` is stated.
    resolution: f64,
}

/// The edit list of each track that has one, by the track's number.
pub fn edit_lists(file: &mut Source) -> Vec<(u32, Vec<Entry>)> {
    let Some(movie) = find(file, &[b"moov"]) else {
        return Vec::new();
    };
    let timescale = body(file, movie.clone(), &[b"mvhd"])
        .and_then(field_after_dates)
        .unwrap_or(0)
        .max(1);
    let tracks = children(file, movie)
        .into_iter()
        .filter(|(name, _)| name == b"trak");
    let list_of = |(_, track): (Name, Range<u64>)| {
        let number = field_after_dates(body(file, track.clone(), &[b"tkhd"])?)?;
        let list = body(file, track, &[b"edts", b"elst"])?;
        let width = if *list.first()? == 1 { 8 } else { 4 };
        let entries = list
            .get(8..)?
            .chunks_exact(2 * width + 4)
            .map(|entry| Entry {
                start: (entry[width] < 0x80).then(|| big_endian(&entry[width..2 * width])),
                seconds: big_endian(&entry[..width]) as f64 / f64::from(timescale),
                resolution: 1.0 / f64::from(timescale),
            });
        Some((number, entries.collect()))
    };
    tracks.filter_map(list_of).collect()
}

/// What is played of a track that is `stored` frames long, if that is known. `tick` is in seconds.
pub fn edits(
    list: &[Entry],
    tags: &[MetadataRevision],
    stored: Option<u64>,
    tick: f64,
    spec: Spec,
) -> Result<Vec<Edit>> {
    if let ([] | [Entry { start: Some(0), .. }], Some(played)) =
        (list, stored.and_then(|stored| apple_span(tags, stored)))
    {
        return Ok(vec![Edit {
            silence_before: 0,
            played,
        }]);
    }
    let (mut edits, mut pause) = (Vec::<Edit>::new(), 0.0);
    for (index, entry) in list.iter().enumerate() {
        let Some(start) = entry.start else {
            pause += entry.seconds;
            continue;
        };
        let start = spec.frames(start as f64 * tick);
        if edits
            .last()
            .is_some_and(|earlier| earlier.played.end > start)
            || pause > MAX_GAP
        {
            return Err(Error::unsupported("has been rearranged by an edit list"));
        }
        // The packets' own durations are more exact, so the last edit counts only where it really cuts.
        let end = |seconds: f64| start.saturating_add(spec.frames(seconds));
        let cuts = index + 1 < list.len()
            || entry.seconds > 0.0 && stored > Some(end(entry.seconds + entry.resolution));
        edits.push(Edit {
            silence_before: if edits.is_empty() && pause < MIN_GAP {
                0
            } else {
                spec.frames(pause)
            },
            played: start..if cuts { end(entry.seconds) } else { u64::MAX },
        });
        pause = 0.0;
    }
    Ok(if edits.is_empty() {
        vec![Edit::after(0)]
    } else {
        edits
    })
}

/// Apple's encoders state the delay, the padding and the length in a tag, in hexadecimal.
/// Converters copy it to files that it does not describe.
fn apple_span(revisions: &[MetadataRevision], stored: u64) -> Option<Range<u64>> {
    let mut tags = revisions.iter().flat_map(|revision| &revision.media.tags);
    let RawValue::String(text) = &tags
        .find(|tag| tag.raw.key.ends_with("iTunSMPB"))?
        .raw
        .value
    else {
        return None;
    };
    let field = |index| u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
    let start = field(1)?;
    let end = start.checked_add(field(3)?)?;
    (end.abs_diff(stored) <= APPLE_TAG_SLACK).then_some(start..end)
}

/// The timescale of an `mvhd` box, or the track's number of a `tkhd` box.
fn field_after_dates(body: Vec<u8>) -> Option<u32> {
    let at = if *body.first()? == 1 { 20 } else { 12 };
    Some(big_endian(body.get(at..at + 4)?) as u32)
}

fn body(file: &mut Source, parent: Range<u64>, path: &[&Name]) -> Option<Vec<u8>> {
    let contents = descend(file, parent, path)?;
    file.seek(SeekFrom::Start(contents.start)).ok()?;
    file.next_bytes(MAX_BODY_BYTES.min(contents.end - contents.start))
        .ok()
}

fn find(file: &mut Source, path: &[&Name]) -> Option<Range<u64>> {
    descend(file, 0..file.size?, path)
}

/// Where the contents lie of the box that `path` leads to.
fn descend(file: &mut Source, parent: Range<u64>, path: &[&Name]) -> Option<Range<u64>> {
    path.iter().try_fold(parent, |parent, wanted| {
        let child = children(file, parent)
            .into_iter()
            .find(|(name, _)| name == *wanted);
        child.map(|(_, contents)| contents)
    })
}

/// The name of each box in `parent`, and where its contents lie. The last may reach past the end.
fn children(file: &mut Source, parent: Range<u64>) -> Vec<(Name, Range<u64>)> {
    let mut at = parent.start;
    let next = || {
        file.seek(SeekFrom::Start(Some(at).filter(|&at| at < parent.end)?))
            .ok()?;
        let head = file.peek(16).ok()?;
        let (header, size) = match big_endian(head.get(..4)?) {
            0 => (8, parent.end - at),
            1 => (16, big_endian(head.get(8..16)?)),
            size => (8, size),
        };
        let contents = at + header..at.checked_add(size).filter(|_| size >= header)?;
        at = contents.end;
        Some((*head[4..].first_chunk()?, contents))
    };
    std::iter::from_fn(next).collect()
}
