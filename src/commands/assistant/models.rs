use anyhow::Result;
use canvas_engine::Home;
use canvas_providers::{NO_MODEL, SETTINGS_FILE, Settings};
use serde_json::{Value, json};

use crate::commands::{printable, say};

#[derive(clap::Subcommand)]
pub enum Order {
    /// Add a model, or replace one, and make it the default. Nothing is contacted
    #[command(after_help = "Examples:
  agent-canvas model add local --url http://127.0.0.1:8080/v1      (llama.cpp)
  agent-canvas model add qwen3:8b --url http://127.0.0.1:11434/v1  (Ollama)
  agent-canvas model add claude-sonnet-4-5 --provider anthropic    (with ANTHROPIC_API_KEY exported)")]
    Add {
        /// As its provider names it
        model: String,
        /// What you call it [default: MODEL]
        #[arg(long)]
        name: Option<String>,
        /// With --url, it is openai unless you say otherwise
        #[arg(long, value_parser = ["openai", "anthropic", "gemini"], required_unless_present = "url")]
        provider: Option<String>,
        /// The server's address, in place of the provider's own
        #[arg(long)]
        url: Option<String>,
        /// The name of the environment variable that holds the key
        #[arg(long, value_name = "VARIABLE")]
        key_env: Option<String>,
        /// How many tokens it takes [default: 128000, or 8192 for an OpenAI-compatible server]
        #[arg(long, value_name = "TOKENS")]
        context: Option<u32>,
        /// It can see images, as hosted models are taken to
        #[arg(long)]
        images: bool,
    },
    /// List the models
    List {
        /// Print one JSON value
        #[arg(long)]
        json: bool,
    },
    /// Choose the model that is used unless another is named
    Default { name: String },
    /// Remove a model
    Remove { name: String },
}

impl Order {
    pub fn run(self, home: &Home) -> Result<()> {
        let settings = match self {
            Self::List { json } => return Settings::read(home.path()).map(|settings| list(&settings, json)),
            Self::Add { model, name, provider, url, key_env, context, images } => {
                let mut fields = json!({
                    "provider": provider, "model": model, "base_url": url, "key_env": key_env, "context": context,
                    "images": images.then_some(true),
                });
                fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
                home.create()?;
                canvas_providers::add_model(home.path(), &name.unwrap_or(model), fields)?
            }
            Self::Default { name } => canvas_providers::choose_default(home.path(), &name)?,
            Self::Remove { name } => canvas_providers::remove_model(home.path(), &name)?,
        };
        eprintln!("Saved in {}", home.path().join(SETTINGS_FILE).display());
        list(&settings, false);
        settings.problem().into_iter().for_each(|problem| eprintln!("warning: {}", printable(&problem)));
        Ok(())
    }
}

fn list(settings: &Settings, as_json: bool) {
    let (default, keys) = (settings.model(None).ok().map(|(name, _)| name), settings.keys());
    let mut all = Vec::new();
    for (name, model) in &settings.models {
        let (is_default, has_key) =
            (Some(name.as_str()) == default, model.variable().map(|name| keys.get(name).is_ok()));
        if as_json {
            all.push(json!({
                "name": name, "default": is_default, "model": model.model, "url": model.address().as_str(),
                "key_env": model.variable(), "key_is_set": has_key, "context": model.context(), "images": model.takes_images(),
            }));
        } else {
            let key = model
                .variable()
                .map(|name| format!(", with {name}{}", if has_key == Some(true) { "" } else { " (not set)" }));
            let mark = if is_default { '*' } else { ' ' };
            say(printable(&format!(
                "{mark} {name:<20} {} at {}{}",
                model.model,
                model.address(),
                key.unwrap_or_default()
            )));
        }
    }
    if as_json {
        say(json!({"models": all}));
    } else if settings.models.is_empty() {
        eprintln!("{NO_MODEL}");
    }
}

/// For `doctor`: the default model, and what keeps it from being called. Nothing is contacted.
pub(in crate::commands) fn readiness(home: &Home) -> Value {
    match Settings::read(home.path()) {
        Ok(settings) => {
            let problem = settings.problem().or_else(|| settings.models.is_empty().then(|| NO_MODEL.into()));
            json!({"model": settings.model(None).ok().map(|(name, _)| name), "problem": problem})
        }
        Err(error) => json!({"model": null, "problem": format!("{error:#}")}),
    }
}
