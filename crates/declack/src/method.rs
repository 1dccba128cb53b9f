use std::{fmt, str::FromStr};

use crate::graph::GraphStage;
use crate::graph2012::{Graph2012Stage, Repair};
use crate::lowrank::{LdlsdStage, LowRankStage};
use crate::neural::NeuralStage;
use crate::stage::{Framing, Stage};
use crate::steady::Suppressor;
use crate::{Error, Profile};

/// A way of turning spectra into gains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Method {
    /// The graph filter with a learned affinity, steering a small causal network.
    #[default]
    Neural,
    /// The graph filter of Talmon et al., reworked, with IMCRA and OM-LSA.
    Graph,
    /// Algorithm 1 of Talmon et al. (2012) with all its parts.
    Graph2012,
    /// The decomposition of Sun and Qin in its fast, short-block form.
    LowRank,
    /// Algorithms 1 and 2 of Sun and Qin as published.
    Ldlsd,
    /// IMCRA and OM-LSA: steady noise only.
    OmLsa,
}

impl Method {
    /// Every method, the default first.
    pub const ALL: [Self; 6] = [
        Self::Neural,
        Self::Graph,
        Self::Graph2012,
        Self::LowRank,
        Self::Ldlsd,
        Self::OmLsa,
    ];

    /// The name that users type.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Neural => "neural",
            Self::Graph => "graph",
            Self::Graph2012 => "graph-2012",
            Self::LowRank => "lowrank",
            Self::Ldlsd => "ldlsd",
            Self::OmLsa => "omlsa",
        }
    }

    /// Whether it tells transients from background, so that it can keep the background.
    pub const fn finds_transients(self) -> bool {
        !matches!(self, Self::Ldlsd | Self::OmLsa)
    }

    /// The method's frames at this rate, and a stage for each channel.
    pub(crate) fn stages(
        self,
        rate: u32,
        channels: usize,
        profiles: &[Profile],
    ) -> (Framing, Vec<Box<dyn Stage>>) {
        let framing = match self {
            Self::Ldlsd => Framing::hann(rate),
            _ => Framing::low_delay(rate),
        };
        let stages = match self {
            Self::Neural => copies(NeuralStage::new(&framing, profiles), channels),
            Self::Graph => copies(GraphStage::new(&framing, profiles), channels),
            Self::Graph2012 => copies(
                Graph2012Stage::new(&framing, profiles, Repair::LAST),
                channels,
            ),
            Self::LowRank => copies(LowRankStage::new(&framing, profiles), channels),
            Self::Ldlsd => copies(LdlsdStage::new(&framing), channels),
            Self::OmLsa => copies(Suppressor::new(&framing), channels),
        };
        (framing, stages)
    }
}

pub(crate) fn copies<S: Stage + Clone + 'static>(stage: S, count: usize) -> Vec<Box<dyn Stage>> {
    std::iter::repeat_n(stage, count)
        .map(|stage| Box::new(stage) as Box<dyn Stage>)
        .collect()
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.into_iter().find(|method| method.name() == name);
        known.ok_or_else(|| Error::UnknownMethod(name.to_owned()))
    }
}
