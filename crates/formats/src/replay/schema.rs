//! What we show of habitat-sim's keyframes. Each holds only what changed.

use canvas_model::Pose;
use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, SeqAccess, Visitor},
};

use crate::episodes::schema::{Position, pose};

/// Over a day and a half. An empty keyframe takes far more memory than text.
const MOST_KEYFRAMES: usize = 4_000_000;

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of keyframes or of episodes")]
pub struct Replay {
    #[serde(default, deserialize_with = "keyframes")]
    pub keyframes: Option<Vec<Keyframe>>,
    pub keyframe: Option<Keyframe>,
    pub episodes: Option<IgnoredAny>,
}

fn keyframes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Keyframe>>, D::Error> {
    struct Bounded;

    impl<'de> Visitor<'de> for Bounded {
        type Value = Vec<Keyframe>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a list of keyframes")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut keyframes = Vec::new();
            while let Some(keyframe) = list.next_element()? {
                if keyframes.len() == MOST_KEYFRAMES {
                    return Err(A::Error::custom(format!(
                        "there are more keyframes than the limit of {MOST_KEYFRAMES}"
                    )));
                }
                keyframes.push(keyframe);
            }
            Ok(keyframes)
        }
    }

    deserializer.deserialize_seq(Bounded).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a keyframe")]
pub struct Keyframe {
    pub loads: Box<[Load]>,
    pub creations: Box<[Created]>,
    pub deletions: Box<[i64]>,
    pub state_updates: Box<[StateUpdate]>,
    pub user_transforms: Box<[UserTransform]>,
    pub rig_updates: Box<[RigUpdate]>,
}

#[derive(Deserialize)]
pub struct Load {
    pub filepath: String,
    pub frame: Option<Frame>,
}

#[derive(Deserialize)]
pub struct Frame {
    pub up: [f64; 3],
    pub front: [f64; 3],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Created {
    pub instance_key: i64,
    pub creation: Creation,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Creation {
    filepath: String,
    pub scale: Option<[f64; 3]>,
    #[serde(default)]
    pub is_static: bool,
    /// False for a copy that only semantic sensors see.
    #[serde(rename = "isRGBD")]
    pub is_rgbd: Option<bool>,
    rig_id: Option<i64>,
}

impl Creation {
    /// Without the `?material` that overrides its colours.
    pub fn asset(&self) -> &str {
        self.filepath.split('?').next().unwrap_or_default()
    }

    pub fn rig(&self) -> Option<i64> {
        self.rig_id.filter(|id| *id >= 0)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StateUpdate {
    pub instance_key: i64,
    pub state: State,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub abs_transform: Transform,
}

#[derive(Deserialize)]
pub struct UserTransform {
    pub name: String,
    pub transform: Transform,
}

#[derive(Deserialize)]
pub struct RigUpdate {
    pub id: i64,
    /// Each bone's, in the world's frame.
    pub pose: Vec<Transform>,
}

#[derive(Deserialize)]
pub struct Transform {
    #[serde(alias = "t")]
    translation: Position,
    /// w, x, y, z.
    #[serde(alias = "r")]
    rotation: [f64; 4],
}

impl Transform {
    pub fn pose(&self) -> Pose {
        let [w, x, y, z] = self.rotation;
        pose(self.translation, [x, y, z, w])
    }
}
