//! Reads FLAC. Symphonia decodes the frames, but its demuxer would drop a damaged one in silence,
//! so they are split here.

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::CODEC_ID_FLAC;
use symphonia::core::io::BufReader;
use symphonia::core::meta::MetadataBuilder;
use symphonia::default::meta::embedded::flac as metadata;

use super::{
    COMMENTS, LAST_BLOCK, PICTURE, RATES, SPEAKERS_FIELD, STREAM_INFO, frame_checksum,
    header_checksum,
};
use crate::codec::Codec;
use crate::encoding::Encoding;
use crate::error::{CHANGES_FORMAT, CUT_ON_A_FRAME, ENDS_UNTIDILY, Error, Result, TRUNCATED};
use crate::guard::guarded;
use crate::id3;
use crate::source::{Source, big_endian};
use crate::stream::{Company, Length, Opened, Spec};
use crate::tags::Tags;
use crate::timeline::{PacketDecoder, Packets, Timeline};

const MAX_HEADER_BYTES: usize = 16;

/// More than the largest frame: 65,535 samples of 32 bits in 8 channels.
const MAX_FRAME_BYTES: usize = 1 << 22;

/// The search for a whole frame is given up after this many broken ones, as each costs a long scan.
const MAX_BROKEN_FRAMES: usize = 32;

/// What may follow a file's last frame: tags, or another file.
const TRAILERS: [&[u8]; 5] = [b"TAG", b"ID3", b"APETAGEX", b"LYRICS", b"fLaC"];

/// What the header of a file says.
struct StreamInfo {
    codec: Codec,
    bits: u32,
    frames: Option<u64>,
}

struct FrameHeader {
    frames: u64,
    /// Counts FLAC frames, or audio frames if `counts_samples`.
    number: u64,
    counts_samples: bool,
    /// 0 stands for the stream's.
    rate: u32,
    channels: usize,
}

impl FrameHeader {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let &[0xff, sync @ (0xf8 | 0xf9), codes, layout, lead] = bytes.first_chunk()? else {
            return None;
        };
        // The number is coded as UTF-8 codes a character.
        let more = (lead.leading_ones() as usize).saturating_sub(1);
        let first = u64::from(lead) & (0x7f >> lead.leading_ones());
        let number = bytes
            .get(5..5 + more)?
            .iter()
            .fold(first, |value, &byte| value << 6 | u64::from(byte & 0x3f));
        let mut end = 5 + more;
        let mut field = |size: usize| {
            end += size;
            bytes.get(end - size..end).map(big_endian)
        };
        let frames = match codes >> 4 {
            0 => return None,
            1 => 192,
            code @ 2..=5 => 144 << code,
            code @ (6 | 7) => field(usize::from(code) - 5)? + 1,
            code => 1 << code,
        };
        let rate = match codes & 15 {
            12 => field(1)? as u32 * 1000,
            13 => field(2)? as u32,
            14 => field(2)? as u32 * 10,
            code => *RATES.get(usize::from(code))?,
        };
        let channels = match layout >> 4 {
            code @ ..=7 => usize::from(code) + 1,
            8..=10 => 2,
            _ => return None,
        };
        (*bytes.get(end)? == header_checksum(&bytes[..end])).then_some(Self {
            frames,
            number,
            counts_samples: sync == 0xf9,
            rate,
            channels,
        })
    }
}

struct FlacReader {
    source: Source,
    /// Of the current one of the files that may have been joined.
    info: StreamInfo,
    /// Audio frames of that file so far.
    decoded: u64,
    last: Option<FrameHeader>,
    /// Whether bytes were passed over since that frame.
    has_skipped: bool,
    samples: Vec<f32>,
}

