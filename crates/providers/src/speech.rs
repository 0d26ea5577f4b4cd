//! Speech to text and back, at OpenAI-compatible endpoints.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_model::limits::SPEECH_BYTES;
use reqwest::{
    RequestBuilder,
    multipart::{Form, Part},
};
use serde_json::{Value, json};

use crate::{Endpoint, Failure, SETTINGS_FILE, Settings, http_client};

/// A window waits a minute for the engine.
const PATIENCE: Duration = Duration::from_secs(55);
/// OpenAI's needs one, and most others take this name for their default.
const VOICE: &str = "alloy";

impl Settings {
    /// The words in a WAV file.
    pub async fn transcribe(&self, sound: Vec<u8>) -> Result<String> {
        let endpoint =
            self.transcription.as_ref().with_context(|| format!("{SETTINGS_FILE} has no [transcription]"))?;
        let file = Part::bytes(sound).file_name("speech.wav").mime_str("audio/wav")?;
        let form = Form::new().text("model", endpoint.model.clone()).text("response_format", "json");
        let form = endpoint.language.iter().fold(form, |form, language| form.text("language", language.clone()));
        let body = self.post(endpoint, "audio/transcriptions", |post| post.multipart(form.part("file", file))).await?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        let text = answer["text"].as_str().with_context(|| format!("{} answered with no text", endpoint.address()))?;
        Ok(self.keys().scrub(text.trim()))
    }

    /// A WAV file of these words.
    pub async fn speak(&self, words: &str) -> Result<Vec<u8>> {
        let endpoint = self.speech.as_ref().with_context(|| format!("{SETTINGS_FILE} has no [speech]"))?;
        let voice = endpoint.voice.as_deref().unwrap_or(VOICE);
        let wish = json!({ "model": endpoint.model, "input": words, "voice": voice, "response_format": "wav" });
        let sound = self.post(endpoint, "audio/speech", |post| post.json(&wish)).await?;
        // Some players would take anything else for samples, and play it as noise.
        ensure!(sound.starts_with(b"RIFF"), "{} answered with something that is not a WAV file", endpoint.address());
        Ok(sound)
    }

    async fn post(
        &self,
        endpoint: &Endpoint,
        path: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Vec<u8>> {
        let (address, keys) = (endpoint.address().join(path)?, self.keys());
        let server = address.origin().ascii_serialization();
        let mut post = fill(http_client(&address)?.post(address).timeout(PATIENCE));
        if let Some(variable) = endpoint.variable() {
            post = post.bearer_auth(keys.get(variable).map_err(anyhow::Error::msg)?);
        }
        let failed = |error: reqwest::Error| anyhow!("{server} did not answer: {}", anyhow!(error).root_cause());
        let (mut response, mut body) = (post.send().await.map_err(failed)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= SPEECH_BYTES, "{server} answered with more than {} MB", SPEECH_BYTES >> 20);
        }
        if !response.status().is_success() {
            let said = keys.scrub(String::from_utf8_lossy(&body));
            bail!(Failure::of_status(&server, response.status(), response.headers(), &said));
        }
        Ok(body)
    }
}
