//! Cleaning audio as it arrives.

use std::mem::MaybeUninit;

use declack::{MAX_CHANNELS, Replacement, Stream};

use crate::config::config_or_default;
use crate::pointer::{array, array_mut, create, required};
use crate::status::guarded;
use crate::{DeclackConfig, DeclackStatus};

/// Cleans audio as it arrives. Only making and freeing one allocate or lock, so the other
/// `declack_stream_` functions are safe on an audio thread.
pub struct DeclackStream(pub(crate) Stream);

/// A method and profiles, ready to take over in a running stream.
pub struct DeclackReplacement(Replacement);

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

/// The fixed delay, in frames. For a recording, a DeclackCleaner removes it.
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

/// As `declack_stream_process`, with a separate buffer for each of the stream's channels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_stream_process_planar(
    stream: Option<&mut DeclackStream>,
    buffers: *const *mut f32,
    frames: usize,
) -> DeclackStatus {
    guarded(|| {
        let stream = &mut required(stream, "stream")?.0;
        // SAFETY: the caller promises a pointer for each channel.
        let buffers = unsafe { array(buffers, stream.channels(), "buffers") }?;
        let mut blocks: [&mut [f32]; MAX_CHANNELS] = std::array::from_fn(|_| Default::default());
        for (block, &buffer) in blocks.iter_mut().zip(buffers) {
            // SAFETY: the caller promises separate buffers of `frames` samples.
            *block = unsafe { array_mut(buffer, frames, "buffers") }?;
        }
        Ok(stream.process_planar(&mut blocks[..buffers.len()])?)
    })
}

/// Cleans one channel's buffer in place, apart from the other channels whatever the DeclackLink.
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

/// Prepares a change of profiles, away from the audio thread. The rate and channels must be the
/// stream's, and the method must have its latency. After a failure `*replacement` is null.
#[unsafe(no_mangle)]
pub extern "C" fn declack_replacement_new(
    rate: u32,
    channels: usize,
    config: Option<&DeclackConfig>,
    replacement: Option<&mut MaybeUninit<*mut DeclackReplacement>>,
) -> DeclackStatus {
    guarded(|| {
        create(replacement, "replacement", || {
            let stream = Stream::new(rate, channels, &config_or_default(config))?;
            Ok(DeclackReplacement(stream.into()))
        })
    })
}

/// Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn declack_replacement_free(replacement: Option<Box<DeclackReplacement>>) {
    drop(replacement);
}

/// Runs the replacement beside the stream for a second, then fades to it. The stream's controls
/// stay. `replacement` is left holding what the stream no longer needs: free it, away from the
/// audio thread, whenever you like.
#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_replace(
    stream: Option<&mut DeclackStream>,
    replacement: Option<&mut DeclackReplacement>,
) -> DeclackStatus {
    guarded(|| {
        let stream = &mut required(stream, "stream")?.0;
        Ok(stream.replace(&mut required(replacement, "replacement")?.0)?)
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
