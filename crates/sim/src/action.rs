use serde::Serialize;

/// Metres per step forward.
pub(crate) const STRIDE: f64 = 0.25;
pub(crate) const TURN: f64 = 10_f64.to_radians();
pub(crate) const TILT: f64 = 15_f64.to_radians();

/// Habitat's discrete actions, with its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Stop = 0,
    MoveForward = 1,
    TurnLeft = 2,
    TurnRight = 3,
    LookUp = 4,
    LookDown = 5,
}

impl Action {
    /// In the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::Stop, Self::MoveForward, Self::TurnLeft, Self::TurnRight, Self::LookUp, Self::LookDown];

    pub fn name(self) -> &'static str {
        match self {
            Self::Stop => "stop",
            Self::MoveForward => "move_forward",
            Self::TurnLeft => "turn_left",
            Self::TurnRight => "turn_right",
            Self::LookUp => "look_up",
            Self::LookDown => "look_down",
        }
    }
}
