//! The built-in table of prices, and a person's own, which have one form.

use std::ops::Range;

use canvas_model::{Price, Prices};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::prices::spelling;

const BUILT_IN: &str = include_str!("prices.toml");
const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    dated: Option<Spanned<Value>>,
    #[serde(default)]
    price: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    model: Spanned<String>,
    input: Spanned<f64>,
    output: Spanned<f64>,
    cache_read: Option<Spanned<f64>>,
    cache_write: Option<Spanned<f64>>,
    context: Option<u64>,
    since: Option<Spanned<Value>>,
    #[serde(default)]
    above: u64,
}

/// Where in the text, and what.
type Mistake = (Range<usize>, String);

/// A person's prices over the built-in ones. The error names a line of `own`.
pub fn read_prices(own: &str) -> Result<Prices, String> {
    let mut models = read(own)?.models;
    let built_in = read(BUILT_IN).expect("the built-in prices are well formed");
    let starts: Vec<_> = models.iter().map(|price| (spelling(&price.model), price.since, price.above)).collect();
    let is_replaced = |price: &Price| {
        let name = spelling(&price.model);
        starts.iter().any(|(own, since, above)| *own == name && *since <= price.since && *above <= price.above)
    };
    // A person who gives only a price still means the same model.
    for price in models.iter_mut().filter(|price| price.context.is_none()) {
        let name = spelling(&price.model);
        price.context =
            built_in.models.iter().find(|known| spelling(&known.model) == name).and_then(|known| known.context);
    }
    models.extend(built_in.models.into_iter().filter(|price| !is_replaced(price)));
    Ok(Prices { dated: built_in.dated, models })
}

fn read(text: &str) -> Result<Prices, String> {
    parse(text).map_err(|(place, cause)| {
        let line = text.bytes().take(place.start).filter(|byte| *byte == b'\n').count() + 1;
        format!("line {line}: {cause}")
    })
}

fn parse(text: &str) -> Result<Prices, Mistake> {
    let misread = |error: toml::de::Error| (error.span().unwrap_or_default(), error.message().to_owned());
    let stated = toml::from_str::<Versioned>(text).map_err(misread)?.version;
    if let Some(newer) = stated.filter(|version| *version.get_ref() > VERSION) {
        return Err((newer.span(), "this version is for a newer Agent Canvas".into()));
    }
    let file: File = toml::from_str(text).map_err(misread)?;
    let (mut models, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for entry in file.price {
        let place = entry.model.span();
        let price = entry.checked()?;
        if !seen.insert((spelling(&price.model), price.since, price.above)) {
            return Err((
                place,
                format!("{:?} has a price already; tell them apart by `since` or `above`", price.model),
            ));
        }
        models.push(price);
    }
    Ok(Prices {
        dated: file.dated.as_ref().map(day).transpose()?.map(|day| day.to_string()).unwrap_or_default(),
        models,
    })
}

impl Entry {
    fn checked(self) -> Result<Price, Mistake> {
        let rate = |rate: Spanned<f64>| match *rate.get_ref() {
            dollars @ 0.0..=1e6 => Ok(dollars),
            _ => Err((rate.span(), "a price is in dollars for a million tokens, from 0 to 1,000,000".to_owned())),
        };
        let name = self.model.get_ref().trim();
        if name.is_empty() || name.trim_end_matches('*').contains('*') {
            return Err((self.model.span(), "give a model's name, or the start of names and then `*`".into()));
        }
        let since = self.since.as_ref().map(day).transpose()?;
        let since = since.and_then(|day| day.to_zoned(jiff::tz::TimeZone::UTC).ok());
        Ok(Price {
            model: name.into(),
            since: since.map_or(0, |time| time.timestamp().as_nanosecond().clamp(0, u64::MAX.into()) as u64),
            above: self.above,
            input: rate(self.input)?,
            output: rate(self.output)?,
            cache_read: self.cache_read.map(rate).transpose()?,
            cache_write: self.cache_write.map(rate).transpose()?,
            context: self.context,
        })
    }
}

/// With quotes or without.
fn day(value: &Spanned<Value>) -> Result<jiff::civil::Date, Mistake> {
    let text = match value.get_ref() {
        Value::Datetime(day) => day.to_string(),
        other => other.as_str().unwrap_or_default().to_owned(),
    };
    text.parse().map_err(|_| (value.span(), "give a day, such as 2027-01-31".into()))
}
