//! Reads, cleans and writes one recording at the same time, on as many cores as its method allows.
//!
//! The calling thread reads. It feeds each of the method's stretches to whichever worker is free,
//! a block at a time, and a last thread writes what they return in order. A continuous method has
//! one stretch and so one worker. The samples are the same for any number of threads.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ScopedJoinHandle};

use anyhow::{Result, anyhow};
use declack::{Cleaner, Ending, Frame, Hits, Regions, Stretches};

/// How far the reader may run ahead of what the workers need, in samples. It evens out the bursts
/// in which a method computes and a decoder delivers.
const READ_AHEAD_SAMPLES: usize = 1 << 18;

pub struct Pipeline<'a> {
    pub threads: usize,
    pub regions: &'a Regions,
    /// Makes the engine of each further worker.
    pub new_cleaner: &'a (dyn Fn() -> Result<Cleaner> + Sync),
    /// Sees every frame, though not in order.
    pub observe: &'a (dyn Fn(&Frame) + Sync),
}

/// A stretch on its way through a worker.
struct Task {
    index: u64,
    input: Receiver<Vec<f32>>,
    output: Sender<Cleaned>,
}

enum Cleaned {
    Block(Vec<f32>),
    End(Ending),
}

/// What the writer hands back to the reader.
struct Written {
    frames: u64,
    spare: Vec<f32>,
}

impl Pipeline<'_> {
    /// `read` fills a block, and returns false at the end. `write` may change the block.
    pub fn run(
        &self,
        cleaner: &mut Cleaner,
        read: impl FnMut(&mut Vec<f32>) -> Result<bool>,
        write: impl FnMut(&mut Vec<f32>) -> Result<()> + Send,
    ) -> Result<Hits> {
        cleaner.set_regions(self.regions.clone());
        if self.threads == 1 {
            return self.run_alone(cleaner, read, write);
        }
        let (stretches, channels) = (cleaner.stretches(), cleaner.stream().channels());
        let most_workers = if stretches.is_some() { self.threads } else { 1 };
        // Workers that start in turn are less than a stretch apart, and that much must fit in between.
        let needed = stretches.map_or(cleaner.stream().latency() as u64, |it| {
            let overlap = it.input(0).end - it.input(1).start;
            it.input(most_workers as u64 - 1).start - it.input(1).start / 4 + overlap
        });
        let window = needed + (READ_AHEAD_SAMPLES / channels) as u64;

        let (tasks, queue) = mpsc::channel();
        let queue = &Mutex::new(queue);
        let (outputs, in_order) = mpsc::channel();
        let (receipts, written) = mpsc::channel();
        thread::scope(|scope| {
            let writer =
                scope.spawn(move || write_in_order(in_order, receipts, stretches, channels, write));
            let mut workers = vec![scope.spawn(move || self.work(cleaner, queue))];
            let started = &mut workers;
            let begin = move |index| {
                // A short recording needs few workers, so each starts with its first stretch.
                if index > 0 && started.len() < most_workers {
                    started.push(scope.spawn(move || {
                        let mut cleaner = (self.new_cleaner)()?;
                        cleaner.set_regions(self.regions.clone());
                        self.work(&mut cleaner, queue)
                    }));
                }
                let ((feed, input), (output, cleaned)) = (mpsc::channel(), mpsc::channel());
                // If the writer has gone, the reader stops at its next receipt.
                let _ = (
                    tasks.send(Task {
                        index,
                        input,
                        output,
                    }),
                    outputs.send(cleaned),
                );
                feed
            };
            let fed = feed(read, begin, written, stretches, channels, window);
            let worked = workers.into_iter().try_for_each(join);
            fed.and(worked).and(join(writer))
        })
    }

    fn run_alone(
        &self,
        cleaner: &mut Cleaner,
        mut read: impl FnMut(&mut Vec<f32>) -> Result<bool>,
        mut write: impl FnMut(&mut Vec<f32>) -> Result<()>,
    ) -> Result<Hits> {
        let mut block = Vec::new();
        while read(&mut block)? {
            self.clean(cleaner, &mut block)?;
            write(&mut block)?;
        }
        let mut ending = cleaner.finish_observed(&mut |frame| (self.observe)(frame));
        write(&mut ending.samples)?;
        Ok(ending.hits)
    }

    /// Leaves in `block` the output that is ready.
    fn clean(&self, cleaner: &mut Cleaner, block: &mut Vec<f32>) -> Result<()> {
        let whole = block.len();
        let ready = cleaner.process_observed(block, &mut |frame| (self.observe)(frame))?;
        if ready.len() < whole {
            *block = ready.to_vec();
        }
        Ok(())
    }

    fn work(&self, cleaner: &mut Cleaner, queue: &Mutex<Receiver<Task>>) -> Result<()> {
        let next = || {
            queue
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .recv()
                .ok()
        };
        while let Some(Task {
            index,
            input,
            output,
        }) = next()
        {
            cleaner.begin_stretch(index);
            for mut block in input {
                self.clean(cleaner, &mut block)?;
                if !block.is_empty() && output.send(Cleaned::Block(block)).is_err() {
                    // The writer has failed, and says why.
                    return Ok(());
                }
            }
            let _ = output.send(Cleaned::End(
                cleaner.finish_observed(&mut |frame| (self.observe)(frame)),
            ));
        }
        Ok(())
    }
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Sends each block to the one or two stretches that need it, and stays within `window` frames of
/// the writer. `begin` starts a stretch.
fn feed(
    mut read: impl FnMut(&mut Vec<f32>) -> Result<bool>,
    mut begin: impl FnMut(u64) -> Sender<Vec<f32>>,
    receipts: Receiver<Written>,
    stretches: Option<Stretches>,
    channels: usize,
    window: u64,
) -> Result<()> {
    let input_of = |index| stretches.map_or(0..u64::MAX, |it| it.input(index));
    let mut open: VecDeque<(Range<u64>, _)> = [(input_of(0), begin(0))].into();
    let (mut next_index, mut position, mut written) = (1, 0, 0);
    loop {
        let mut block = Vec::new();
        loop {
            let must_wait = position > written + window;
            let receipt = if must_wait {
                receipts.recv().map_err(TryRecvError::from)
            } else {
                receipts.try_recv()
            };
            match receipt {
                Ok(receipt) => (written, block) = (receipt.frames, receipt.spare),
                Err(TryRecvError::Empty) => break,
                // The writer has failed, and says why.
                Err(TryRecvError::Disconnected) => return Ok(()),
            }
        }
        if !read(&mut block)? {
            return Ok(());
        }
        let frames = position..position + (block.len() / channels) as u64;
        position = frames.end;
        while stretches.is_some() && input_of(next_index).start < frames.end {
            open.push_back((input_of(next_index), begin(next_index)));
            next_index += 1;
        }
        for (input, sender) in &open {
            let at = |frame: u64| {
                (frame.clamp(frames.start, frames.end) - frames.start) as usize * channels
            };
            let part = at(input.start)..at(input.end);
            let is_only_taker = open.len() == 1 && part.len() == block.len();
            let _ = sender.send(if is_only_taker {
                std::mem::take(&mut block)
            } else {
                block[part].to_vec()
            });
        }
        open.retain(|(input, _)| input.end > position);
    }
}

