//! Calls to language and speech models.
