//! Has ffmpeg encode the cleaned audio, and put it among the input's other streams.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command};

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::{NamedTempFile, TempPath};

use super::encoding;
use super::probe::Media;
use super::process::{Running, command, input, says, url};
use super::subwoofer::SubwooferWatch;
use super::timing::{SLACK, Timing, written_length};
use crate::clock;
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::format::Container;
use crate::stream::{Encoder, Spec};
use crate::tags::{Tags, image_type, is_stale, picture_block};
use crate::wav::PcmWriter;

/// How ffmpeg says that a format cannot hold a stream's codec.
const CANNOT_HOLD: [&str; 4] = [
    "not currently supported in container",
    "supported for WebM",
    "Subtitle codec",
    "Unsupported codec id",
];

/// How ffmpeg 5 says that it could not finish the file, before it exits with 0.
const UNFINISHED: [&str; 2] = ["Error writing trailer", "Error closing file"];

/// The most audio in an AIFF file, whose sizes have 32 bits. The rest is room for tags.
const MAX_AIFF_BYTES: u64 = (1 << 32) - (1 << 25);

/// The tags that ffmpeg's MP4 muxer writes anew, or keeps without being told to.
const USUAL_MP4_TAGS: [&str; 16] = [
    "major_brand",
    "minor_version",
    "compatible_brands",
    "encoder",
    "creation_time",
    "location",
    "location-eng",
    "title",
    "artist",
    "album",
    "album_artist",
    "comment",
    "description",
    "date",
    "genre",
    "copyright",
];

/// The audio that is to be written.
pub struct Sound<'a> {
    pub spec: Spec,
    /// How it is handed to ffmpeg, and the depth of PCM in the file.
    pub encoding: Encoding,
    pub likely_frames: u64,
    /// Used only without an `original`, as ffmpeg reads a file's tags itself.
    pub tags: &'a Tags,
    pub original: Option<&'a Media>,
    pub timing: Timing,
}

pub struct Muxer {
    // First, so that ffmpeg is ended before it sees its input close and finishes the file.
    ffmpeg: Running,
    pipe: Box<PcmWriter<ChildStdin>>,
    other_decoders: Vec<String>,
    path: PathBuf,
    /// The new audio's place among the file's audio tracks.
    track: usize,
    spec: Spec,
    frames: u64,
    max_frames: u64,
    subwoofer: Option<SubwooferWatch>,
    /// Whether the file holds samples past full scale.
    pub is_float: bool,
    _covers: Vec<TempPath>,
}

impl Muxer {
    pub fn start(path: &Path, container: Container, sound: Sound) -> Result<Self> {
        let Sound {
            encoding, original, ..
        } = sound;
        let encoder = encoding::encoder(container, encoding, original)?;
        let spec = encoding::labelled(sound.spec, &encoder)?;
        let max_frames = match container.muxer {
            "aiff" => MAX_AIFF_BYTES / (spec.channels * encoding.bytes()) as u64,
            _ => u64::MAX,
        };
        check_length(sound.likely_frames, max_frames)?;

        let mut command = command("ffmpeg");
        command.args(["-y", "-ignore_length", "1", "-f", "wav", "-i", "pipe:0"]);
        let (mut place, mut covers) = (0, Vec::new());
        if let Some(media) = original {
            sound.timing.configure(&mut command);
            if !media.is_in(container.muxer) {
                // AVI and MPEG-PS leave out timestamps that other formats need.
                command.args(["-fflags", "+genpts"]);
            }
            command
                .args(["-itsoffset", &(-media.preroll()).to_string()])
                .args(input(&media.path));
            covers = add_covers(&mut command, media, container)?;
            place = map_streams(&mut command, media, container);
            map_tags(&mut command, media, container, place);
            // AVI has no timestamps.
            if container.muxer != "avi" {
                leave_out(
                    &mut command,
                    place,
                    &sound
                        .timing
                        .pauses_between_clips(media, &media.copied(container))?,
                );
            }
        }
        command.args(encoding::options(&encoder, place, sound.spec, original));
        command.args(encoding::muxer_options(container, &encoder, original));
        command.args(["-f", container.muxer]).arg(url(path));
        let company = original.filter(|media| media.keeps_company(container));
        if let Some(media) = company {
            media.read_along(&mut command, 1, &[media.chosen]);
        }

        let (mut ffmpeg, pipe, _) = Running::start(&mut command)?;
        let other_decoders = original.map(Media::other_decoders).unwrap_or_default();
        let tags = if original.is_some() {
            &Tags::default()
        } else {
            sound.tags
        };
        let pipe = PcmWriter::wav(pipe, spec, encoding, tags, None)
            .map_err(|_| stopped(&mut ffmpeg, &other_decoders))?;
        let is_earlier_audio = |media: &Media, index: usize| {
            index < media.chosen && media.streams[index]["codec_type"] == "audio"
        };
        Ok(Self {
            ffmpeg,
            pipe: Box::new(pipe),
            other_decoders,
            path: path.to_owned(),
            track: company.map_or(0, |media| {
                media
                    .copied(container)
                    .into_iter()
                    .filter(|&index| is_earlier_audio(media, index))
                    .count()
            }),
            spec,
            frames: 0,
            max_frames,
            subwoofer: encoding::subwoofer(spec, &encoder)
                .map(|channel| SubwooferWatch::new(spec, channel)),
            is_float: encoder.starts_with("pcm_f") || encoder == "wavpack" && encoding.is_float(),
            _covers: covers,
        })
    }
}

