//! The C interface to declack. The header's opening comment, in `cbindgen.toml`, gives the rules
//! for pointers; it is the safety contract of every function here.

#![allow(unsafe_code, reason = "a foreign interface")]
#![allow(clippy::missing_safety_doc, reason = "the contract is stated once")]

mod cleaner;
mod config;
mod controls;
mod pointer;
mod profile;
mod status;
mod stream;
#[cfg(test)]
mod tests;

pub use cleaner::*;
pub use config::*;
pub use controls::*;
pub use profile::*;
pub use status::{DeclackStatus, declack_last_error};
pub use stream::*;
