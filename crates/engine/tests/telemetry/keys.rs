use std::process::Command;

use crate::PATIENCE;

#[test]
fn a_key_that_a_program_prints_stays_out_of_its_log() {
    let folder = tempfile::tempdir().unwrap();
    let (log, (ended, end)) = (folder.path().join("worker.log"), crossbeam_channel::bounded(1));
    // The second comes in two pieces, and the last is only a key's start.
    let script = r#"echo "$SOME_API_KEY $SHORT_KEY $KEY_PATH"; printf sk-0123; sleep 0.2; printf '456789 sk-01' >&2"#;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).envs([
        ("SOME_API_KEY", "sk-0123456789"),
        ("SHORT_KEY", "none"),
        ("KEY_PATH", "/etc/some/keys"),
    ]);
    let _process = canvas_workers::Process::start(command, &log, move |status| _ = ended.send(status)).unwrap();
    assert!(end.recv_timeout(PATIENCE).unwrap().unwrap().success());
    assert_eq!(std::fs::read_to_string(log).unwrap(), "[SOME_API_KEY] none /etc/some/keys\n[SOME_API_KEY] sk-01");
}
