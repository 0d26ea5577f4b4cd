use std::{
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use canvas_engine::{Delivery, Engine, Handle, Home, Options, Session};
use canvas_model::{Command, Message, PROTOCOL_VERSION, Request, SharingOrder};
use canvas_system::{
    Stops,
    sockets::{self, AsyncListener, AsyncStream, OwnedReadHalf},
};
use canvas_workers::wire::{self as workers, token::Token};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    task::{JoinSet, block_in_place},
};

use crate::{
    OpenSite, RunTool, Web,
    router::Router,
    wire::{self, Purpose},
};

const SOCKET_NAME: &str = "engine.sock";
const SOCKET_CHECK: Duration = Duration::from_secs(2);
const QUEUE: usize = 1024;
const SMALL_COMMAND: usize = 64 << 10;
/// How long a stopping engine lets its last messages drain.
const FAREWELL: Duration = Duration::from_millis(500);

/// What workers get, beyond the socket that is always there.
#[derive(Default)]
pub struct Workers {
    /// A port for those on other machines, who need the home's token. It keeps the engine from leaving when idle.
    pub listen: Option<std::net::TcpListener>,
    pub run_tool: Option<RunTool>,
}

/// `HOST:PORT`, or a port alone on loopback.
pub fn listen_address(text: &str) -> Result<SocketAddr, String> {
    let address = match text.trim_start_matches(':').parse::<u16>() {
        Ok(port) => Some((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => text.trim_start_matches("tcp://").to_socket_addrs().ok().and_then(Iterator::min),
    };
    address.ok_or_else(|| "give a port, such as 7447, or HOST:PORT".into())
}

/// Runs the home's engine until it is stopped, by a command, a signal or idleness.
pub fn serve(home: &Home, options: Options) -> Result<()> {
    serve_with(home, options, Workers::default())
}

pub fn serve_with(home: &Home, options: Options, workers: Workers) -> Result<()> {
    serve_all(home, options, workers, None)
}

pub fn serve_all(home: &Home, mut options: Options, workers: Workers, web: Option<Web>) -> Result<()> {
    home.create()?;
    let token = workers.listen.as_ref().map(|_| Token::keep_at(&home.path().join("token"))).transpose()?;
    options.idle_exit.take_if(|_| workers.listen.is_some());
    let engine = Engine::start(home, options)?;
    let site = web.as_ref().and_then(|web| Some((web.open)(&engine.handle, web.port.clone()?)));
    let _site = match site.transpose() {
        Ok(site) => site,
        Err(error) => return engine.stop().and(Err(error)),
    };
    let router = Router::new(engine.handle.clone(), token, workers.run_tool);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    runtime.block_on(listen(home, engine, router, workers.listen, web.map(|web| web.open)))
}

struct Socket {
    listener: AsyncListener,
    workers: AsyncListener,
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Socket {
    fn open(home: &Home) -> Result<Self> {
        let folder = sockets::folder().context("no folder for the engine's socket")?;
        let path = folder.path().join(SOCKET_NAME);
        let bind = |path: &PathBuf| {
            sockets::bind(path).and_then(AsyncListener::from_std).with_context(|| path.display().to_string())
        };
        let (listener, workers) = (bind(&path)?, bind(&path.with_file_name(workers::SOCKET_NAME))?);
        home.publish_socket(&path)?;
        Ok(Self { listener, workers, path, _folder: folder })
    }

    fn exists(&self) -> bool {
        self.path.exists() && self.path.with_file_name(workers::SOCKET_NAME).exists()
    }
}

async fn accept_remote(port: Option<&TcpListener>) -> Option<TcpStream> {
    Some(port?.accept().await.ok()?.0)
}

async fn listen(
    home: &Home,
    engine: Engine,
    router: Arc<Router>,
    port: Option<std::net::TcpListener>,
    web: Option<OpenSite>,
) -> Result<()> {
    let port = port.map(|port| port.set_nonblocking(true).and_then(|()| TcpListener::from_std(port))).transpose()?;
    remove_stale_socket(home);
    let mut socket = Socket::open(home)?;
    let mut stops = Stops::listen()?;
    let mut checks = tokio::time::interval(SOCKET_CHECK);
    tracing::info!("serving {}", home.path().display());

    let handle = engine.handle.clone();
    let stop = || block_in_place(|| handle.session().submit(Command::Stop, drop));
    let mut stopped = tokio::task::spawn_blocking(move || engine.wait());
    let mut clients = JoinSet::new();
    let _claim = loop {
        tokio::select! {
            claim = &mut stopped => break claim??,
            _ = stops.next() => stop(),
            _ = checks.tick() => {
                if home.is_claimed_by_another() {
                    // To stop in order would write to its stores, and all that was acknowledged is safe.
                    tracing::error!("another engine has taken {}, so this one ends", home.path().display());
                    std::process::exit(1);
                }
                router.dismiss_strangers();
                // Systems clear old files out of their temporary folders.
                if !socket.exists() {
                    Socket::open(home).map(|new| socket = new).unwrap_or_else(|error| tracing::error!("{error:#}"));
                }
            }
            Ok(stream) = sockets::accept_async(&socket.workers) => {
                stream.into_iter().for_each(|stream| router.accept(stream.into_std().map(workers::Socket::Ipc)));
            }
            Some(stream) = accept_remote(port.as_ref()) => router.accept(stream.into_std().map(workers::Socket::Tcp)),
            Ok(stream) = sockets::accept_async(&socket.listener) => match stream {
                Some(stream) => _ = clients.spawn(converse(stream, handle.clone(), web.clone())),
                None => tracing::warn!("a client was dropped: it belongs to another user"),
            },
            Some(Ok(Err(error))) = clients.join_next() => tracing::warn!("a client was dropped: {error:#}"),
        }
    };
    std::fs::remove_file(home.address_file()).ok();
    drop((socket, port));
    tokio::time::timeout(FAREWELL, clients.join_all()).await.ok();
    router.close();
    tracing::info!("stopped");
    Ok(())
}

/// Tidies up after an engine that was killed.
fn remove_stale_socket(home: &Home) {
    if let Some(socket) = home.socket().filter(|socket| socket.ends_with(SOCKET_NAME)) {
        std::fs::remove_file(&socket).ok();
        std::fs::remove_file(socket.with_file_name(workers::SOCKET_NAME)).ok();
        socket.parent().map(std::fs::remove_dir);
    }
}

async fn converse(stream: AsyncStream, engine: Handle, web: Option<OpenSite>) -> Result<()> {
    let (reader, mut writer) = stream.into_split();
    let (mut reader, mut line) = (BufReader::new(reader), String::new());
    if (&mut reader).take(wire::LONGEST_GREETING).read_line(&mut line).await? == 0 {
        return Ok(());
    }
    let (version, purpose) = wire::parse_greeting(&line).context("it sent no greeting")?;
    writer.write_all(wire::greeting(purpose).as_bytes()).await?;
    if purpose == Purpose::Stop {
        block_in_place(|| engine.session().submit(Command::Stop, drop));
        return Ok(());
    }
    ensure!(version == PROTOCOL_VERSION, "it speaks version {version}, not {PROTOCOL_VERSION}");

    let (outgoing, mut queue) = mpsc::channel(QUEUE);
    let (events, session) = (outgoing.clone(), engine.session());
    if purpose == Purpose::Talk {
        session.subscribe(move |message| match events.try_send(message) {
            Ok(()) => Delivery::Sent,
            Err(mpsc::error::TrySendError::Full(_)) => Delivery::Full,
            Err(mpsc::error::TrySendError::Closed(_)) => Delivery::Gone,
        });
    }
    let send = async {
        while let Some(message) = queue.recv().await {
            // A client may send its last commands and leave without waiting, so reading goes on.
            writer.write_all(&wire::frame(&message)?).await.ok();
        }
        Ok(())
    };
    tokio::select! {
        sent = send => sent,
        received = receive(reader, &session, outgoing, web.map(|open| (open, engine))) => received,
    }
}

async fn receive(
    mut reader: BufReader<OwnedReadHalf>,
    engine: &Session,
    outgoing: mpsc::Sender<Message>,
    web: Option<(OpenSite, Handle)>,
) -> Result<()> {
    let mut site = None;
    while let Ok(length) = reader.read_u32_le().await {
        let mut bytes = Vec::new();
        (&mut reader).take(wire::checked_length(length as usize)?).read_to_end(&mut bytes).await?;
        let Request { id, command } = rmp_serde::from_slice(&bytes)?;
        // Room for the outcome is taken first, so a client that does not read is slowed, and loses none.
        let room = outgoing.clone().reserve_owned().await?;
        if let (Command::Sharing(SharingOrder::Serve(port)), Some((open, handle))) = (&command, &web) {
            let outcome = block_in_place(|| crate::web::open_for(&mut site, open, handle, port.clone()));
            room.send(Message::Outcome { id, outcome });
            continue;
        }
        let submit = || engine.submit(command, move |outcome| drop(room.send(Message::Outcome { id, outcome })));
        // Handing this thread's other tasks away costs more than a small command does.
        if bytes.len() > SMALL_COMMAND || engine.is_backed_up() { block_in_place(submit) } else { submit() }
    }
    Ok(())
}
