use anyhow::{Context, Result, ensure};
use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CATEGORY, parse_text::any_case};
use crate::Host;

const NAVIGATION: &str = "stop\nmove_forward, forward\nturn_left, left\nturn_right, right\nlook_up\nlook_down";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// One to a line, with its other spellings after commas.
    #[schemars(extend("format" = "multiline"))]
    actions: String,
    /// The action when the text names none. Left empty, that is an error.
    otherwise: String,
    /// Gives the action's line, from 0, and not its name. Gymnasium needs that.
    as_number: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { actions: NAVIGATION.into(), otherwise: "turn_left".into(), as_number: false }
    }
}

struct Parser {
    /// Each name, and what finds any of its spellings.
    actions: Vec<(String, Regex)>,
    label: Regex,
}

pub fn add(registry: &mut Registry) {
    let about =
        "Reads the action in a model's reply: the first after its last \"Action:\", or else the last that it names.";
    let node_type = NodeType::new("parseAction", "Parse action", CATEGORY, about)
        .input(Port::new("text", Wire::TEXT).required())
        .output(Port::new("action", Wire::DISCRETE_ACTION))
        .output(Port::new("name", Wire::TEXT).about("The same as text, for a history."))
        .output(Port::new("understood", Wire::BOOL).about("Whether the text named one."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { actions, otherwise, as_number } = setup.settings()?;
        let parser = Parser::new(&actions)?;
        Ok(move |firing: &mut Firing| {
            let text = firing.input("text").and_then(Value::as_text).unwrap_or_default();
            let found = parser.find(text);
            let index = found.or_else(|| parser.find(&otherwise));
            let index = index.with_context(|| format!("no action is named in \"{text:.200}\", nor in `otherwise`"))?;
            let name = parser.actions[index].0.as_str();
            Host::of(firing)?
                .remark(firing, found.is_none().then(|| format!("The reply named no action; chose {name}")));
            firing.output("action", if as_number { Value::Int(index as i64) } else { name.into() });
            firing.output("name", name);
            firing.output("understood", found.is_some());
            Ok(())
        })
    });
}

impl Parser {
    fn new(listed: &str) -> Result<Self> {
        let mut actions = Vec::new();
        for line in listed.lines() {
            let spellings: Vec<_> = line.split(',').map(str::trim).filter(|spelling| !spelling.is_empty()).collect();
            let Some(&name) = spellings.first() else { continue };
            let loose =
                |spelling: &&str| spelling.split(['_', ' ']).map(regex::escape).collect::<Vec<_>>().join("[ _-]?");
            let any = spellings.iter().map(loose).collect::<Vec<_>>().join("|");
            actions.push((name.into(), any_case(&format!(r"\b{{start-half}}(?:{any})\b{{end-half}}"))?));
        }
        ensure!(!actions.is_empty(), "setting actions: it lists none");
        Ok(Self { actions, label: any_case(r#"action["'*\s]*[:=]"#)? })
    }

    fn find(&self, text: &str) -> Option<usize> {
        let named = |text| {
            let each = self.actions.iter().enumerate();
            each.flat_map(move |(index, (_, spellings))| spellings.find_iter(text).map(move |found| (index, found)))
        };
        let labelled = self.label.find_iter(text).last().and_then(|label| {
            named(&text[label.end()..]).min_by_key(|(_, found)| (found.start(), usize::MAX - found.len()))
        });
        labelled.or_else(|| named(text).max_by_key(|(_, found)| (found.end(), found.len()))).map(|(index, _)| index)
    }
}
