//! Finding a model's price by the name that a span gives it.

use std::collections::HashMap;

use canvas_model::{Price, Prices, Tokens};

/// [`Prices`], ready for looking up.
#[derive(Clone, Debug, Default)]
pub struct PriceList {
    by_name: HashMap<String, Vec<Price>>,
    /// Those whose names end in `*`, by what precedes it, the longest first.
    families: Vec<(String, Vec<Price>)>,
}

impl PriceList {
    pub fn new(prices: &Prices) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for price in &prices.models {
            by_name.entry(spelling(&price.model)).or_default().push(price.clone());
        }
        let starred = by_name.extract_if(|name, _| name.ends_with('*'));
        let mut families: Vec<_> =
            starred.map(|(name, prices)| (name.trim_end_matches('*').to_owned(), prices)).collect();
        families.sort_by_key(|(stem, _)| std::cmp::Reverse(stem.len()));
        Self { by_name, families }
    }

    /// For a call at this time, in nanoseconds since 1970, with this many input tokens.
    pub fn find(&self, model: &str, time: u64, input: u64) -> Option<&Price> {
        let names = names(model);
        let exact = names.iter().filter_map(|name| self.by_name.get(name));
        let starred = self.families.iter().filter(|(stem, _)| names.iter().any(|name| name.starts_with(stem)));
        exact.chain(starred.map(|(_, prices)| prices)).find_map(|prices| {
            let holding =
                prices.iter().filter(|price| price.since <= time && (price.above == 0 || input > price.above));
            holding.min_by_key(|price| std::cmp::Reverse((price.since, price.above)))
        })
    }

    /// In dollars.
    pub fn cost(&self, model: &str, time: u64, tokens: &Tokens) -> Option<f64> {
        let price = self.find(model, time, tokens.input)?;
        let fresh = tokens.input.saturating_sub(tokens.cache_read).saturating_sub(tokens.cache_write);
        let parts = [
            (fresh, price.input),
            (tokens.cache_read, price.cache_read.unwrap_or(price.input)),
            (tokens.cache_write, price.cache_write.unwrap_or(price.input)),
            (tokens.output, price.output),
        ];
        Some(parts.iter().map(|(count, rate)| *count as f64 * rate).sum::<f64>() / 1e6)
    }

    /// The most tokens that the model takes.
    pub fn context(&self, model: &str) -> Option<u64> {
        self.find(model, u64::MAX, 0)?.context
    }
}

/// Routers write `claude-sonnet-4.5` for `claude-sonnet-4-5`, and Vertex puts `@` before a date.
pub(crate) fn spelling(model: &str) -> String {
    model.trim().to_lowercase().replace(['.', '@'], "-")
}

/// The names that a model may be listed under, the most exact first. Only what cannot make it another model is dropped.
fn names(model: &str) -> Vec<String> {
    const VENDORS: &[&str] = &["anthropic.", "openai.", "openai:", "anthropic:", "google-gla:", "google-vertex:"];
    let whole = model.trim().to_lowercase();
    let last = whole.rsplit('/').next().unwrap_or_default();
    let last = last.rsplit("::").next().unwrap_or_default();
    // Bedrock's names are like `us.anthropic.claude-sonnet-4-20250514-v1:0`.
    let regionless = ["us.", "eu.", "apac.", "global."].iter().find_map(|region| last.strip_prefix(region));
    let vendorless = VENDORS.iter().find_map(|vendor| regionless.unwrap_or(last).strip_prefix(vendor));
    let bare = vendorless
        .map_or(last, |name| ["-v1:0", "-v2:0", "-v1"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name));
    let mut names = vec![spelling(&whole), spelling(bare)];
    names.extend([0, 1].map(|place| undated(&names[place]).to_owned()));
    names.dedup();
    names
}

fn undated(name: &str) -> &str {
    let ends_like = |pattern: &&str| {
        let fits = |(byte, wanted): (u8, u8)| if wanted == b'#' { byte.is_ascii_digit() } else { byte == wanted };
        name.len() > pattern.len() && name.bytes().rev().zip(pattern.bytes().rev()).all(fits)
    };
    let ending = ["-20##-##-##", "-20######", "-00#", "-latest"].into_iter().find(ends_like);
    &name[..name.len() - ending.map_or(0, str::len)]
}
