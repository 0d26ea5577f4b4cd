use std::{f64::consts::FRAC_PI_2, sync::Arc};

use canvas_model::{Depth, Image, Pinhole, Pose};
use canvas_spatial::navigation::{Warp, path_length, reference_along, soft_spl, spl};
use glam::{DQuat, DVec3, Mat3, Quat, Vec3Swizzles};
use serde::Serialize;

use crate::{Action, Episode, Scene, SimError, Task, action::STRIDE, navigator::Body};

const MAX_IMAGE_SIDE: u32 = 4096;

/// The agent's RGB-D camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sensors {
    pub width: u32,
    pub height: u32,
    /// The horizontal field of view, in degrees.
    pub hfov: f32,
    /// Metres above the agent's position.
    pub camera_height: f64,
}

impl Default for Sensors {
    fn default() -> Self {
        Self { width: 128, height: 128, hfov: 90.0, camera_height: 1.25 }
    }
}

/// What the task lets an agent know. Places are in the frame of the episode's start pose.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub rgb: Image,
    pub depth: Depth,
    /// The agent's position. Habitat's 2D reading is (−z, x) of this.
    pub gps: DVec3,
    /// Radians turned to the left since the start, from −π to π.
    pub compass: f64,
    /// The goal's position.
    pub point_goal: DVec3,
    /// The camera in the agent's own frame.
    pub camera_mount: Pose,
    /// Actions taken so far.
    pub step: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Metrics {
    pub success: f64,
    pub spl: f64,
    pub soft_spl: f64,
    /// Geodesic metres; infinite if there is no way.
    pub distance_to_goal: f64,
    pub path_length: f64,
    /// Whether it was ever near enough to succeed.
    pub oracle_success: f64,
    pub ndtw: f64,
    pub sdtw: f64,
    pub collisions: u32,
    pub steps: u32,
}

/// One agent in one episode.
pub struct Simulator {
    scene: Arc<Scene>,
    episode: Episode,
    sensors: Sensors,
    pose: Pose,
    /// The pose's rotation as Habitat rounds it. At the edge of a stair, the last bit of a step decides its height.
    heading: Quat,
    tilt: f64,
    collided: bool,
    stopped: bool,
    start_distance: f64,
    warp: Warp,
    metrics: Metrics,
}

impl Sensors {
    /// Before the first step.
    pub fn body(&self) -> Body {
        let (camera, mount) = (Pinhole::from_hfov(self.hfov, self.width, self.height), DVec3::Y * self.camera_height);
        let turn = Task::PointNav.turn_and_tilt()[0] as f32;
        Body { camera, mount: Pose::at(mount), stride: STRIDE as f32, turn, steps: 0 }
    }

    fn check(&self) -> Result<(), String> {
        let Self { width, height, hfov, camera_height } = *self;
        if ![width, height].iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side)) {
            return Err(format!("the size is {width}×{height}; each side must be 1 to {MAX_IMAGE_SIDE}"));
        }
        if !(1.0..=179.0).contains(&hfov) {
            return Err(format!("the field of view is {hfov}°; it must be 1° to 179°"));
        }
        if !(0.0..=100.0).contains(&camera_height) {
            return Err(format!("the height is {camera_height} m; it must be 0 to 100 m"));
        }
        Ok(())
    }
}

impl Simulator {
    pub fn new(scene: Arc<Scene>, mut episode: Episode, sensors: Sensors) -> Result<Self, SimError> {
        sensors.check().map_err(|cause| SimError::new("the camera", cause))?;
        let refuse = |cause: &str| Err(SimError::new(scene.name(), format_args!("episode {:?}: {cause}", episode.id)));
        if !episode.start.is_valid() || !episode.goal.is_finite() {
            return refuse("the start and the goal must be finite, and the rotation not zero");
        }
        if scene.snap(episode.start.position).is_none() {
            return refuse("the start is not near any floor; check the scene's up axis");
        }
        let given = episode.start.rotation.as_quat();
        episode.start.rotation = episode.start.rotation.normalize();
        let heading = if (given.length() - 1.0).abs() < 1e-5 { given } else { episode.start.rotation.as_quat() };
        let mut simulator = Self {
            pose: episode.start,
            heading,
            scene,
            episode,
            sensors,
            tilt: 0.0,
            collided: false,
            stopped: false,
            start_distance: 0.0,
            warp: Warp::default(),
            metrics: Metrics::default(),
        };
        simulator.start_distance = simulator.distance_to_goal();
        simulator.metrics.distance_to_goal = simulator.start_distance;
        let given = Some(simulator.episode.reference.clone()).filter(|reference| !reference.is_empty());
        simulator.warp = Warp::new(given.unwrap_or_else(|| reference_along(&simulator.shortest_path())));
        simulator.score_the_way();
        Ok(simulator)
    }

    /// Takes one action. Once the episode is over, it does nothing.
    pub fn step(&mut self, action: Action) {
        if self.is_over() {
            return;
        }
        self.collided = false;
        let [turn, tilt] = self.episode.task.turn_and_tilt();
        match action {
            Action::Stop => self.stopped = true,
            Action::MoveForward => self.walk(STRIDE),
            Action::TurnLeft => self.turn(turn),
            Action::TurnRight => self.turn(-turn),
            Action::LookUp => self.tilt = (self.tilt + tilt).min(FRAC_PI_2),
            Action::LookDown => self.tilt = (self.tilt - tilt).max(-FRAC_PI_2),
        }
        let metrics = &mut self.metrics;
        let success = self.stopped && metrics.distance_to_goal < self.episode.success_distance;
        metrics.steps += 1;
        metrics.collisions += u32::from(self.collided);
        metrics.success = f64::from(u8::from(success));
        metrics.spl = spl(success, self.start_distance, metrics.path_length);
        metrics.soft_spl = soft_spl(self.start_distance, metrics.distance_to_goal, metrics.path_length);
        self.score_the_way();
    }

