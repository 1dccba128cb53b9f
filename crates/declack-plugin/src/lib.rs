//! declack as LADSPA and CLAP plug-ins, both in one shared library.

mod clap;
mod controls;
mod engine;
pub mod ladspa;
mod user_profile;

pub use clap::clap_entry;
