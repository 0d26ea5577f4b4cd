//! Figures as people read them.

use canvas_model::Spending;

/// What the priced calls cost. Absent if there were calls, and none was priced.
pub fn known_dollars(spending: &Spending) -> Option<f64> {
    (spending.unpriced == 0 || spending.unpriced < spending.calls).then_some(spending.dollars)
}

/// "$0.42", "$0.42 + 3 unpriced" or "unknown".
pub fn word_spending(spending: &Spending) -> String {
    match (known_dollars(spending).map(word_dollars), spending.unpriced) {
        (None, _) => "unknown".into(),
        (Some(dollars), 0) => dollars,
        (Some(dollars), unpriced) => format!("{dollars} + {unpriced} unpriced"),
    }
}

/// Something is never rounded to nothing.
pub fn word_dollars(dollars: f64) -> String {
    match dollars {
        ..=0.0 => "$0.00".into(),
        ..0.0001 => "<$0.0001".into(),
        ..0.00995 => format!("${dollars:.4}"),
        ..0.0995 => format!("${dollars:.3}"),
        _ => format!("${dollars:.2}"),
    }
}

/// "950", "12.4k" or "3.20M".
pub fn word_tokens(count: u64) -> String {
    let exact = count as f64;
    match count {
        ..1000 => count.to_string(),
        1000..99_950 => format!("{:.1}k", exact / 1e3),
        99_950..999_500 => format!("{:.0}k", exact / 1e3),
        999_500..999_995_000 => format!("{:.2}M", exact / 1e6),
        _ => format!("{:.2}B", exact / 1e9),
    }
}

/// "85 µs", "420 ms", "3.20 s", "2 min 5 s" or "1 h 12 min".
pub fn word_seconds(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        ..0.0009995 => format!("{:.0} µs", seconds.max(0.0) * 1e6),
        ..0.9995 => format!("{:.0} ms", seconds * 1e3),
        ..9.995 => format!("{seconds:.2} s"),
        ..59.95 => format!("{seconds:.1} s"),
        _ if whole < 3600 => format!("{} min {} s", whole / 60, whole % 60),
        _ => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}
