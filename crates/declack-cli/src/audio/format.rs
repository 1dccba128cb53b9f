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
    pub muxer: &'static str,
    /// The codec, unless the input's own is kept. `pcm_be` and
    /// `pcm_le` stand for PCM of the input's depth.
    pub codec: &'static str,
    /// Whether pictures, subtitles and further audio tracks come along.
    pub holds_video: bool,
}

const fn audio(muxer: &'static str, codec: &'static str) -> Format {
    Format::Ffmpeg(Container {
        muxer,
        codec,
        holds_video: false,
    })
}

const fn video(muxer: &'static str, codec: &'static str) -> Format {
    Format::Ffmpeg(Container {
        muxer,
        codec,
        holds_video: true,
    })
}

const FORMATS: [(&[&str], Format); 23] = [
    (&["wav", "wave", "bwf", "rf64"], Format::Wav),
    (&["flac"], Format::Flac),
    (&["raw", "pcm"], Format::Raw),
    (&["aiff", "aif", "aifc"], audio("aiff", "pcm_be")),
    (&["caf"], audio("caf", "pcm_le")),
    (&["w64"], audio("w64", "pcm_le")),
    (&["mp3"], audio("mp3", "mp3")),
    (&["ogg", "oga"], audio("ogg", "vorbis")),
    (&["opus"], audio("opus", "opus")),
    (&["m4a", "m4b"], audio("ipod", "aac")),
    (&["aac"], audio("adts", "aac")),
    (&["wma"], audio("asf", "wmav2")),
    (&["mka"], audio("matroska", "flac")),
    (&["mp4", "m4v"], video("mp4", "aac")),
    (&["3gp"], video("3gp", "aac")),
    (&["mov"], video("mov", "aac")),
    (&["mkv"], video("matroska", "aac")),
    (&["webm"], video("webm", "opus")),
    (&["avi"], video("avi", "pcm_s16le")),
    (&["ts", "mts", "m2ts"], video("mpegts", "aac")),
    (&["flv"], video("flv", "aac")),
    (&["wmv"], video("asf", "wmav2")),
    (&["ogv"], video("ogg", "vorbis")),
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

    pub fn of(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }
}
