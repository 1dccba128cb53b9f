//! Chooses the codec and the settings with which ffmpeg encodes the cleaned audio.

use super::probe::{Media, codec, number};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::format::{Container, Holds};
use crate::stream::Spec;

/// Bits a second for each channel. The lowest keeps a second encoding of speech from being
/// heard, and the highest is the most that Opus takes.
const BIT_RATES: (f64, f64) = (96_000.0, 256_000.0);

/// Vorbis refuses bit rates that do not suit the sample rate, so it is given a quality.
const VORBIS_QUALITY: f64 = 6.0;

/// Opus's mappings for channels that feed loudspeakers, and for those that do not.
const OPUS_SURROUND: f64 = 1.0;
const OPUS_DISCRETE: f64 = 255.0;

/// The subwoofer's bit in WAV's channel mask.
const SUBWOOFER: u32 = 8;

/// The name of ffmpeg's encoder: for the input's own codec where that suits, a lossless one for
/// lossless sound that stays in its kind of file, or else the container's usual one.
pub fn encoder(
    container: Container,
    encoding: Encoding,
    original: Option<&Media>,
) -> Result<String> {
    let Some(media) = original else {
        return Ok(encoder_name(container.codec, encoding));
    };
    let own = codec(media.audio());
    let is_same_family = media.is_in(container.muxer);
    let stays_lossless = media.encoding().is_some()
        && match media.company().has_picture {
            true => container.holds == Holds::Video,
            false => is_same_family,
        };
    let name = match container.lossless {
        _ if is_same_family && can_keep(own, container, media) => own,
        Some("flac") if stays_lossless && container.muxer == "matroska" && encoding.is_float() => {
            "pcm_le"
        }
        Some(lossless) if stays_lossless => lossless,
        // WebM and Opus files are chosen for their codecs, and have no other.
        None if stays_lossless
            && is_same_family
            && !matches!(container.muxer, "webm" | "3gp" | "3g2") =>
        {
            return Err(Error::Unsupported(format!(
                "ffmpeg cannot write the input's lossless {own} again; write FLAC, or MKV for a video"
            )));
        }
        _ => container.codec,
    };
    Ok(encoder_name(name, encoding))
}

/// Whether to encode with the codec of an input of the same family, whose members differ in what they hold.
fn can_keep(codec: &str, container: Container, media: &Media) -> bool {
    let muxer = container.muxer;
    match (codec, muxer) {
        (_, "webm") => matches!(codec, "opus" | "vorbis"),
        (_, "3gp" | "3g2") => codec == "aac",
        (_, "ipod") => matches!(codec, "aac" | "ac3" | "alac"),
        ("flac" | "opus" | "vorbis", _) => muxer != "mov",
        ("aac", _) => muxer != "caf",
        ("ac3" | "alac" | "eac3" | "mp3" | "tta" | "wavpack", _) => true,
        (_, "mp4") => {
            media.knows_pcm_in_mp4
                && (codec.starts_with("pcm_s") || codec.starts_with("pcm_f"))
                && codec != "pcm_s8"
        }
        _ => codec.starts_with("pcm_") && container.holds != Holds::OneTrack,
    }
}

fn encoder_name(codec: &str, encoding: Encoding) -> String {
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

/// The options for the encoder of the output's stream number `place`.
pub fn options(encoder: &str, place: usize, spec: Spec, original: Option<&Media>) -> Vec<String> {
    let channels = spec.channels as f64;
    let lossy = original.filter(|media| media.encoding().is_none());
    let before = lossy
        .and_then(|media| number(&media.audio()["bit_rate"]))
        .unwrap_or(0.0);
    let quality = match encoder {
        "libvorbis" => ("q", VORBIS_QUALITY),
        _ => (
            "b",
            before.clamp(BIT_RATES.0 * channels, BIT_RATES.1 * channels),
        ),
    };
    let mapping = match spec.channels {
        _ if encoder != "libopus" => None,
        // ffmpeg's default puts five and seven channels in the wrong order.
        5 => Some(OPUS_SURROUND),
        6 | 8 if spec.speakers & SUBWOOFER != 0 => None,
        6.. => Some(OPUS_DISCRETE),
        _ => None,
    };
    let settings = [quality]
        .into_iter()
        .chain(mapping.map(|family| ("mapping_family", family)));
    let settings =
        settings.flat_map(|(name, value)| [format!("-{name}:{place}"), value.to_string()]);
    [format!("-c:{place}"), encoder.to_owned()]
        .into_iter()
        .chain(settings)
        .collect()
}

/// What the muxer must be told in order to take the codecs.
pub fn muxer_options(
    container: Container,
    encoder: &str,
    original: Option<&Media>,
) -> &'static [&'static str] {
    let has = |name| {
        original.is_some_and(|media| media.streams.iter().any(|stream| codec(stream) == name))
    };
    match container.muxer {
        // Only Blu-ray's variant has a stream type for PCM, and only the plain one for AAC. Without
        // a type, the sound is written as data that players pass over.
        "mpegts" if has("pcm_bluray") => &["-mpegts_m2ts_mode", "1"],
        "mpegts" if encoder == "aac" => &["-mpegts_m2ts_mode", "0"],
        // ffmpeg 5 calls FLAC in MP4 experimental.
        "mp4" if has("flac") => &["-strict", "experimental"],
        // AIFF has room for few tags, and no cover, outside ID3.
        "aiff" => &["-write_id3v2", "1"],
        _ => &[],
    }
}

/// The same channels in the same order, under a layout that `encoder` takes without mixing them.
/// ffmpeg's own guess for three channels has a subwoofer.
pub fn labelled(spec: Spec, encoder: &str) -> Result<Spec> {
    if matches!(encoder, "mp3" | "wmav2") && spec.channels > 2 {
        return Err(Error::OverLimit(format!(
            "this format holds two channels, not {}; write WAV or FLAC",
            spec.channels
        )));
    }
    let is_lossy = matches!(encoder, "aac" | "ac3" | "eac3");
    let is_unlabelled =
        spec.speakers == 0 || is_lossy && spec.channels <= 5 && spec.speakers & SUBWOOFER != 0;
    let speakers = match encoder {
        _ if spec.channels <= 2 => 0,
        "libopus" | "libvorbis" => spec.usual_speakers(),
        "alac" => spec.apple_speakers(),
        _ if is_unlabelled && is_lossy && spec.channels <= 6 => spec.apple_speakers(),
        _ if is_unlabelled => spec.usual_speakers(),
        _ => spec.speakers,
    };
    Ok(Spec { speakers, ..spec })
}

/// The channel of which `encoder` keeps only the lowest tones, if there is one.
pub fn subwoofer(spec: Spec, encoder: &str) -> Option<usize> {
    let cuts =
        matches!(encoder, "aac" | "ac3" | "eac3" | "libvorbis") && spec.speakers & SUBWOOFER != 0;
    cuts.then(|| (spec.speakers & (SUBWOOFER - 1)).count_ones() as usize)
}
