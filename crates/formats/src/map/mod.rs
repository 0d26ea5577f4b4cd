use crate::{
    Contents,
    error::{Result, fault},
    input::Input,
};

pub(crate) fn recognises(_: &[u8]) -> bool {
    false
}

pub(crate) fn read(_: &mut Input) -> Result<Contents> {
    Err(fault!("this format is not read yet"))
}
