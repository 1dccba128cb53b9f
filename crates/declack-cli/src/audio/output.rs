//! An audio file being written, in any format.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::flac::{self, FlacWriter};
use super::wav::PcmWriter;
use super::{Encoder, Encoding, Format, Input};
use crate::failure::in_output;
use crate::ffmpeg::{Media, Muxer};
use crate::pending::Pending;

pub struct Output<'a> {
    path: &'a Path,
    pub encoding: Encoding,
    encoder: Box<dyn Encoder + 'a>,
}

impl<'a> Output<'a> {
    /// Starts a file like `input`, with samples as near to `encoding` as the format allows.
    /// ffmpeg takes tags and other streams from `original`.
    pub fn start(
        path: &'a Path,
        pending: &'a mut Pending,
        format: Format,
        encoding: Option<Encoding>,
        input: &Input,
        original: Option<&Media>,
    ) -> Result<Self> {
        let encoding = match (format, encoding) {
            (Format::Flac, Some(encoding)) => flac::nearest(encoding),
            (Format::Ffmpeg(_), Some(encoding)) => encoding.linear(),
            (Format::Ffmpeg(container), None) if !container.codec.starts_with("pcm") => {
                Encoding::F32
            }
            (_, encoding) => encoding.unwrap_or(Encoding::S16),
        };
        let encoder = encoder(pending, format, encoding, input, original)
            .map_err(|error| in_output(path, error))?;
        Ok(Self {
            path,
            encoding,
            encoder,
        })
    }

    /// Keeps the bits of the block just read that the engine's `f32` has no room for, so that what
    /// it leaves alone stays exactly as it was.
    pub fn remember(&mut self, input: &Input) {
        if let Some(stored) = input
            .wide_samples()
            .filter(|_| input.encoding == Some(self.encoding))
        {
            self.encoder.remember(stored);
        }
    }

    pub fn write(&mut self, samples: &[f32]) -> Result<()> {
        self.encoder
            .write(samples)
            .map_err(|error| in_output(self.path, error))
    }

    pub fn finish(self) -> Result<()> {
        self.encoder
            .finish()
            .map_err(|error| in_output(self.path, error))
    }
}

fn encoder<'a>(
    pending: &'a mut Pending,
    format: Format,
    encoding: Encoding,
    input: &Input,
    original: Option<&Media>,
) -> Result<Box<dyn Encoder + 'a>> {
    const NO_PIPE: &str = "only WAV and raw samples can go to a pipe";
    let can_rewind = pending.can_rewind();
    Ok(match format {
        Format::Raw => Box::new(PcmWriter::raw(&mut pending.file, encoding)),
        Format::Wav => {
            let writer = PcmWriter::wav(
                &mut pending.file,
                input.spec,
                encoding,
                &input.tags,
                input.exact_frames(),
            )?;
            Box::new(if can_rewind {
                writer.rewinding()
            } else {
                writer
            })
        }
        Format::Flac => {
            ensure!(can_rewind, NO_PIPE);
            Box::new(FlacWriter::new(
                &mut pending.file,
                input.spec,
                encoding,
                &input.tags,
            )?)
        }
        Format::Ffmpeg(container) => {
            let path = pending.temporary_path().context(NO_PIPE)?;
            Box::new(Muxer::start(path, container, encoding, input, original)?)
        }
    })
}
