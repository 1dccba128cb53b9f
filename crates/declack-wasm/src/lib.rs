//! The WebAssembly half of the npm package. `web/package/src/native.ts` repeats the signatures.
//!
//! Functions take and return plain numbers, because generated bindings need a `TextDecoder`, which
//! audio worklets lack. Everything else passes through the two buffers of [`exchange::Exchange`].

// Only for `no_mangle`.
#![allow(unsafe_code)]

mod cleaner;
mod config;
#[cfg(feature = "editor")]
mod editor;
mod exchange;
#[cfg(feature = "editor")]
mod picture;
mod profile;
mod stream;
