//! The first paper's own method on its way from the printed equations to `graph-2012`.

use anyhow::{Context, Result};
use declack::Profile;
use declack::internals::{Graph2012Stage, Repair};
use declack::stage::Framing;

use crate::spectrogram::{check_rate, run};

/// `graph-2012` with only its first few repairs.
pub fn graph_with_repairs(
    samples: &[f32],
    rate: u32,
    profile: &Profile,
    repairs: usize,
) -> Result<Vec<f32>> {
    check_rate(rate)?;
    let most = Repair::ALL.len() - 1;
    let repair = Repair::ALL
        .get(repairs)
        .with_context(|| format!("there are {most} repairs"))?;
    let framing = Framing::low_delay(rate);
    let stage = Graph2012Stage::new(&framing, std::slice::from_ref(profile), *repair);
    run(samples, &framing, stage)
}
