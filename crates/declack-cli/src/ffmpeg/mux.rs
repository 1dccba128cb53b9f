//! Has ffmpeg encode the cleaned audio, and put it among the input's other streams.

use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};

use anyhow::{Context, Result};

use super::probe::{codec, number};
use super::{Media, Running, command, input, url};
use crate::audio::wav::PcmWriter;
use crate::audio::{Container, Encoder, Encoding, Input, Tags};

/// Codecs that an output keeps from an input in the same container, besides PCM.
const KEPT_CODECS: [&str; 8] = [
    "aac", "ac3", "alac", "eac3", "flac", "mp3", "opus", "vorbis",
];

/// Bits a second for each channel. The lowest keeps a second encoding of speech from being
/// heard, and the highest is the most that Opus takes.
const BIT_RATES: (f64, f64) = (96_000.0, 256_000.0);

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

        let kept = original
            .filter(|media| media.is_in(container.muxer))
            .map(|media| codec(media.audio()));
        let kept = kept.filter(|name| {
            KEPT_CODECS.contains(name) || container.holds_video && name.starts_with("pcm_")
        });
        let encoder = encoder(kept.unwrap_or(container.codec), encoding);
        command.args([&format!("-c:{place}"), &encoder]);
        if encoder == "libvorbis" {
            // Vorbis refuses bit rates that do not suit the sample rate.
            command.args([&format!("-q:{place}"), "6"]);
        } else {
            let channels = audio.spec.channels as f64;
            let lossy = original.filter(|_| audio.encoding.is_none());
            let before = lossy
                .and_then(|media| number(&media.audio()["bit_rate"]))
                .unwrap_or(0.0);
            let rate = before.clamp(BIT_RATES.0 * channels, BIT_RATES.1 * channels);
            command.args([format!("-b:{place}"), rate.to_string()]);
        }
        command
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
        match PcmWriter::wav(pipe, audio.spec, encoding, tags, None) {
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

fn encoder(codec: &str, encoding: Encoding) -> String {
    match (codec, codec.strip_prefix("pcm_")) {
        // ffmpeg's own encoders of these names are experimental.
        ("opus" | "vorbis", _) => format!("lib{codec}"),
        (_, Some(order @ ("be" | "le"))) => match encoding {
            Encoding::U8 if order == "be" => "pcm_s8".to_owned(),
            Encoding::U8 => "pcm_s16le".to_owned(),
            Encoding::F32 | Encoding::F64 => format!("pcm_f{}{order}", encoding.bytes() * 8),
            _ => format!("pcm_s{}{order}", encoding.bytes() * 8),
        },
        _ => codec.to_owned(),
    }
}

/// Why ffmpeg closed its input.
fn stopped(ffmpeg: &mut Running) -> anyhow::Error {
    ffmpeg
        .wait()
        .err()
        .unwrap_or_else(|| anyhow::anyhow!("ffmpeg stopped before the end of the audio"))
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
        ffmpeg.wait()
    }
}
