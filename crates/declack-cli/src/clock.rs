//! Times as people type and read them.

/// Seconds from `65`, `1:05`, `1:05.5` or `1:02:03`.
pub fn parse(text: &str) -> Result<f64, String> {
    let wrong = || {
        "write a time as seconds (65.5), minutes:seconds (1:05) or hours:minutes:seconds".to_owned()
    };
    let mut seconds = 0.0;
    for (index, part) in text.trim().split(':').enumerate() {
        let value: f64 = part.parse().map_err(|_| wrong())?;
        let plain = part
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        if !plain || index > 2 || (index > 0 && value >= 60.0) {
            return Err(wrong());
        }
        seconds = seconds * 60.0 + value;
    }
    Ok(seconds)
}

/// `1:05.25` or `1:02:03.00`, with that many decimals.
pub fn position(seconds: f64, decimals: usize) -> String {
    let scale = 10u64.pow(decimals as u32);
    let ticks = (seconds * scale as f64).round() as u64;
    let whole = ticks / scale;
    let fraction = if decimals == 0 {
        String::new()
    } else {
        format!(".{:0decimals$}", ticks % scale)
    };
    match whole / 3600 {
        0 => format!("{}:{:02}{fraction}", whole / 60, whole % 60),
        hours => format!("{hours}:{:02}:{:02}{fraction}", whole / 60 % 60, whole % 60),
    }
}

/// `8.0 s` for what is short, `12:30` for what is long.
pub fn length(seconds: f64) -> String {
    if seconds < 60.0 {
        format!("{seconds:.1} s")
    } else {
        position(seconds, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_times() {
        assert_eq!(parse("65.5"), Ok(65.5));
        assert_eq!(parse("1:05"), Ok(65.0));
        assert_eq!(parse("1:02:03.5"), Ok(3723.5));
        for wrong in ["", "-1", "1:75", "1:2:3:4", "inf", "1e3", "1,5", ":5"] {
            assert!(parse(wrong).is_err(), "{wrong}");
        }
        assert_eq!(position(59.999, 2), "1:00.00");
        assert_eq!(position(3723.4, 0), "1:02:03");
    }
}
