//! Finds and reads the user's declack profiles.