fn check_length(frames: u64, max_frames: u64) -> Result<()> {
    if frames > max_frames {
        return Err(Error::OverLimit(
            "AIFF holds up to 4 GB, and this would be more; write WAV, CAF or FLAC".to_owned(),
        ));
    }
    Ok(())
}

/// Hands over the covers for the formats that hold them as tags or attachments, in files that must
/// outlive ffmpeg's start.
fn add_covers(command: &mut Command, media: &Media, container: Container) -> Result<Vec<TempPath>> {
    let save = |bytes: &[u8]| {
        let mut file = NamedTempFile::new()?;
        file.write_all(bytes).map(|()| file.into_temp_path())
    };
    let mut files = Vec::new();
    match container.muxer {
        "ogg" | "opus" => {
            // A picture is too long for a command line, and ffmpeg keeps one value of a tag.
            if let Some(image) = media.covers()?.first() {
                let text = BASE64_STANDARD.encode(picture_block(image));
                let file =
                    save(format!(";FFMETADATA1\nMETADATA_BLOCK_PICTURE={text}\n").as_bytes())?;
                command
                    .args(["-f", "ffmetadata"])
                    .args(input(&file))
                    .args(["-map_metadata:g", "2:g"]);
                files.push(file);
            }
        }
        "matroska" => {
            for (image, place) in media
                .covers()?
                .iter()
                .zip(media.copied(container).len() + 1..)
            {
                let (file, media_type) = (save(image)?, image_type(image));
                let number = if files.is_empty() {
                    String::new()
                } else {
                    files.len().to_string()
                };
                let name = format!(
                    "filename=cover{number}.{}",
                    media_type.trim_start_matches("image/")
                );
                let option = format!("-metadata:s:{place}");
                command.arg("-attach").arg(url(&file)).args([
                    &option,
                    &name,
                    &option,
                    &format!("mimetype={media_type}"),
                ]);
                files.push(file);
            }
        }
        _ => {}
    }
    Ok(files)
}

/// Copies what the container can take, in the same order, and returns the new audio's place.
fn map_streams(command: &mut Command, media: &Media, container: Container) -> usize {
    let mut sources = media.copied(container);
    let audio_place = sources.partition_point(|&source| source < media.chosen);
    sources.insert(audio_place, media.chosen);
    for (place, source) in sources.into_iter().enumerate() {
        let stream = if place == audio_place {
            "0:0".to_owned()
        } else {
            format!("1:{source}")
        };
        command.args([
            "-map",
            &stream,
            &format!("-map_metadata:s:{place}"),
            &format!("1:s:{source}"),
        ]);
    }
    command.args(["-c", "copy", "-map_chapters", "1"]);
    let flags = media.audio()["disposition"]
        .as_object()
        .into_iter()
        .flatten();
    let flags: Vec<_> = flags
        .filter(|(_, set)| **set == 1)
        .map(|(name, _)| name.as_str())
        .collect();
    if !flags.is_empty() {
        command.args([format!("-disposition:{audio_place}"), flags.join("+")]);
    }
    audio_place
}

