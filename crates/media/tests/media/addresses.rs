//! The address check as a pure function: nothing here opens a socket.

use std::net::Ipv4Addr;

use canvas_media::is_public;

/// An IPv4 address, and its IPv4-mapped, NAT64 and 6to4 forms.
fn forms(address: &str) -> [String; 4] {
    let bits = address.parse::<Ipv4Addr>().unwrap().to_bits();
    [
        address.into(),
        format!("::ffff:{address}"),
        format!("64:ff9b::{address}"),
        format!("2002:{:x}:{:x}::1", bits >> 16, bits & 0xffff),
    ]
}

fn check(v4: &str, v6: &str, expected: bool) {
    let v4 = v4.split_whitespace().flat_map(forms);
    for address in v4.chain(v6.split_whitespace().map(String::from)) {
        assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
    }
}

#[test]
fn special_addresses_are_refused_in_every_form() {
    check(
        "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1
         127.255.255.255 168.63.129.16 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255
         192.0.0.8 192.0.2.1 192.88.99.1 192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255
         198.51.100.1 203.0.113.1 224.0.0.1 239.255.255.255 240.0.0.0 255.255.255.255",
        ":: ::1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b:1::1 100::1 2001::1 2001:1ff::1 2001:db8::1
         3fff::1 5f00::1 fc00::1 fdff::1 fe80::1 fec0::1 ff02::1 ff0e::1",
        false,
    );
}

#[test]
fn their_public_neighbours_are_allowed() {
    check(
        "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
         169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0
         198.17.255.255 198.20.0.0 223.255.255.255",
        "2001:200::1 2001:db9::1 2606:4700::1 2a00:1450::1",
        true,
    );
}
