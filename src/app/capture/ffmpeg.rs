//! Frames to MP4, WebM and GIF, through the `ffmpeg` program.

use std::{
    ffi::OsString,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::JoinHandle,
};

use anyhow::{Context, Result, anyhow, bail};

use super::{Scratch, draft::Draft};

pub const INSTALL_HINT: &str = if cfg!(target_os = "macos") {
    "brew install ffmpeg"
} else if cfg!(windows) {
    "winget install ffmpeg"
} else {
    "apt install ffmpeg, dnf install ffmpeg-free, or without root conda install -c conda-forge ffmpeg"
};

/// Untagged video is taken for BT.601 by some players and BT.709 by others. The pictures themselves are sRGB.
const YUV: &str = "-vf scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd+full_chroma_inp,format=yuv420p,\
    setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv \
    -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv";
/// An ordered dither stays put from frame to frame, so what does not move costs nothing.
const DITHER: &str = "-lavfi paletteuse=dither=bayer:bayer_scale=5:diff_mode=rectangle -loop 0 -f gif";
const BITS_PER_PIXEL: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Mp4,
    Webm,
    Gif,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Mp4, Self::Webm, Self::Gif];

    pub fn ending(self) -> &'static str {
        ["mp4", "webm", "gif"][self as usize]
    }

    /// The best first, each with its options. One that has none is given a bit rate.
    fn codecs(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Mp4 => &[("libx264", "-crf 18 -profile:v high"), ("h264_videotoolbox", ""), ("libopenh264", "")],
            Self::Webm => &[("libvpx-vp9", "-crf 26 -b:v 0 -cpu-used 4 -row-mt 1"), ("libvpx", "")],
            Self::Gif => &[("gif", "")],
        }
    }
}

/// An ffmpeg that can write a format.
pub struct Encoder {
    program: PathBuf,
    format: Format,
    codec: (&'static str, &'static str),
}

impl Encoder {
    pub fn find(format: Format) -> Result<Self> {
        let ending = format.ending();
        let program = which::which("ffmpeg").map_err(|_| {
            anyhow!("writing .{ending} needs ffmpeg, which is not on the PATH. To get it: {INSTALL_HINT}")
        })?;
        let listing = Command::new(&program).args(["-hide_banner", "-encoders"]).output();
        let listing = listing.with_context(|| program.display().to_string())?.stdout;
        let listing = String::from_utf8_lossy(&listing);
        let has = |name| listing.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
        let Some(&codec) = format.codecs().iter().find(|(name, _)| has(*name)) else {
            let (program, wanted) = (program.display(), format.codecs()[0].0);
            bail!(
                "writing .{ending} needs the encoder {wanted}, which {program} lacks. To get a whole ffmpeg: {INSTALL_HINT}"
            )
        };
        Ok(Self { program, format, codec })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["-v", "error", "-xerror", "-nostdin", "-y"]).stdin(Stdio::null()).stdout(Stdio::null());
        command
    }
}

/// A video that is being written. If it is dropped unfinished, nothing of it stays.
pub struct Video<'a> {
    run: Run,
    encoder: &'a Encoder,
    draft: Draft,
    /// A GIF's palette is chosen from all its frames, which wait here meanwhile, since ffmpeg would keep them in memory.
    scratch: Option<Scratch>,
    path: &'a Path,
}

impl<'a> Video<'a> {
    pub fn start(encoder: &'a Encoder, [width, height]: [u32; 2], rate: f64, path: &'a Path) -> Result<Self> {
        let (draft, mut command) = (Draft::new(path)?, encoder.command());
        let input = format!("-f rawvideo -pixel_format rgb0 -video_size {width}x{height} -framerate {rate} -i pipe:0");
        command.args(words(&input)).stdin(Stdio::piped());
        let scratch = (encoder.format == Format::Gif).then(Scratch::new).transpose()?;
        if let Some(scratch) = &scratch {
            let [frames, palette] = waiting_files(scratch);
            command.args(words("-c:v ffv1")).arg(frames).args(words("-vf palettegen -update 1")).arg(palette);
        } else {
            let (codec, options) = encoder.codec;
            command.args(words(YUV)).args(["-c:v", codec]).args(words(options));
            if options.is_empty() {
                command.arg("-b:v").arg((f64::from(width * height) * rate * BITS_PER_PIXEL).ceil().to_string());
            }
            if encoder.format == Format::Mp4 {
                command.args(words("-movflags +faststart"));
            }
            // A key frame every two seconds, for seeking.
            command.args(words(&format!(
                "-g {} -fflags +bitexact -f {}",
                (2.0 * rate).ceil(),
                encoder.format.ending()
            )));
            let output = draft.lend(&mut command)?;
            command.arg(as_file(&output));
        }
        Ok(Self { run: Run::start(&mut command)?, encoder, draft, scratch, path })
    }

    /// Four bytes a pixel.
    pub fn add(&mut self, pixels: &[u8]) -> Result<()> {
        if self.run.child.stdin.as_mut().is_some_and(|input| input.write_all(pixels).is_ok()) {
            return Ok(());
        }
        self.run.finish().and(Err(anyhow!("ffmpeg ended early"))).with_context(|| self.path.display().to_string())
    }

    pub fn finish(mut self) -> Result<()> {
        let name = || self.path.display().to_string();
        self.run.finish().with_context(name)?;
        if let Some(scratch) = &self.scratch {
            let ([frames, palette], mut command) = (waiting_files(scratch), self.encoder.command());
            let output = self.draft.lend(&mut command)?;
            command.arg("-i").arg(frames).arg("-i").arg(palette).args(words(DITHER)).arg(as_file(&output));
            Run::start(&mut command)?.finish().with_context(name)?;
        }
        self.draft.keep()
    }
}

fn words(options: &str) -> impl Iterator<Item = &str> {
    options.split_whitespace()
}

fn waiting_files(scratch: &Scratch) -> [OsString; 2] {
    ["frames.nut", "palette.png"].map(|name| as_file(&scratch.path().join(name)))
}

/// ffmpeg would take a name with a colon for an address.
fn as_file(path: &Path) -> OsString {
    ["file:".as_ref(), path.as_os_str()].into_iter().collect()
}

/// Killed when dropped.
struct Run {
    child: Child,
    complaints: Option<JoinHandle<String>>,
}

impl Run {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stderr(Stdio::piped()).spawn().context("could not start ffmpeg")?;
        let complaints = child.stderr.take().map(|mut output| {
            std::thread::spawn(move || {
                let mut said = Vec::new();
                output.read_to_end(&mut said).ok();
                String::from_utf8_lossy(&said).into_owned()
            })
        });
        Ok(Self { child, complaints })
    }

    fn finish(&mut self) -> Result<()> {
        let status = self.child.wait()?;
        let said = self.complaints.take().and_then(|reader| reader.join().ok()).unwrap_or_default();
        // Before version 7, ffmpeg succeeds even if the end of its file did not fit on the disk.
        if status.success() && !said.contains("Error") {
            return Ok(());
        }
        let cause: Vec<_> = said.lines().take(2).collect();
        bail!("ffmpeg failed: {}", if cause.is_empty() { status.to_string() } else { cause.join("; ") })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
