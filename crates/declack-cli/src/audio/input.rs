//! Opens any recording, and sees to it that a damaged one is never taken for whole.

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};

use super::pcm::PcmReader;
use super::sniff::{self, Kind};
use super::{Decoder, Encoding, Format, Length, Opened, Spec, Tags, packets, wav};
use crate::failure::{Status, in_input};
use crate::ffmpeg::{self, Media};
use crate::{clock, stdio};

#[derive(Clone, Copy, Default)]
pub struct ReadOptions {
    /// The input is bare samples of this kind.
    pub raw: Option<(Spec, Encoding)>,
    /// Which audio track, counted from 0.
    pub track: usize,
    /// Damage ends the audio with a warning, not with an error.
    pub salvage: bool,
}

pub struct Input {
    path: PathBuf,
    pub spec: Spec,
    /// `None` for lossy audio.
    pub encoding: Option<Encoding>,
    pub tags: Tags,
    length: Length,
    decoder: Box<dyn Decoder>,
    pub frames_read: u64,
    salvage: bool,
    /// Where and how a salvaged file broke.
    pub damage: Option<String>,
}

/// A file's bytes from the start, though its head has been looked at.
pub enum Source {
    File(File),
    Pipe(io::Chain<Cursor<Vec<u8>>, File>),
}

/// Why a file that may be sound is left to ffmpeg.
pub struct Foreign(pub String);

impl Input {
    pub fn open(path: &Path, options: ReadOptions) -> Result<Self> {
        let (opened, shortfall) = open(path, options).map_err(|error| in_input(path, error))?;
        let Opened {
            spec,
            encoding,
            length,
            tags,
            decoder,
        } = opened;
        let (path, salvage) = (path.to_owned(), options.salvage);
        let input = Self {
            path,
            spec,
            encoding,
            tags,
            length,
            decoder,
            frames_read: 0,
            salvage,
            damage: shortfall,
        };
        match (length, &input.damage) {
            _ if salvage => Ok(input),
            (Length::CutShort { present, promised }, _) => {
                Err(input.refuse(input.cut_short(present, promised)))
            }
            (_, Some(shortfall)) => Err(input.refuse(shortfall.clone())),
            _ => Ok(input),
        }
    }

    /// Reads a video's sound on the picture's timeline instead, so that it can be put back in sync.
    pub fn in_sync(self, media: &Media) -> Result<Self> {
        let Opened {
            spec,
            encoding,
            length,
            decoder,
            ..
        } = ffmpeg::decode(media, true).map_err(|error| in_input(&self.path, error))?;
        Ok(Self {
            spec,
            encoding,
            length,
            decoder,
            ..self
        })
    }

    /// The number of frames, if that is certain before they are read.
    pub fn exact_frames(&self) -> Option<u64> {
        match self.length {
            Length::Exactly(frames) if !self.salvage => Some(frames),
            _ => None,
        }
    }

    pub fn likely_frames(&self) -> Option<u64> {
        match self.length {
            Length::Unknown => None,
            Length::About(frames) | Length::AtLeast(frames) | Length::Exactly(frames) => {
                Some(frames)
            }
            Length::CutShort { present, .. } => Some(present),
        }
    }

    pub fn seconds_read(&self) -> f64 {
        self.spec.seconds(self.frames_read)
    }

    /// Replaces `samples` with the next whole frames, and returns false at the end.
    pub fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let damage = match (self.decoder.read(samples), self.length) {
            (Ok(()), _) if !samples.is_empty() => {
                self.frames_read += (samples.len() / self.spec.channels) as u64;
                return Ok(true);
            }
            (
                Ok(()),
                Length::AtLeast(promised)
                | Length::Exactly(promised)
                | Length::CutShort { promised, .. },
            ) if self.frames_read < promised => self.cut_short(self.frames_read, promised),
            (Ok(()), _) => return Ok(false),
            (Err(error), _) => format!(
                "damaged at {}: {error:#}",
                clock::position(self.seconds_read(), 2)
            ),
        };
        if self.frames_read == 0 {
            return Err(in_input(&self.path, anyhow!(damage)));
        }
        if !self.salvage {
            return Err(self.refuse(damage));
        }
        self.damage = Some(damage);
        Ok(false)
    }

    /// The last block as it was stored, if `f32` cannot hold all of it.
    pub fn wide_samples(&self) -> Option<&[u8]> {
        self.decoder
            .stored()
            .filter(|_| matches!(self.encoding, Some(Encoding::S32 | Encoding::F64)))
    }

    /// What the user should know about a file that has been read to its end.
    pub fn warning(&self) -> Option<String> {
        let salvaged = self
            .damage
            .as_ref()
            .map(|damage| format!("{damage}; only the part before that was used"));
        salvaged.or_else(|| self.decoder.warning())
    }

    fn cut_short(&self, present: u64, promised: u64) -> String {
        let [present, promised] =
            [present, promised].map(|frames| clock::position(self.spec.seconds(frames), 2));
        format!("truncated: the audio ends at {present}, but its header promises {promised}")
    }

    fn refuse(&self, damage: String) -> anyhow::Error {
        in_input(
            &self.path,
            anyhow!("{damage} (--salvage uses the part before that)"),
        )
    }
}

