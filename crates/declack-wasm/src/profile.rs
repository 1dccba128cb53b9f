//! Learning and checking profiles. JavaScript holds a profile as the bytes of its file.

use declack::{Lesson, Profile};

use crate::exchange::call;

/// Checks the profile in the bytes, and puts its hits, seconds and bandwidth in the samples.
#[unsafe(no_mangle)]
extern "C" fn profile_summary() -> isize {
    call(|it| {
        let summary = Profile::from_bytes(&it.bytes)?.summary();
        it.samples = vec![
            summary.hits as f32,
            summary.lesson_seconds,
            summary.bandwidth_hz,
        ];
        Ok(it.samples.len())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lesson_new(in_pauses: bool) -> isize {
    call(|it| {
        Ok(it.objects.add(if in_pauses {
            Lesson::in_pauses()
        } else {
            Lesson::new()
        }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn lesson_begin(lesson: usize, rate: u32, channels: usize) -> isize {
    call(|it| {
        it.objects.get::<Lesson>(lesson)?.begin(rate, channels)?;
        Ok(0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lesson_push(lesson: usize) -> isize {
    call(|it| {
        it.objects.get::<Lesson>(lesson)?.push(&it.samples)?;
        Ok(0)
    })
}

/// Puts the profile in the bytes, and returns how many.
#[unsafe(no_mangle)]
extern "C" fn lesson_finish(lesson: usize) -> isize {
    call(|it| {
        let lesson = std::mem::take(it.objects.get::<Lesson>(lesson)?);
        it.bytes = lesson.finish()?.to_bytes();
        Ok(it.bytes.len())
    })
}
