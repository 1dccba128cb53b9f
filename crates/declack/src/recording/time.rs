//! Times as people type them.

/// Some text is not a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("write a time as seconds (65.5), minutes:seconds (1:05) or hours:minutes:seconds")]
pub struct TimeError;

/// Seconds from `65`, `1:05`, `1:05.5` or `1:02:03`.
pub fn parse_time(text: &str) -> Result<f64, TimeError> {
    let mut seconds = 0.0;
    for (index, part) in text.trim().split(':').enumerate() {
        let value: f64 = part.parse().map_err(|_| TimeError)?;
        let is_plain = (part.bytes()).all(|byte| byte.is_ascii_digit() || byte == b'.');
        if !is_plain || index > 2 || (index > 0 && value >= 60.0) {
            return Err(TimeError);
        }
        seconds = seconds * 60.0 + value;
    }
    Ok(seconds)
}
