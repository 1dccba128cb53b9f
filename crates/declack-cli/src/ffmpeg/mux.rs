//! Has ffmpeg encode the cleaned audio, and put it among the input's other streams.

use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};

use anyhow::{Context, Result, anyhow};

use super::{Media, Running, codec, command, input, url};
use crate::audio::wav::PcmWriter;
use crate::audio::{Container, Encoder, Encoding, Input, Tags};

/// How ffmpeg says that a format cannot hold a stream's codec.
const CANNOT_HOLD: [&str; 3] = [
    "not currently supported in container",
    "supported for WebM",
    "Subtitle codec",
];

pub struct Muxer {
    // First, so that ffmpeg is ended before it sees its input close and finishes the file.
    ffmpeg: Running,
    pipe: Box<PcmWriter<ChildStdin>>,
}

impl Muxer {
    pub fn start(
        path: &Path,
        container: Container,
        encoding: Encoding,
        audio: &Input,
        original: Option<&Media>,
    ) -> Result<Self> {
        let mut command = command("ffmpeg");
        let in_sync = original.filter(|media| container.holds_video && media.has_company());
        if let Some(media) = in_sync {
            command.args(["-copyts", "-itsoffset", &media.start().to_string()]);
        }
        command.args(["-y", "-ignore_length", "1", "-f", "wav", "-i", "pipe:0"]);
        let place = match original {
            Some(media) => map_streams(command.args(input(&media.path)), media, container),
            None => 0,
        };
        if let Some(media) = in_sync {
            command.args(["-output_ts_offset", &(-media.start()).to_string()]);
        }

        let encoder = codec::encoder(container, encoding, original);
        let (quality, value) = codec::quality(&encoder, audio, original);
        command
            .args([&format!("-c:{place}"), &encoder])
            .args([format!("-{quality}:{place}"), value.to_string()])
            .args(codec::muxer_options(container, &encoder, original))
            .args(["-f", container.muxer])
            .arg(url(path))
            .stdin(Stdio::piped());

        let mut ffmpeg = Running::start(&mut command, original)?;
        let pipe = ffmpeg.child.stdin.take().context("ffmpeg has no input")?;
        // ffmpeg reads a file's tags itself. A pipe's go with the samples.
        let tags = if original.is_some() {
            &Tags::default()
        } else {
            &audio.tags
        };
        match PcmWriter::wav(
            pipe,
            codec::labelled(audio.spec, &encoder),
            encoding,
            tags,
            None,
        ) {
            Ok(pipe) => Ok(Self {
                ffmpeg,
                pipe: Box::new(pipe),
            }),
            Err(_) => Err(stopped(&mut ffmpeg)),
        }
    }
}

/// Copies what the container can take, in the same order, and returns the new audio's place.
fn map_streams(command: &mut Command, media: &Media, container: Container) -> usize {
    let kept =
        |&index: &usize| index == media.chosen || media.can_copy(&media.streams[index], container);
    let sources: Vec<_> = (0..media.streams.len()).filter(kept).collect();
    for (place, &source) in sources.iter().enumerate() {
        command.args([
            "-map",
            &if source == media.chosen {
                "0:0".to_owned()
            } else {
                format!("1:{source}")
            },
        ]);
        command.args([format!("-map_metadata:s:{place}"), format!("1:s:{source}")]);
    }
    let place = sources.partition_point(|&source| source < media.chosen);
    // Ogg has its tags on the stream, where other formats have them on the file.
    let tags = if media.is_in("ogg") {
        format!("1:s:{}", media.chosen)
    } else {
        "1:g".to_owned()
    };
    command.args(["-c", "copy", "-map_chapters", "1", "-map_metadata:g", &tags]);
    let flags = media.audio()["disposition"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, set)| **set == 1);
    let flags: Vec<_> = flags.map(|(name, _)| name.as_str()).collect();
    if !flags.is_empty() {
        command.args([format!("-disposition:{place}"), flags.join("+")]);
    }
    place
}

fn wait(ffmpeg: &mut Running) -> Result<()> {
    ffmpeg.wait().map_err(|error| {
        let complaint = error.to_string();
        if !CANNOT_HOLD.iter().any(|words| complaint.contains(words)) {
            return error;
        }
        anyhow!(
            "cannot hold the input's picture, subtitles or other tracks, which are copied as they are; \
             keep the input's format ({complaint})"
        )
    })
}

/// Why ffmpeg closed its input.
fn stopped(ffmpeg: &mut Running) -> anyhow::Error {
    wait(ffmpeg)
        .err()
        .unwrap_or_else(|| anyhow!("ffmpeg stopped before the end of the audio"))
}

impl Encoder for Muxer {
    fn write(&mut self, samples: &[f32]) -> Result<()> {
        self.pipe
            .write(samples)
            .map_err(|_| stopped(&mut self.ffmpeg))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let Self { mut ffmpeg, pipe } = *self;
        pipe.finish().map_err(|_| stopped(&mut ffmpeg))?;
        wait(&mut ffmpeg)
    }
}
