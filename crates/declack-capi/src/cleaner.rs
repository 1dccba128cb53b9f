//! Cleaning a recording, with no delay: whole, or block by block.

use std::mem::MaybeUninit;

use declack::Cleaner;

use crate::config::config_or_default;
use crate::pointer::{array_mut, create, required};
use crate::status::guarded;
use crate::{DeclackConfig, DeclackStatus};

/// Cleans recordings of any length, one after another, with no delay. It allocates as it goes, so
/// it is not for an audio thread.
pub struct DeclackCleaner {
    cleaner: Cleaner,
    /// The end of the last recording and its hits, which the caller borrows.
    rest: Vec<f32>,
    hits: Vec<DeclackHit>,
}

/// A keystroke or knock that was removed.
#[repr(C)]
pub struct DeclackHit {
    /// Seconds from the start of the recording.
    pub start: f64,
    pub end: f64,
    /// The level of what was removed at its loudest, in dBFS.
    pub level_db: f32,
}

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

/// After a failure `*cleaner` is null.
#[unsafe(no_mangle)]
pub extern "C" fn declack_cleaner_new(
    rate: u32,
    channels: usize,
    config: Option<&DeclackConfig>,
    cleaner: Option<&mut MaybeUninit<*mut DeclackCleaner>>,
) -> DeclackStatus {
    guarded(|| {
        create(cleaner, "cleaner", || {
            Ok(DeclackCleaner {
                cleaner: Cleaner::new(rate, channels, &config_or_default(config))?,
                rest: Vec::new(),
                hits: Vec::new(),
            })
        })
    })
}

/// Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn declack_cleaner_free(cleaner: Option<Box<DeclackCleaner>>) {
    drop(cleaner);
}

/// Takes the next frames of the recording, and leaves the next `*ready` frames of output at the
/// start of `samples`. At first those are fewer, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_cleaner_process(
    cleaner: Option<&mut DeclackCleaner>,
    samples: *mut f32,
    frames: usize,
    ready: Option<&mut MaybeUninit<usize>>,
) -> DeclackStatus {
    guarded(|| {
        let cleaner = &mut required(cleaner, "cleaner")?.cleaner;
        let (ready, channels) = (required(ready, "ready")?, cleaner.stream().channels());
        // SAFETY: the caller promises `frames` frames.
        let samples = unsafe { array_mut(samples, frames.saturating_mul(channels), "samples") }?;
        let len = cleaner.process(samples)?.len();
        samples.copy_within(samples.len() - len.., 0);
        ready.write(len / channels);
        Ok(())
    })
}

/// Ends the recording, and points `*samples` at the last `*frames` frames of output. They are the
/// cleaner's, and last until it finishes again or is freed.
#[unsafe(no_mangle)]
pub extern "C" fn declack_cleaner_finish(
    cleaner: Option<&mut DeclackCleaner>,
    samples: Option<&mut MaybeUninit<*const f32>>,
    frames: Option<&mut MaybeUninit<usize>>,
) -> DeclackStatus {
    guarded(|| {
        let own = required(cleaner, "cleaner")?;
        let (samples, frames) = (required(samples, "samples")?, required(frames, "frames")?);
        let ending = own.cleaner.finish();
        let hit = |hit: declack::Hit| DeclackHit {
            start: hit.start,
            end: hit.end,
            level_db: hit.level_db,
        };
        (own.rest, own.hits) = (ending.samples, ending.hits.iter().map(hit).collect());
        samples.write(own.rest.as_ptr());
        frames.write(own.rest.len() / own.cleaner.stream().channels());
        Ok(())
    })
}

/// Points `*hits` at the `*count` hits of the last recording that was finished. They last until
/// the cleaner finishes again or is freed.
#[unsafe(no_mangle)]
pub extern "C" fn declack_cleaner_hits(
    cleaner: Option<&DeclackCleaner>,
    hits: Option<&mut MaybeUninit<*const DeclackHit>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> DeclackStatus {
    guarded(|| {
        let found = &required(cleaner, "cleaner")?.hits;
        required(hits, "hits")?.write(found.as_ptr());
        required(count, "count")?.write(found.len());
        Ok(())
    })
}