pub fn open(mut source: Source, mut tags: Tags) -> Result<Opened> {
    let info = read_metadata(&mut source, &mut tags)?;
    let stated = tags
        .fields
        .iter()
        .position(|(name, _)| name.eq_ignore_ascii_case(SPEAKERS_FIELD));
    let stated = stated.map(|index| tags.fields.remove(index).1);
    let speakers = stated.and_then(|mask| u32::from_str_radix(mask.get(2..)?, 16).ok());
    let spec = Spec {
        speakers: speakers.unwrap_or(info.codec.spec.usual_speakers()),
        ..info.codec.spec
    };
    Ok(Opened {
        spec,
        encoding: Some(Encoding::for_bits(info.bits)),
        length: Length::about(info.frames),
        tags,
        company: Company::default(),
        decoder: PacketDecoder::boxed(
            FlacReader {
                source,
                info,
                decoded: 0,
                last: None,
                has_skipped: false,
                samples: Vec::new(),
            },
            Timeline::new(spec),
        ),
    })
}

fn read_metadata(source: &mut Source, tags: &mut Tags) -> Result<StreamInfo> {
    let ends = || Error::malformed("truncated or damaged: the FLAC header ends before any audio");
    let mut found = MetadataBuilder::new(metadata::FLAC_METADATA_INFO);
    let mut info = None;
    source.skip(4)?;
    loop {
        let [kind, size @ ..] = *source.next_bytes(4)?.first_chunk::<4>().ok_or_else(ends)?;
        let mut body = source.next_bytes(big_endian(&size))?;
        if body.len() as u64 != big_endian(&size) {
            return Err(ends());
        }
        let mut reader = BufReader::new(&body);
        // A tag that cannot be read costs no sound, so it is no error.
        match kind & !LAST_BLOCK {
            STREAM_INFO if body.len() == 34 => info = Some(stream_info(&mut body)?),
            COMMENTS => drop(guarded(|| {
                metadata::read_flac_comment_block(&mut reader, &mut found)
            })),
            PICTURE => tags.pictures.extend(
                guarded(|| metadata::read_flac_picture_block(&mut reader))
                    .map(|picture| picture.data),
            ),
            _ => {}
        }
        if kind & LAST_BLOCK != 0 {
            tags.add_revision(&found.build());
            return info.ok_or_else(ends);
        }
    }
}

fn stream_info(block: &mut [u8]) -> Result<StreamInfo> {
    let fields = big_endian(&block[10..18]);
    let spec = Spec::new((fields >> 44) as u32, (fields >> 41 & 7) as usize + 1, 0)?;
    // Some encoders misstate their blocks' sizes, so the decoder is told to expect any.
    block[..10].copy_from_slice(&[0, 16, 0xff, 0xff, 0, 0, 0, 0, 0, 0]);
    let mut params = AudioCodecParameters::new();
    params
        .for_codec(CODEC_ID_FLAC)
        .with_extra_data(Box::from(&*block));
    Ok(StreamInfo {
        codec: Codec::symphonia(&params, spec)?,
        bits: (fields >> 36 & 31) as u32 + 1,
        frames: Some(fields & ((1 << 36) - 1)).filter(|&frames| frames > 0),
    })
}

/// The size of the frame that `bytes` start with: its checksum holds, and another frame follows.
fn frame_bytes(bytes: &[u8]) -> Option<usize> {
    let (mut checked, mut checksum) = (0, 0);
    let mut headers = memchr::memchr_iter(0xff, bytes)
        .skip(1)
        .filter(|&at| FrameHeader::parse(&bytes[at..]).is_some());
    headers.find(|&at| {
        checksum = frame_checksum(checksum, &bytes[std::mem::replace(&mut checked, at)..at]);
        checksum == 0
    })
}

/// The same for a last frame, after which comes nothing, a trailer or a scrap of a header.
fn last_frame_bytes(bytes: &[u8]) -> Option<usize> {
    let mut checksum = 0;
    (1..=bytes.len()).find(|&end| {
        checksum = frame_checksum(checksum, &bytes[end - 1..end]);
        let rest = &bytes[end..];
        let is_scrap =
            || rest.len() < MAX_HEADER_BYTES && rest.first().is_none_or(|&byte| byte == 0xff);
        checksum == 0 && (is_scrap() || TRAILERS.iter().any(|trailer| rest.starts_with(trailer)))
    })
}

