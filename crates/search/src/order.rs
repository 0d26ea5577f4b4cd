//! What can be asked of a search.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use canvas_eval::{Request, Site};
use canvas_graph::Settings;
use serde::{Deserialize, Serialize};

use crate::{Change, Search, Space};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    File(PathBuf),
    /// Its files are found from the workspace.
    Fields(Settings),
}

/// Without `confirms`, the held-out episodes are left alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    /// It resumes the search that is there. Of `request`, the graph is the space's to say.
    Begin {
        space: Source,
        request: Box<Request>,
        confirms: bool,
    },
    Propose {
        folder: PathBuf,
        variants: Vec<Change>,
        confirms: bool,
    },
}

impl Order {
    /// Checks it and writes it down, but plays nothing. It also gives the numbers of the proposed variants.
    pub fn prepare(self, site: &Site) -> Result<(Search, Vec<usize>)> {
        match self {
            Self::Begin { space, request, confirms } => {
                let (space, folder) = match space {
                    Source::File(path) => {
                        let path = site.reach(&path)?;
                        (Space::read(&path)?, path.parent().unwrap_or(&path).to_owned())
                    }
                    Source::Fields(fields) => (Space::from_json(fields).context("space")?, Path::new("").into()),
                };
                Ok((Search::begin(space, &folder, *request, site, confirms)?, Vec::new()))
            }
            Self::Propose { folder, variants, confirms } => {
                let mut search = Search::resume(&folder, site, confirms)?;
                let numbers = search.propose(&variants)?;
                Ok((search, numbers))
            }
        }
    }
}
