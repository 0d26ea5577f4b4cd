//! What the viewers of one presentation tell each other. The engine passes it on, and stores none of it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Presenting {}
