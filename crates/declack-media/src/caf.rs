//! Reads uncompressed Core Audio files.

use std::io::{self, Read};

use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::pcm::{Packing, Samples};
use crate::riff::{MAX_CHUNKS, MAX_KEPT_BYTES};
use crate::source::{Source, big_endian};
use crate::stream::{Opened, Spec};
use crate::tags::Tags;

/// Where the description of the audio lies. It is always the first chunk.
const DESCRIPTION: std::ops::Range<usize> = 20..52;

const MAGIC: &[u8] = b"caff";

const IS_FLOAT: u64 = 1;
const IS_LITTLE_ENDIAN: u64 = 2;

/// The channel layout that is given as WAV's channel mask.
const LAYOUT_BY_MASK: u64 = 1 << 16;

/// Whether a file that starts with `head` is for [`open`], and not made of packets.
pub fn is_uncompressed(head: &[u8]) -> bool {
    head.get(DESCRIPTION)
        .is_some_and(|description| matches!(&description[8..12], b"lpcm" | b"alaw" | b"ulaw"))
}

pub fn open(mut source: Source) -> Result<Opened> {
    let mut samples = describe(&source.next_bytes(DESCRIPTION.end as u64)?[DESCRIPTION])?;
    let (mut tags, mut header_bytes) = (Tags::default(), DESCRIPTION.end);
    for _ in 0..MAX_CHUNKS {
        let head = source.next_bytes(12)?;
        let Some((id, size)) = head.split_first_chunk::<4>() else {
            break;
        };
        let size = big_endian(size);
        header_bytes += head.len()
            + if id == b"data" {
                4
            } else {
                size.min(MAX_KEPT_BYTES) as usize
            };
        if id == b"data" {
            // The chunk starts with a count of edits. Its size is -1 while it is being recorded.
            source.skip(4)?;
            if source.peek(4)? == MAGIC {
                return open_repeated(source, samples, tags, header_bytes);
            }
            samples.stated = (size as i64 > 4).then(|| size - 4);
            samples.present = source.remaining()?;
            return Ok(samples.open(source, tags));
        }
        let body = source.next_bytes(size.min(MAX_KEPT_BYTES))?;
        source.skip(size.saturating_sub(MAX_KEPT_BYTES))?;
        match (id, body.split_at_checked(4)) {
            (b"chan", Some((layout, rest))) if big_endian(layout) == LAYOUT_BY_MASK => {
                samples.spec.speakers = rest.get(..4).map_or(0, big_endian) as u32;
            }
            (b"info", Some((_count, strings))) => {
                let mut strings = strings
                    .split(|&byte| byte == 0)
                    .map(String::from_utf8_lossy);
                while let (Some(name), Some(value)) = (strings.next(), strings.next()) {
                    tags.add_common(if name == "comments" { "comment" } else { &name }, &value);
                }
            }
            _ => {}
        }
    }
    Err(Error::malformed(
        "truncated or damaged: the CAF header ends before any audio",
    ))
}

/// libsndfile cannot go back in a pipe, so it writes the header again before the audio and after it.
fn open_repeated(
    mut source: Source,
    samples: Samples,
    tags: Tags,
    header_bytes: usize,
) -> Result<Opened> {
    source.skip(header_bytes as u64)?;
    Ok(samples.open(
        BeforeLastHeader {
            source,
            header_bytes,
        },
        tags,
    ))
}

struct BeforeLastHeader {
    source: Source,
    header_bytes: usize,
}

impl Read for BeforeLastHeader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let wanted = bytes.len() + self.header_bytes;
        let ahead = self.source.peek(wanted)?;
        let (audio, last) = ahead.split_at(ahead.len().saturating_sub(self.header_bytes));
        let mut audio = if ahead.len() == wanted || last.starts_with(MAGIC) {
            audio
        } else {
            ahead
        };
        let count = audio.read(bytes)?;
        self.source.consume(count);
        Ok(count)
    }
}

fn describe(description: &[u8]) -> Result<Samples> {
    let rate = f64::from_bits(big_endian(&description[..8]));
    let [flags, frame_bytes, channels] =
        [12, 16, 24].map(|at| big_endian(&description[at..at + 4]));
    let spec = Spec::new(rate.round() as u32, channels as usize, 0)?;
    // Samples that do not fill their bytes lie in the high bits, so the width alone decides.
    let width = (frame_bytes % channels == 0).then_some(frame_bytes / channels);
    let order = if flags & IS_LITTLE_ENDIAN == 0 {
        Packing::BigEndian
    } else {
        Packing::Plain
    };
    let (encoding, packing) = match (&description[8..12], flags & IS_FLOAT != 0, width) {
        (b"alaw", _, Some(1)) => (Encoding::Alaw, Packing::Plain),
        (b"ulaw", _, Some(1)) => (Encoding::Mulaw, Packing::Plain),
        (b"lpcm", false, Some(1)) => (Encoding::U8, Packing::Signed),
        (b"lpcm", false, Some(width @ 2..=4)) => (Encoding::for_bits(width as u32 * 8), order),
        (b"lpcm", true, Some(4)) => (Encoding::F32, order),
        (b"lpcm", true, Some(8)) => (Encoding::F64, order),
        _ => {
            return Err(Error::Malformed(format!(
                "damaged: the CAF header claims {channels} channels in frames of {frame_bytes} bytes"
            )));
        }
    };
    Ok(Samples {
        packing,
        ..Samples::bare(spec, encoding)
    })
}