fn write_in_order(
    outputs: Receiver<Receiver<Cleaned>>,
    receipts: Sender<Written>,
    stretches: Option<Stretches>,
    channels: usize,
    mut write: impl FnMut(&mut Vec<f32>) -> Result<()>,
) -> Result<Hits> {
    let (mut hits, mut frames) = (Hits::default(), 0);
    // The end of the stretch before, and the start of this one until it is as long.
    let (mut seam, mut start) = (Vec::new(), Vec::new());
    for output in outputs {
        loop {
            let (mut block, ending) = match output
                .recv()
                .map_err(|_| anyhow!("a worker stopped early"))?
            {
                Cleaned::Block(block) => (block, None),
                Cleaned::End(mut ending) => (std::mem::take(&mut ending.samples), Some(ending)),
            };
            if let Some(stretches) = stretches.filter(|_| !seam.is_empty()) {
                start.append(&mut block);
                if start.len() < seam.len() && ending.is_none() {
                    continue;
                }
                stretches.join(&std::mem::take(&mut seam), &mut start);
                block = std::mem::take(&mut start);
            }
            frames += (block.len() / channels) as u64;
            write(&mut block)?;
            // The reader may have finished.
            let _ = receipts.send(Written {
                frames,
                spare: block,
            });
            if let Some(ending) = ending {
                hits.append(ending.hits);
                seam = ending.seam;
                break;
            }
        }
    }
    Ok(hits)
}
