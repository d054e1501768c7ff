//! The semantics of matrix uniforms, and their names in Kanzi and on the command line.

use std::fmt;
use std::str::FromStr;

/// The transform that a matrix uniform holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "MatrixSemantic")]
pub enum Role {
    /// The model matrix, from object space to world space.
    World,
    /// The model-view matrix, from object space to camera space.
    CameraWorld,
    /// The model-view-projection matrix, from object space to clip space.
    ProjectionCameraWorld,
    /// The normal matrix from object space to world space.
    Normal,
    /// The normal matrix from object space to camera space.
    CameraNormal,
    /// The view matrix, from world space to camera space.
    Camera,
    /// The projection matrix, from camera space to clip space.
    Projection,
    /// The view-projection matrix, from world space to clip space.
    ProjectionCamera,
}

/// The names that other engines use for the roles.
const ALIASES: [(&str, Role); 6] = [
    ("model", Role::World),
    ("model-view", Role::CameraWorld),
    ("model-view-projection", Role::ProjectionCameraWorld),
    ("mvp", Role::ProjectionCameraWorld),
    ("view", Role::Camera),
    ("view-projection", Role::ProjectionCamera),
];

impl Role {
    /// All roles, in declaration order.
    pub const ALL: &[Self] = &[
        Self::World,
        Self::CameraWorld,
        Self::ProjectionCameraWorld,
        Self::Normal,
        Self::CameraNormal,
        Self::Camera,
        Self::Projection,
        Self::ProjectionCamera,
    ];

    /// Returns the name used on the command line, in scene files and in the markers of converted shaders.
    pub const fn name(self) -> &'static str {
        match self {
            Self::World => "world",
            Self::CameraWorld => "camera-world",
            Self::ProjectionCameraWorld => "projection-camera-world",
            Self::Normal => "normal",
            Self::CameraNormal => "camera-normal",
            Self::Camera => "camera",
            Self::Projection => "projection",
            Self::ProjectionCamera => "projection-camera",
        }
    }

    /// Returns the name of Kanzi's uniform for this role.
    pub const fn uniform_name(self) -> &'static str {
        match self {
            Self::World => "kzWorldMatrix",
            Self::CameraWorld => "kzCameraWorldMatrix",
            Self::ProjectionCameraWorld => "kzProjectionCameraWorldMatrix",
            Self::Normal => "kzNormalMatrix",
            Self::CameraNormal => "kzCameraNormalMatrix",
            Self::Camera => "kzCameraMatrix",
            Self::Projection => "kzProjectionMatrix",
            Self::ProjectionCamera => "kzProjectionCameraMatrix",
        }
    }

    /// Returns the role of the uniform `name`, or `None` if `name` is not one of Kanzi's matrices.
    pub fn from_uniform_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|role| role.uniform_name() == name)
    }

    /// Returns whether the matrix depends on the object, and not only on the camera.
    pub const fn is_per_object(self) -> bool {
        !matches!(self, Self::Camera | Self::Projection | Self::ProjectionCamera)
    }

    /// Formats the names of all roles as a comma-separated list, for error messages.
    pub(crate) fn format_all_names() -> String {
        Self::ALL.iter().map(|role| role.name()).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// The error from parsing a string that does not name a [`Role`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a role; expected one of {}", Role::format_all_names())]
#[non_exhaustive]
pub struct ParseRoleError {
    /// The string that was parsed.
    pub text: String,
}

/// Accepts a role's name, the name of its Kanzi uniform, or a common alias such as `model-view`. Case, hyphens and
/// underscores are ignored.
impl FromStr for Role {
    type Err = ParseRoleError;

    fn from_str(text: &str) -> Result<Self, ParseRoleError> {
        let normalize_name = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
        let normalized_text = normalize_name(text);

        let names = Self::ALL.iter().flat_map(|&role| [(role.name(), role), (role.uniform_name(), role)]);
        for (name, role) in names.chain(ALIASES) {
            if normalize_name(name) == normalized_text {
                return Ok(role);
            }
        }
        Err(ParseRoleError { text: text.into() })
    }
}
