//! A home of its own, and a real X display to open the window on. The benchmarks use these too.

use std::{
    io::{BufRead, BufReader},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Event, Snapshot};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

const SCREEN: [u32; 2] = [1400, 900];

pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Killed when dropped, so that a failure leaves nothing running.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// A temporary folder with a home in it. Its engine is stopped when it is dropped.
pub struct Sandbox {
    folder: tempfile::TempDir,
    program: PathBuf,
}

impl Sandbox {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), program: program.into() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn home(&self) -> Home {
        Home::at(&self.path("home"))
    }

    /// The program, with no display.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(self.folder.path()).env("AGENT_CANVAS_HOME", self.home().path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("RUST_LOG");
        command
    }

    pub fn client(&self) -> Client {
        Client::connect(&self.home(), &self.program).unwrap()
    }

    pub fn snapshot(&self) -> Snapshot {
        match self.client().event().unwrap() {
            Event::Snapshot(snapshot) => *snapshot,
            other => panic!("the first event was {other:?}"),
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        canvas_gateway::stop(&self.home()).ok();
    }
}

/// Xvfb with a window manager, which gives windows the keyboard.
pub struct Desktop {
    display: String,
    _manager: Process,
    _server: Process,
    /// Holds the screen's pixels, as an XWD file.
    framebuffer: tempfile::TempDir,
}

impl Desktop {
    /// Fails with the name of the program that is missing.
    pub fn start() -> Result<Self, String> {
        let spawn = |command: &mut Command| {
            let name = command.get_program().display().to_string();
            command.stderr(Stdio::null()).spawn().map(Process).map_err(|_| format!("{name} is not installed"))
        };
        spawn(Command::new("xdotool").arg("version").stdout(Stdio::null()))?;
        let screen = format!("{}x{}x24", SCREEN[0], SCREEN[1]);
        let arguments = ["-displayfd", "1", "-screen", "0", &screen, "-nolisten", "tcp", "-noreset"];
        let framebuffer = tempfile::tempdir().unwrap();
        let mut server =
            spawn(Command::new("Xvfb").args(arguments).arg("-fbdir").arg(framebuffer.path()).stdout(Stdio::piped()))?;
        let mut number = String::new();
        BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
        let display = format!(":{}", number.trim());
        let manager = spawn(Command::new("openbox").stdout(Stdio::null()).env("DISPLAY", &display))?;
        let desktop = Self { display, _manager: manager, _server: server, framebuffer };
        wait_for("the window manager", || desktop.xdotool("get_num_desktops"));
        Ok(desktop)
    }

    pub fn xdotool(&self, script: &str) -> Option<String> {
        let output = Command::new("xdotool").env("DISPLAY", &self.display).args(script.split(' ')).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    }

    /// Part of a row of the screen.
    pub fn pixels(&self, [x, y]: [u32; 2], count: usize) -> Vec<[u8; 3]> {
        let file = std::fs::File::open(self.framebuffer.path().join("Xvfb_screen0")).unwrap();
        let from_end = (u64::from(SCREEN[1] - y) * u64::from(SCREEN[0]) - u64::from(x)) * 4;
        let mut bytes = vec![0; 4 * count];
        file.read_exact_at(&mut bytes, file.metadata().unwrap().len() - from_end).unwrap();
        bytes.chunks(4).map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect()
    }

    /// Has whatever window `command` opens appear here, and log its frames.
    pub fn show<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("DISPLAY", &self.display).env("WINIT_X11_SCALE_FACTOR", "1").env("RUST_LOG", "error,frames=trace")
    }

    pub fn open(&self, sandbox: &Sandbox, arguments: &[&str]) -> Window<'_> {
        let (log, mut command) = (sandbox.path("window.log"), sandbox.command(arguments));
        self.window_of(
            Process(self.show(&mut command).stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap()),
            log,
        )
    }

    pub fn window_of(&self, process: Process, log: PathBuf) -> Window<'_> {
        self.titled("^Agent.Canvas$", process, log)
    }

    /// Waits for the window whose title matches a pattern.
    pub fn find(&self, title: &str) -> String {
        wait_for(title, || self.xdotool(&format!("search --onlyvisible --name {title}")))
    }

    pub fn titled(&self, title: &str, process: Process, log: PathBuf) -> Window<'_> {
        let id = self.find(title);
        let said = self.xdotool(&format!("mousemove --window {id} 0 0 getmouselocation --shell")).unwrap();
        let corner =
            ["X=", "Y="].map(|key| said.lines().find_map(|line| line.strip_prefix(key)?.parse().ok()).unwrap());
        Window { desktop: self, id, corner, log, process }
    }
}

pub struct Window<'a> {
    pub desktop: &'a Desktop,
    pub id: String,
    /// On the screen, inside the window manager's frame.
    pub corner: [u32; 2],
    log: PathBuf,
    pub process: Process,
}

impl Window<'_> {
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn color_at(&self, pixel: [f32; 2]) -> [u8; 3] {
        self.desktop.pixels([self.corner[0] + pixel[0] as u32, self.corner[1] + pixel[1] as u32], 1)[0]
    }

    pub fn frames(&self) -> usize {
        self.log().lines().filter(|line| line.contains("TRACE frame")).count()
    }

    /// Waits until the window has taken all input so far, finished moving, and stored its view.
    pub fn settle(&self) {
        let before = self.frames();
        wait_for("a frame", || {
            // Any event wakes it, and comes after those that were sent before.
            self.desktop.xdotool("key F12");
            (self.frames() > before + 2).then_some(())
        });
        wait_for("the window to come to rest", || self.log().trim_end().ends_with("at rest").then_some(()));
    }

    /// Waits until the window has drawn nothing for a while.
    pub fn fall_asleep(&self) {
        wait_for("the window to stop drawing", || {
            let before = self.frames();
            std::thread::sleep(Duration::from_millis(1500));
            (before > 0 && self.frames() == before).then_some(())
        });
    }
}
