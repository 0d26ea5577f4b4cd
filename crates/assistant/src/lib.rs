//! The assistant and the AG-UI client.
