//! The home's `prices.toml`, as it is edited.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Result, anyhow};
use canvas_model::Prices;
use canvas_traces::{PriceList, read_prices};

use crate::Home;

pub(super) struct PriceFile {
    pub path: PathBuf,
    /// The last that could be read.
    pub prices: Arc<Prices>,
    pub list: PriceList,
    /// What is wrong with the file now.
    pub mistake: Option<String>,
    text: Result<String, String>,
}

impl Home {
    pub fn prices_file(&self) -> PathBuf {
        self.path().join("prices.toml")
    }

    /// Its own over the built-in ones.
    pub fn prices(&self) -> Result<PriceList> {
        let file = PriceFile::read(self);
        file.mistake.map_or(Ok(file.list), |mistake| Err(anyhow!(mistake)))
    }
}

impl PriceFile {
    pub fn read(home: &Home) -> Self {
        let prices = Arc::new(read_prices("").unwrap_or_default());
        let (path, list) = (home.prices_file(), PriceList::new(&prices));
        let mut file = Self { path, prices, list, mistake: None, text: Ok(String::new()) };
        file.reread();
        file
    }

    /// Gives whether the file has changed.
    pub fn reread(&mut self) -> bool {
        let text = match std::fs::read(&self.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
            bytes => bytes.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into()).map_err(|error| error.to_string()),
        };
        if text == self.text {
            return false;
        }
        self.text = text;
        match self.text.clone().and_then(|text| read_prices(&text)) {
            Ok(prices) => (self.list, self.prices, self.mistake) = (PriceList::new(&prices), prices.into(), None),
            Err(cause) => self.mistake = Some(format!("{}: {cause}", self.path.display())),
        }
        true
    }
}
