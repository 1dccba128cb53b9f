//! Writes FLAC. General encoders take longer over a recording than cleaning it does, so this one
//! fits a single predictor to each block and searches no further.

use std::io::{Seek, SeekFrom, Write};

use fearless_simd::{Level, dispatch};
use symphonia::core::checksum::Md5;
use symphonia::core::io::Monitor;

use super::bits::BitWriter;
use super::subframe::SubframeCoder;
use super::{
    COMMENTS, DEPTHS, LAST_BLOCK, PADDING, PICTURE, RATES, SPEAKERS_FIELD, STREAM_INFO,
    frame_checksum, header_checksum,
};
use crate::encoding::{Encoding, quantise};
use crate::error::{Error, Result};
use crate::stream::{Encoder, Spec};
use crate::tags::{Tags, picture_block};

const MAX_CHANNELS: usize = 8;

/// Short enough to follow speech, and a size that a frame's header can name.
const BLOCK_FRAMES: usize = 2304;
const BLOCK_CODE: u64 = 4;
/// For the last block, whose size follows in 16 bits.
const OTHER_BLOCK_CODE: u64 = 7;

/// Room for a tagger to add to the comments without rewriting the file, in bytes.
const PADDING_BYTES: usize = 4096;
const MAX_BLOCK_BYTES: usize = (1 << 24) - 1;

pub struct FlacWriter<W> {
    sink: W,
    spec: Spec,
    encoding: Encoding,
    /// Samples that do not fill a block yet.
    waiting: Vec<f32>,
    /// Left, right, side and mid for stereo; otherwise each channel.
    planes: Vec<Vec<i32>>,
    coder: SubframeCoder,
    bytes: Vec<u8>,
    md5: Md5,
    frames: u64,
    /// The sizes of the smallest and the largest frame, in bytes.
    extremes: Option<(usize, usize)>,
}

/// The nearest thing to `encoding` that every FLAC player takes.
pub fn nearest(encoding: Encoding) -> Encoding {
    match encoding.linear() {
        narrow @ (Encoding::U8 | Encoding::S16) => narrow,
        _ => Encoding::S24,
    }
}

fn comments(spec: Spec, tags: &Tags) -> Vec<u8> {
    let is_unusual = spec.channels > 2 && spec.speakers != spec.usual_speakers();
    let speakers = is_unusual.then(|| format!("{SPEAKERS_FIELD}={:#06x}", spec.speakers));
    let fields: Vec<_> = tags
        .fields
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .chain(speakers)
        .collect();
    let counted = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let mut block = counted("declack");
    block.extend((fields.len() as u32).to_le_bytes());
    block.extend(fields.iter().flat_map(|field| counted(field)));
    block
}

impl<W: Write + Seek> FlacWriter<W> {
    pub fn new(sink: W, spec: Spec, encoding: Encoding, tags: &Tags) -> Result<Self> {
        if spec.channels > MAX_CHANNELS {
            return Err(Error::OverLimit(format!(
                "FLAC holds up to {MAX_CHANNELS} channels, not {}; write WAV",
                spec.channels
            )));
        }
        let mut writer = Self {
            sink,
            spec,
            encoding,
            waiting: Vec::new(),
            planes: vec![Vec::new(); if spec.channels == 2 { 4 } else { spec.channels }],
            coder: SubframeCoder::default(),
            bytes: Vec::new(),
            md5: Md5::default(),
            frames: 0,
            extremes: None,
        };
        let pictures = tags
            .pictures
            .iter()
            .map(|image| (PICTURE, picture_block(image)));
        let blocks = [
            (STREAM_INFO, writer.stream_info()),
            (COMMENTS, comments(spec, tags)),
        ]
        .into_iter()
        .chain(pictures);
        writer.sink.write_all(b"fLaC")?;
        for (kind, body) in blocks.chain([(PADDING | LAST_BLOCK, vec![0; PADDING_BYTES])]) {
            if body.len() > MAX_BLOCK_BYTES {
                return Err(Error::OverLimit(
                    "FLAC holds tags and pictures of up to 16 MB; write WAV".to_owned(),
                ));
            }
            writer
                .sink
                .write_all(&(u32::from(kind) << 24 | body.len() as u32).to_be_bytes())?;
            writer.sink.write_all(&body)?;
        }
        Ok(writer)
    }

    fn bits(&self) -> u32 {
        self.encoding.bytes() as u32 * 8
    }

    fn stream_info(&self) -> Vec<u8> {
        let (least, most) = self.extremes.unwrap_or_default();
        // A length that its field cannot hold is given as unknown.
        let frames = if self.frames < 1 << 36 {
            self.frames
        } else {
            0
        };
        let mut bytes = [0; 32];
        let mut out = BitWriter::new(&mut bytes);
        for (value, count) in [
            (BLOCK_FRAMES as u64, 16),
            (BLOCK_FRAMES as u64, 16),
            (least as u64, 24),
            (most as u64, 24),
            (self.spec.rate.into(), 20),
            (self.spec.channels as u64 - 1, 3),
            ((self.bits() - 1).into(), 5),
            (frames, 36),
        ] {
            out.put(value, count);
        }
        [out.align(), &self.md5.md5()].concat()
    }

    fn write_frame(&mut self, samples: &[f32]) -> Result<()> {
        let size = dispatch!(Level::new(), _simd => self.code_frame(samples));
        self.sink.write_all(&self.bytes[..size])?;
        self.frames += (samples.len() / self.spec.channels) as u64;
        let (least, most) = self.extremes.unwrap_or((size, size));
        self.extremes = Some((least.min(size), most.max(size)));
        Ok(())
    }

