//! An audio file being written, in any format.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::ffmpeg::{Muxer, Sound};
use crate::flac::{self, FlacWriter};
use crate::format::Format;
use crate::input::Input;
use crate::stream::Encoder;
use crate::wav::PcmWriter;

/// FLAC's frames are small, so they are gathered into writes of this many bytes.
const FLAC_BUFFER_BYTES: usize = 1 << 16;

/// Where an output goes.
pub struct Destination<'a> {
    pub file: File,
    /// Whether a header can be filled in afterwards.
    pub can_rewind: bool,
    /// A name under which ffmpeg can write the file instead.
    pub path: Option<&'a Path>,
}

pub struct Output {
    /// How the samples are stored, or handed to ffmpeg.
    pub encoding: Encoding,
    /// Whether the file holds samples past full scale.
    pub is_float: bool,
    channels: usize,
    samples: u64,
    encoder: Box<dyn Encoder>,
}

impl Output {
    /// Starts a file like `input`, with samples as near to `encoding` as the format allows.
    /// [`Input::prepare_for`] comes first.
    pub fn start(
        destination: Destination,
        format: Format,
        encoding: Option<Encoding>,
        input: &Input,
    ) -> Result<Self> {
        let encoding = match (format, encoding) {
            (Format::Flac, Some(encoding)) => flac::nearest(encoding),
            (Format::Ffmpeg(_), Some(encoding)) => encoding.linear(),
            (Format::Ffmpeg(container), None) if !container.codec.starts_with("pcm") => {
                Encoding::F32
            }
            (_, encoding) => encoding.unwrap_or(Encoding::S16),
        };
        let (spec, tags) = (input.spec(), input.tags());
        let Destination {
            file,
            can_rewind,
            path,
        } = destination;
        let mut is_float = encoding.is_float();
        let encoder: Box<dyn Encoder> = match (format, path) {
            (Format::Raw, _) => Box::new(PcmWriter::raw(file, encoding)),
            (Format::Wav, _) => {
                let writer = PcmWriter::wav(file, spec, encoding, tags, input.exact_frames())?;
                Box::new(if can_rewind {
                    writer.rewinding()
                } else {
                    writer
                })
            }
            (Format::Flac, _) if can_rewind => Box::new(FlacWriter::new(
                BufWriter::with_capacity(FLAC_BUFFER_BYTES, file),
                spec,
                encoding,
                tags,
            )?),
            (Format::Ffmpeg(container), Some(path)) => {
                let sound = Sound {
                    spec,
                    encoding,
                    likely_frames: input.likely_frames().unwrap_or(0),
                    tags,
                    original: input.media.as_ref(),
                    timing: input.timing.unwrap_or_default(),
                };
                let muxer = Muxer::start(path, container, sound)?;
                is_float = muxer.is_float;
                Box::new(muxer)
            }
            _ => {
                return Err(Error::unsupported(
                    "only WAV and raw samples can go to a pipe",
                ));
            }
        };
        Ok(Self {
            encoding,
            is_float,
            channels: spec.channels,
            samples: 0,
            encoder,
        })
    }

    /// Takes [`Input::wide_samples`] of the same encoding, so that each sample which comes back
    /// unchanged keeps the bits that `f32` has no room for.
    pub fn remember(&mut self, stored: &[u8]) {
        self.encoder.remember(stored);
    }

    pub fn write(&mut self, samples: &[f32]) -> Result<()> {
        self.samples += samples.len() as u64;
        self.encoder.write(samples)
    }

    /// Fails unless the file is as long as the input, which had `frames`.
    pub fn finish(self, frames: u64) -> Result<()> {
        let written = self.samples / self.channels as u64;
        if written != frames {
            return Err(Error::Malformed(format!(
                "{written} frames were written where {frames} were read"
            )));
        }
        self.encoder.finish()
    }
}
