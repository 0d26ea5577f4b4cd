//! Making a history into what a model takes: whole, and within its context.

use canvas_providers::{Message, ToolCall, ToolSpec, Utterance};

use crate::turn::shorten;

/// Tokenisers differ. JSON comes near this, and prose has more.
pub(super) const BYTES_PER_TOKEN: usize = 3;
const IMAGE_TOKENS: usize = 1200;
const MESSAGE_TOKENS: usize = 8;
const IMAGES_KEPT: usize = 2;
const RESULT_BYTES: std::ops::RangeInclusive<usize> = 600..=48_000;
const OLD_RESULT_BYTES: usize = 240;

pub(super) fn tokens(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

pub(super) fn tokens_of_tool(tool: &ToolSpec) -> usize {
    MESSAGE_TOKENS + tokens(&tool.name) + tokens(&tool.description) + tokens(&tool.schema.to_string())
}

pub(super) fn tokens_of<'a>(messages: impl IntoIterator<Item = &'a Message>) -> usize {
    let of = |message: &Message| match message {
        Message::Person { text, images } | Message::Tool { text, images, .. } => {
            tokens(text) + images.len() * IMAGE_TOKENS
        }
        Message::Model(said) => {
            tokens(&said.text)
                + said.calls.iter().map(|call| MESSAGE_TOKENS + tokens(&call.arguments.to_string())).sum::<usize>()
        }
    };
    messages.into_iter().map(|message| MESSAGE_TOKENS + of(message)).sum()
}

/// It begins with a person's words and does not end with the model's, and each call has its result.
fn mend(history: &[Message]) -> Vec<Message> {
    let (mut whole, mut open) = (Vec::new(), Vec::new());
    let unanswered = |call: &ToolCall| Message::Tool {
        id: call.id.clone(),
        name: call.name.clone(),
        text: "Error: the call was interrupted, and may or may not have taken effect.".into(),
        images: Vec::new(),
    };
    for message in history.iter().skip_while(|message| !matches!(message, Message::Person { .. })) {
        if let Message::Tool { id, .. } = message {
            open.retain(|call: &&ToolCall| call.id != *id);
        } else {
            whole.extend(open.drain(..).map(unanswered));
        }
        match (message, whole.last()) {
            // Some models' templates need the speakers to take turns.
            (Message::Person { .. }, Some(Message::Person { .. })) => {
                let silence = Utterance { text: "(no answer)".into(), ..Default::default() };
                whole.extend([Message::Model(silence), message.clone()]);
            }
            (Message::Model(said), _) => {
                open.extend(&said.calls);
                whole.push(message.clone());
            }
            _ => whole.push(message.clone()),
        }
    }
    whole.extend(open.into_iter().map(unanswered));
    if !matches!(whole.last(), Some(Message::Person { .. } | Message::Tool { .. })) {
        whole.push(Message::person("Go on."));
    }
    whole
}

/// What goes first: the middle of long results, most of old results, earlier turns, and then this turn's first rounds.
/// The latest words and the latest round stay, even if they exceed `room`, which is in tokens.
pub(super) fn fit(history: &[Message], room: usize, takes_images: bool) -> Vec<Message> {
    let mut messages = mend(history);
    let longest = (room * BYTES_PER_TOKEN / 3).clamp(*RESULT_BYTES.start(), *RESULT_BYTES.end());
    let mut images_left = if takes_images { IMAGES_KEPT } else { 0 };
    for message in messages.iter_mut().rev() {
        if let Message::Tool { text, images, .. } = message {
            *text = shorten(text, longest);
            if images.len() > images_left {
                text.push_str(if takes_images { " (An image is left out.)" } else { " (You cannot see its image.)" });
                images.truncate(images_left);
            }
            images_left -= images.len();
        }
    }
    let is_person = |message: &Message| matches!(message, Message::Person { .. });
    let words = messages.iter().rposition(is_person).unwrap_or(0);
    let round = messages.iter().rposition(|message| matches!(message, Message::Model(_))).unwrap_or(0).max(words + 1);
    let mut total = tokens_of(&messages);
    for message in messages.iter_mut().take(round) {
        let before = tokens_of([&*message]);
        if let Message::Tool { text, images, .. } = message
            && total > room
        {
            (*text, *images) = (shorten(text, OLD_RESULT_BYTES), Vec::new());
            total = total + tokens_of([&*message]) - before;
        }
    }
    // Each cut ends where a turn or a round begins, so that no result loses its call.
    let mut cut = |mut from: usize, end: usize, is_start: &dyn Fn(&Message) -> bool| {
        while from < end && (total > room || !is_start(&messages[from])) {
            total -= tokens_of([&messages[from]]);
            from += 1;
        }
        from
    };
    let first = cut(0, words, &is_person);
    let resumed = cut(words + 1, round, &|message| matches!(message, Message::Model(_)));
    messages.drain(words + 1..resumed);
    messages.split_off(first)
}