impl FlacReader {
    /// The size of the frame that is next, if it is whole.
    fn next_frame_bytes(&mut self) -> Result<Option<usize>> {
        let mut window = 1 << 14;
        loop {
            let bytes = self.source.peek(window)?;
            let end = frame_bytes(bytes);
            if end.is_some() || bytes.len() < window || window >= MAX_FRAME_BYTES {
                return Ok(end.or_else(|| last_frame_bytes(bytes)));
            }
            window *= 4;
        }
    }

    /// How many audio frames the numbering shows between the last frame and this one.
    fn frames_before(&self, header: &FrameHeader) -> u64 {
        let start = |header: &FrameHeader, block: u64| {
            header.number * if header.counts_samples { 1 } else { block }
        };
        match &self.last {
            Some(last) => {
                start(header, last.frames).saturating_sub(start(last, last.frames) + last.frames)
            }
            // A stream that was saved from its middle states no length.
            None => self.info.frames.map_or(0, |_| start(header, header.frames)),
        }
    }

    /// Passes what is not a whole frame. Returns whether sound follows, in this file or a joined one.
    fn pass_stray_bytes(&mut self, timeline: &mut Timeline) -> Result<bool> {
        let next = self.source.peek(MAX_HEADER_BYTES)?;
        let is_tidy = next.is_empty() || TRAILERS.iter().any(|trailer| next.starts_with(trailer));
        let mut broken_frames = 0;
        let is_joined = loop {
            let bytes = self.source.peek(MAX_HEADER_BYTES)?;
            if bytes.is_empty() || bytes.starts_with(b"fLaC") {
                break !bytes.is_empty();
            } else if let Some(size) = id3::tag_bytes(bytes) {
                self.source.skip(size)?;
            } else if FrameHeader::parse(bytes).is_none() {
                self.source.consume(1);
            } else if self.next_frame_bytes()?.is_some() {
                self.has_skipped = true;
                return Ok(true);
            } else if broken_frames == MAX_BROKEN_FRAMES {
                return Err(Error::malformed("its frames are unreadable"));
            } else {
                broken_frames += 1;
                self.source.consume(1);
            }
        };
        let warning = match (
            self.info.frames.map(|promised| self.decoded < promised),
            is_tidy,
        ) {
            (Some(true), false) => return Err(Error::malformed(TRUNCATED)),
            (Some(true), true) => Some(CUT_ON_A_FRAME),
            (None, false) => Some(ENDS_UNTIDILY),
            _ => None,
        };
        timeline.warning = timeline.warning.take().or(warning.map(str::to_owned));
        if is_joined {
            let info = read_metadata(&mut self.source, &mut Tags::default())?;
            if info.codec.spec != self.info.codec.spec {
                return Err(Error::malformed(CHANGES_FORMAT));
            }
            (self.info, self.decoded, self.last) = (info, 0, None);
        }
        Ok(is_joined)
    }
}

impl Packets for FlacReader {
    fn advance(&mut self, timeline: &mut Timeline) -> Result<bool> {
        let header = FrameHeader::parse(self.source.peek(MAX_HEADER_BYTES)?);
        let size = if header.is_some() {
            self.next_frame_bytes()?
        } else {
            None
        };
        let (Some(header), Some(size)) = (header, size) else {
            return self.pass_stray_bytes(timeline);
        };
        let spec = self.info.codec.spec;
        if ![0, spec.rate].contains(&header.rate) || header.channels != spec.channels {
            return Err(Error::unsupported(CHANGES_FORMAT));
        }
        // With no bytes passed over, a jump in the numbers is where pieces were spliced.
        if std::mem::take(&mut self.has_skipped)
            && let missing @ 1.. = self.frames_before(&header)
        {
            return Err(Error::Malformed(format!(
                "{:.2} s of audio is unreadable",
                spec.seconds(missing)
            )));
        }
        self.info
            .codec
            .decode(self.source.peek(size)?, &mut self.samples)?;
        self.source.consume(size);
        timeline.push(&self.samples);
        self.decoded += header.frames;
        self.last = Some(header);
        Ok(true)
    }
}
