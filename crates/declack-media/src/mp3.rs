//! Reads MP3. Symphonia decodes the frames, but its demuxer would skip a hole in silence,
//! so they are split here.

use std::io::SeekFrom;

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;

use crate::codec::Codec;
use crate::error::{CHANGES_FORMAT, CUT_ON_A_FRAME, ENDS_UNTIDILY, Error, Result, TRUNCATED};
use crate::id3;
use crate::source::{Source, big_endian, little_endian};
use crate::stream::{Company, Length, Opened, Spec};
use crate::tags::Tags;
use crate::timeline::{Edit, PacketDecoder, Packets, Timeline};

/// Bytes that hold the largest frame and the start of the next.
const WINDOW: usize = 4096;

/// The first frame lies within this many bytes of the start or of a tag.
const MAX_LEAD_BYTES: usize = 1 << 16;

/// A frame may borrow bytes from this many before it, so after a cut they cannot all be decoded.
const BORROWING_FRAMES: usize = 8;

/// The delay of every MP3 decoder, in frames, which an encoder's tag leaves out.
const DECODER_DELAY: u64 = 529;

#[derive(Clone, Copy)]
struct Header {
    rate: u32,
    channels: usize,
    frames: usize,
    bytes: usize,
    /// Where an encoder's tag would start.
    tag_offset: usize,
}

impl Header {
    /// From ISO/IEC 11172-3, 2.4.2.3, and its extension to lower rates.
    fn parse(bytes: &[u8]) -> Option<Self> {
        const KILOBITS: [[usize; 14]; 2] = [
            [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
            [
                32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320,
            ],
        ];
        let &[0xff, kind @ 0xe0..=0xff, rates, mode] = bytes.first_chunk()? else {
            return None;
        };
        // Layer III, of MPEG-1, 2 or 2.5.
        let divisor = match kind >> 1 & 15 {
            0b1101 => 1,
            0b1001 => 2,
            0b0001 => 4,
            _ => return None,
        };
        let is_mpeg_1 = divisor == 1;
        let rate = [44_100, 48_000, 32_000].get(usize::from(rates >> 2 & 3))? / divisor;
        let kilobits =
            KILOBITS[usize::from(is_mpeg_1)].get(usize::from(rates >> 4).checked_sub(1)?)?;
        let frames = if is_mpeg_1 { 1152 } else { 576 };
        let channels = if mode >> 6 == 3 { 1 } else { 2 };
        Some(Self {
            rate,
            channels,
            frames,
            bytes: frames * kilobits * 125 / rate as usize + usize::from(rates >> 1 & 1),
            tag_offset: 4 + [[9, 17], [17, 32]][usize::from(is_mpeg_1)][channels - 1],
        })
    }

    fn is_like(self, other: Self) -> bool {
        (self.rate, self.channels) == (other.rate, other.channels)
    }

    /// The header that `bytes` start with, if the next frame bears it out or nothing follows.
    fn confirmed(bytes: &[u8]) -> Option<Self> {
        let header = Self::parse(bytes)?;
        let rest = bytes.get(header.bytes..)?;
        (rest.is_empty() || Self::parse(rest).is_some_and(|next| next.is_like(header)))
            .then_some(header)
    }
}

/// What an encoder says in a first frame that holds no sound. All are counts of audio frames.
#[derive(Clone, Copy, Default)]
struct EncoderTag {
    length: Option<u64>,
    delay: u64,
    padding: u64,
}

impl EncoderTag {
    fn parse(frame: &[u8], header: Header) -> Option<Self> {
        if frame.get(36..40) == Some(b"VBRI") {
            return Some(Self::default());
        }
        let (name, rest) = frame.get(header.tag_offset..)?.split_first_chunk::<4>()?;
        let (flags, fields) = rest
            .split_at_checked(4)
            .filter(|_| matches!(name, b"Xing" | b"Info"))?;
        let has = |field: &usize| flags[3] >> field & 1 == 1;
        let length = fields
            .get(..4)
            .filter(|_| has(&0))
            .map(|count| big_endian(count) * header.frames as u64);
        // The optional fields are the frames, the bytes, a seek table and a quality. LAME's part follows.
        let lame: usize = (0..4).filter(has).map(|field| [4, 4, 100, 4][field]).sum();
        let trim = fields
            .get(lame..lame + 24)
            .filter(|part| matches!(&part[..4], b"LAME" | b"Lavf" | b"Lavc"));
        let trim = trim.map(|part| big_endian(&part[21..]));
        Some(Self {
            length: length.filter(|&frames| frames > 0),
            delay: trim.map_or(0, |trim| (trim >> 12) + DECODER_DELAY),
            padding: trim.map_or(0, |trim| (trim & 0xfff).saturating_sub(DECODER_DELAY)),
        })
    }
}

struct Mp3Reader {
    source: Source,
    first: Header,
    codec: Codec,
    /// The tag of the current one of the files that may have been joined.
    tag: EncoderTag,
    /// Audio frames since that tag.
    decoded: u64,
    /// MPEG frames since the start or the last stray bytes.
    unbroken: usize,
    /// The size of the smallest frame yet. Fewer stray bytes cannot have been sound.
    least_bytes: usize,
    samples: Vec<f32>,
}

pub fn open(mut source: Source, mut tags: Tags) -> Result<Opened> {
    if source.size >= Some(id3::V1_BYTES as u64) {
        let place = SeekFrom::End(-(id3::V1_BYTES as i64));
        let tail = source.visit(place, |tail| tail.next_bytes(id3::V1_BYTES as u64))??;
        if tail.starts_with(b"TAG") {
            tags.add_id3(&tail);
        }
    }
    let lead = source.peek(MAX_LEAD_BYTES)?;
    // Two frames may follow each other by chance in what is not MPEG audio at all, but not three.
    let starts_run = |at: usize| {
        let header = Header::confirmed(&lead[at..])?;
        let rest = &lead[at + header.bytes..];
        (at == 0 || Header::confirmed(rest).is_some()).then_some((at, header))
    };
    let (at, first) = (0..lead.len())
        .find_map(starts_run)
        .ok_or_else(|| Error::unsupported("is not MP3 of a usual kind"))?;
    let stated = EncoderTag::parse(&lead[at..], first).and_then(|tag| tag.length);
    source.consume(at);

    let spec = Spec::new(first.rate, first.channels, 0)?;
    let guessed = source
        .size
        .map(|size| size / first.bytes as u64 * first.frames as u64);
    let reader = Mp3Reader {
        source,
        first,
        codec: codec(spec)?,
        tag: EncoderTag::default(),
        decoded: 0,
        unbroken: 0,
        least_bytes: first.bytes,
        samples: Vec::new(),
    };
    Ok(Opened {
        spec,
        encoding: None,
        length: Length::about(stated.or(guessed)),
        tags,
        company: Company::default(),
        decoder: PacketDecoder::boxed(reader, Timeline::new(spec)),
    })
}

fn codec(spec: Spec) -> Result<Codec> {
    Codec::symphonia(AudioCodecParameters::new().for_codec(CODEC_ID_MP3), spec)
}

/// The size of the tag that `bytes` start with, if they do.
fn tag_bytes(bytes: &[u8]) -> Option<u64> {
    const APE_IS_HEADER: u8 = 0x20;
    match bytes
        .strip_prefix(b"APETAGEX")
        .and_then(<[u8]>::first_chunk::<24>)
    {
        Some(ape) if ape[15] & APE_IS_HEADER != 0 => Some(32 + little_endian(&ape[4..8])),
        Some(_) => Some(32),
        None if bytes.starts_with(b"TAG") => Some(id3::V1_BYTES as u64),
        None => id3::tag_bytes(bytes),
    }
}

impl Mp3Reader {
    /// Passes tags and stray bytes. Returns the next whole frame's header, and how many stray
    /// bytes lay between it and the last frame or tag.
    fn find_frame(&mut self) -> Result<(Option<Header>, usize)> {
        let mut stray = 0;
        loop {
            let bytes = self.source.peek(WINDOW)?;
            let in_step = Header::parse(bytes).filter(|header| {
                stray == 0 && header.is_like(self.first) && header.bytes <= bytes.len()
            });
            let header = in_step.or_else(|| Header::confirmed(bytes));
            if header.is_some() || bytes.is_empty() {
                return Ok((header, stray));
            }
            self.unbroken = 0;
            if let Some(size) = tag_bytes(bytes) {
                self.source.skip(size)?;
                stray = 0;
            } else {
                self.source.consume(1);
                stray += 1;
            }
        }
    }

