//! Chooses the codec and the settings with which ffmpeg encodes the cleaned audio.

use super::Media;
use super::probe::{codec, number};
use crate::audio::{Container, Encoding, Input, Spec};

/// Bits a second for each channel. The lowest keeps a second encoding of speech from being
/// heard, and the highest is the most that Opus takes.
const BIT_RATES: (f64, f64) = (96_000.0, 256_000.0);

/// The only layouts that Vorbis and Opus take for 3 to 8 channels, as WAV's channel masks.
const XIPH_SPEAKERS: [u32; 6] = [0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f];

/// ffmpeg's encoder for the input's own codec where that suits, or else for the container's.
pub fn encoder(container: Container, encoding: Encoding, original: Option<&Media>) -> String {
    let kept = original
        .filter(|media| media.is_in(container.muxer))
        .map(|media| codec(media.audio()))
        .filter(|name| can_keep(name, container));
    encoder_name(kept.unwrap_or(container.codec), encoding)
}

/// The name and the value of the option that sets the quality.
pub fn quality(encoder: &str, audio: &Input, original: Option<&Media>) -> (&'static str, f64) {
    // Vorbis refuses bit rates that do not suit the sample rate.
    if encoder == "libvorbis" {
        return ("q", 6.0);
    }
    let channels = audio.spec.channels as f64;
    let before = original
        .filter(|_| audio.encoding.is_none())
        .and_then(|media| number(&media.audio()["bit_rate"]))
        .unwrap_or(0.0);
    (
        "b",
        before.clamp(BIT_RATES.0 * channels, BIT_RATES.1 * channels),
    )
}

/// Whether to encode with the codec of an input of the same family, whose members differ in what they hold.
fn can_keep(codec: &str, container: Container) -> bool {
    let muxer = container.muxer;
    match (codec, muxer) {
        (_, "webm") => matches!(codec, "opus" | "vorbis"),
        (_, "3gp") => codec == "aac",
        (_, "ipod") => matches!(codec, "aac" | "ac3" | "alac"),
        ("flac" | "opus" | "vorbis", _) => muxer != "mov",
        ("aac", _) => muxer != "caf",
        ("ac3" | "alac" | "eac3" | "mp3", _) => true,
        _ => codec.starts_with("pcm_") && container.holds_video && muxer != "mp4",
    }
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
        _ => &[],
    }
}

/// The same channels in the same order, under a layout that `encoder` takes.
pub fn labelled(spec: Spec, encoder: &str) -> Spec {
    let layout = spec
        .channels
        .checked_sub(3)
        .and_then(|index| XIPH_SPEAKERS.get(index));
    match (encoder, layout) {
        ("libopus" | "libvorbis", Some(&speakers)) => Spec { speakers, ..spec },
        _ => spec,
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
