//! The formats that can be written, by file extension.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Wav,
    Flac,
    Raw,
    Ffmpeg(Container),
}

/// A format that ffmpeg writes for us.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Container {
    /// ffmpeg's name for the format.
    pub(crate) muxer: &'static str,
    /// The codec, unless the input's own is kept. `pcm_be` and `pcm_le` stand for PCM of the
    /// input's depth.
    pub(crate) codec: &'static str,
    /// The codec for sound that must stay lossless, if the format has one.
    pub(crate) lossless: Option<&'static str>,
    pub(crate) holds: Holds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    OneTrack,
    /// Several audio tracks.
    Tracks,
    /// Pictures and subtitles too.
    Video,
}

const fn muxed(
    muxer: &'static str,
    codec: &'static str,
    lossless: Option<&'static str>,
    holds: Holds,
) -> Format {
    Format::Ffmpeg(Container {
        muxer,
        codec,
        lossless,
        holds,
    })
}

#[rustfmt::skip]
const FORMATS: [(&[&str], Format); 24] = [
    (&["wav", "wave", "bwf", "rf64"], Format::Wav),
    (&["flac"],                Format::Flac),
    (&["raw", "pcm"],          Format::Raw),
    (&["aiff", "aif", "aifc"], muxed("aiff",     "pcm_be",    Some("pcm_be"), Holds::OneTrack)),
    (&["caf"],                 muxed("caf",      "pcm_le",    Some("pcm_le"), Holds::OneTrack)),
    (&["w64"],                 muxed("w64",      "pcm_le",    Some("pcm_le"), Holds::OneTrack)),
    (&["mp3"],                 muxed("mp3",      "mp3",       None,           Holds::OneTrack)),
    (&["aac"],                 muxed("adts",     "aac",       None,           Holds::OneTrack)),
    (&["ogg", "oga"],          muxed("ogg",      "vorbis",    Some("flac"),   Holds::Tracks)),
    (&["opus"],                muxed("opus",     "opus",      None,           Holds::Tracks)),
    (&["m4a", "m4b"],          muxed("ipod",     "aac",       Some("alac"),   Holds::Tracks)),
    (&["wma"],                 muxed("asf",      "wmav2",     None,           Holds::Tracks)),
    (&["mka"],                 muxed("matroska", "flac",      Some("flac"),   Holds::Tracks)),
    (&["mp4", "m4v"],          muxed("mp4",      "aac",       Some("alac"),   Holds::Video)),
    (&["3gp"],                 muxed("3gp",      "aac",       None,           Holds::Video)),
    (&["3g2"],                 muxed("3g2",      "aac",       None,           Holds::Video)),
    (&["mov"],                 muxed("mov",      "aac",       Some("pcm_le"), Holds::Video)),
    (&["mkv"],                 muxed("matroska", "aac",       Some("flac"),   Holds::Video)),
    (&["webm"],                muxed("webm",     "opus",      None,           Holds::Video)),
    (&["avi"],                 muxed("avi",      "pcm_s16le", Some("pcm_le"), Holds::Video)),
    (&["ts", "mts", "m2ts"],   muxed("mpegts",   "aac",       None,           Holds::Video)),
    (&["flv"],                 muxed("flv",      "aac",       None,           Holds::Video)),
    (&["wmv", "asf"],          muxed("asf",      "wmav2",     None,           Holds::Video)),
    (&["ogv"],                 muxed("ogg",      "vorbis",    Some("flac"),   Holds::Video)),
];

impl Format {
    pub fn extensions() -> impl Iterator<Item = &'static str> {
        FORMATS
            .iter()
            .flat_map(|(extensions, _)| extensions.iter().copied())
    }

    pub fn named(extension: &str) -> Option<Self> {
        let matches = |known: &&str| known.eq_ignore_ascii_case(extension);
        FORMATS
            .iter()
            .find(|(extensions, _)| extensions.iter().any(matches))
            .map(|(_, format)| *format)
    }

    pub fn container(self) -> Option<Container> {
        if let Self::Ffmpeg(container) = self {
            Some(container)
        } else {
            None
        }
    }

    /// The format for a copy of `input`. A name such as `.ogg` suggests sound alone, but if the
    /// input has that name too, the copy keeps any picture.
    pub fn for_copy_of(self, input: &Path) -> Self {
        match self {
            Self::Ffmpeg(container)
                if container.holds == Holds::Tracks && Self::of(input) == Some(self) =>
            {
                Self::Ffmpeg(Container {
                    holds: Holds::Video,
                    ..container
                })
            }
            _ => self,
        }
    }

    pub fn of(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }
}
