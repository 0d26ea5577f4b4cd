//! Puts extreme numbers in place of others, which random bytes seldom do.

use fastrand::Rng;

const WRITTEN: &str = "0 -0 1 -1 2 3 255 256 65535 65536 16384 1000000 2147483647 -2147483648 4294967295 4294967296 \
    9223372036854775807 -9223372036854775808 18446744073709551615 1e-320 1e-45 1e-20 1e9 -1e12 1e19 3e38 -3e38 1e39 \
    1e154 1e308 -1e308 1e999 nan inf -inf";

pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    if size == 0 || random.u8(..3) > 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let (mut bytes, at) = (data[..size].to_vec(), random.usize(..size));
    let written = random.choice(WRITTEN.split(' ').collect::<Vec<_>>()).unwrap();
    if data[at..size].iter().take(8).all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) {
        let is_numeral = |byte: &&u8| byte.is_ascii_digit() || b"-.".contains(byte);
        let digit = at + bytes[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
        let start = digit - bytes[..digit].iter().rev().take_while(is_numeral).count();
        let end = digit + bytes[digit..].iter().take_while(is_numeral).count();
        bytes.splice(start..end, written.bytes());
    } else {
        let float: f64 = written.parse().unwrap();
        let stored = match random.u8(..4) {
            0 => float.to_le_bytes().to_vec(),
            1 => (float as f32).to_le_bytes().to_vec(),
            _ => written.parse().unwrap_or(float as i128).to_le_bytes()[..2 << random.u8(..3)].to_vec(),
        };
        bytes[at..].iter_mut().zip(stored).for_each(|(byte, new)| *byte = new);
    }
    bytes.truncate(most);
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
}
