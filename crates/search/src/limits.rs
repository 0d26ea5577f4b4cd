pub const SPACE_BYTES: u64 = 1 << 20;
pub const CHOICES: usize = 200;
/// Of one choice.
pub const OPTIONS: usize = 1000;
/// That one search tries.
pub const COMBINATIONS: usize = 1000;
/// Of one search, with those that are proposed.
pub const VARIANTS: usize = 2000;
pub const RECORD_BYTES: u64 = 256 << 20;
pub const NAME_LETTERS: usize = 80;
/// A search needs this many episodes to choose with, and as many to hold out.
pub const FEWEST_EPISODES: usize = 2;
