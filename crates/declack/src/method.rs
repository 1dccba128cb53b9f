use std::{fmt, str::FromStr};

use crate::neural::NeuralStage;
#[cfg(feature = "studio")]
use crate::neural::StudioStage;
use crate::stage::{Framing, Prototype};
use crate::steady::Suppressor;
use crate::{Error, Model, Profile};
#[cfg(feature = "papers")]
use crate::{
    graph::{GraphStage, built_in::graph_for},
    graph2012::{Graph2012Stage, Repair},
    lowrank::{LdlsdStage, LowRankStage},
};

/// A way of turning spectra into gains.
///
/// `studio` needs the cargo feature of that name, and the two papers' methods need `papers`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// [`Self::FOR_RECORDINGS`] for a recording, and [`Self::FOR_STREAMS`] for a stream.
    #[default]
    Auto,
    /// The network that looks two seconds ahead, and keeps music. It works in bursts, so it is
    /// not for audio callbacks.
    #[cfg(feature = "studio")]
    Studio,
    /// The network with 30 ms of delay.
    Neural,
    /// The graph filter of Talmon et al., reworked, with IMCRA and OM-LSA.
    #[cfg(feature = "papers")]
    Graph,
    /// Algorithm 1 of Talmon et al. (2012) with all its parts.
    #[cfg(feature = "papers")]
    Graph2012,
    /// The decomposition of Sun and Qin in its fast, short-block form.
    #[cfg(feature = "papers")]
    LowRank,
    /// Algorithms 1 and 2 of Sun and Qin as published.
    #[cfg(feature = "papers")]
    Ldlsd,
    /// IMCRA and OM-LSA: steady noise only.
    OmLsa,
}

const COUNT: usize = 2 + cfg!(feature = "studio") as usize + 4 * cfg!(feature = "papers") as usize;

impl Method {
    /// The default for recordings, where delay does not matter.
    pub const FOR_RECORDINGS: Self = Self::ALL[0];
    /// The default for streams.
    pub const FOR_STREAMS: Self = Self::Neural;

    /// Every method in this build, the default for recordings first. [`Self::Auto`] is left out.
    pub const ALL: [Self; COUNT] = [
        #[cfg(feature = "studio")]
        Self::Studio,
        Self::Neural,
        #[cfg(feature = "papers")]
        Self::Graph,
        #[cfg(feature = "papers")]
        Self::Graph2012,
        #[cfg(feature = "papers")]
        Self::LowRank,
        #[cfg(feature = "papers")]
        Self::Ldlsd,
        Self::OmLsa,
    ];

    /// The name that users type.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            #[cfg(feature = "studio")]
            Self::Studio => "studio",
            Self::Neural => "neural",
            #[cfg(feature = "papers")]
            Self::Graph => "graph",
            #[cfg(feature = "papers")]
            Self::Graph2012 => "graph-2012",
            #[cfg(feature = "papers")]
            Self::LowRank => "lowrank",
            #[cfg(feature = "papers")]
            Self::Ldlsd => "ldlsd",
            Self::OmLsa => "omlsa",
        }
    }

    /// Whether it tells transients from background, so that it can keep the background.
    pub const fn finds_transients(self) -> bool {
        match self {
            #[cfg(feature = "papers")]
            Self::Ldlsd => false,
            Self::OmLsa => false,
            _ => true,
        }
    }

    /// The profile together with what this method fits to it, which [`Profile::to_bytes`] stores.
    ///
    /// `graph` and `lowrank` fit for about a second when they first meet a profile without it.
    /// The other methods store nothing.
    #[must_use]
    pub fn fit(self, profile: &Profile) -> Profile {
        match self {
            #[cfg(feature = "papers")]
            Self::Graph | Self::LowRank => profile.storing(graph_for(profile).to_bytes()),
            _ => profile.clone(),
        }
    }

    /// This method, or `default` for [`Self::Auto`].
    pub(crate) fn or(self, default: Self) -> Self {
        if self == Self::Auto { default } else { self }
    }

    pub(crate) fn prototype(self, rate: u32, profiles: &[Profile]) -> Prototype {
        let framing = &match self {
            #[cfg(feature = "papers")]
            Self::Ldlsd => Framing::hann(rate),
            _ => Framing::low_delay(rate),
        };
        match self {
            #[cfg(feature = "studio")]
            Self::Studio => network(framing, &Model::studio(), profiles),
            Self::Auto | Self::Neural => network(framing, &Model::neural(), profiles),
            #[cfg(feature = "papers")]
            Self::Graph => Prototype::new(framing, GraphStage::new(framing, profiles)),
            #[cfg(feature = "papers")]
            Self::Graph2012 => Prototype::new(
                framing,
                Graph2012Stage::new(framing, profiles, Repair::LAST),
            ),
            #[cfg(feature = "papers")]
            Self::LowRank => Prototype::new(framing, LowRankStage::new(framing, profiles)),
            #[cfg(feature = "papers")]
            Self::Ldlsd => Prototype::new(framing, LdlsdStage::new(framing)),
            Self::OmLsa => Prototype::new(framing, Suppressor::new(framing)),
        }
    }
}

/// Apart from the other methods, so that a program can leave them out.
pub(crate) fn network(framing: &Framing, model: &Model, profiles: &[Profile]) -> Prototype {
    #[cfg(feature = "studio")]
    if let Some(stage) = StudioStage::new(framing, model, profiles) {
        return Prototype::new(framing, stage);
    }
    Prototype::new(framing, NeuralStage::new(framing, model, profiles))
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut methods = Self::ALL.into_iter().chain([Self::Auto]);
        let known = methods.find(|method| method.name() == name);
        known.ok_or_else(|| Error::UnknownMethod(name.to_owned()))
    }
}
