//! What only the web app calls. Times pass through the bytes, as 64-bit floats.

use std::ops::Range;

use declack::{Hit, Hits, Regions, Stretches};

use crate::cleaner::Job;
use crate::exchange::{Exchange, Outcome, call};
use crate::picture::Painter;

fn put_numbers(bytes: &mut Vec<u8>, numbers: impl IntoIterator<Item = f64>) -> Outcome {
    *bytes = numbers.into_iter().flat_map(f64::to_le_bytes).collect();
    Ok(bytes.len())
}

fn rows<const N: usize>(bytes: &[u8]) -> impl Iterator<Item = [f64; N]> {
    let rows = bytes.as_chunks::<8>().0.as_chunks::<N>().0;
    rows.iter().map(|row| row.map(f64::from_le_bytes))
}

fn stretches(exchange: &mut Exchange, job: usize) -> Result<Stretches, &'static str> {
    let cleaner = &exchange.objects.get::<Job>(job)?.cleaner;
    cleaner.stretches().ok_or("the method has no stretches")
}

/// Puts the first and last frame of a stretch's input, then of its output, in the bytes.
#[unsafe(no_mangle)]
extern "C" fn stretch_frames(job: usize, index: u32) -> isize {
    call(|it| {
        let stretches = stretches(it, job)?;
        let (input, output) = (
            stretches.input(index.into()),
            stretches.output(index.into()),
        );
        let frames = [input.start, input.end, output.start, output.end];
        put_numbers(&mut it.bytes, frames.map(|frame| frame as f64))
    })
}

#[unsafe(no_mangle)]
extern "C" fn stretch_begin(job: usize, index: u32) -> isize {
    call(|it| {
        it.objects
            .get::<Job>(job)?
            .cleaner
            .begin_stretch(index.into());
        Ok(0)
    })
}

/// Puts the finished stretch's seam in the samples, and returns how many.
#[unsafe(no_mangle)]
extern "C" fn stretch_seam(job: usize) -> isize {
    call(|it| {
        let ending = it.objects.get::<Job>(job)?.ending.as_ref();
        it.samples.clone_from(&ending.ok_or("not finished")?.seam);
        Ok(it.samples.len())
    })
}

/// Puts the start, end and level of each hit in the finished stretch in the bytes.
#[unsafe(no_mangle)]
extern "C" fn stretch_hits(job: usize) -> isize {
    call(|it| {
        let ending = it.objects.get::<Job>(job)?.ending.as_ref();
        let hits = ending.ok_or("not finished")?.hits.iter();
        let numbers = hits.flat_map(|hit| [hit.start, hit.end, hit.level_db.into()]);
        put_numbers(&mut it.bytes, numbers)
    })
}

/// The samples are a seam of `seam_len`, then the start of the next stretch, which is changed.
#[unsafe(no_mangle)]
extern "C" fn stretch_join(job: usize, seam_len: usize) -> isize {
    call(|it| {
        let stretches = stretches(it, job)?;
        let (seam, next) = it.samples.split_at_mut(seam_len);
        stretches.join(seam, next);
        Ok(0)
    })
}

/// The samples are the original and then as many cleaned, which are changed. The bytes are `only`
/// ranges to clean (none is everything), and then the ranges to protect.
#[unsafe(no_mangle)]
extern "C" fn regions_apply(rate: u32, channels: usize, start_frame: f64, only: usize) -> isize {
    call(|it| {
        let mut ranges = rows(&it.bytes).map(|[start, end]| Range { start, end });
        let mut regions = Regions::all();
        if only > 0 {
            regions = regions.only(ranges.by_ref().take(only));
        }
        let half = it.samples.len() / 2;
        let (original, cleaned) = it.samples.split_at_mut(half);
        let regions = regions.except(ranges);
        regions.apply(rate, channels, start_frame as u64, original, cleaned);
        Ok(0)
    })
}

/// The samples are the original and then as many cleaned, which become what was removed.
#[unsafe(no_mangle)]
extern "C" fn samples_subtract() -> isize {
    call(|it| {
        let half = it.samples.len() / 2;
        let (original, cleaned) = it.samples.split_at_mut(half);
        for (cleaned, original) in cleaned.iter_mut().zip(original) {
            *cleaned = *original - *cleaned;
        }
        Ok(0)
    })
}

/// Replaces a label track in the bytes with the start and end of each label.
#[unsafe(no_mangle)]
extern "C" fn labels_read() -> isize {
    call(|it| {
        let labels = declack::read_labels(str::from_utf8(&it.bytes)?)?;
        let times = labels.iter().flat_map(|label| [label.start, label.end]);
        put_numbers(&mut it.bytes, times)
    })
}

/// Replaces hits in the bytes, as `stretch_hits` gives them, with their label track.
#[unsafe(no_mangle)]
extern "C" fn labels_of_hits() -> isize {
    call(|it| {
        let hits = rows(&it.bytes).map(|[start, end, level_db]| Hit {
            start,
            end,
            level_db: level_db as f32,
        });
        it.bytes = hits.collect::<Hits>().to_labels().into_bytes();
        Ok(it.bytes.len())
    })
}

/// Replaces a time such as `1:05` in the bytes with its seconds.
#[unsafe(no_mangle)]
extern "C" fn time_parse() -> isize {
    call(|it| {
        let seconds = declack::parse_time(str::from_utf8(&it.bytes)?)?;
        put_numbers(&mut it.bytes, [seconds])
    })
}

/// Puts `count` columns of a picture of the samples in the bytes. They start at frame `first`, and
/// each spans `step` frames.
#[unsafe(no_mangle)]
extern "C" fn picture_columns(
    rate: u32,
    channels: usize,
    first: f64,
    step: f64,
    count: usize,
) -> isize {
    call(|it| {
        let mut painter = Painter::new(rate, channels, step);
        it.bytes.clear();
        for column in 0..count {
            painter.column(&it.samples, first + column as f64 * step, &mut it.bytes);
        }
        Ok(it.bytes.len())
    })
}
