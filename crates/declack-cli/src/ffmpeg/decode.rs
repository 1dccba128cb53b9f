//! Reads a file's audio through ffmpeg.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::Value;

use super::probe::{codec, number};
use super::{Media, Running, command, input};
use crate::audio::{Decoder, Encoding, Length, Opened, Spec, Tags, wav};

/// The tags that are passed on, by ffmpeg's names, which Vorbis comments share.
const TAGS: [&str; 8] = [
    "title",
    "artist",
    "album",
    "comment",
    "date",
    "genre",
    "copyright",
    "composer",
];

struct Decoding {
    samples: Box<dyn Decoder>,
    ffmpeg: Running,
}

/// With `in_sync`, the audio starts when the file does, and gaps in it are filled with silence.
pub fn decode(media: &Media, in_sync: bool) -> Result<Opened> {
    let audio = media.audio();
    let field = |name| number(&audio[name]).unwrap_or(0.0);
    let rate = Spec::new(field("sample_rate") as u32, field("channels") as usize, 0)?.rate;

    let mut command = command("ffmpeg");
    if let Some(decoder) = big_endian_decoder(media) {
        command.args(["-c:a", &decoder]);
    }
    command
        .args(["-nostdin", "-xerror"])
        .args(input(&media.path))
        .args(["-map", &format!("0:{}", media.chosen)]);
    if in_sync {
        let first = (media.start() * f64::from(rate)).round();
        // A gap of 30 ms is about where lips and sound are seen to part.
        let filter = format!("aresample=async=1:min_hard_comp=0.03:first_pts={first}");
        command.args(["-copyts", "-af", &filter]);
    }
    command
        .args([
            "-map_metadata",
            "-1",
            "-c:a",
            "pcm_f32le",
            "-f",
            "wav",
            "pipe:1",
        ])
        .stdout(Stdio::piped());
    let mut ffmpeg = Running::start(&mut command, Some(media))?;
    let pipe = ffmpeg.child.stdout.take().context("ffmpeg has no output")?;
    let opened = match wav::open_stream(pipe) {
        Ok(opened) => opened.ok().context("ffmpeg did not write PCM")?,
        Err(error) => return Err(ffmpeg.wait().err().unwrap_or(error)),
    };

    let mut tags = Tags::default();
    for (name, value) in [&media.format, audio]
        .into_iter()
        .filter_map(|part| part["tags"].as_object())
        .flatten()
    {
        if let Some(value) = value
            .as_str()
            .filter(|_| TAGS.contains(&&*name.to_lowercase()))
        {
            tags.add(&name.to_uppercase(), value, tags.fields.len());
        }
    }
    let seconds = number(&media.format["duration"]);
    Ok(Opened {
        spec: opened.spec,
        encoding: encoding(audio),
        length: seconds.map_or(Length::Unknown, |seconds| {
            Length::About((seconds * f64::from(rate)) as u64)
        }),
        tags,
        decoder: Box::new(Decoding {
            samples: opened.decoder,
            ffmpeg,
        }),
    })
}

/// ffmpeg 5 takes the samples of a big-endian WAV for little-endian, which makes them noise.
fn big_endian_decoder(media: &Media) -> Option<String> {
    let stem = codec(media.audio()).strip_suffix("le")?;
    let mut magic = [0; 4];
    File::open(&media.path).ok()?.read_exact(&mut magic).ok()?;
    (&magic == b"RIFX").then(|| format!("{stem}be"))
}

fn encoding(audio: &Value) -> Option<Encoding> {
    let bits = |name| number(&audio[name]).filter(|&bits| bits >= 8.0);
    match codec(audio) {
        name if name.starts_with("pcm_f") => Some(Encoding::F32),
        "pcm_alaw" => Some(Encoding::Alaw),
        "pcm_mulaw" => Some(Encoding::Mulaw),
        _ => bits("bits_per_raw_sample")
            .or(bits("bits_per_sample"))
            .map(|bits| Encoding::for_bits(bits as u32)),
    }
}

impl Decoder for Decoding {
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        self.samples.read(samples)?;
        if samples.is_empty() {
            self.ffmpeg.wait()
        } else {
            Ok(())
        }
    }
}
