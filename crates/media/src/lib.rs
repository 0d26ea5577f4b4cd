//! Fetches the images and libraries that agents name, within what they may reach.
