//! What ffprobe finds in a file.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::process::{command, input, output, require};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::format::{Container, Holds};
use crate::stream::Company;

/// The version of libavformat in ffmpeg 6.1, the first that knows the depth of PCM in MP4.
const KNOWS_PCM_IN_MP4: (u64, u64) = (60, 16);

/// Up to this score, ffmpeg has only guessed at the format.
const GUESS_SCORE: u64 = 25;

const LOSSLESS: [&str; 11] = [
    "alac", "ape", "flac", "mlp", "mp4als", "s302m", "shorten", "tak", "truehd", "tta", "wavpack",
];

#[derive(Clone)]
pub struct Media {
    pub path: PathBuf,
    pub(super) format: Value,
    pub(super) streams: Vec<Value>,
    /// The place in `streams` of the audio that is cleaned.
    pub(super) chosen: usize,
    pub(super) knows_pcm_in_mp4: bool,
}

impl Media {
    /// `track` counts the audio streams from 0.
    pub fn probe(path: &Path, track: usize) -> Result<Self> {
        require()?;
        let entries = "format:stream:library_version=name,major,minor";
        let answer = output(
            command("ffprobe")
                .args(["-of", "json", "-show_entries", entries])
                .args(input(path)),
        )
        .map_err(|cause| {
            Error::Malformed(format!("is damaged, or not audio or video ({cause})"))
        })?;
        let mut found: Value = serde_json::from_str(&String::from_utf8_lossy(&answer))
            .map_err(|error| Error::Ffmpeg(format!("cannot read ffprobe's answer: {error}")))?;
        let streams = found["streams"].as_array().cloned().unwrap_or_default();
        let audio: Vec<_> = (0..streams.len())
            .filter(|&index| is_audio(&streams[index]))
            .collect();
        let chosen = *audio
            .get(track)
            .ok_or_else(|| Error::no_such_track(track, audio.len()))?;
        let mut libraries = found["library_versions"].as_array().into_iter().flatten();
        let version = libraries.find(|library| library["name"] == "libavformat");
        let version =
            version.and_then(|library| library["major"].as_u64().zip(library["minor"].as_u64()));
        Ok(Self {
            path: path.to_owned(),
            knows_pcm_in_mp4: version >= Some(KNOWS_PCM_IN_MP4),
            format: found["format"].take(),
            streams,
            chosen,
        })
    }

    /// Whether ffmpeg recognised the format, where it may take any bytes for some kinds of audio.
    pub fn is_certain(&self) -> bool {
        self.format["probe_score"].as_u64() > Some(GUESS_SCORE)
    }

    pub fn company(&self) -> Company {
        Company {
            other_tracks: self
                .streams
                .iter()
                .filter(|stream| is_audio(stream))
                .count()
                - 1,
            has_picture: self.streams.iter().any(is_picture),
            has_unknown_tracks: false,
        }
    }

    /// The places of the streams that a copy in `container` takes over untouched.
    pub fn copied(&self, container: Container) -> Vec<usize> {
        let others = (0..self.streams.len()).filter(|&index| index != self.chosen);
        others
            .filter(|&index| self.can_copy(&self.streams[index], container))
            .collect()
    }

    /// Whether a copy in `container` has streams that the audio must keep time with.
    pub fn keeps_company(&self, container: Container) -> bool {
        self.copied(container)
            .iter()
            .any(|&index| !is_cover(&self.streams[index]))
    }

    /// A warning, if a video's copy in `container` would lack some of its streams.
    pub fn left_out_of(&self, container: Container) -> Option<String> {
        let lost = |stream: &&Value| {
            !self.can_copy(stream, container) && !is_cover(stream) && !is_rewritten(stream)
        };
        let count = self.streams.iter().filter(lost).count();
        (container.holds == Holds::Video && count > 0 && self.streams.len() > 1)
            .then(|| format!("ffmpeg cannot copy {count} of its data streams or attachments"))
    }

