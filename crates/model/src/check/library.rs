use super::Checked;
use crate::LibraryOrder;

impl LibraryOrder {
    pub(super) fn check(&self) -> Checked {
        Ok(())
    }
}
