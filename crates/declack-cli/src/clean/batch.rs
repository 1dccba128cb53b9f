//! Cleans many files on all cores. One that fails does not stop the rest.

use std::cmp::Reverse;
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Result, anyhow, bail};

use super::CleanArgs;
use super::job::{Cleaner, Settings};
use super::plan::{Job, Plan};
use super::report::{self, Outcome, Totals, counted};
use crate::console::say;
use crate::failure::{Status, in_input, in_output};
use crate::progress::Progress;

pub fn run(plan: &Plan, settings: &Settings, args: &CleanArgs) -> Result<()> {
    let started = Instant::now();
    // Options that cannot go together are refused once, not for every file.
    declack::Stream::new(declack::MIN_RATE, 1, &settings.config)
        .map_err(|error| Status::Usage.because(error))?;

    let outcomes: Vec<_> = plan.jobs.iter().map(|_| OnceLock::new()).collect();
    // An output gets its name only when it is whole, so one that exists is finished.
    let mut queue: Vec<_> = (plan.jobs.iter().zip(&outcomes))
        .filter(|(job, _)| settings.force || !job.outputs().all(Path::is_file))
        .map(|(job, outcome)| {
            (
                job,
                outcome,
                fs::metadata(&job.input).map_or(0, |about| about.len()),
            )
        })
        .collect();
    // The largest first, so that no core is left alone with a long file at the end.
    queue.sort_by_key(|&(.., bytes)| Reverse(bytes));

    let progress = Progress::new(queue.iter().map(|&(.., bytes)| bytes).sum(), !args.quiet);
    let next = AtomicUsize::new(0);
    let work = || {
        let mut cleaner = Cleaner::new(settings);
        while let Some(&(job, outcome, bytes)) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            let clean =
                || make_folders(job).and_then(|()| cleaner.clean(job, progress.share(bytes)));
            let result = panic::catch_unwind(AssertUnwindSafe(clean)).unwrap_or_else(|_| {
                Err(in_input(
                    &job.input,
                    anyhow!("declack has a bug that this file brings out"),
                ))
            });
            let outcome =
                outcome.get_or_init(|| result.map_or_else(Outcome::Failed, Outcome::Cleaned));
            report::warnings(job, outcome).for_each(|warning| progress.say(warning));
        }
    };
    let threads = args
        .jobs
        .or_else(|| thread::available_parallelism().ok())
        .map_or(1, NonZero::get);
    thread::scope(|scope| {
        for _ in 1..threads.min(queue.len()) {
            scope.spawn(work);
        }
        work();
    });
    drop(progress);

    let outcomes = outcomes
        .iter()
        .map(|outcome| outcome.get_or_init(|| Outcome::Skipped));
    let results: Vec<_> = plan.jobs.iter().zip(outcomes).collect();
    for (_, outcome) in &results {
        if let Outcome::Failed(error) = outcome {
            say(format_args!("declack: {error:#}"));
        }
    }
    let totals = Totals::of(&results);
    if args.proof.json {
        report::print_json(&results, false)?;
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
        line += &format!("; {} ignored as not audio", counted(ignored, "other file"));
    }
    line
}
