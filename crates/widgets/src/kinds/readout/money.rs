//! Amounts whose unit is a currency's sign.

const SIGNS: [char; 12] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '₫', '₱', '₿'];

/// The sign and the rest of a unit such as "$", "US$" or "€/h".
pub fn currency(unit: &str) -> Option<(&str, &str)> {
    let (sign, rest) = unit.split_at(unit.find('/').unwrap_or(unit.len()));
    let country = sign.trim().strip_suffix(SIGNS)?;
    (country.len() <= 2 && country.bytes().all(|letter| letter.is_ascii_uppercase())).then_some((sign.trim(), rest))
}

/// Two decimals for an amount that has any. A small price such as 0.0042 keeps its digits.
pub fn cents(amount: f64, unit: &str) -> Option<usize> {
    let is_finer = amount.abs() < 1.0 && (amount * 100.0 - (amount * 100.0).round()).abs() > 1e-9;
    (currency(unit).is_some() && amount.fract() != 0.0 && !is_finer).then_some(2)
}

/// `figure` with `sign` before its first digit, if it starts as a number does.
pub fn priced(figure: &str, sign: &str) -> Option<String> {
    let digits = figure.trim_start_matches(['≈', '~', '−', '-', '+']);
    let start = &figure[..figure.len() - digits.len()];
    digits.starts_with(|letter: char| letter.is_ascii_digit()).then(|| format!("{start}{sign}{digits}"))
}
