use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow, ensure};
use canvas_graph::{
    Firing, ListedPort, Node, NodeDef, NodeType, Port, PortRule, Registry, Setup, StateUse, Value, Wire,
};
use canvas_model::{Image, Span, attribute};
use canvas_providers::{Answer, Caller, Message, Progress, Request, Utterance};
use canvas_traces::{Part, Writing};
use image::{ExtendedColorType, ImageFormat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CATEGORY,
    template::{fill, variable},
};
use crate::{
    Host,
    script::{self, Line, Reply},
    settings::{Number, Typed},
    values::words,
};

pub const ID: &str = "llmCall";
/// A model on a processor can take minutes to read its prompt.
const SECONDS_TO_ANSWER: f64 = 600.0;
/// The state that holds a conversation.
const MESSAGES: &str = "messages";
/// AgentCanvas's profile for a model that the node names itself.
const DIRECT: &str = "__direct__";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    SingleTurn,
    Conversation,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Encoding {
    #[default]
    #[serde(rename = "image/png")]
    Png,
    #[serde(rename = "image/jpeg")]
    Jpeg,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Each {name} becomes an input, or is read from a granted state. {step} is the iteration.
    #[schemars(extend("format" = "multiline"))]
    template: String,
    #[schemars(extend("format" = "multiline"))]
    system_prompt: String,
    /// A model's name in the assistant's settings. Without it, the default.
    profile: String,
    /// Without it, the provider's own.
    temperature: Number,
    max_tokens: Number,
    /// How many replies to draw, each with a call of its own.
    #[schemars(range(min = 1, max = 10))]
    n: Option<u32>,
    /// The reply is cut at this text, or at the first of a list.
    stop: Typed,
    /// A conversation is kept in a granted accumulator named messages.
    mode: Mode,
    /// A granted state that also gets the reply.
    write_to_state: String,
    image_mime: Encoding,
    /// Inputs with types of their own, and those that it must wait for.
    ports: Vec<ListedPort>,
}

struct Model {
    settings: Settings,
    /// As its settings name the model.
    name: String,
    /// A run with recorded replies may never need it.
    caller: Result<Caller, String>,
}

pub fn add(registry: &mut Registry) {
    let about = "Fills in a prompt, and asks one of the assistant's models, with any images.";
    let except = ["step", "pos", "position", "heading"].map(String::from).into();
    let node_type = NodeType::new(ID, "Language model", CATEGORY, about)
        .input(Port::new("prompt", Wire::TEXT).about("In place of the template."))
        .input(Port::new("system_prompt", Wire::TEXT).about("In place of the setting."))
        .input(Port::new("rgb", Wire::IMAGE.list()).about("What the model is shown."))
        .input(Port::new("image_labels", Wire::TEXT.list()).about("A caption for each image."))
        .input(Port::new("pose", Wire::POSE).about("For {position} and {heading} in the template."))
        .output(Port::new("response", Wire::TEXT))
        .output(Port::new("responses", Wire::TEXT.list()).about("All n of them."))
        .rule(PortRule::ListedInputs { setting: "ports".into(), wire: Wire::TEXT })
        .rule(PortRule::TemplateInputs { setting: "template".into(), required: false, except })
        .rule(PortRule::WiredInputs)
        .settings::<Settings>()
        .uses_state(StateUse::Writes)
        .time_limit(SECONDS_TO_ANSWER);
    registry.add(node_type, Model::new);
}

fn name_in(settings: &canvas_graph::Settings) -> Option<&str> {
    let text = |key| settings.get(key).and_then(|value| value.as_str());
    text(if text("profile") == Some(DIRECT) { "model" } else { "profile" }).filter(|name| !name.is_empty())
}

fn caller(settings: &canvas_graph::Settings, home: &Path) -> Result<Caller> {
    canvas_providers::Settings::read(home)?.open(name_in(settings))
}

/// The model that this node would call, as `provider/model`, if it calls one.
pub fn model_of(node: &NodeDef, home: &Path) -> Result<Option<String>> {
    let caller = node.is(ID).then(|| caller(&node.config, home)).transpose()?;
    Ok(caller.map(|Caller { model, .. }| format!("{}/{}", model.provider.name(), model.model)))
}

