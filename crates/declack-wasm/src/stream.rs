//! Audio that arrives in blocks.

use declack::{Replacement, Stream};

use crate::exchange::call;

#[unsafe(no_mangle)]
extern "C" fn stream_new(rate: u32, channels: usize) -> isize {
    call(|it| Ok(it.objects.add(Stream::new(rate, channels, &it.config)?)))
}

#[unsafe(no_mangle)]
extern "C" fn stream_latency(stream: usize) -> isize {
    call(|it| Ok(it.objects.get::<Stream>(stream)?.latency()))
}

/// Cleans the samples in place.
#[unsafe(no_mangle)]
extern "C" fn stream_process(stream: usize) -> isize {
    call(|it| {
        it.objects.get::<Stream>(stream)?.process(&mut it.samples)?;
        Ok(0)
    })
}

/// Takes on the config's controls.
#[unsafe(no_mangle)]
extern "C" fn stream_set_controls(stream: usize) -> isize {
    call(|it| {
        let stream = it.objects.get::<Stream>(stream)?;
        stream.set_controls(it.config.controls)?;
        Ok(0)
    })
}

/// Fades over to the config's profiles.
#[unsafe(no_mangle)]
extern "C" fn stream_set_profiles(stream: usize, rate: u32) -> isize {
    call(|it| {
        let stream = it.objects.get::<Stream>(stream)?;
        let next = Stream::new(rate, stream.channels(), &it.config)?;
        stream.replace(&mut Replacement::from(next))?;
        Ok(0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn stream_reset(stream: usize) -> isize {
    call(|it| {
        it.objects.get::<Stream>(stream)?.reset();
        Ok(0)
    })
}
