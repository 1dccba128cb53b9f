//! Opens any recording, and sees to it that a damaged one is never taken for whole.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};

use crate::encoding::Encoding;
use crate::error::{CHANGES_FORMAT, ENDS_UNTIDILY, Error, JOINED, Result};
use crate::ffmpeg::{self, Media, Placement, Timing};
use crate::format::Format;
use crate::packets::{self, Wrapper, matroska, mp4};
use crate::pcm::Samples;
use crate::riff::MAX_KEPT_BYTES;
use crate::sniff::{self, HEAD_BYTES, Kind};
use crate::source::Source;
use crate::stream::{Company, Length, Opened, Spec};
use crate::tags::Tags;
use crate::{aiff, caf, clock, flac, id3, mp3, wav};

#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// The input is bare samples of this kind.
    pub raw: Option<(Spec, Encoding)>,
    /// Which audio track, counted from 0. Without one, the first is read.
    pub track: Option<usize>,
    /// Damage gives a warning, not an error, and what can be read is used.
    pub salvage: bool,
}

pub struct Input {
    /// A name under which ffmpeg can read the file too.
    path: Option<PathBuf>,
    options: ReadOptions,
    opened: Opened,
    /// What ffprobe says of the file, once it has been asked.
    pub(crate) media: Option<Media>,
    /// Known once ffmpeg decodes the file.
    pub(crate) timing: Option<Timing>,
    frames_read: u64,
    flaws: Flaws,
    /// Where and how a salvaged file broke.
    damage: Option<String>,
    warnings: Vec<String>,
}

/// What a container's sizes show before any sound is read, whoever decodes it.
#[derive(Default)]
struct Flaws {
    /// How the file falls short of the size that it states.
    shortfall: Option<String>,
    is_joined: bool,
    ends_untidily: bool,
}

impl Input {
    /// `path` is the file's name, unless it is standard input.
    pub fn open(file: File, path: Option<&Path>, options: ReadOptions) -> Result<Self> {
        let mut source = Source::new(file)?;
        let path = path.filter(|_| source.size.is_some() && options.raw.is_none());
        let track = options.track.unwrap_or(0);
        let mut flaws = Flaws::default();
        let built_in = match options.raw {
            Some((spec, encoding)) => {
                let samples = Samples {
                    present: source.remaining()?,
                    ..Samples::bare(spec, encoding)
                };
                only_track(track).map(|()| samples.open(source, Tags::default()))
            }
            None => open_built_in(source, track, &mut flaws),
        };
        let (mut media, mut timing) = (None, None);
        let mut through_ffmpeg = |path| {
            let media = media.insert(Media::probe(path, track)?);
            ffmpeg::decode(
                media,
                *timing.insert(Timing::scan(media)?),
                Placement::Alone,
            )
        };
        let has_ffmpeg = || ffmpeg::require().is_ok();
        let opened = match (built_in, path) {
            (Err(Error::Unsupported(reason)), Some(path)) => match ffmpeg::require() {
                Ok(()) => through_ffmpeg(path),
                Err(missing) => Err(Error::NeedsFfmpeg(format!("{reason}, and {missing}"))),
            },
            // A track that the built-in demuxer does not know may be sound, and would be miscounted.
            (Err(Error::NoSound | Error::NoSuchTrack { .. }), Some(path)) if has_ffmpeg() => {
                through_ffmpeg(path)
            }
            (Ok(opened), Some(path)) if is_miscounted(opened.company, path) => through_ffmpeg(path),
            (opened, _) => opened,
        };
        let opened = opened.map_err(|error| match &flaws.shortfall {
            Some(shortfall) => Error::Malformed(format!("{shortfall}; what is left {error}")),
            None => error,
        })?;
        let damage = match opened.length {
            Length::CutShort { present, promised } => {
                Some(cut_short(opened.spec, present, promised))
            }
            _ => flaws.shortfall.take(),
        };
        match damage {
            Some(damage) if !options.salvage => Err(Error::Damaged(damage)),
            _ => Ok(Self {
                path: path.map(Path::to_owned),
                options,
                opened,
                media,
                timing,
                frames_read: 0,
                flaws,
                damage,
                warnings: Vec::new(),
            }),
        }
    }