    fn score_the_way(&mut self) {
        self.warp.add(self.pose.position);
        let metrics = &mut self.metrics;
        if metrics.distance_to_goal < self.episode.success_distance {
            metrics.oracle_success = 1.0;
        }
        metrics.ndtw = self.warp.ndtw();
        metrics.sdtw = metrics.success * metrics.ndtw;
    }

    /// Puts the agent on the floor nearest to `pose`, facing its way. That is no step, and adds nothing to its path.
    pub fn place(&mut self, pose: Pose) -> Result<(), SimError> {
        let refuse = |cause| SimError::new(self.scene.name(), cause);
        if !pose.is_valid() {
            return Err(refuse("the position must be finite, and the rotation not zero"));
        }
        let position = self.scene.snap(pose.position).ok_or_else(|| refuse("the position is not near any floor"))?;
        let ahead = pose.rotation.normalize() * DVec3::NEG_Z;
        self.pose = Pose { position, rotation: DQuat::from_rotation_y((-ahead.x).atan2(-ahead.z)) };
        (self.heading, self.collided) = (self.pose.rotation.as_quat(), false);
        self.metrics.distance_to_goal = self.distance_to_goal();
        Ok(())
    }

    /// Renders a frame and reads the other sensors.
    pub fn observe(&self) -> Observation {
        let camera_mount = self.camera_mount();
        let camera = Pose {
            position: self.pose.affine().transform_point3(camera_mount.position),
            rotation: self.pose.rotation * camera_mount.rotation,
        };
        let (rgb, depth) = self.scene.render(&self.pinhole(), &camera);
        let (origin, to_start) = (self.episode.start.position, self.episode.start.rotation.inverse());
        let ahead = to_start * self.pose.rotation * DVec3::NEG_Z;
        Observation {
            rgb,
            depth,
            gps: to_start * (self.pose.position - origin),
            compass: (-ahead.x).atan2(-ahead.z),
            point_goal: to_start * (self.episode.goal - origin),
            camera_mount,
            step: self.metrics.steps,
        }
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    pub fn episode(&self) -> &Episode {
        &self.episode
    }

    /// The agent in the world. It stands on the navmesh, which is up to 0.2 m above the floor.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// The camera in the agent's frame.
    pub fn camera_mount(&self) -> Pose {
        Pose { position: DVec3::Y * self.sensors.camera_height, rotation: DQuat::from_rotation_x(self.tilt) }
    }

    pub fn pinhole(&self) -> Pinhole {
        self.sensors.body().camera
    }

    pub fn body(&self) -> Body {
        let turn = self.episode.task.turn_and_tilt()[0] as f32;
        Body { mount: self.camera_mount(), turn, steps: self.metrics.steps, ..self.sensors.body() }
    }

    /// Whether the last step was cut short.
    pub fn collided(&self) -> bool {
        self.collided
    }

    pub fn is_over(&self) -> bool {
        self.stopped || self.metrics.steps >= self.episode.step_limit
    }

    pub fn metrics(&self) -> Metrics {
        self.metrics
    }

    /// The geodesic from the start to the goal; empty if there is none.
    pub fn shortest_path(&self) -> Vec<DVec3> {
        self.path_from(self.episode.start.position).unwrap_or_default()
    }

    fn turn(&mut self, angle: f64) {
        self.pose.rotation = (self.pose.rotation * DQuat::from_rotation_y(angle)).normalize();
        let heading = self.heading * DQuat::from_rotation_y((angle as f32).into()).as_quat();
        self.heading = heading / heading.length();
        // Habitat filters turns as it does steps, which puts a start that was off the navmesh onto it.
        self.walk(0.0);
    }

    fn walk(&mut self, metres: f64) {
        let start = self.pose.position.as_vec3();
        let aim = start - Mat3::from_quat(self.heading).z_axis * metres as f32;
        let end = self.scene.navmesh.step(start, aim);
        // Stairs also move the end of a step, so only a shorter step is a collision.
        self.collided = f64::from(start.distance_squared(end)) + 1e-5 < start.distance_squared(aim).into();
        // Habitat moves to the aim and then corrects, which rounds once more.
        let (from, to) = (self.pose.position, (aim + (end - aim)).as_dvec3());
        if to != from {
            self.pose.position = to;
            self.metrics.path_length += from.distance(to);
            self.metrics.distance_to_goal = self.distance_to_goal();
        }
    }

    fn distance_to_goal(&self) -> f64 {
        self.path_from(self.pose.position).map_or(f64::INFINITY, |path| path_length(&path))
    }

    /// The geodesic to the nearest goal, if there is one.
    pub fn path_from(&self, position: DVec3) -> Option<Vec<DVec3>> {
        let mut goals: Vec<_> = std::iter::once(&self.episode.goal).chain(&self.episode.other_goals).collect();
        let beeline = |goal: &DVec3| goal.xz().distance(position.xz());
        goals.sort_by(|a, b| beeline(a).total_cmp(&beeline(b)));
        let (mut best, mut shortest) = (None, f64::INFINITY);
        for goal in goals {
            // ObjectNav has thousands.
            if beeline(goal) > shortest {
                break;
            }
            if let Some(path) = self.scene.path(position, *goal).filter(|path| path_length(path) < shortest) {
                shortest = path_length(&path);
                best = Some(path);
            }
        }
        best
    }
}
