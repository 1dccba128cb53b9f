//! Recordings, cleaned in blocks with the delay removed.

use declack::{Cleaner, Ending};

use crate::exchange::call;

/// A cleaner, and what it left at the end of its last recording.
pub struct Job {
    pub cleaner: Cleaner,
    pub ending: Option<Ending>,
}

#[unsafe(no_mangle)]
extern "C" fn cleaner_new(rate: u32, channels: usize) -> isize {
    call(|it| {
        Ok(it.objects.add(Job {
            cleaner: Cleaner::new(rate, channels, &it.config)?,
            ending: None,
        }))
    })
}

/// Replaces the samples with those that are ready, and returns how many.
#[unsafe(no_mangle)]
extern "C" fn cleaner_process(job: usize) -> isize {
    call(|it| {
        let job = it.objects.get::<Job>(job)?;
        it.samples = job.cleaner.process(&mut it.samples)?.to_vec();
        Ok(it.samples.len())
    })
}

/// Replaces the samples with the rest of the recording, and returns how many.
#[unsafe(no_mangle)]
extern "C" fn cleaner_finish(job: usize) -> isize {
    call(|it| {
        let job = it.objects.get::<Job>(job)?;
        it.samples = std::mem::take(&mut job.ending.insert(job.cleaner.finish()).samples);
        Ok(it.samples.len())
    })
}