    /// Gets ready to be written in these formats, before anything is read. If the picture or other
    /// tracks will be copied, the sound is read on their timeline. Fails if the first format would
    /// leave out sound unasked.
    pub fn prepare_for(&mut self, formats: &[Format]) -> Result<()> {
        let containers = || formats.iter().filter_map(|format| format.container());
        let mut copies_tracks = false;
        if let (Some(_), Some(path)) = (containers().next(), &self.path) {
            let media = match &mut self.media {
                Some(media) => media,
                unprobed => unprobed.insert(Media::probe(path, self.options.track.unwrap_or(0))?),
            };
            self.opened.company = media.company();
            if let Some(container) = containers().find(|&container| media.keeps_company(container))
            {
                let timing = *self
                    .timing
                    .insert(self.timing.map_or_else(|| Timing::scan(media), Ok)?);
                self.opened = ffmpeg::decode(media, timing, Placement::Among(container))?;
                copies_tracks = formats[0].container() == Some(container);
            }
            self.warnings.extend(
                formats[0]
                    .container()
                    .and_then(|container| media.left_out_of(container)),
            );
        }
        let company = self.opened.company;
        if company.other_tracks > 0 && !copies_tracks && self.options.track.is_none() {
            let tracks = company.other_tracks + 1;
            if !company.has_picture {
                return Err(Error::SeveralTracks(tracks));
            }
            self.warnings.push(format!(
                "only the first of its {tracks} audio tracks was taken"
            ));
        }
        Ok(())
    }

    pub fn spec(&self) -> Spec {
        self.opened.spec
    }

    /// `None` for lossy audio.
    pub fn encoding(&self) -> Option<Encoding> {
        self.opened.encoding
    }

    pub(crate) fn tags(&self) -> &Tags {
        &self.opened.tags
    }

    /// The number of frames, if that is certain before they are read.
    pub(crate) fn exact_frames(&self) -> Option<u64> {
        match self.opened.length {
            Length::Exactly(frames) if !self.options.salvage => Some(frames),
            _ => None,
        }
    }

    pub fn likely_frames(&self) -> Option<u64> {
        match self.opened.length {
            Length::Unknown => None,
            Length::About(frames)
            | Length::Exactly(frames)
            | Length::CutShort {
                present: frames, ..
            } => Some(frames),
        }
    }

    pub fn frames_read(&self) -> u64 {
        self.frames_read
    }

    pub fn seconds_read(&self) -> f64 {
        self.spec().seconds(self.frames_read)
    }

    /// Replaces `samples` with the next whole frames, and returns false at the end.
    pub fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let mut result = self.opened.decoder.read(samples);
        if matches!(result, Err(Error::Unsupported(_))) && self.path.is_some() {
            result = self.hand_over(samples);
        }
        let at = || clock::position(self.seconds_read(), 2);
        let damage = match (result, self.opened.length) {
            (Ok(()), _) if !samples.is_empty() => {
                self.frames_read += (samples.len() / self.spec().channels) as u64;
                return Ok(true);
            }
            (Ok(()), Length::Exactly(promised)) if self.frames_read < promised => {
                cut_short(self.spec(), self.frames_read, promised)
            }
            (Ok(()), _) if self.flaws.is_joined => format!("damaged at {}: {JOINED}", at()),
            (Ok(()), _) => return Ok(false),
            (Err(error @ Error::NeedsFfmpeg(_)), _) => return Err(error),
            (Err(Error::Damaged(damage)), _) => damage,
            (Err(error), _) => format!("damaged at {}: {error}", at()),
        };
        samples.clear();
        match (self.frames_read, self.options.salvage) {
            (0, _) => Err(Error::Malformed(damage)),
            (_, false) => Err(Error::Damaged(damage)),
            (_, true) => {
                self.damage = Some(damage);
                Ok(false)
            }
        }
    }

    /// Goes on through ffmpeg where the format changes, as it converts the rest to match the start.
    fn hand_over(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        ffmpeg::require()
            .map_err(|missing| Error::NeedsFfmpeg(format!("{CHANGES_FORMAT}, and {missing}")))?;
        let changes = || Error::malformed(CHANGES_FORMAT);
        let media = Media::probe(self.path.as_deref().ok_or_else(changes)?, 0)?;
        let rest = ffmpeg::decode(
            &media,
            Timing::default(),
            Placement::After(self.frames_read),
        )?;
        self.opened.decoder = rest.decoder;
        self.opened.decoder.read(samples)?;
        if samples.is_empty()
            || (rest.spec.rate, rest.spec.channels) != (self.spec().rate, self.spec().channels)
        {
            return Err(changes());
        }
        let at = clock::position(self.seconds_read(), 2);
        self.warnings.push(format!(
            "{CHANGES_FORMAT} at {at}; the rest was converted to match the start"
        ));
        Ok(())
    }

    /// Whether the samples are read as they are stored, which takes next to no time.
    pub fn is_uncompressed(&self) -> bool {
        self.opened.decoder.stored().is_some()
    }

    /// The last block as it was stored, if `f32` cannot hold all of it.
    pub fn wide_samples(&self) -> Option<&[u8]> {
        let is_wide = self.encoding().is_some_and(Encoding::is_wide);
        self.opened.decoder.stored().filter(|_| is_wide)
    }

    /// Whether some of the file's sound was missing.
    pub fn is_salvaged(&self) -> bool {
        self.damage.is_some()
    }

    /// What the user should know about a file that has been read to its end.
    pub fn warnings(&self) -> Vec<String> {
        let salvaged = self
            .damage
            .as_ref()
            .map(|damage| format!("{damage}; only what could be read was used"));
        let untidy = self.flaws.ends_untidily.then(|| ENDS_UNTIDILY.to_owned());
        let ending = salvaged
            .or(untidy)
            .or_else(|| self.opened.decoder.warning());
        self.warnings.iter().cloned().chain(ending).collect()
    }
}

