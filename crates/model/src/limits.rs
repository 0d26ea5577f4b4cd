//! Limits of size, each well above real use. `docs/files.md` and `docs/agents.md` list them.

/// One row of a layer, encoded. Larger clouds and meshes are split over several rows.
pub const ROW_BYTES: usize = 1 << 30;
/// Points in one row of an imported cloud.
pub const POINTS_PER_ROW: usize = 1 << 20;
/// Either side of an image, a depth frame or a map.
pub const IMAGE_SIDE: u32 = 16_384;
pub const PATH_BYTES: usize = 512;
pub const COMPONENTS_PER_BOARD: usize = 500;
/// Of lists and objects in a component's data. A layout's child or a tree's node counts once.
pub const NESTING: usize = 32;
pub const BOARD_COLUMNS: u32 = 48;
pub const NARROWEST_BOARD: u32 = 3;
pub const CARD_ROWS: u32 = 48;
pub const POSITION_ROW: u32 = 1000;
pub const ID_BYTES: usize = 128;
pub const TITLE_CHARACTERS: usize = 300;
pub const PROMPTS_PER_BOARD: usize = 50;
pub const PROMPT_OPTIONS: usize = 200;
/// Of a question, or of one of its options.
pub const QUESTION_CHARACTERS: usize = 4000;
/// Groups, arrows and bookmarks together.
pub const MARKS: usize = 10_000;
pub const TOURS: usize = 100;
pub const STOPS_PER_TOUR: usize = 200;
pub const NOTES_CHARACTERS: usize = 8000;
/// Of a flight or a stay.
pub const STOP_SECONDS: f64 = 3600.0;
/// For each agent.
pub const CARDS_ON_TODAY: usize = 50;
/// Besides those that are built in.
pub const TEMPLATES: usize = 500;
pub const MANIFEST_BYTES: usize = 512 << 10;
pub const TEMPLATE_TAGS: usize = 20;
/// Of a template's description, its setup prompt or one of its hints.
pub const TEMPLATE_CHARACTERS: usize = 4000;
/// For each agent.
pub const UNREAD_EVENTS: usize = 10_000;
/// Of one span's names and attributes, as [`Span::bytes`](crate::Span::bytes) counts them.
pub const SPAN_BYTES: usize = 32 << 20;
/// Of one message to the assistant.
pub const MESSAGE_BYTES: usize = 1 << 20;
/// Of one utterance, as a WAV file.
pub const SPEECH_BYTES: usize = 12 << 20;
pub const SCREENSHOT_SIDE: std::ops::RangeInclusive<u32> = 64..=4096;
/// How far from its origin anything may lie, in metres.
pub const DISTANCE: f64 = 1e12;
/// The latest time on a world's clock, in nanoseconds: the year 2262, counted from 1970.
pub const NANOS: u64 = i64::MAX as u64;
