//! Times as people read them.

pub use declack_media::clock::position;

/// `8.0 s` for what is short, `12:30` for what is long.
pub fn length(seconds: f64) -> String {
    if seconds < 60.0 {
        format!("{seconds:.1} s")
    } else {
        position(seconds, 0)
    }
}
