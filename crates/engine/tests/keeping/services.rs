//! Service definitions, as others' parsers read them.

use std::{os::unix::fs::PermissionsExt, process::Command};

use canvas_workers::service::Definition;
use serde_json::{Value, json};

const ODD: &str = r#"o'neil's "50%h" $HOME \n <&> é"#;

fn definition(program: &str) -> Definition {
    Definition {
        program: program.into(),
        arguments: ["serve", "--headless", "--http", "[::1]:8080"].map(Into::into).into(),
        environment: vec![("AGENT_CANVAS_HOME".into(), format!("/{ODD}"))],
        log: format!("/{ODD}/engine.log"),
    }
}

#[test]
fn systemd_reads_odd_paths_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["plain", ODD] {
        let (program, unit) = (folder.path().join(name), folder.path().join("odd.service"));
        std::fs::write(&program, "").unwrap();
        std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o700)).unwrap();
        std::fs::write(&unit, definition(program.to_str().unwrap()).unit().unwrap()).unwrap();
        let verify = |level| {
            Command::new("systemd-analyze")
                .args(["verify", "--man=no"])
                .arg(&unit)
                .env("SYSTEMD_LOG_LEVEL", level)
                .output()
        };
        let Ok(verdict) = verify("warning") else { return eprintln!("SKIPPED: systemd-analyze is not installed") };
        let complaints = String::from_utf8_lossy(&verdict.stderr);
        assert!(verdict.status.success() && !complaints.contains("odd.service"), "{complaints}");
        let understood = String::from_utf8(verify("debug").unwrap().stdout).unwrap();
        assert!(understood.contains(&format!("Environment: AGENT_CANVAS_HOME=/{ODD}\n")), "{understood}");
    }
    assert!(definition("/a\nExecStart=/b").unit().is_err());
}

#[test]
fn a_property_list_keeps_odd_paths_as_they_are() {
    let list = definition(&format!("/{ODD}/program")).property_list("agent-canvas").unwrap();
    let script = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.argv[1].encode())))";
    let Ok(read) = Command::new("python3").args(["-c", script, &list]).output() else {
        return eprintln!("SKIPPED: python3 is not installed");
    };
    let read: Value = serde_json::from_slice(&read.stdout).unwrap();
    assert_eq!(
        read["ProgramArguments"],
        json!([format!("/{ODD}/program"), "serve", "--headless", "--http", "[::1]:8080"])
    );
    assert_eq!(read["EnvironmentVariables"], json!({"AGENT_CANVAS_HOME": format!("/{ODD}")}));
    assert_eq!(read["KeepAlive"], json!({"SuccessfulExit": false}));
}
