//! Cleans many files on all cores. One that fails does not stop the rest.

use std::cmp::Reverse;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Result, anyhow, bail};

use super::args::CleanArgs;
use super::job::Worker;
use super::ledger::{self, Ledger, Stamp, Verdict};
use super::plan::{Job, Plan};
use super::report::{self, Outcome, Totals};
use super::settings::Settings;
use crate::console::{counted, say};
use crate::failure::{in_input, in_output};
use crate::progress::{Progress, Share};

pub fn run(plan: &Plan, settings: &Settings, args: &CleanArgs) -> Result<()> {
    let started = Instant::now();
    let ledger = (!args.force).then(|| Ledger::read(&plan.jobs));
    let outcomes: Vec<_> = plan.jobs.iter().map(|_| OnceLock::new()).collect();
    let size = |job: &Job| fs::metadata(&job.input).map_or(0, |about| about.len());
    let mut queue: Vec<_> = (plan.jobs.iter().zip(&outcomes))
        .map(|(job, outcome)| (job, outcome, size(job)))
        .collect();
    // The largest first, so that no core is left alone with a long file at the end.
    queue.sort_by_key(|&(.., bytes)| Reverse(bytes));

    let total = queue.iter().map(|&(.., bytes)| bytes).sum();
    let progress = Progress::new(total, !args.quiet);
    let (next, unfinished) = (AtomicUsize::new(0), AtomicU64::new(total));
    let work = || {
        let mut worker = Worker::new(settings);
        while let Some(&(job, outcome, bytes)) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            // A file that is much of the remaining work gets as much of the cores.
            let share = bytes as f64 / unfinished.load(Ordering::Relaxed).max(1) as f64;
            let threads = ((share * settings.threads as f64).round() as usize).max(1);
            let clean = || {
                clean(
                    &mut worker,
                    job,
                    settings,
                    ledger.as_ref(),
                    threads,
                    progress.share(bytes),
                )
            };
            let bug = |_| {
                Err(in_input(
                    &job.input,
                    anyhow!("declack has a bug that this file brings out"),
                ))
            };
            let result = panic::catch_unwind(AssertUnwindSafe(clean)).unwrap_or_else(bug);
            unfinished.fetch_sub(bytes, Ordering::Relaxed);
            let outcome = outcome.get_or_init(|| result.unwrap_or_else(Outcome::Failed));
            report::warnings(job, outcome).for_each(|warning| progress.say(warning));
        }
    };
    thread::scope(|scope| {
        for _ in 1..settings.threads.min(queue.len()) {
            scope.spawn(work);
        }
        work();
    });
    drop(progress);

    let results: Vec<_> = plan
        .jobs
        .iter()
        .zip(outcomes.iter().map(OnceLock::wait))
        .collect();
    for (_, outcome) in &results {
        if let Outcome::Failed(error) = outcome {
            say(format_args!("declack: {error:#}"));
        }
    }
    let totals = Totals::of(&results);
    if args.proof.json {
        report::print_json(&results, plan.ignored, false)?;
    } else if !args.quiet {
        say(summary(
            &totals,
            plan.ignored,
            started.elapsed().as_secs_f64(),
        ));
    }
    if totals.failed > 0 {
        bail!(
            "{} of {} failed",
            totals.failed,
            counted(results.len(), "file")
        );
    }
    Ok(())
}

/// Without a `ledger`, every output is replaced.
fn clean(
    worker: &mut Worker,
    job: &Job,
    settings: &Settings,
    ledger: Option<&Ledger>,
    threads: usize,
    progress: Share,
) -> Result<Outcome> {
    let options = settings.checksum(job)?;
    let may_replace = match ledger
        .map(|ledger| ledger.judge(job, options))
        .transpose()?
    {
        Some(Verdict::Done) => return Ok(Outcome::Skipped),
        Some(Verdict::Clean { may_replace }) => may_replace,
        None => true,
    };
    let input = Stamp::of(&job.input).map_err(|error| in_input(&job.input, error))?;
    make_folders(job)?;
    let mut done = worker.clean(job, may_replace, threads, progress)?;
    if let Some(Err(error)) = input.map(|input| ledger::record(job, &input, options, done.salvaged))
    {
        done.warnings
            .push(format!("a rerun will not know that it is done: {error}"));
    }
    Ok(Outcome::Cleaned(done))
}

fn make_folders(job: &Job) -> Result<()> {
    let mut missing = job
        .outputs()
        .filter_map(Path::parent)
        .filter(|folder| !folder.is_dir());
    missing
        .try_for_each(|folder| fs::create_dir_all(folder).map_err(|error| in_output(folder, error)))
}

fn summary(totals: &Totals, ignored: usize, elapsed_seconds: f64) -> String {
    let mut line = format!("{} cleaned", counted(totals.cleaned, "file"));
    if totals.cleaned > 0 {
        line += &format!(
            ": {}",
            report::work(totals.seconds, totals.hits, elapsed_seconds)
        );
    }
    if totals.skipped > 0 {
        line += &format!(
            "; {} skipped as already done (--force does them again)",
            totals.skipped
        );
    }
    if ignored > 0 {
        line += &format!(
            "; {} ignored as hidden or not audio",
            counted(ignored, "other file")
        );
    }
    line
}
