use anyhow::Result;
use canvas_model::*;

use crate::{canvas::Canvas, handle::ClientId};

impl Canvas {
    pub fn present(&mut self, _: ClientId, news: Presenting) -> Result<Reply> {
        self.subscribers.publish(Event::Present(news));
        Ok(Reply::Done)
    }
}