    /// Leaves the frame in `bytes`, and returns its size.
    #[inline(always)]
    fn code_frame(&mut self, samples: &[f32]) -> usize {
        self.encoding.encode(samples, &mut self.bytes);
        if self.encoding == Encoding::U8 {
            // The checksum is of signed samples.
            self.bytes.iter_mut().for_each(|byte| *byte ^= 0x80);
        }
        self.md5.process_buf_bytes(&self.bytes);

        let (channels, bits) = (self.spec.channels, self.bits());
        let (mut layout, mut order) = (channels as u64 - 1, Vec::from_iter(0..channels));
        match channels {
            1 => split(samples, 1, bits, &mut self.planes),
            2 => {
                split(samples, 2, bits, &mut self.planes);
                (layout, [order[0], order[1]]) = choose_pair(&mut self.planes);
            }
            _ => split(samples, channels, bits, &mut self.planes),
        }
        self.bytes
            .resize(samples.len() * (self.encoding.bytes() + 1) + 128, 0);
        let mut out = BitWriter::new(&mut self.bytes);
        let number = self.frames / BLOCK_FRAMES as u64;
        write_header(
            &mut out,
            self.spec.rate,
            samples.len() / channels,
            layout,
            bits,
            number,
        );
        for plane in order {
            let is_side = channels == 2 && plane == SIDE;
            self.coder
                .write(&mut self.planes[plane], bits + u32::from(is_side), &mut out);
        }
        let checksum = frame_checksum(0, out.align());
        out.put(checksum.into(), 16);
        out.align().len()
    }
}

#[inline(always)]
fn write_header(
    out: &mut BitWriter,
    rate: u32,
    frames: usize,
    layout: u64,
    bits: u32,
    number: u64,
) {
    let code_of =
        |table: &[u32], value| table.iter().position(|&known| known == value).unwrap_or(0) as u64;
    out.put(0xfff8, 16);
    out.put(
        if frames == BLOCK_FRAMES {
            BLOCK_CODE
        } else {
            OTHER_BLOCK_CODE
        },
        4,
    );
    out.put(code_of(&RATES, rate), 4);
    out.put(layout, 4);
    out.put(code_of(&DEPTHS, bits) << 1, 4);
    // The frame's number is coded as UTF-8 codes a character.
    let more = if number < 0x80 {
        0
    } else {
        (number.ilog2() - 1) / 5
    };
    let lead = if more == 0 { 0 } else { 0xff80 >> more & 0xff };
    out.put(lead | number >> (6 * more), 8);
    for part in (0..more).rev() {
        out.put(0x80 | number >> (6 * part) & 0x3f, 8);
    }
    if frames != BLOCK_FRAMES {
        out.put(frames as u64 - 1, 16);
    }
    let checksum = header_checksum(out.align());
    out.put(checksum.into(), 8);
}

/// Fills the first planes with the channels. It vectorises where `channels` is a constant.
#[inline(always)]
fn split(samples: &[f32], channels: usize, bits: u32, planes: &mut [Vec<i32>]) {
    for (channel, plane) in planes[..channels].iter_mut().enumerate() {
        plane.resize(samples.len() / channels, 0);
        for (value, frame) in plane.iter_mut().zip(samples.chunks_exact(channels)) {
            *value = quantise(frame[channel], bits);
        }
    }
}

// The planes of stereo.
const LEFT: usize = 0;
const RIGHT: usize = 1;
const SIDE: usize = 2;
const MID: usize = 3;

/// Works out side and mid. Returns the code of the pair that should pack best, and its planes.
#[inline(always)]
fn choose_pair(planes: &mut [Vec<i32>]) -> (u64, [usize; 2]) {
    const PAIRS: [(u64, [usize; 2]); 4] = [
        (1, [LEFT, RIGHT]),
        (8, [LEFT, SIDE]),
        (9, [SIDE, RIGHT]),
        (10, [MID, SIDE]),
    ];
    let [left, right, side, mid] = planes else {
        unreachable!("stereo has four planes")
    };
    side.resize(left.len(), 0);
    mid.resize(left.len(), 0);
    for ((side, mid), (left, right)) in side.iter_mut().zip(mid).zip(left.iter().zip(right.iter()))
    {
        (*side, *mid) = (left - right, (left + right) >> 1);
    }
    // The second difference stands in for the prediction error, whose logarithm gives the bits.
    let mut roughness = [1; 4];
    for (roughness, plane) in roughness.iter_mut().zip(planes.iter()) {
        for three in plane.windows(3) {
            *roughness += u64::from((three[0] - 2 * three[1] + three[2]).unsigned_abs());
        }
    }
    let cost = |&(_, [first, second]): &(u64, [usize; 2])| {
        u128::from(roughness[first]) * u128::from(roughness[second])
    };
    PAIRS.into_iter().min_by_key(cost).unwrap_or(PAIRS[0])
}

impl<W: Write + Seek + Send> Encoder for FlacWriter<W> {
    fn write(&mut self, samples: &[f32]) -> Result<()> {
        let block = BLOCK_FRAMES * self.spec.channels;
        let mut waiting = std::mem::take(&mut self.waiting);
        let (topping, rest) = samples.split_at(samples.len().min(block - waiting.len()));
        waiting.extend(topping);
        if waiting.len() == block {
            self.write_frame(&waiting)?;
            let mut blocks = rest.chunks_exact(block);
            blocks.try_for_each(|block| self.write_frame(block))?;
            waiting.clear();
            waiting.extend(blocks.remainder());
        }
        self.waiting = waiting;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let last = std::mem::take(&mut self.waiting);
        if !last.is_empty() {
            self.write_frame(&last)?;
        }
        let info = self.stream_info();
        self.sink.seek(SeekFrom::Start(8))?;
        self.sink.write_all(&info)?;
        Ok(self.sink.flush()?)
    }
}
