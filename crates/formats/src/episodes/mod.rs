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

pub(crate) fn holds(_: &std::path::Path) -> bool {
    false
}

pub(crate) fn read_folder(
    _: &std::path::Path,
    _part: Option<&str>,
    _progress: &mut dyn FnMut(f32),
) -> Result<Contents> {
    Err(fault!("this format is not read yet"))
}
