use std::time::Duration;

use reqwest::{Client, Url, redirect::Policy};

/// For one address. It follows no redirect, since that would carry a key to another.
pub fn http_client(address: &Url) -> reqwest::Result<Client> {
    // It fails only if one is installed already.
    #[expect(deprecated, reason = "the other provider would be a second cryptography library")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let mut client = Client::builder().redirect(Policy::none()).connect_timeout(Duration::from_secs(15));
    if is_local(address) {
        client = client.no_proxy();
        if address.scheme() == "http" {
            // Which spares reading the system's certificates.
            client = client.tls_certs_only([]);
        }
    }
    client.build()
}

fn is_local(address: &Url) -> bool {
    let host = address.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}
