//! The windowless viewer that the engine starts for agents' screenshots.

use anyhow::{Result, bail};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Assignment, Command, Photo, Reply};
use image::{DynamicImage, ImageFormat};

use crate::app::capture::{Shot, Viewer};

/// Models shrink what they are shown, and could not read a taller picture.
const TALLEST: u32 = 2600;

pub fn run() -> Result<()> {
    std::thread::spawn(|| {
        std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
        std::process::exit(0)
    });
    let (home, program) = (Home::locate()?, std::env::current_exe()?);
    let mut engine = Client::for_calls(&home, &program)?;
    let mut viewer = canvas_gateway::attach(&home, &program).and_then(Viewer::new);

    while let Ok(reply) = engine.call(Command::NextShot) {
        let Reply::Shot(assignment) = reply else { bail!("the engine gave no picture to take") };
        let photo = match &mut viewer {
            Ok(viewer) => take(viewer, assignment).map_err(|error| format!("{error:#}")),
            Err(error) => Err(format!("{error:#}")),
        };
        engine.call(Command::Developed(photo))?;
    }
    Ok(())
}

fn take(viewer: &mut Viewer, Assignment { sight, width, height, theme, after, look, at }: Assignment) -> Result<Photo> {
    let shot = Shot {
        width,
        height,
        sight: Some(sight),
        look,
        at,
        theme,
        after,
        draws_what_it_can: true,
        cut_at: Some(TALLEST),
        ..Shot::default()
    };
    let (picture, whole_height) = viewer.take(&shot)?;
    let picture = DynamicImage::from(picture).into_rgb8();
    let mut png = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png)?;
    Ok(Photo { size: picture.dimensions().into(), whole_height, png: png.into_inner() })
}
