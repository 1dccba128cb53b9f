//! Writes FLAC, and opens the empty FLAC files that Symphonia cannot.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use flac_codec::encode::{FlacChannelWriter, Options};
use flac_codec::metadata::{BlockList, Picture, PictureType};

use super::pcm::{PcmReader, quantise};
use super::{Encoder, Encoding, Length, Opened, Spec, Tags};

const MAX_CHANNELS: usize = 8;

/// Short blocks in few parts take less searching than the defaults, and pack speech as tightly.
const BLOCK_FRAMES: u16 = 2304;
const PARTITION_ORDER: u32 = 2;

pub struct FlacWriter<W: Write + Seek> {
    writer: FlacChannelWriter<W>,
    bits: u32,
    /// The encoder is slower at taking channels apart than we are.
    channels: Vec<Vec<i32>>,
}

/// `None` unless the file is a whole header that promises no audio, with nothing after it.
pub fn open_empty(path: &Path) -> Option<Opened> {
    let mut file = BufReader::new(File::open(path).ok()?);
    let blocks = BlockList::read(&mut file).ok()?;
    let info = blocks.streaminfo();
    let spec = Spec::new(info.sample_rate, info.channels.get().into(), 0).ok()?;
    let encoding = Encoding::for_bits(info.bits_per_sample.into());
    let empty =
        info.total_samples.is_none() && file.stream_position().ok()? == path.metadata().ok()?.len();
    empty.then(|| Opened {
        spec,
        encoding: Some(encoding),
        length: Length::Exactly(0),
        tags: Tags::default(),
        decoder: Box::new(PcmReader::new(io::empty(), spec, encoding)),
    })
}

/// The nearest thing to `encoding` that every FLAC player takes.
pub fn nearest(encoding: Encoding) -> Encoding {
    match encoding.linear() {
        narrow @ (Encoding::U8 | Encoding::S16) => narrow,
        _ => Encoding::S24,
    }
}

impl<W: Write + Seek> FlacWriter<W> {
    pub fn new(sink: W, spec: Spec, encoding: Encoding, tags: &Tags) -> Result<Self> {
        let Spec { rate, channels, .. } = spec;
        ensure!(
            channels <= MAX_CHANNELS,
            "FLAC holds up to {MAX_CHANNELS} channels, not {channels}; write WAV"
        );
        let mut options = Options::default()
            .block_size(BLOCK_FRAMES)?
            .max_partition_order(PARTITION_ORDER)?
            .fast_channel_correlation(true);
        for (name, value) in &tags.fields {
            options = options.tag(name, value);
        }
        for image in &tags.pictures {
            if let Ok(picture) = Picture::new(PictureType::FrontCover, "", &image[..]) {
                options = options.picture(picture);
            }
        }
        let bits = encoding.bytes() as u32 * 8;
        let writer = FlacChannelWriter::new(sink, options, rate, bits, channels as u8, None)?;
        Ok(Self {
            writer,
            bits,
            channels: vec![Vec::new(); channels],
        })
    }
}

impl<W: Write + Seek> Encoder for FlacWriter<W> {
    fn write(&mut self, samples: &[f32]) -> Result<()> {
        let (count, bits) = (self.channels.len(), self.bits);
        for (index, channel) in self.channels.iter_mut().enumerate() {
            channel.clear();
            channel.extend(
                samples
                    .chunks_exact(count)
                    .map(|frame| quantise(frame[index], bits)),
            );
        }
        Ok(self.writer.write(&self.channels)?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        match self.writer.finalize() {
            // The header that is already written makes a valid, empty file.
            Err(flac_codec::Error::NoSamples) => Ok(()),
            result => Ok(result?),
        }
    }
}
