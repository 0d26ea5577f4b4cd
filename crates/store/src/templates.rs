//! The templates that people and agents have added.

use canvas_model::{Blueprint, TemplateSource};

use crate::{Result, Store};

impl Store {
    pub fn templates(&self) -> Result<Vec<(TemplateSource, Blueprint)>> {
        self.all("templates")
    }

    pub fn put_template(&self, source: &TemplateSource, blueprint: &Blueprint) -> Result<()> {
        self.put("templates", &blueprint.id, &(source, blueprint)).map(drop)
    }

    pub fn remove_template(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM templates WHERE id = ?1", [id])
    }
}
