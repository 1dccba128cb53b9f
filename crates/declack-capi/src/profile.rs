//! Learning, storing and loading taught noises.

use std::mem::MaybeUninit;

use declack::{LearnError, Profile};

use crate::DeclackStatus;
use crate::pointer::{array, array_mut, create, required};
use crate::status::guarded;

/// A taught noise. It never changes, so threads may share one.
pub struct DeclackProfile(pub(crate) Profile);

/// No stored profile is larger.
pub const DECLACK_PROFILE_MAX_BYTES: usize = 1_000_000;
// cbindgen needs the literal.
const _: () = assert!(DECLACK_PROFILE_MAX_BYTES == Profile::MAX_BYTES);

/// Learns a noise from about ten seconds of it without speech. After a failure `*profile` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_learn(
    samples: *const f32,
    frames: usize,
    rate: u32,
    channels: usize,
    profile: Option<&mut MaybeUninit<*mut DeclackProfile>>,
) -> DeclackStatus {
    guarded(|| {
        create(profile, "profile", || {
            // SAFETY: the caller promises `frames` frames.
            let samples = unsafe { array(samples, frames.saturating_mul(channels), "samples") }?;
            match declack::learn(samples, rate, channels) {
                Ok(profile) => Ok(DeclackProfile(profile)),
                Err(LearnError::Input(error)) => Err(error.into()),
                Err(error) => Err(DeclackStatus::CannotLearn.because(error)),
            }
        })
    })
}

/// Reads the content of a `.declack` file. After a failure `*profile` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_profile_from_bytes(
    bytes: *const u8,
    size: usize,
    profile: Option<&mut MaybeUninit<*mut DeclackProfile>>,
) -> DeclackStatus {
    guarded(|| {
        create(profile, "profile", || {
            // SAFETY: the caller promises `size` bytes.
            let parsed = Profile::from_bytes(unsafe { array(bytes, size, "bytes") }?);
            parsed
                .map(DeclackProfile)
                .map_err(|error| DeclackStatus::BadProfile.because(error))
        })
    })
}

/// Writes the content of a `.declack` file to `bytes`, and its length to `*size`. If `capacity` is
/// too small, only `*size` is written; to ask for the size, pass null and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_profile_to_bytes(
    profile: Option<&DeclackProfile>,
    bytes: *mut u8,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> DeclackStatus {
    guarded(|| {
        let stored = required(profile, "profile")?.0.to_bytes();
        let needed = *required(size, "size")?.write(stored.len());
        if capacity < needed {
            let cause = format_args!("the profile takes {needed} bytes; `capacity` is {capacity}");
            return Err(DeclackStatus::BufferTooSmall.because(cause));
        }
        // SAFETY: the caller promises `capacity` bytes, which need not be initialised.
        let room = unsafe { array_mut(bytes.cast::<MaybeUninit<u8>>(), needed, "bytes") }?;
        for (slot, byte) in room.iter_mut().zip(stored) {
            slot.write(byte);
        }
        Ok(())
    })
}

/// Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn declack_profile_free(profile: Option<Box<DeclackProfile>>) {
    drop(profile);
}
