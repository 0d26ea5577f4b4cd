//! Each shader module, assembled from the files under `assets/shaders`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    pub name: &'static str,
    pub source: &'static str,
}

macro_rules! shaders {
    ($($name:ident = $($file:literal)+;)*) => {
        $(pub const $name: Shader = Shader {
            name: stringify!($name),
            source: concat!($(include_str!(concat!("../../../assets/shaders/", $file, ".wgsl")),)+),
        };)*
        pub const ALL: &[Shader] = &[$($name),*];
    };
}

shaders! {
    GROUND = "fullscreen" "ground";
    LINES = "lines";
    MESH = "mesh";
    MIPMAP = "fullscreen" "mipmap";
    POINTS_RESOLVE = "fullscreen" "points_resolve";
    POINTS_U32 = "points" "points_u32";
    POINTS_U64 = "points" "points_u64";
    POINTS_U64_TESTED = "points" "points_u64_tested";
    PRESENT = "fullscreen" "present";
    QUAD = "quad";
    SHEET = "sheet";
    STROKES = "fullscreen" "strokes";
}