impl Model {
    fn new(setup: &Setup) -> Result<Self> {
        let (settings, name) = (setup.settings()?, name_in(&setup.node.settings).unwrap_or_default().into());
        let place = setup.services.need::<Host>()?.place();
        let caller = match caller(&setup.node.settings, &place.home) {
            Err(why) if place.replies.is_none() => return Err(why),
            caller => caller.map_err(|why| format!("{why:#}")),
        };
        Ok(Self { name, caller, settings })
    }

    /// Also gives the layers at which its images are.
    fn request(&self, firing: &Firing, prompt: &str) -> Result<(Request, Vec<String>)> {
        let items = |port| match firing.input(port) {
            Some(Value::List(items)) => &items[..],
            other => other.map_or(&[][..], std::slice::from_ref),
        };
        let images: Vec<&Arc<Image>> = items("rgb").iter().filter_map(Value::as_image).collect();
        let host = Host::of(firing)?;
        let labels =
            (1..).zip(items("image_labels")).map(|(number, label)| format!("Image {number}: {}", words(label)));
        let text = labels.take(images.len()).chain([prompt.into()]).collect::<Vec<_>>().join("\n");

        let mut messages = if self.settings.mode == Mode::Conversation { conversation(firing)? } else { Vec::new() };
        let encoded = images.iter().map(|image| self.settings.image_mime.encode(image)).collect::<Result<_>>()?;
        messages.push(Message::Person { text, images: encoded });
        let request = Request {
            system: text_of(firing, "system_prompt").unwrap_or(&self.settings.system_prompt).into(),
            messages,
            temperature: self.settings.temperature.0,
            max_output: self.settings.max_tokens.0.map(|tokens| tokens as u32).filter(|tokens| *tokens > 0),
            ..Default::default()
        };
        Ok((request, images.iter().map(|image| host.world().picture(firing.step, image)).collect::<Result<_>>()?))
    }

    fn call(&self, firing: &mut Firing, request: &Request, pictures: &[String]) -> Result<String> {
        let Request { system, messages, temperature, max_output, .. } = request;
        let asked = script::digest(&serde_json::to_vec(&(&self.name, system, messages, temperature, max_output))?);
        let (host, node) = (Host::of(firing)?, firing.node.id.clone());
        let recorded = host.place().replies.as_ref().map(|all| all.take(host.now(firing.step).step, &node, &asked));
        let reply = match recorded.transpose()?.flatten() {
            Some(reply) => replay(firing, request, pictures, reply),
            None => Reply { request: asked, ..self.ask(firing, request, pictures)? },
        };
        let mut text = reply.text.clone();
        host.note(firing.step, &Line::Reply(Reply { node, ..reply }));
        let stop = &self.settings.stop.0;
        let stops = stop.as_array().map_or(std::slice::from_ref(stop), Vec::as_slice).iter();
        let cut = stops.filter_map(|stop| text.find(stop.as_str().filter(|stop| !stop.is_empty())?)).min();
        text.truncate(cut.unwrap_or(text.len()));
        Ok(text)
    }

    fn ask(&self, firing: &mut Firing, request: &Request, pictures: &[String]) -> Result<Reply> {
        let caller = self.caller.as_ref().map_err(|why| anyhow!("{why}"))?;
        let Caller { name, model, .. } = caller;
        let advice = "if it does, set `images = true` for it in assistant.toml; if not, take the wire off rgb";
        ensure!(pictures.is_empty() || model.takes_images(), "the model {name} is not known to take images: {advice}");
        Host::of(firing)?.admit_model_call()?;
        let mut span = begin_span(model.provider.name(), &model.model, request, pictures);
        span.set(attribute::CONTEXT_LIMIT, model.context());
        let heard = |progress: Progress| {
            if !matches!(progress, Progress::Retrying { .. }) {
                span.mark_first_token();
            }
        };
        let answer = caller.call_blocking(request, || firing.is_cancelled(), heard);
        match &answer {
            Ok(answer) => note_answer(&mut span, answer),
            Err(failure) => _ = span.fail(failure.to_string()),
        }
        firing.span(span);
        let Utterance { text, thinking, .. } = answer?.said;
        let (provider, model) = (model.provider.name().into(), model.model.clone());
        Ok(Reply { provider, model, text, thinking, ..Reply::default() })
    }
}

fn begin_span(provider: &str, model: &str, request: &Request, pictures: &[String]) -> Span {
    let mut span = Span::model_call(None, provider, model);
    span.set_input(&told(request));
    if !pictures.is_empty() {
        span.set(attribute::IMAGES, pictures);
    }
    span
}

