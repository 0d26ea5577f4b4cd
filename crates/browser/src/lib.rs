//! Runs an embed in a headless Chromium.
