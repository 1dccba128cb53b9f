//! Speech enhancement.
