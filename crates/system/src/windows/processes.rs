use std::{
    io,
    os::windows::{
        io::{AsRawHandle, OwnedHandle},
        process::CommandExt,
    },
    process::{Child, Command, Stdio},
};

use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    Security::{GetLengthSid, GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser},
    System::Threading::{
        CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION,
    },
};

use super::{checked, owned};
use crate::Plea;

pub const PYTHON: &str = "python";

pub trait Apart {
    fn apart(&mut self) -> &mut Self;
}

impl Apart for Command {
    fn apart(&mut self) -> &mut Self {
        // A child would hold them whatever it is given, and whoever reads our output would wait for its end too.
        for own in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
            // SAFETY: it only clears a flag, and fails on a handle that is not open.
            unsafe { SetHandleInformation(own, HANDLE_FLAG_INHERIT, 0) };
        }
        self.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
    }
}

pub fn shell(script: &str) -> Command {
    let mut shell = Command::new("cmd.exe");
    shell.args(["/d", "/s", "/c"]).raw_arg(format!("\"{script}\""));
    shell
}

pub fn kill_with_children(child: &Child) {
    let mut kill = Command::new("taskkill.exe");
    kill.args(["/f", "/t", "/pid", &child.id().to_string()]).stdout(Stdio::null()).stderr(Stdio::null()).status().ok();
}

/// There are no signals, so another process hears nothing, and is killed when its time is up.
pub fn ask(process: u32, plea: Plea) {
    if plea == Plea::End && process == std::process::id() {
        std::process::exit(0);
    }
}

pub fn is_gone(process: u32) -> bool {
    open(process).is_err_and(|error| error.kind() != io::ErrorKind::PermissionDenied)
}

pub fn replace_with(command: &mut Command) -> io::Error {
    command.spawn().map_or_else(|error| error, |_| std::process::exit(0))
}

pub fn user() -> u32 {
    0
}

pub fn let_other_threads_go_first() {}

fn open(process: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the handle is new.
    unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, process)) }
}

/// The bytes of the security identifier.
pub(super) fn user_of(process: u32) -> io::Result<Vec<u8>> {
    let (process, mut token, mut facts, mut length) = (open(process)?, std::ptr::null_mut(), [0_u64; 32], 0);
    // SAFETY: `facts` is aligned for a `TOKEN_USER`, which points to an identifier further on in it.
    unsafe {
        checked(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token))?;
        let (token, room) = (owned(token)?, size_of_val(&facts) as u32);
        checked(GetTokenInformation(token.as_raw_handle(), TokenUser, facts.as_mut_ptr().cast(), room, &mut length))?;
        let user = (*facts.as_ptr().cast::<TOKEN_USER>()).User.Sid;
        Ok(std::slice::from_raw_parts(user.cast(), GetLengthSid(user) as usize).to_vec())
    }
}
