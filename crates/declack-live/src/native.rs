//! Core Audio, WASAPI and ALSA, through cpal.
//!
//! cpal sees to its threads' priority. It knows which ALSA devices spin, and must not be real-time.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{
    BufferSize, ErrorKind, FromSample, InputCallbackInfo, OutputCallbackInfo, Sample, SampleFormat,
    SizedSample, StreamConfig, SupportedBufferSize, SupportedStreamConfig,
};

use crate::audio::Downmix;
use crate::audio::bridge::Pace;
use crate::{Callback, Device, Direction, Error, Health, Host, Kind, Loss};

/// The blocks that devices are asked for: the period of Windows' mixer.
const BLOCKS_PER_SECOND: u32 = 100;
/// Frames converted to or from mono at a time; more than devices usually deliver.
const BLOCK: usize = 8192;

impl From<cpal::Error> for Error {
    fn from(error: cpal::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

impl Host for cpal::Host {
    fn pace(&self) -> Pace {
        Pace {
            block: 1.0 / f64::from(BLOCKS_PER_SECOND),
            output_waits: false,
        }
    }

    fn devices(&mut self, direction: Direction) -> Result<Vec<Device>, Error> {
        let default = match direction {
            Direction::Input => self.default_input_device(),
            Direction::Output => self.default_output_device(),
        };
        let default_id = default.and_then(|device| device.id().ok());
        let describe = |device: cpal::Device| {
            let id = device.id().ok()?;
            Some(Device {
                direction,
                rate: usual_config(&device, direction).ok()?.sample_rate(),
                description: device.description().ok()?.name().to_owned(),
                id: id.id().to_owned(),
                serial: 0,
                is_default: Some(id) == default_id,
                kind: Kind::Real,
            })
        };
        Ok(HostTrait::devices(self)?.filter_map(describe).collect())
    }

    fn start(
        &self,
        device: &Device,
        callback: Box<dyn Callback>,
        health: Arc<Health>,
    ) -> Result<Box<dyn Any>, Error> {
        let native = self
            .device_by_id(&cpal::DeviceId::new(self.id(), &device.id))
            .ok_or_else(|| Error::Refused("it has been removed".into()))?;
        let usual = usual_config(&native, device.direction)?;
        let mut config = usual.config();
        config.sample_rate = device.rate;
        if let SupportedBufferSize::Range { min, max } = *usual.buffer_size() {
            let frames = device.rate / BLOCKS_PER_SECOND;
            config.buffer_size = BufferSize::Fixed(frames.max(min).min(max));
        }
        let build = match usual.sample_format() {
            SampleFormat::F32 => build::<f32>,
            SampleFormat::F64 => build::<f64>,
            SampleFormat::I32 => build::<i32>,
            SampleFormat::I24 => build::<cpal::I24>,
            SampleFormat::I16 => build::<i16>,
            other => {
                return Err(Error::Refused(format!(
                    "its samples are {other}, which declack does not take"
                )));
            }
        };
        let stream = build(&native, device.direction, config, callback, health)?;
        stream.play()?;
        Ok(Box::new(stream))
    }
}

fn usual_config(
    device: &cpal::Device,
    direction: Direction,
) -> Result<SupportedStreamConfig, cpal::Error> {
    match direction {
        Direction::Input => device.default_input_config(),
        Direction::Output => device.default_output_config(),
    }
}

fn build<T>(
    device: &cpal::Device,
    direction: Direction,
    config: StreamConfig,
    mut callback: Box<dyn Callback>,
    health: Arc<Health>,
) -> Result<cpal::Stream, cpal::Error>
where
    T: SizedSample + FromSample<f32>,
    f32: FromSample<T>,
{
    let channels = usize::from(config.channels);
    let duration =
        move |samples: usize| Duration::from_secs((samples / channels) as u64) / config.sample_rate;
    let mut mono = vec![0.0; BLOCK];
    let failed = health.clone();
    let on_error = move |error: cpal::Error| {
        use ErrorKind::{DeviceNotAvailable, HostUnavailable, PermissionDenied};
        match error.kind() {
            // macOS reports this at any change of the device's rate.
            ErrorKind::StreamInvalidated => failed.end(Loss::Reconfigured),
            DeviceNotAvailable | HostUnavailable | PermissionDenied => {
                failed.end(Loss::Gone(error.to_string()))
            }
            ErrorKind::Xrun => failed.count_dropout(),
            // cpal carries on after other errors. If they last, the stream's owner sees it stall.
            _ => {}
        }
    };
    if direction == Direction::Input {
        let mut floats = vec![0.0; BLOCK * channels];
        let mut downmix = Downmix::new(config.sample_rate, channels);
        let take = move |samples: &[T], info: &InputCallbackInfo| {
            health.note_activity();
            let time = info.timestamp();
            let since_first = time.callback.saturating_duration_since(time.capture);
            health.set_latency(since_first.saturating_sub(duration(samples.len())));
            for block in samples.chunks(BLOCK * channels) {
                let mono = &mut mono[..block.len() / channels];
                for (float, &sample) in floats.iter_mut().zip(block) {
                    *float = f32::from_sample(sample);
                }
                downmix.mix(&floats[..block.len()], mono);
                callback.process(mono);
            }
        };
        device.build_input_stream(config, take, on_error, None)
    } else {
        let fill = move |samples: &mut [T], info: &OutputCallbackInfo| {
            health.note_activity();
            let time = info.timestamp();
            let until_first = time.playback.saturating_duration_since(time.callback);
            health.set_latency(until_first + duration(samples.len()));
            for block in samples.chunks_mut(BLOCK * channels) {
                let mono = &mut mono[..block.len() / channels];
                callback.process(mono);
                for (sample, frame) in mono.iter().zip(block.chunks_mut(channels)) {
                    frame.fill(T::from_sample(sample.clamp(-1.0, 1.0)));
                }
            }
        };
        device.build_output_stream(config, fill, on_error, None)
    }
}