/// Also says if the file is smaller than its container claims.
fn open(path: &Path, options: ReadOptions) -> Result<(Opened, Option<String>)> {
    let mut file = stdio::open(path)?;
    let about = file.metadata()?;
    ensure!(!about.is_dir(), "is a folder");
    ensure!(
        !file.is_terminal(),
        "is a terminal; pipe audio in, or name a file"
    );
    if let Some((spec, encoding)) = options.raw {
        ensure!(options.track == 0, no_such_track(options.track, 1));
        let frames = about.len() / (spec.channels * encoding.bytes()) as u64;
        let length = if about.is_file() {
            Length::About(frames)
        } else {
            Length::Unknown
        };
        let decoder = Box::new(PcmReader::new(file, spec, encoding));
        return Ok((
            Opened {
                spec,
                encoding: Some(encoding),
                length,
                tags: Tags::default(),
                decoder,
            },
            None,
        ));
    }

    let head = sniff::head(&file)?;
    let kind = sniff::kind(&head);
    let mut shortfall = None;
    let source = if about.is_file() {
        let stated = if kind == Kind::Mp4 {
            packets::mp4::overrun(&mut file)
        } else {
            sniff::stated_size(&head)
        };
        shortfall = stated.filter(|&stated| stated > about.len()).map(|stated| {
            format!(
                "truncated: it ends after {} of at least {stated} bytes",
                about.len()
            )
        });
        file.rewind()?;
        Source::File(file)
    } else {
        Source::Pipe(Cursor::new(head).chain(file))
    };
    let named = (about.is_file() && !stdio::is_dash(path)).then_some(path);
    let native = match kind {
        Kind::Empty => bail!("is empty"),
        Kind::Text => bail!("is text, not audio"),
        Kind::Profile => bail!("is a profile, not audio; pass it with --profile"),
        Kind::Wav if options.track > 0 => return Err(no_such_track(options.track, 1)),
        Kind::Wav => wav::open(source)?,
        Kind::Mp4 if shortfall.is_some() => Err(Foreign("can be read only by ffmpeg".to_owned())),
        Kind::Audio | Kind::Ogg | Kind::Mp4 | Kind::Matroska => {
            packets::open(source, kind, named, options.track)?
        }
        Kind::Unknown => Err(Foreign(
            "is not audio in a format that declack reads itself".to_owned(),
        )),
    };
    let opened = native.or_else(|Foreign(reason)| {
        let Some(path) = named else {
            bail!("{reason}; pipe in WAV, or describe bare samples with --raw and --rate");
        };
        match Media::probe(path, options.track) {
            Err(error) if Status::of(&error) == Status::NoFfmpeg => {
                Err(Status::NoFfmpeg.because(format_args!("{reason}, and {error}")))
            }
            media => ffmpeg::decode(&media?, false),
        }
    });
    match (opened, shortfall) {
        (Err(_), _) if Format::of(path) == Some(Format::Raw) => {
            bail!("has no header; describe its samples with --raw and --rate")
        }
        (Err(error), Some(shortfall)) => bail!("{shortfall}; what is left {error:#}"),
        (opened, shortfall) => Ok((opened?, shortfall)),
    }
}

pub fn no_such_track(wanted: usize, tracks: usize) -> anyhow::Error {
    match tracks {
        0 => anyhow!("has no sound: there is no audio track in it"),
        _ => anyhow!("has no audio track {}, only {tracks}", wanted + 1),
    }
}

impl Read for Source {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(bytes),
            Self::Pipe(pipe) => pipe.read(bytes),
        }
    }
}
