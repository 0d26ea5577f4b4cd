//! The assistant against a real engine, and scripted servers that speak the providers' streams.

mod agui;
mod bench;
mod errands;
mod failures;
mod released;
mod script;
mod servers;
mod settings;
mod speech;
mod turns;
