mod addresses;
mod files;
mod server;
mod web;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const PNG_ADDRESS: &str = "data:image/png;base64,iVBORw0KGgo=";
