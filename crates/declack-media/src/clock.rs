//! Times as people read them.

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_before_it_carries() {
        assert_eq!(position(59.999, 2), "1:00.00");
        assert_eq!(position(3723.4, 0), "1:02:03");
    }
}
