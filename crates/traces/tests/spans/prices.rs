use canvas_model::Tokens;
use canvas_traces::{PriceList, read_prices};

/// In January 2027.
const NOW: u64 = 1_800_000_000_000_000_000;

fn list(own: &str) -> PriceList {
    PriceList::new(&read_prices(own).unwrap())
}

#[test]
fn a_name_finds_its_own_model_and_no_other() {
    let prices = list("");
    let cases = [
        ("gpt-4o", Some("gpt-4o")),
        ("openai/GPT-4o-2024-08-06", Some("gpt-4o")),
        ("gpt-4o-2024-05-13", Some("gpt-4o-2024-05-13")),
        ("gpt-4o-mini-2024-07-18", Some("gpt-4o-mini")),
        ("openrouter/anthropic/claude-sonnet-4.5", Some("claude-sonnet-4-5")),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", Some("claude-sonnet-4")),
        ("claude-opus-4-1@20250805", Some("claude-opus-4-1")),
        ("models/gemini-2.0-flash-001", Some("gemini-2.0-flash")),
        ("claude-3-5-haiku-latest", Some("claude-3-5-haiku")),
        ("gpt-4o-audio-preview", None),
        ("gpt-4-32k", None),
        ("ft:gpt-4o:acme", None),
        ("claude-sonnet-4-9", None),
        ("é-20250514", None),
        ("", None),
    ];
    for (name, expected) in cases {
        assert_eq!(prices.find(name, NOW, 0).map(|price| &*price.model), expected, "{name}");
    }
}

#[test]
fn cached_tokens_are_paid_for_once_at_their_own_rates() {
    let prices = list("[[price]]\nmodel = 'm'\ninput = 2\noutput = 10\ncache_read = 0.5\ncache_write = 4");
    let tokens =
        Tokens { input: 4_000_000, output: 1_000_000, cache_read: 2_000_000, cache_write: 1_000_000, reasoning: 9 };
    assert_eq!(prices.cost("m", NOW, &tokens), Some(2.0 + 1.0 + 4.0 + 10.0));
}

#[test]
fn a_persons_prices_lie_over_the_built_in_ones() {
    let prices = list(
        "\u{feff}[[price]]\r\nmodel = 'GPT-5.4'\r\ninput = 1\r\noutput = 1\r\n
         [[price]]\nmodel = 'gpt-4o'\nsince = 2027-01-01\ninput = 7\noutput = 7\n
         [[price]]\nmodel = 'llama*'\ninput = 0\noutput = 0",
    );
    let input = |model, time, tokens| prices.find(model, time, tokens).map(|price| price.input);
    assert_eq!([input("gpt-5.4", NOW, 1), input("gpt-5.4", NOW, 500_000)], [Some(1.0); 2]);
    assert_eq!([input("gpt-4o", NOW, 1), input("gpt-4o", 1, 1)], [Some(7.0), Some(2.5)]);
    assert_eq!([200_000, 200_001].map(|tokens| input("gemini-2.5-pro", NOW, tokens)), [Some(1.25), Some(2.5)]);
    assert_eq!([input("ollama/llama3.2:1b", NOW, 1), input("codellama", NOW, 1)], [Some(0.0), None]);
    assert_eq!(prices.context("gpt-4o"), Some(128_000));
}

#[test]
fn a_mistake_is_named_by_its_line() {
    let start = "[[price]]\nmodel = 'm'\noutput = 1\n";
    let cases = [
        ("input = -1", "line 4: a price is in dollars"),
        ("input = nan", "line 4: a price is in dollars"),
        ("input = '$1'", "line 4: invalid type"),
        ("input = 1\ncached = 1", "line 5: unknown field `cached`"),
        ("", "line 1: missing field `input`"),
        ("input = 1\nsince = 'soon'", "line 5: give a day"),
        ("input = 1\n[[price]]\nmodel = 'M'\ninput = 1\noutput = 1", "line 6: \"M\" has a price already"),
    ];
    for (rest, expected) in cases {
        let error = read_prices(&format!("{start}{rest}")).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(read_prices("version = 2\nnew = 1").unwrap_err().contains("newer Agent Canvas"));
}
