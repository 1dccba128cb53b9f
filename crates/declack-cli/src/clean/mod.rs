//! `declack clean`.

mod args;
mod batch;
mod job;
mod ledger;
mod pipeline;
mod plan;
mod regions;
mod removed;
mod report;
mod settings;
mod sink;

use anyhow::Result;

use crate::console::say;
use crate::failure::ClosedPipe;
use crate::progress::Progress;
use crate::stdio;
pub use args::CleanArgs;
use job::Worker;
use plan::Plan;
use report::Outcome;
use settings::Settings;

pub fn run(args: &CleanArgs) -> Result<()> {
    let plan = Plan::new(args, args.read.options()?.raw.is_some())?;
    let settings = Settings::new(args, plan.is_batch)?;
    if plan.is_batch {
        return batch::run(&plan, &settings, args);
    }

    let job = &plan.jobs[0];
    let result = {
        let progress = Progress::new(1, !args.quiet);
        Worker::new(&settings).clean(job, args.force, settings.threads, progress.share(1))
    };
    let outcome = match result {
        Err(error) if error.is::<ClosedPipe>() => return Ok(()),
        result => result.map_or_else(Outcome::Failed, Outcome::Cleaned),
    };
    report::warnings(job, &outcome).for_each(say);
    if args.proof.json {
        report::print_json(&[(job, &outcome)], 0, job.outputs().any(stdio::is_dash))?;
    }
    match outcome {
        Outcome::Failed(error) => return Err(error),
        Outcome::Cleaned(done) if !args.quiet && !args.proof.json => say(report::line(job, &done)),
        _ => {}
    }
    Ok(())
}
