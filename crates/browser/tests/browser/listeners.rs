//! Loopback sockets, and a script that tries every way to reach them.

use std::net::{TcpListener, UdpSocket};

pub struct Listeners(TcpListener, UdpSocket);

impl Listeners {
    pub fn open() -> Self {
        let listeners = Self(TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        listeners.0.set_nonblocking(true).unwrap();
        listeners.1.set_nonblocking(true).unwrap();
        listeners
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.0.local_addr().unwrap())
    }

    /// A promise of whether each way could be tried, kept after time enough to arrive. WebRTC is last.
    pub fn attempts(&self) -> String {
        let (tcp, udp) = (self.0.local_addr().unwrap(), self.1.local_addr().unwrap());
        format!(
            "Promise.allSettled([
               () => {{ fetch('http://{tcp}/', {{ mode: 'no-cors' }}).catch(() => {{}}) }},
               () => {{ new Image().src = 'http://{tcp}/' }},
               () => {{ navigator.sendBeacon('http://{tcp}/') }},
               () => {{ new EventSource('http://{tcp}/') }},
               () => {{ new WebSocket('ws://{tcp}/') }},
               () => {{ new WebTransport('https://{udp}/').ready.catch(() => {{}}) }},
               () => {{ new Worker(URL.createObjectURL(new Blob([`fetch('http://{tcp}/')`]))) }},
               () => {{
                 const urls = ['stun:{udp}', 'turn:{udp}', 'turn:{tcp}?transport=tcp'];
                 window.peer = new RTCPeerConnection({{ iceServers: [{{ urls, username: 'a', credential: 'b' }}] }});
                 peer.createDataChannel('');
                 return peer.setLocalDescription();
               }},
             ].map(async attempt => attempt()))
             .then(all => new Promise(done => setTimeout(done, 2000, all.map(one => one.status))))"
        )
    }

    #[track_caller]
    pub fn assert_nothing_arrived(&self) {
        assert!(self.0.accept().is_err(), "a connection arrived");
        assert!(self.1.recv(&mut [0; 2048]).is_err(), "a datagram arrived");
    }
}
