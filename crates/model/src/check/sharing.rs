use super::Checked;
use crate::SharingOrder;

impl SharingOrder {
    pub(super) fn check(&self) -> Checked {
        Ok(())
    }
}
