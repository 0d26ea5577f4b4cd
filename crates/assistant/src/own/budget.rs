//! The bounds on rounds and spending. They are checked before each round, so the last one can pass them.

use anyhow::{Result, ensure};
use canvas_model::{Spending, Tokens};
use canvas_providers::Budget;
use canvas_traces::PriceList;

use crate::turn::Turn;

pub(super) struct Purse<'a> {
    turn: &'a Turn,
    pub budget: &'a Budget,
    prices: PriceList,
    spent: Spending,
}

fn today() -> String {
    jiff::Zoned::now().date().to_string()
}

impl<'a> Purse<'a> {
    pub async fn open(turn: &'a Turn, budget: &'a Budget) -> Self {
        Self { turn, budget, prices: turn.prices().await, spent: Spending::default() }
    }

    pub fn check(&self, rounds: u32) -> Result<()> {
        let Budget { rounds: most, turn_tokens, day_tokens, turn_dollars, day_dollars } = self.budget;
        let (turn, day) = (self.spent, self.turn.keeper.state().store.spending_on(&today())?);
        let bounds = [
            (day.dollars < day_dollars.0, "day_dollars", format!("today's limit of ${}", day_dollars.0)),
            (day.tokens.total() < day_tokens.get(), "day_tokens", format!("today's limit of {day_tokens} tokens")),
            (turn.dollars < turn_dollars.0, "turn_dollars", format!("a turn's limit of ${}", turn_dollars.0)),
            (turn.tokens.total() < turn_tokens.get(), "turn_tokens", format!("a turn's limit of {turn_tokens} tokens")),
            (rounds < most.get(), "rounds", format!("a turn's limit of {most} rounds")),
        ];
        bounds.into_iter().try_for_each(|(is_within, setting, limit)| {
            ensure!(
                is_within,
                "the assistant has reached {limit}, which is `{setting}` under [budget] in assistant.toml"
            );
            Ok(())
        })
    }

    /// Where a server counts no tokens, the bounds go by `guess`. What a person is shown does not.
    pub fn pay(&mut self, model: &str, tokens: Option<Tokens>, guess: u64) -> Result<()> {
        let spending = |tokens: Option<Tokens>| {
            let cost = tokens.and_then(|tokens| self.prices.cost(model, canvas_traces::now(), &tokens));
            Spending {
                calls: 1,
                tokens: tokens.unwrap_or_default(),
                dollars: cost.unwrap_or(0.0),
                unpriced: cost.is_none().into(),
            }
        };
        self.turn.spend(spending(tokens));
        let counted = spending(
            tokens.filter(|tokens| tokens.total() > 0).or(Some(Tokens { input: guess, ..Default::default() })),
        );
        self.spent += counted;
        let (store, day) = (&self.turn.keeper.state().store, today());
        let mut total = store.spending_on(&day)?;
        total += counted;
        Ok(store.put_spending_on(&day, total)?)
    }
}
