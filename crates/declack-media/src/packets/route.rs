//! The table that decides which tracks are decoded here. All others go to ffmpeg.
//!
//! A row belongs here only while a test shows that it matches a reference decoder.

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known as id;

use crate::codec::Codec;
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::stream::Spec;

#[derive(Clone, Copy, PartialEq)]
pub enum Wrapper {
    Caf,
    Matroska,
    Mp4,
    Ogg,
}

impl Wrapper {
    /// Whether its bytes are checked on their way to the demuxer.
    pub fn is_checked(self) -> bool {
        matches!(self, Self::Ogg | Self::Matroska)
    }
}

/// The track's decoder, and how its samples are stored if it is lossless.
pub fn built_in(
    wrapper: Wrapper,
    params: &AudioCodecParameters,
) -> Result<(Codec, Option<Encoding>)> {
    use Wrapper::{Caf, Matroska, Mp4, Ogg};
    let header = params.extra_data.as_deref().unwrap_or_default();
    let channels = params.channels.as_ref().map_or(1, Channels::count);
    // MP4's own field is 0 for rates past 16 bits. The codec's header has the true one.
    let rate = params
        .sample_rate
        .filter(|&rate| rate > 0)
        .unwrap_or(declack::MIN_RATE);
    let spec = Spec::new(rate, channels, 0)?;
    let symphonia = || Codec::symphonia(params, spec);
    let depth = |bits: Option<u32>| Some(Encoding::for_bits(bits.unwrap_or(16)));

    let (mut codec, encoding) = match (params.codec, wrapper, channels) {
        // Symphonia refuses all AAC but LC, unless the header hides what it is: see `aac`.
        (id::CODEC_ID_AAC, Mp4 | Matroska, 1..=2) => (symphonia()?, None),
        (id::CODEC_ID_OPUS, Ogg | Matroska, 1..=2) => (Codec::opus(header)?, None),
        (id::CODEC_ID_VORBIS, Ogg | Matroska, 1..=2) => (symphonia()?.without_delay(), None),
        // Symphonia garbles Vorbis of more channels.
        (id::CODEC_ID_VORBIS, Ogg | Matroska, _) => (Codec::surround_vorbis(header, spec)?, None),
        (id::CODEC_ID_FLAC, Ogg | Matroska | Mp4, _) => {
            (symphonia()?, depth(params.bits_per_sample))
        }
        (id::CODEC_ID_ALAC, Mp4 | Matroska | Caf, _) => (symphonia()?, depth(alac_bits(header))),
        (id::CODEC_ID_PCM_S16LE | id::CODEC_ID_PCM_S24LE, Matroska, 1..=2) => {
            (symphonia()?, depth(params.bits_per_sample))
        }
        (id::CODEC_ID_PCM_F32LE, Matroska, 1..=2) => (symphonia()?, Some(Encoding::F32)),
        _ => {
            return Err(Error::unsupported(
                "uses a codec that declack does not decode itself",
            ));
        }
    };
    codec.spec.speakers = match params.codec {
        id::CODEC_ID_ALAC => codec.spec.apple_speakers(),
        _ => codec.spec.usual_speakers(),
    };
    Ok((codec, encoding))
}

/// The depth is the sixth byte of ALAC's configuration, before which CAF may put two boxes' headers.
fn alac_bits(mut header: &[u8]) -> Option<u32> {
    while matches!(header.get(4..8)?, b"frma" | b"alac") {
        header = header.get(12..)?;
    }
    Some(header[5].into())
}
