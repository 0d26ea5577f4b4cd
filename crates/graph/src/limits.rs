pub const FILE_BYTES: usize = 32 << 20;
/// Of a whole file, with those in composites. Containers count as nodes, and grants as edges.
pub const NODES: usize = 20_000;
pub const EDGES: usize = 100_000;
/// Composites within composites.
pub const DEPTH: usize = 32;
/// Arrays and objects within each other, in a whole file. The parser reads no deeper.
pub const JSON_DEPTH: usize = 127;
pub const LOOPS: usize = 256;
/// On one side of a node.
pub const PORTS: usize = 256;
pub const ID_BYTES: usize = 256;
/// How far from the origin a node may stand.
pub const REACH: f64 = 1e7;
/// Lists and records within each other, in a value that is kept as state or comes from another process.
pub const VALUE_DEPTH: usize = 48;
pub const VALUE_ITEMS: usize = 4_000_000;
/// How many of the latest steps keep a checkpoint of the containers.
pub const CHECKPOINTS: usize = 100;
/// How many queued nodes may still fire once an iteration has ended.
pub const DRAIN: usize = 64;