fn cut_short(spec: Spec, present: u64, promised: u64) -> String {
    let [present, promised] =
        [present, promised].map(|frames| clock::position(spec.seconds(frames), 2));
    format!("truncated: the audio ends at {present}, but its header promises {promised}")
}

fn is_miscounted(company: Company, path: &Path) -> bool {
    company.has_unknown_tracks
        && Media::probe(path, 0)
            .is_ok_and(|media| media.company().other_tracks != company.other_tracks)
}

fn only_track(wanted: usize) -> Result<()> {
    if wanted == 0 {
        Ok(())
    } else {
        Err(Error::no_such_track(wanted, 1))
    }
}

/// Fails with [`Error::Unsupported`] if the file is one for ffmpeg.
fn open_built_in(mut source: Source, track: usize, flaws: &mut Flaws) -> Result<Opened> {
    if source.size.is_some() {
        source.rewind()?;
    }
    let (mut tags, mut is_tagged) = (Tags::default(), false);
    while let Some(size) = id3::tag_bytes(source.peek(id3::HEADER_BYTES)?) {
        tags.add_id3(&source.next_bytes(size.min(MAX_KEPT_BYTES))?);
        source.skip(size.saturating_sub(MAX_KEPT_BYTES))?;
        is_tagged = true;
    }
    let head = source.peek(HEAD_BYTES)?.to_vec();
    let kind = sniff::kind(&head);
    let stated = match kind {
        Kind::Mp4 if source.size.is_some() => {
            let layout = mp4::Layout::read(&mut source);
            flaws.is_joined = layout.is_joined;
            flaws.ends_untidily = layout.is_fragmented && layout.overrun.is_some();
            layout.overrun.filter(|_| !layout.is_fragmented)
        }
        Kind::Matroska => matroska::stated_size(&head),
        _ => sniff::stated_size(&head),
    };
    let sizes = source
        .size
        .zip(stated)
        .filter(|(size, stated)| size < stated);
    flaws.shortfall = sizes.map(|(size, stated)| {
        format!("truncated: it ends after {size} of at least {stated} bytes")
    });

    match kind {
        Kind::Empty if is_tagged => Err(Error::malformed("truncated: it ends before any audio")),
        Kind::Empty => Err(Error::malformed("is empty")),
        Kind::Text | Kind::Unknown if is_tagged => {
            only_track(track).and_then(|()| mp3::open(source, tags))
        }
        Kind::Text => Err(Error::malformed("is text, not audio")),
        Kind::Profile => Err(Error::Profile),
        Kind::Unknown => Err(Error::unsupported(
            "is not audio in a format that declack reads itself",
        )),
        Kind::Mp4 if flaws.shortfall.is_some() || flaws.ends_untidily => {
            Err(Error::unsupported("can be read only by ffmpeg"))
        }
        Kind::Mp4 => packets::open(source, Wrapper::Mp4, track),
        Kind::Matroska => packets::open(source, Wrapper::Matroska, track),
        Kind::Ogg => packets::open(source, Wrapper::Ogg, track),
        _ if track > 0 => Err(Error::no_such_track(track, 1)),
        Kind::Wav => wav::open(source),
        Kind::Aiff => aiff::open(source),
        Kind::Caf if caf::is_uncompressed(&head) => caf::open(source),
        Kind::Caf => packets::open(source, Wrapper::Caf, track),
        Kind::Flac => flac::open(source, tags),
        Kind::Mp3 => mp3::open(source, tags),
    }
}

/// Whether a file's contents are those of a recording, be it whole or not.
pub fn has_sound(path: &Path) -> bool {
    let head = File::open(path)
        .and_then(Source::new)
        .and_then(|mut source| source.next_bytes(HEAD_BYTES as u64));
    let head = head.unwrap_or_default();
    match sniff::kind(&head) {
        _ if id3::tag_bytes(&head).is_some() => true,
        Kind::Empty | Kind::Text | Kind::Profile => false,
        Kind::Wav | Kind::Aiff | Kind::Caf | Kind::Flac | Kind::Ogg => true,
        // Photographs come in MP4's boxes too, and UTF-16 text starts as MPEG audio may.
        Kind::Mp4 | Kind::Matroska | Kind::Mp3 if ffmpeg::require().is_err() => File::open(path)
            .is_ok_and(|file| {
                Input::open(
                    file,
                    None,
                    ReadOptions {
                        salvage: true,
                        ..Default::default()
                    },
                )
                .is_ok()
            }),
        _ => Media::probe(path, 0).is_ok_and(|media| media.is_certain()),
    }
}
