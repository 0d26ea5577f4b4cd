//! The assistant against a real engine, and scripted servers that speak the providers' streams.
