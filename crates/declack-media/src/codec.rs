//! The built-in decoders, which turn a packet into samples.

use lewton::audio::{PreviousWindowRight, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};
use memchr::memmem;
use opus_pure::{MAX_PACKET_SAMPLES, OpusDecoder};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error::DecodeError;
use symphonia::core::packet::PacketRef;
use symphonia::core::units::{Duration, Timestamp};

use crate::error::{CHANGES_FORMAT, Error, Result};
use crate::guard::guarded;
use crate::stream::Spec;

const OPUS_RATE: u32 = 48_000;

/// For 3 to 8 channels of Vorbis, which of them each channel in WAV's order is.
const VORBIS_ORDER: [&[usize]; 6] = [
    &[0, 2, 1],
    &[0, 1, 2, 3],
    &[0, 2, 1, 3, 4],
    &[0, 2, 1, 5, 3, 4],
    &[0, 2, 1, 6, 5, 3, 4],
    &[0, 2, 1, 7, 5, 6, 3, 4],
];

pub struct Codec {
    pub spec: Spec,
    /// Frames of delay that the codec's own header states, if it deals with the delay itself.
    pub delay: Option<u64>,
    engine: Engine,
}

enum Engine {
    Symphonia(Box<dyn AudioDecoder>),
    Opus {
        decoder: Box<OpusDecoder>,
        gain: f32,
    },
    SurroundVorbis(Box<(IdentHeader, SetupHeader, PreviousWindowRight)>),
}

fn unknown_header() -> Error {
    Error::unsupported("has a codec header that declack cannot read itself")
}

impl Codec {
    pub fn symphonia(params: &AudioCodecParameters, spec: Spec) -> Result<Self> {
        let make = || {
            symphonia::default::get_codecs()
                .make_audio_decoder(params, &AudioDecoderOptions::default())
        };
        let decoder = guarded(make).map_err(|_| unknown_header())?;
        // The codec's own header is right where it differs from the container's.
        let own = decoder.codec_params();
        let channels = own
            .channels
            .as_ref()
            .map_or(spec.channels, |channels| channels.count());
        let spec = Spec::new(
            own.sample_rate.unwrap_or(spec.rate),
            channels,
            spec.speakers,
        )?;
        Ok(Self {
            spec,
            delay: None,
            engine: Engine::Symphonia(decoder),
        })
    }

    /// For a codec whose decoder drops its own delay.
    pub fn without_delay(self) -> Self {
        Self {
            delay: Some(0),
            ..self
        }
    }

    /// From the identification header of RFC 7845, section 5.1, for mono and stereo.
    pub fn opus(head: &[u8]) -> Result<Self> {
        let fields = head.strip_prefix(b"OpusHead").unwrap_or_default();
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
        ] = fields
        else {
            return Err(unknown_header());
        };
        let decoder =
            OpusDecoder::new(OPUS_RATE as i32, channels.into()).map_err(|_| unknown_header())?;
        let gain_db = f32::from(i16::from_le_bytes([gain_0, gain_1])) / 256.0;
        Ok(Self {
            spec: Spec::new(OPUS_RATE, channels.into(), 0)?,
            delay: Some(u16::from_le_bytes([skip_0, skip_1]).into()),
            engine: Engine::Opus {
                decoder: Box::new(decoder),
                gain: 10f32.powf(gain_db / 20.0),
            },
        })
    }

    /// `headers` holds the identification header first and the setup header last.
    pub fn surround_vorbis(headers: &[u8], spec: Spec) -> Result<Self> {
        let starts =
            memmem::find(headers, b"\x01vorbis").zip(memmem::rfind(headers, b"\x05vorbis"));
        let (ident, setup) = starts.ok_or_else(unknown_header)?;
        let read = || {
            let ident = read_header_ident(&headers[ident..]).ok()?;
            let block_sizes = (ident.blocksize_0, ident.blocksize_1);
            let setup =
                read_header_setup(&headers[setup..], ident.audio_channels, block_sizes).ok()?;
            Some(Box::new((ident, setup, PreviousWindowRight::new())))
        };
        let state = guarded(|| Ok(read()))?.ok_or_else(unknown_header)?;
        Ok(Self {
            spec: Spec::new(
                state.0.audio_sample_rate,
                state.0.audio_channels.into(),
                spec.speakers,
            )?,
            delay: Some(0),
            engine: Engine::SurroundVorbis(state),
        })
    }

    /// Replaces `samples` with the packet's.
    pub fn decode(&mut self, packet: &[u8], samples: &mut Vec<f32>) -> Result<()> {
        let channels = self.spec.channels;
        match &mut self.engine {
            Engine::Symphonia(decoder) => {
                let packet = PacketRef::new(0, Timestamp::ZERO, Duration::ZERO, packet);
                guarded(|| decoder.decode_ref(&packet).map(drop))?;
                let audio = decoder.last_decoded();
                if (audio.spec().rate(), audio.num_planes()) != (self.spec.rate, channels) {
                    return Err(Error::malformed(CHANGES_FORMAT));
                }
                audio.copy_to_vec_interleaved(samples);
            }
            Engine::Opus { decoder, gain } => {
                samples.resize(MAX_PACKET_SAMPLES * channels, 0.0);
                let decode = || {
                    decoder
                        .decode(packet, MAX_PACKET_SAMPLES, samples)
                        .map_err(|_| DecodeError("invalid Opus packet"))
                };
                let frames = guarded(decode)?;
                samples.truncate(frames * channels);
                samples.iter_mut().for_each(|sample| *sample *= *gain);
            }
            Engine::SurroundVorbis(state) => {
                let (ident, setup, overlap) = &mut **state;
                let decode = || {
                    read_audio_packet_generic(ident, setup, packet, overlap)
                        .map_err(|_| DecodeError("invalid Vorbis packet"))
                };
                let planes: Vec<Vec<f32>> = guarded(decode)?;
                let order = VORBIS_ORDER.get(channels.wrapping_sub(3));
                samples.resize(planes[0].len() * channels, 0.0);
                for channel in 0..channels {
                    let plane = &planes[order.map_or(channel, |order| order[channel])];
                    for (frame, &sample) in samples.chunks_exact_mut(channels).zip(plane) {
                        frame[channel] = sample;
                    }
                }
            }
        }
        Ok(())
    }
}
