//! Turns a track's packets into samples.

use anyhow::Result;
use opus_pure::{MAX_PACKET_SAMPLES, OpusDecoder};
use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::well_known as id;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::Track;
use symphonia::core::packet::Packet;

use super::{Wrapper, guarded};
use crate::audio::input::Foreign;
use crate::audio::{Encoding, Spec};

const OPUS_RATE: u32 = 48_000;

pub const UNKNOWN_CODEC: &str = "uses a codec that declack does not decode itself";

pub struct Codec {
    pub spec: Spec,
    /// `None` for lossy audio.
    pub encoding: Option<Encoding>,
    /// Frames of delay that the codec's own header states.
    pub pre_skip: u64,
    /// Whether the delay is dealt with whatever the container says.
    pub trims_its_start: bool,
    engine: Engine,
}

enum Engine {
    Symphonia(Box<dyn AudioDecoder>),
    Opus {
        decoder: Box<OpusDecoder>,
        gain: f32,
    },
}

impl Codec {
    pub fn new(track: &Track, wrapper: Wrapper) -> Result<Result<Self, Foreign>> {
        let foreign = || Ok(Err(Foreign(UNKNOWN_CODEC.to_owned())));
        let Some(stated) = track
            .codec_params
            .as_ref()
            .and_then(|params| params.audio())
        else {
            return foreign();
        };
        if stated.codec == id::CODEC_ID_OPUS {
            // MP4 stores Opus's header another way.
            let head = stated
                .extra_data
                .as_deref()
                .filter(|_| wrapper != Wrapper::Mp4);
            return head
                .and_then(Self::opus)
                .map_or_else(foreign, |codec| Ok(Ok(codec)));
        }
        if let (Some(rate), Some(channels)) = (stated.sample_rate, &stated.channels) {
            // MP4's own field is 0 for rates past 16 bits; the codec's header has the true one.
            Spec::new(
                if rate == 0 { OPUS_RATE } else { rate },
                channels.count(),
                0,
            )?;
        }
        // Symphonia would trim an MP3 to its guessed length, and so lose the end of some.
        let options = AudioDecoderOptions::default().gapless(wrapper != Wrapper::Mpeg);
        let Ok(decoder) =
            guarded(|| symphonia::default::get_codecs().make_audio_decoder(stated, &options))
        else {
            return foreign();
        };
        let params = decoder.codec_params();
        let (Some(rate), Some(channels)) = (params.sample_rate, params.channels.as_ref()) else {
            return foreign();
        };
        let speakers = match channels {
            Channels::Positioned(positions) if channels.count() > 2 => {
                u32::try_from(positions.bits()).unwrap_or(0)
            }
            _ => 0,
        };
        Ok(Ok(Self {
            spec: Spec::new(rate, channels.count(), speakers)?,
            encoding: encoding(params),
            pre_skip: 0,
            trims_its_start: params.codec == id::CODEC_ID_VORBIS,
            engine: Engine::Symphonia(decoder),
        }))
    }

    /// From the identification header of RFC 7845, section 5.1, for mono and stereo.
    fn opus(head: &[u8]) -> Option<Self> {
        let &[
            _version,
            channels,
            skip_0,
            skip_1,
            _,
            _,
            _,
            _,
            gain_0,
            gain_1,
            0,
            ..,
        ] = head.strip_prefix(b"OpusHead")?
        else {
            return None;
        };
        let decoder = Box::new(OpusDecoder::new(OPUS_RATE as i32, channels.into()).ok()?);
        let gain_db = f32::from(i16::from_le_bytes([gain_0, gain_1])) / 256.0;
        Some(Self {
            spec: Spec::new(OPUS_RATE, channels.into(), 0).ok()?,
            encoding: None,
            pre_skip: u16::from_le_bytes([skip_0, skip_1]).into(),
            trims_its_start: true,
            engine: Engine::Opus {
                decoder,
                gain: 10f32.powf(gain_db / 20.0),
            },
        })
    }

    /// Replaces `samples` with the packet's.
    pub fn decode(&mut self, packet: &Packet, samples: &mut Vec<f32>) -> Result<(), Error> {
        let channels = self.spec.channels;
        match &mut self.engine {
            Engine::Symphonia(decoder) => {
                let audio = decoder.decode(packet)?;
                if (audio.spec().rate(), audio.num_planes()) != (self.spec.rate, channels) {
                    return Err(Error::DecodeError(
                        "the sample rate or the number of channels changes",
                    ));
                }
                audio.copy_to_vec_interleaved(samples);
            }
            Engine::Opus { decoder, gain } => {
                samples.resize(MAX_PACKET_SAMPLES * channels, 0.0);
                let frames = decoder.decode(&packet.data, MAX_PACKET_SAMPLES, samples);
                let frames = frames.map_err(|_| Error::DecodeError("invalid Opus packet"))?;
                samples.truncate(frames.saturating_sub(packet.trim_end.get() as usize) * channels);
                samples.iter_mut().for_each(|sample| *sample *= *gain);
            }
        }
        Ok(())
    }
}

fn encoding(params: &AudioCodecParameters) -> Option<Encoding> {
    match params.codec {
        id::CODEC_ID_MP1
        | id::CODEC_ID_MP2
        | id::CODEC_ID_MP3
        | id::CODEC_ID_AAC
        | id::CODEC_ID_VORBIS => None,
        id::CODEC_ID_PCM_F32BE | id::CODEC_ID_PCM_F32LE => Some(Encoding::F32),
        id::CODEC_ID_PCM_F64BE | id::CODEC_ID_PCM_F64LE => Some(Encoding::F64),
        id::CODEC_ID_PCM_ALAW => Some(Encoding::Alaw),
        id::CODEC_ID_PCM_MULAW => Some(Encoding::Mulaw),
        // The depth is the sixth byte of ALAC's 24-byte configuration.
        id::CODEC_ID_ALAC if params.bits_per_sample.is_none() => params
            .extra_data
            .as_deref()?
            .get(5)
            .map(|&bits| Encoding::for_bits(bits.into())),
        _ => params
            .bits_per_sample
            .filter(|&bits| bits >= 8)
            .map(Encoding::for_bits),
    }
}
