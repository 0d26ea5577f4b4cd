//! Ctrl+C and its kin, for commands whose work is to end in good order.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use anyhow::Result;
use canvas_system::{Plea, Stops};

/// Calls `stop` on a thread at the first of them. Ctrl+C after that ends the program, which is as safe as any kill.
pub(super) fn on_stop(stop: impl FnOnce() + Send + 'static) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut stops = runtime.block_on(async { Stops::listen() })?;
    std::thread::spawn(move || {
        runtime.block_on(stops.next());
        std::thread::spawn(stop);
        // The others often come twice: to the process, and to its group.
        while runtime.block_on(stops.next()) != Plea::Interrupt {}
        std::process::exit(1)
    });
    Ok(())
}

pub(super) fn stop_flag() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    let raised = flag.clone();
    on_stop(move || raised.store(true, Ordering::Relaxed)).map(|()| flag)
}
