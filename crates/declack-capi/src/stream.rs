//! Cleaning: a whole clip, or a live stream.

use std::mem::MaybeUninit;

use declack::Stream;

use crate::config::{config_or_default, controls};
use crate::pointer::{array_mut, create, required};
use crate::status::guarded;
use crate::{DeclackConfig, DeclackStatus};

/// Cleans audio as it arrives. Only making and freeing one allocate or lock, so the other
/// `declack_stream_` functions are safe on an audio thread.
pub struct DeclackStream(Stream);

/// Cleans a whole clip in place, with no delay. After a failure the samples are unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_clean(
    samples: *mut f32,
    frames: usize,
    rate: u32,
    channels: usize,
    config: Option<&DeclackConfig>,
) -> DeclackStatus {
    guarded(|| {
        // SAFETY: the caller promises `frames` frames.
        let samples = unsafe { array_mut(samples, frames.saturating_mul(channels), "samples") }?;
        let cleaned = declack::clean(samples, rate, channels, &config_or_default(config))?;
        samples.copy_from_slice(&cleaned);
        Ok(())
    })
}

/// After a failure `*stream` is null.
#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_new(
    rate: u32,
    channels: usize,
    config: Option<&DeclackConfig>,
    stream: Option<&mut MaybeUninit<*mut DeclackStream>>,
) -> DeclackStatus {
    guarded(|| {
        create(stream, "stream", || {
            let stream = Stream::new(rate, channels, &config_or_default(config))?;
            Ok(DeclackStream(stream))
        })
    })
}

/// Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_free(stream: Option<Box<DeclackStream>>) {
    drop(stream);
}

/// The fixed delay, in frames. To line the output up with the input, drop that many frames at the
/// start, and feed that many frames of zeros at the end.
#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_latency(
    stream: Option<&DeclackStream>,
    frames: Option<&mut MaybeUninit<usize>>,
) -> DeclackStatus {
    guarded(|| {
        required(frames, "frames")?.write(required(stream, "stream")?.0.latency());
        Ok(())
    })
}

/// Cleans any number of frames in place. With 0 frames, `samples` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_stream_process(
    stream: Option<&mut DeclackStream>,
    samples: *mut f32,
    frames: usize,
) -> DeclackStatus {
    guarded(|| {
        let stream = &mut required(stream, "stream")?.0;
        let len = frames.saturating_mul(stream.channels());
        // SAFETY: the caller promises `frames` frames.
        let samples = unsafe { array_mut(samples, len, "samples") }?;
        Ok(stream.process(samples)?)
    })
}

/// As `declack_stream_process`, for hosts that keep each channel in its own buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_stream_process_channel(
    stream: Option<&mut DeclackStream>,
    channel: usize,
    samples: *mut f32,
    frames: usize,
) -> DeclackStatus {
    guarded(|| {
        let stream = &mut required(stream, "stream")?.0;
        // SAFETY: the caller promises `frames` samples.
        let samples = unsafe { array_mut(samples, frames, "samples") }?;
        Ok(stream.process_channel(channel, samples)?)
    })
}

/// Changes the controls of `declack_config_set_controls` while running, without a click.
#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_set_controls(
    stream: Option<&mut DeclackStream>,
    limit_db: f32,
    keep_background: bool,
    output: u32,
) -> DeclackStatus {
    guarded(|| {
        let stream = &mut required(stream, "stream")?.0;
        Ok(stream.set_controls(controls(limit_db, keep_background, output)?)?)
    })
}

/// Forgets the audio so far, as before an unrelated recording.
#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_reset(stream: Option<&mut DeclackStream>) -> DeclackStatus {
    guarded(|| {
        required(stream, "stream")?.0.reset();
        Ok(())
    })
}
