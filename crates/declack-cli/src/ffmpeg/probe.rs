//! What ffprobe finds in a file.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{command, input, require, without_source};
use crate::audio::{Container, no_such_track};

pub struct Media {
    pub path: PathBuf,
    pub(super) format: Value,
    pub(super) streams: Vec<Value>,
    /// The place in `streams` of the audio that is cleaned.
    pub(super) chosen: usize,
}

impl Media {
    /// `track` counts the audio streams from 0.
    pub fn probe(path: &Path, track: usize) -> Result<Self> {
        require()?;
        let output = command("ffprobe")
            .args(["-of", "json", "-show_format", "-show_streams"])
            .args(input(path))
            .stdout(Stdio::piped())
            .output()
            .context("cannot run ffprobe")?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            let cause = without_source(log.lines().next().unwrap_or_default());
            bail!("is damaged, or not audio or video (ffmpeg says: {cause})");
        }
        let mut found: Value = serde_json::from_str(&String::from_utf8_lossy(&output.stdout))
            .context("cannot read ffprobe's answer")?;
        let streams = found["streams"].as_array().cloned().unwrap_or_default();
        let audio: Vec<_> = (0..streams.len())
            .filter(|&index| streams[index]["codec_type"] == "audio")
            .collect();
        let chosen = *audio
            .get(track)
            .ok_or_else(|| no_such_track(track, audio.len()))?;
        Ok(Self {
            path: path.to_owned(),
            format: found["format"].take(),
            streams,
            chosen,
        })
    }

    /// Whether the audio has to keep time with other streams.
    pub fn has_company(&self) -> bool {
        self.streams
            .iter()
            .filter(|stream| !is_cover(stream) && !is_rewritten(stream))
            .count()
            > 1
    }

    /// A warning, if a video's copy in `container` would lack some of its streams.
    pub fn left_out_of(&self, container: Container) -> Option<String> {
        let lost = |stream: &&Value| {
            !self.can_copy(stream, container) && !is_cover(stream) && !is_rewritten(stream)
        };
        let count = self.streams.iter().filter(lost).count();
        (container.holds_video && count > 0)
            .then(|| format!("ffmpeg cannot copy {count} of its data streams or attachments"))
    }

    pub(super) fn can_copy(&self, stream: &Value, container: Container) -> bool {
        let like_for_like = container.holds_video && self.is_in(container.muxer);
        match stream["codec_type"].as_str() {
            _ if is_cover(stream) => {
                like_for_like || matches!(container.muxer, "mp3" | "ipod" | "mp4")
            }
            Some("video" | "audio" | "subtitle") => container.holds_video,
            Some("attachment") => like_for_like,
            _ => like_for_like && !codec(stream).is_empty() && !is_rewritten(stream),
        }
    }

    pub(super) fn audio(&self) -> &Value {
        &self.streams[self.chosen]
    }

    /// The time at which the file starts, in seconds. Only an encoder's delay lies before zero.
    pub(super) fn start(&self) -> f64 {
        number(&self.format["start_time"]).unwrap_or(0.0).max(0.0)
    }

    pub(super) fn video_codecs(&self) -> impl Iterator<Item = &str> {
        self.streams
            .iter()
            .filter(|stream| stream["codec_type"] == "video")
            .map(codec)
    }

    pub(super) fn is_in(&self, muxer: &str) -> bool {
        let family = if muxer == "ipod" { "m4a" } else { muxer };
        self.format["format_name"]
            .as_str()
            .unwrap_or_default()
            .split(',')
            .any(|name| name == family)
    }
}

pub fn codec(stream: &Value) -> &str {
    stream["codec_name"].as_str().unwrap_or_default()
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
