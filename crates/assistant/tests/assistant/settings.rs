use canvas_providers::{Settings, add_model, choose_default, remove_model};
use serde_json::json;

use crate::bench::{holds, lacks};

const KEY: &str = "sk-ant-0123456789abcdef";

#[test]
fn mistakes_are_named_by_line_and_a_key_is_never_repeated() {
    let cases = [
        ("api_key = \"KEY\"", "line 4: keys do not belong in this file"),
        ("key_env = \"KEY\"", "line 4: keys do not belong"),
        ("key_env = \"AIzaSyD0123456789abcdefghijklmnop\"", "line 4: keys do not belong"),
        ("base_url = \"https://me:KEY@example.com\"", "line 4: keys do not belong"),
        ("base_url = \"https://example.com/?api-key=KEY\"", "line 4: keys do not belong"),
        ("extra = { token = \"KEY\" }", "line 4: keys do not belong"),
        ("context = \"KEY\"", "line 4: invalid type: a string"),
        ("key_env = KEY", "line 4: "),
        ("base_url = \"localhost:8080\"", "line 4: an address looks like"),
        ("provider = \"claude\"", "line 4: unknown variant `claude`"),
        ("context = 0", "line 4: "),
        ("[budget]\nday_dollars = nan", "line 5: an amount must be above 0"),
        ("[mcp.a]", "line 4: a server needs either"),
        ("[mcp.a__b]\ncommand = [\"x\"]", "line 4: a server's name"),
    ];
    for (line, error) in cases {
        let text = format!("version = 1\n[models.m]\nmodel = \"m\"\n{}", line.replace("KEY", KEY));
        let said = Settings::parse(&text).unwrap_err();
        holds(&said, error);
        lacks(&said, KEY);
    }
    holds(Settings::parse("version = 2\nnew = 1").unwrap_err(), "needs a newer agent-canvas");
    holds(Settings::parse("[models.m]\nmodel = \"m\"").unwrap_err(), "version = 1");
    holds(
        Settings::parse("version = 1\ndefault = \"n\"\n[models.m]\nmodel = \"m\"").unwrap_err(),
        "line 2: no model is named",
    );
}

#[test]
fn a_providers_usual_key_goes_only_to_its_own_address() {
    let cases = [
        ("", Some("OPENAI_API_KEY")),
        ("base_url = \"https://api.openai.com/v1\"", Some("OPENAI_API_KEY")),
        ("base_url = \"http://api.openai.com/v1\"", None),
        ("base_url = \"https://api.openai.com.example.com/v1\"", None),
        ("provider = \"anthropic\"", Some("ANTHROPIC_API_KEY")),
        ("provider = \"gemini\"\nbase_url = \"http://127.0.0.1:1\"", None),
        ("base_url = \"http://127.0.0.1:1\"\nkey_env = \"OPENAI_API_KEY\"", Some("OPENAI_API_KEY")),
    ];
    for (lines, variable) in cases {
        let settings = Settings::parse(&format!("version = 1\n[models.m]\nmodel = \"m\"\n{lines}")).unwrap();
        assert_eq!(settings.model(None).unwrap().1.variable(), variable, "{lines}");
    }
}

#[test]
fn models_are_added_and_removed_around_what_a_person_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let (home, file) = (folder.path(), folder.path().join("assistant.toml"));
    let written =
        "\u{feff}# Mine\r\nversion = 1\r\n\r\n[models.old]\r\nmodel = \"a\"\r\n\r\n# Careful\r\n[budget]\r\nrounds = 5";
    std::fs::write(&file, written).unwrap();
    let default = |settings: anyhow::Result<Settings>| settings.unwrap().model(None).unwrap().1.model.clone();
    holds(add_model(home, "new", json!({"model": "b", "key_env": KEY})).unwrap_err(), "keys do not belong");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), written);
    assert_eq!(default(add_model(home, "qwen3:8b \"x\"", json!({"model": "b"}))), "b");
    assert_eq!(default(add_model(home, "qwen3:8b \"x\"", json!({"model": "c"}))), "c");
    assert_eq!(default(choose_default(home, "old")), "a");
    assert_eq!(default(remove_model(home, "old")), "c");
    for kept in ["# Mine", "# Careful", "rounds = 5"] {
        holds(std::fs::read_to_string(&file).unwrap(), kept);
    }

    std::fs::write(&file, "version = 2").unwrap();
    assert!(add_model(home, "new", json!({"model": "b"})).is_err());
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "version = 2");
}
