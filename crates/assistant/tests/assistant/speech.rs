//! Transcription and speech, at scripted endpoints.

use canvas_model::*;
use serde_json::json;

use crate::{
    bench::{Bench, holds, lacks},
    script::{status, text},
};

const KEY: &str = "speech-key-81c6e0a4";

#[test]
fn speech_goes_to_the_endpoints_that_the_settings_name() {
    let bench = Bench::new();
    let refusal = |order| bench.command(Command::Chat(order)).unwrap_err();
    let (transcribe, speak) = (ChatOrder::Transcribe(b"RIFF sound".into()), ChatOrder::Speak("Hello.".into()));
    holds(refusal(transcribe.clone()), "has no [transcription]");

    let url = format!("base_url = 'http://{}/v1'", bench.script.address);
    let hearing = format!("[transcription]\nmodel = 'ear'\nlanguage = 'de'\nkey_env = 'SPEECH_TEST_KEY'\n{url}");
    bench.set_up(&format!("{hearing}\n[speech]\nmodel = 'mouth'\nvoice = 'cori'\n{url}"), "");
    bench.order(ChatOrder::Lend(Secrets([("SPEECH_TEST_KEY".into(), KEY.into())].into())));
    bench.script.then([text(r#"{"text": " Guten Tag "}"#), text("RIFF voice")]);
    assert_eq!(bench.order(transcribe.clone()), Some(ChatReply::Heard("Guten Tag".into())));
    assert_eq!(bench.order(speak.clone()), Some(ChatReply::Speech(b"RIFF voice".into())));
    let [heard, spoken] = &bench.script.heard()[..] else { panic!("not two requests") };
    ["POST /v1/audio/transcriptions", KEY].into_iter().for_each(|part| holds(&heard.head, part));
    ["\"model\"\r\n\r\near\r\n", "\"language\"\r\n\r\nde\r\n", "audio/wav\r\n\r\nRIFF sound\r\n"]
        .into_iter()
        .for_each(|part| holds(&heard.text, part));
    assert_eq!(spoken.body, json!({"model": "mouth", "input": "Hello.", "voice": "cori", "response_format": "wav"}));
    lacks(&spoken.head, KEY);

    bench.script.then([status(401, &format!("{KEY} is wrong")), text("<html>"), text("ID3 an MP3")]);
    holds(refusal(transcribe.clone()), "401 Unauthorized: [SPEECH_TEST_KEY] is wrong");
    holds(refusal(transcribe), "no text");
    holds(refusal(speak), "not a WAV file");
}
