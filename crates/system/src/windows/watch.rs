use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle},
    path::Path,
    process::{Child, Command},
    ptr::null,
};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
    TerminateJobObject,
};

use super::{checked, owned, processes::Apart};

/// A job, whose processes the system kills when its last handle is closed.
pub struct Watchdog(OwnedHandle);

impl Watchdog {
    pub fn start(_: &str) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (start, bytes) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
        // SAFETY: the handle is new, and `limits` is of the class and the size that are stated.
        unsafe {
            let job = owned(CreateJobObjectW(null(), null()))?;
            checked(SetInformationJobObject(job.as_raw_handle(), JobObjectExtendedLimitInformation, start, bytes))?;
            Ok(Self(job))
        }
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        let child = command.apart().spawn()?;
        // SAFETY: both are open. It fails only for a process that has ended already.
        unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) };
        Ok(child)
    }

    /// There is no gentler way.
    pub fn ask_to_end(&mut self) {
        // SAFETY: it is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

/// What a killed program leaves stays in the temporary folder, which the system clears.
pub struct Janitor;

impl Janitor {
    pub fn over(_: &Path) -> io::Result<Self> {
        Ok(Self)
    }
}