/// Its span counts no tokens, since none were spent.
fn replay(firing: &mut Firing, request: &Request, pictures: &[String], reply: Reply) -> Reply {
    let mut span = begin_span(&reply.provider, &format!("{} (replayed)", reply.model), request, pictures);
    let said = Utterance { text: reply.text.clone(), thinking: reply.thinking.clone(), ..Default::default() };
    note_answer(&mut span, &Answer { said, ..Default::default() });
    firing.span(span);
    reply
}

impl Node for Model {
    fn fire(&mut self, firing: &mut Firing<'_>) -> Result<()> {
        let Settings { template, mode, n, write_to_state, .. } = &self.settings;
        let filled = || fill(template, |name| variable(firing, name).unwrap_or_else(|| format!("(no {name})")));
        let prompt = text_of(firing, "prompt").map_or_else(filled, |given| Ok(given.to_owned()))?;
        let is_blank = prompt.trim().is_empty() && firing.input("rgb").is_none();
        ensure!(!is_blank, "there is nothing to ask: write a template, or wire a prompt");
        let (request, pictures) = self.request(firing, &prompt)?;
        let draws = n.filter(|_| *mode == Mode::SingleTurn).unwrap_or(1).max(1);
        let replies = (0..draws).map(|_| self.call(firing, &request, &pictures).map(Value::from));
        let replies = replies.collect::<Result<Vec<_>>>()?;
        if *mode == Mode::Conversation {
            for (role, content) in [("user", prompt.into()), ("assistant", replies[0].clone())] {
                firing.write_state(MESSAGES, Value::record([("role", role.into()), ("content", content)]))?;
            }
        }
        if !write_to_state.is_empty() {
            firing.write_state(write_to_state, replies[0].clone())?;
        }
        firing.output("response", replies[0].clone());
        firing.output("responses", replies);
        Ok(())
    }
}

fn text_of<'a>(firing: &Firing<'a>, port: &str) -> Option<&'a str> {
    firing.input(port)?.as_text().filter(|text| !text.is_empty())
}

fn conversation(firing: &Firing) -> Result<Vec<Message>> {
    let kept = firing.read_state(MESSAGES).context("a conversation needs a state to be kept in")?;
    let message = |kept: &Value| {
        let text = words(kept.get("content").unwrap_or(kept));
        match kept.get("role").and_then(Value::as_text) {
            Some("assistant") => Message::Model(Utterance { text, ..Default::default() }),
            _ => Message::person(text),
        }
    };
    Ok(kept.as_list().context("the state messages must be an accumulator")?.iter().map(message).collect())
}

/// The images are rows of the world, so the span only names them.
fn told(request: &Request) -> Vec<canvas_traces::Message> {
    let system = Some(&request.system).filter(|system| !system.is_empty()).map(|system| ("system", system));
    let said = request.messages.iter().map(|message| match message {
        Message::Model(said) => ("assistant", &said.text),
        Message::Person { text, .. } | Message::Tool { text, .. } => ("user", text),
    });
    system.into_iter().chain(said).map(|(role, text)| canvas_traces::Message::text(role, text)).collect()
}

fn note_answer(span: &mut Span, answer: &Answer) {
    let Utterance { text, thinking, .. } = &answer.said;
    let thought = (!thinking.is_empty()).then(|| Part::Reasoning(thinking.clone()));
    let parts = thought.into_iter().chain([Part::Text(text.clone())]).collect();
    span.set_output(&[canvas_traces::Message { role: "assistant".into(), parts }]);
    if let Some(tokens) = answer.tokens {
        span.set_tokens(tokens);
    }
    if let Some(reason) = &answer.finish_reason {
        span.set("gen_ai.response.finish_reasons", [reason.as_str()].as_slice());
    }
    span.finish();
}

impl Encoding {
    fn encode(self, image: &Image) -> Result<canvas_providers::Image> {
        let format = match self {
            Self::Png => ImageFormat::Png,
            Self::Jpeg => ImageFormat::Jpeg,
        };
        let mut file = std::io::Cursor::new(Vec::new());
        image::write_buffer_with_format(
            &mut file,
            &image.data,
            image.width,
            image.height,
            ExtendedColorType::Rgb8,
            format,
        )?;
        Ok(canvas_providers::Image::new(format.to_mime_type(), file.get_ref()))
    }
}
