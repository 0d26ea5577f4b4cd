use canvas_render::shaders;
use naga::{
    back::msl,
    valid::{Capabilities, ValidationFlags, Validator},
};

/// Each shader is held to what the oldest Mac that would run it offers.
#[test]
fn every_shader_translates_to_metal() {
    // No Mac has all the 64-bit atomics.
    for shader in shaders::ALL.iter().filter(|shader| **shader != shaders::POINTS_U64_TESTED) {
        let (capabilities, lang_version) = match *shader == shaders::POINTS_U64 {
            true => (Capabilities::SHADER_INT64 | Capabilities::SHADER_INT64_ATOMIC_MIN_MAX, (2, 4)),
            false => (Capabilities::empty(), (2, 2)),
        };
        let module = naga::front::wgsl::parse_str(shader.source).unwrap();
        let info = Validator::new(ValidationFlags::all(), capabilities | Capabilities::default()).validate(&module);
        let info = info.unwrap_or_else(|error| panic!("{}: {}", shader.name, error.emit_to_string(shader.source)));
        let options = msl::Options { lang_version, ..Default::default() };
        let (metal, translation) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(!translation.entry_point_names.is_empty(), "{}", shader.name);
        for name in translation.entry_point_names {
            assert!(metal.contains(&name.unwrap_or_else(|error| panic!("{}: {error}", shader.name))));
        }
    }
}