/// Leaves a hole in the track for each pause, as the input has, in place of the silence in it.
fn leave_out(command: &mut Command, place: usize, pauses: &[Range<f64>]) {
    /// Seconds of the silence that stay at each end, for the error of the times.
    const MARGIN: f64 = 0.04;
    /// More would make the command line too long. They stay filled.
    const MAX_PAUSES: usize = 50;
    let inside =
        |pause: &Range<f64>| format!("between(t,{},{})", pause.start + MARGIN, pause.end - MARGIN);
    let tests: Vec<_> = pauses.iter().take(MAX_PAUSES).map(inside).collect();
    if !tests.is_empty() {
        command.args([
            format!("-filter:{place}"),
            format!("asetnsamples=64:p=0,aselect='not({})'", tests.join("+")),
        ]);
    }
}

fn map_tags(command: &mut Command, media: &Media, container: Container, place: usize) {
    // Ogg has its tags on the stream, where other formats have them on the file.
    let source = if media.is_in("ogg") {
        format!("1:s:{}", media.chosen)
    } else {
        "1:g".to_owned()
    };
    command.args(["-map_metadata:g", &source]);
    // An empty value removes a tag.
    for (name, _) in media.tags().filter(|(name, _)| is_stale(name)) {
        let empty = format!("{name}=");
        command.args(["-metadata", &empty, &format!("-metadata:s:{place}"), &empty]);
    }
    // A camera's own tags need QuickTime's keys, which music players do not read.
    let mut names = media.format["tags"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str());
    let has_own_tags = names.any(|name| !is_stale(name) && !USUAL_MP4_TAGS.contains(&name));
    let is_camera = media.is_in("mov") && (media.company().has_picture || container.muxer == "mov");
    if has_own_tags && is_camera && matches!(container.muxer, "mov" | "mp4" | "3gp" | "3g2") {
        command.args(["-movflags", "+use_metadata_tags"]);
        for name in &USUAL_MP4_TAGS[..3] {
            command.args(["-metadata", &format!("{name}=")]);
        }
    }
}

fn wait(ffmpeg: &mut Running, other_decoders: &[String]) -> Result<()> {
    let mentions =
        |line: &str, phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
    match ffmpeg.wait(other_decoders) {
        Ok(complaints) => complaints
            .iter()
            .find(|line| mentions(line, &UNFINISHED))
            .map_or(Ok(()), |line| Err(says(line))),
        Err(error) if mentions(&error.to_string(), &CANNOT_HOLD) => {
            Err(Error::Unsupported(format!(
                "cannot hold the input's picture, subtitles or other tracks, which are copied as they are; \
             keep the input's format ({error})"
            )))
        }
        Err(error) => Err(error),
    }
}

/// Why ffmpeg closed its input.
fn stopped(ffmpeg: &mut Running, other_decoders: &[String]) -> Error {
    let early = || Error::Ffmpeg("ffmpeg stopped before the end of the audio".to_owned());
    wait(ffmpeg, other_decoders).err().unwrap_or_else(early)
}

impl Encoder for Muxer {
    fn write(&mut self, samples: &[f32]) -> Result<()> {
        self.frames += (samples.len() / self.spec.channels) as u64;
        check_length(self.frames, self.max_frames)?;
        self.subwoofer
            .as_mut()
            .map_or(Ok(()), |watch| watch.check(samples))?;
        self.pipe
            .write(samples)
            .map_err(|_| stopped(&mut self.ffmpeg, &self.other_decoders))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.subwoofer
            .as_mut()
            .map_or(Ok(()), SubwooferWatch::judge)?;
        self.pipe
            .finish()
            .map_err(|_| stopped(&mut self.ffmpeg, &self.other_decoders))?;
        wait(&mut self.ffmpeg, &self.other_decoders)?;
        let cleaned = self.spec.seconds(self.frames);
        let (least, most) = written_length(&self.path, self.track)?.into_inner();
        if !(least - SLACK..most + SLACK).contains(&cleaned) {
            let [cleaned, written] = [cleaned, least].map(|seconds| clock::position(seconds, 2));
            return Err(Error::Ffmpeg(format!(
                "ffmpeg wrote {written} of sound where {cleaned} was cleaned"
            )));
        }
        Ok(())
    }
}