    fn can_copy(&self, stream: &Value, container: Container) -> bool {
        let holds_video = container.holds == Holds::Video;
        let like_for_like = holds_video && self.is_in(container.muxer);
        match stream["codec_type"].as_str() {
            // Ogg and Matroska hold covers too, but not as streams.
            _ if is_cover(stream) => {
                matches!(container.muxer, "mp3" | "ipod" | "mp4" | "aiff")
                    || like_for_like && container.muxer == "mov"
            }
            // A broadcast may list streams that carry nothing.
            Some("audio") => {
                is_audio(stream)
                    && (holds_video
                        || container.holds == Holds::Tracks && !self.company().has_picture)
            }
            Some("video") => holds_video && stream["width"] != 0,
            Some("subtitle") => holds_video,
            Some("attachment") => like_for_like,
            _ => like_for_like && !codec(stream).is_empty() && !is_rewritten(stream),
        }
    }

    /// The cover pictures, as image files.
    pub(super) fn covers(&self) -> Result<Vec<Box<[u8]>>> {
        let extract = |index: usize| {
            let mut command = command("ffmpeg");
            command
                .args(input(&self.path))
                .args(["-map", &format!("0:{index}")]);
            output(command.args(["-c", "copy", "-frames:v", "1", "-f", "image2pipe", "pipe:1"]))
                .map(Box::from)
        };
        (0..self.streams.len())
            .filter(|&index| is_cover(&self.streams[index]))
            .map(extract)
            .collect()
    }

    pub(super) fn audio(&self) -> &Value {
        &self.streams[self.chosen]
    }

    /// The names and values of the file's tags, and then of the audio's.
    pub(super) fn tags(&self) -> impl Iterator<Item = (&str, &str)> {
        let tags = [&self.format, self.audio()]
            .into_iter()
            .filter_map(|part| part["tags"].as_object());
        tags.flatten()
            .filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    /// How the audio's samples are stored, or `None` if it is lossy.
    pub(super) fn encoding(&self) -> Option<Encoding> {
        let audio = self.audio();
        let name = codec(audio);
        let is_lossless = name.starts_with("pcm_")
            || name.ends_with("lossless")
            || LOSSLESS.contains(&name)
            || audio["profile"] == "DTS-HD MA";
        let bits = |field| number(&audio[field]).filter(|&bits| bits >= 8.0);
        let stored = audio["sample_fmt"].as_str().unwrap_or_default();
        is_lossless.then(|| match name {
            _ if stored.starts_with("flt") || stored.starts_with("dbl") => Encoding::F32,
            "pcm_alaw" => Encoding::Alaw,
            "pcm_mulaw" => Encoding::Mulaw,
            _ => {
                let held = if stored.starts_with("s32") {
                    24.0
                } else {
                    16.0
                };
                Encoding::for_bits(
                    bits("bits_per_raw_sample")
                        .or(bits("bits_per_sample"))
                        .unwrap_or(held) as u32,
                )
            }
        })
    }

    /// The decoders whose log lines say nothing about the sound. ffmpeg decodes a few pictures as
    /// it opens a file, and grumbles if that starts between key frames.
    pub(super) fn other_decoders(&self) -> Vec<String> {
        let pictures = self
            .streams
            .iter()
            .filter(|stream| stream["codec_type"] == "video");
        pictures
            .map(codec)
            .chain(["NULL"])
            .map(str::to_owned)
            .collect()
    }

    pub(super) fn is_in(&self, muxer: &str) -> bool {
        let family = if muxer == "ipod" { "m4a" } else { muxer };
        let names = self.format["format_name"].as_str().unwrap_or_default();
        names.split(',').any(|name| name == family)
    }
}

pub fn codec(stream: &Value) -> &str {
    stream["codec_name"].as_str().unwrap_or_default()
}

fn is_audio(stream: &Value) -> bool {
    stream["codec_type"] == "audio" && stream["channels"] != 0
}

pub fn is_picture(stream: &Value) -> bool {
    stream["codec_type"] == "video" && !is_cover(stream)
}

/// Chapter and timecode tracks, which ffmpeg writes anew from what they say.
fn is_rewritten(stream: &Value) -> bool {
    stream["codec_type"] == "data"
        && matches!(stream["codec_tag_string"].as_str(), Some("text" | "tmcd"))
}

fn is_cover(stream: &Value) -> bool {
    stream["disposition"]["attached_pic"] == 1
}

/// ffprobe writes most numbers as strings.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}
