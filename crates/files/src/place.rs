use std::path::Path;

/// Whether this is known to be on a disk of this machine, whose locks and mapped memory all its users share.
pub fn is_local(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|about| is_local_kind(&about))
}

#[cfg(target_os = "linux")]
fn is_local_kind(about: &rustix::fs::StatFs) -> bool {
    const KINDS: [u32; 10] = [
        0xef53,      // ext2 to ext4
        0x5846_5342, // XFS
        0x9123_683e, // Btrfs
        0x2fc1_2fc1, // ZFS
        0xf2f5_2010, // F2FS
        0xca45_1a4e, // bcachefs
        0x0102_1994, // tmpfs
        0x794c_7630, // overlayfs
        0xf15f,      // eCryptfs
        0x2011_bab0, // exFAT
    ];
    KINDS.contains(&(about.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_local_kind(about: &rustix::fs::StatFs) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    about.f_flags & MNT_LOCAL != 0
}