    /// Ends a file, or one of several that were joined.
    fn end_part(&mut self, timeline: &mut Timeline, stray: usize) -> Result<()> {
        // Encoders differ on whether the tag's own frame counts.
        let slack = self.first.frames as u64;
        let promised = self.tag.length.unwrap_or(self.decoded);
        if promised.abs_diff(self.decoded) <= slack {
            timeline.trim_end(if promised == self.decoded {
                self.tag.padding
            } else {
                0
            });
        } else if self.decoded < promised && stray > 0 {
            return Err(Error::malformed(TRUNCATED));
        } else if self.decoded < promised {
            timeline.warning.get_or_insert(CUT_ON_A_FRAME.to_owned());
        }
        Ok(())
    }
}

impl Packets for Mp3Reader {
    fn advance(&mut self, timeline: &mut Timeline) -> Result<bool> {
        let is_cut = Header::parse(self.source.peek(4)?).is_some();
        let (header, stray) = self.find_frame()?;
        let Some(header) = header else {
            self.end_part(timeline, stray)?;
            if is_cut {
                timeline.warning.get_or_insert(ENDS_UNTIDILY.to_owned());
            }
            return Ok(false);
        };
        if !header.is_like(self.first) {
            return Err(Error::unsupported(CHANGES_FORMAT));
        }
        let frame = self.source.peek(header.bytes)?;
        if let Some(tag) = EncoderTag::parse(frame, header) {
            self.end_part(timeline, stray)?;
            self.codec = codec(self.codec.spec)?;
            (self.tag, self.decoded) = (tag, 0);
            timeline.begin([Edit::after(tag.delay)]);
        } else if stray >= self.least_bytes {
            return Err(Error::malformed("some of its frames are unreadable"));
        } else {
            if let Err(error) = self.codec.decode(frame, &mut self.samples) {
                let is_last = Header::confirmed(self.source.peek(WINDOW)?).is_none();
                if self.unbroken >= BORROWING_FRAMES && !is_last {
                    return Err(error);
                }
                self.samples = vec![0.0; header.frames * header.channels];
            }
            timeline.push(&self.samples);
            self.decoded += header.frames as u64;
            self.unbroken += 1;
            self.least_bytes = self.least_bytes.min(header.bytes);
        }
        self.source.consume(header.bytes);
        Ok(true)
    }
}
