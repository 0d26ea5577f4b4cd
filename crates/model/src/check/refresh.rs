use super::Checked;
use crate::{Refresh, RefreshOrder};

impl RefreshOrder {
    pub(super) fn check(&self) -> Checked {
        Ok(())
    }
}

impl Refresh {
    pub fn check(&self) -> Checked {
        Ok(())
    }
}
