//! Reads a file's audio through ffmpeg.

use std::fs::File;
use std::io::Read;

use super::probe::{Media, codec, is_picture, number};
use super::process::{Running, command, input, says};
use super::timing::{SLACK, Timing};
use crate::error::{Error, Result, TRUNCATED};
use crate::format::Container;
use crate::stream::{BLOCK_SAMPLES, Decoder, Length, Opened, Spec};
use crate::tags::Tags;
use crate::timeline::{MAX_GAP, MIN_GAP};
use crate::{clock, wav};

/// Beside a picture, sound is moved once it is this many seconds off: about where lips and sound
/// are seen to part.
const MAX_SYNC_ERROR: f64 = 0.03;

/// Delays each frame's timestamp to the end of the frame before, so that no sound is dropped.
const NEVER_EARLY: &str = "asetpts='st(0,max(PTS,ld(0))+NB_SAMPLES/SR/TB)-NB_SAMPLES/SR/TB'";

/// ffmpeg 8.0 logs this at the end of every Opus track in WebM.
const HARMLESS: &str = "Error parsing Opus packet header";

#[derive(Clone, Copy)]
pub enum Placement {
    /// For an output that holds the sound alone.
    Alone,
    /// On the timeline of the streams that a copy in this container keeps.
    Among(Container),
    /// What follows this many frames, which a built-in decoder has read.
    After(u64),
}

struct Decoding {
    samples: Box<dyn Decoder>,
    ffmpeg: Running,
    media: Media,
    timing: Timing,
    spec: Spec,
    /// Frames of silence still to be put first, and frames still to be dropped.
    lead: u64,
    surplus: u64,
    /// Frames that ffmpeg has delivered.
    decoded: u64,
    warning: Option<String>,
}

/// Gaps in the sound are filled with silence, and so is the time before a track that starts late.
pub fn decode(media: &Media, timing: Timing, placement: Placement) -> Result<Opened> {
    let field = |name| number(&media.audio()[name]).unwrap_or(0.0);
    Spec::new(field("sample_rate") as u32, field("channels") as usize, 0)?;
    if matches!(
        media.audio()["codec_tag_string"].as_str(),
        Some("ipcm" | "fpcm")
    ) && !media.knows_pcm_in_mp4
    {
        return Err(Error::NeedsFfmpeg(
            "holds PCM in MP4, which this ffmpeg would turn into noise; install ffmpeg 6.1 or later".to_owned(),
        ));
    }
    let (others, filter, lateness) = match placement {
        Placement::Among(_) if timing.restarts => {
            return Err(Error::malformed(
                "holds several recordings end to end; clean them one by one, or write the sound alone to WAV or FLAC",
            ));
        }
        Placement::Among(container) => {
            let others = media.copied(container);
            let lateness = media.lateness(&others)?;
            (
                others,
                format!("aresample=async=1:min_hard_comp={MAX_SYNC_ERROR}"),
                lateness,
            )
        }
        Placement::Alone | Placement::After(_) => {
            let pictures = Vec::from_iter(media.streams.iter().position(is_picture));
            let lateness = if media.streams.len() > 1 {
                media.lateness(&pictures)?
            } else {
                0.0
            };
            let filter = format!("{NEVER_EARLY},aresample=async=1:min_hard_comp={MIN_GAP}");
            (
                Vec::new(),
                filter,
                if lateness < MIN_GAP { 0.0 } else { lateness },
            )
        }
    };

    let mut command = command("ffmpeg");
    timing.configure(&mut command);
    command.args(
        big_endian_decoder(media)
            .iter()
            .flat_map(|decoder| ["-c:a", decoder]),
    );
    command
        .args(["-nostdin", "-guess_layout_max", "2"])
        .args(input(&media.path));
    command.args([
        "-map",
        &format!("0:{}", media.chosen),
        "-af",
        &filter,
        "-map_metadata",
        "-1",
    ]);
    command.args(["-c:a", "pcm_f32le", "-f", "wav", "pipe:1"]);
    media.read_along(&mut command, 0, &others);
    let (mut ffmpeg, _, pipe) = Running::start(&mut command)?;
    let opened = match wav::open_stream(pipe) {
        Ok(opened) => opened,
        Err(error) => return Err(ffmpeg.wait(&media.other_decoders()).err().unwrap_or(error)),
    };

    let mut tags = Tags::default();
    media
        .tags()
        .for_each(|(name, value)| tags.add_common(name, value));
    tags.pictures = media.covers().unwrap_or_default();
    let spec = opened.spec;
    let lateness = if lateness.abs() < MAX_GAP {
        lateness
    } else {
        0.0
    };
    let decoding = Decoding {
        samples: opened.decoder,
        ffmpeg,
        media: media.clone(),
        timing,
        spec,
        lead: spec.frames(lateness),
        surplus: if let Placement::After(frames) = placement {
            frames
        } else {
            spec.frames(-lateness)
        },
        decoded: 0,
        warning: None,
    };
    Ok(Opened {
        spec,
        encoding: media.encoding(),
        length: Length::About(spec.frames(timing.length + lateness)),
        tags,
        company: media.company(),
        decoder: Box::new(decoding),
    })
}

/// ffmpeg 5 takes the samples of a big-endian WAV for little-endian, which makes them noise.
fn big_endian_decoder(media: &Media) -> Option<String> {
    let stem = codec(media.audio()).strip_suffix("le")?;
    let mut magic = [0; 4];
    File::open(&media.path).ok()?.read_exact(&mut magic).ok()?;
    (&magic == b"RIFX").then(|| format!("{stem}be"))
}

impl Decoding {
    /// ffmpeg complains of much that costs no sound, so the timestamps decide.
    fn check(&mut self) -> Result<()> {
        let complaints = self.ffmpeg.wait(&self.media.other_decoders())?;
        let complaint = complaints
            .iter()
            .find(|line| !line.contains(HARMLESS))
            .map(|line| says(line));
        let seconds = self.spec.seconds(self.decoded);
        if seconds + SLACK < self.timing.length || self.decoded == 0 && complaint.is_some() {
            let length = clock::position(self.timing.length, 2);
            let cause = complaint.map_or(String::new(), |complaint| format!(" ({complaint})"));
            return Err(Error::Malformed(format!(
                "its packets go on to {length}, but cannot be decoded{cause}"
            )));
        }
        let Some(complaint) = complaint else {
            return Ok(());
        };
        if self
            .media
            .promised_length()
            .is_some_and(|promised| seconds + SLACK < promised)
        {
            return Err(Error::Malformed(format!("{TRUNCATED} ({complaint})")));
        }
        if let Some((at, length)) = self.media.first_hole()? {
            let at = clock::position(at, 2);
            return Err(Error::Damaged(format!(
                "damaged at {at}: {length:.2} s of audio is unreadable ({complaint})"
            )));
        }
        self.warning = Some(format!(
            "it is untidy, but no sound is known to be missing ({complaint})"
        ));
        Ok(())
    }
}

impl Decoder for Decoding {
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        let channels = self.spec.channels;
        let silence = self.lead.min((BLOCK_SAMPLES / channels) as u64);
        self.lead -= silence;
        samples.clear();
        samples.resize(silence as usize * channels, 0.0);
        while samples.is_empty() {
            self.samples.read(samples)?;
            if samples.is_empty() {
                return self.check();
            }
            let frames = (samples.len() / channels) as u64;
            let dropped = self.surplus.min(frames);
            self.decoded += frames;
            self.surplus -= dropped;
            samples.drain(..dropped as usize * channels);
        }
        Ok(())
    }

    fn warning(&self) -> Option<String> {
        self.warning.clone()
    }
}
