//! The errors and warnings of an import, and the source locations that they refer to.

use std::{fmt, io, path::Path, sync::Arc};

/// A source location in an input file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The path of the file, as the caller or the referring file wrote it.
    pub file: Arc<str>,
    /// The line number, starting at 1. It is known only in scene files.
    pub line: Option<usize>,
    /// The path of the item within the file, such as `meshes[2].primitives[0]`. It is empty for the whole file.
    pub item: String,
}

impl Location {
    pub(crate) fn from_path(path: &Path) -> Self {
        Self { file: path.display().to_string().into(), ..Self::default() }
    }

    /// Returns the location of `item` in the same file and line.
    pub(crate) fn with_item(&self, item: impl fmt::Display) -> Self {
        Self { file: self.file.clone(), line: self.line, item: item.to_string() }
    }

    pub(crate) fn to_error(&self, kind: impl Into<ErrorKind>) -> Error {
        Error { location: self.clone(), kind: Box::new(kind.into()) }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(formatter, ":{line}")?;
        }
        if !self.item.is_empty() {
            write!(formatter, ": {}", self.item)?;
        }
        Ok(())
    }
}

/// A failure to read a file or to add it to a scene. The scene is left unchanged.
#[derive(Debug, thiserror::Error)]
#[error("{location}: {kind}")]
#[non_exhaustive]
pub struct Error {
    /// The file, line and item that caused the failure.
    pub location: Location,
    /// The cause of the failure. It is boxed to keep `Result`s small.
    pub kind: Box<ErrorKind>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file, or a file that it refers to, cannot be read.
    #[error("cannot read {path:?}: {error}")]
    Io {
        /// The path that was requested.
        path: String,
        /// The error from the file system or the resolver.
        error: io::Error,
    },
    /// A parser or decoder rejected its input.
    #[error("invalid {format} data: {reason}")]
    Malformed {
        /// The name of the format, such as `glTF`, `TOML` or `Draco`.
        format: &'static str,
        /// The message of the parser or decoder.
        reason: String,
    },
    /// A text file is neither UTF-8 nor UTF-16 with a byte-order mark.
    #[error("line {line} is not valid UTF-8")]
    InvalidEncoding {
        /// The first line with an invalid byte sequence, starting at 1.
        line: usize,
    },
    /// A property has a value outside its valid range or set.
    #[error("{parameter} is {actual}; expected {expected}")]
    InvalidValue {
        /// The name of the property.
        parameter: String,
        /// The value in the file.
        actual: String,
        /// The valid range or set.
        expected: String,
    },
    /// The setting that [`Location::item`] names has the wrong type or is out of range.
    #[error("expected {expected}, found {actual}")]
    InvalidSetting {
        /// The valid type and range.
        expected: String,
        /// The value in the file.
        actual: String,
    },
    /// A number is NaN or infinite.
    #[error("{parameter} is not finite")]
    NotFinite {
        /// The property that holds the number.
        parameter: String,
    },
    /// An index refers past the end of a list.
    #[error("{list}[{index}] does not exist; the length of {list} is {length}")]
    IndexOutOfRange {
        /// The name of the list, such as `nodes`.
        list: String,
        /// The index in the file.
        index: usize,
        /// The number of entries in the list.
        length: usize,
    },
    /// A byte range ends past the end of the buffer, buffer view or file that contains it.
    #[error("the data ends at byte {end}, but {container} has only {length} bytes")]
    ByteRangeOutOfBounds {
        /// The buffer, buffer view or file.
        container: String,
        /// The exclusive end of the range, in bytes.
        end: u64,
        /// The size of the container, in bytes.
        length: u64,
    },
    /// Two counts that must agree differ.
    #[error("{parameter} is {actual}; expected {expected}")]
    CountMismatch {
        /// The name of the count.
        parameter: String,
        /// The count in the file.
        actual: u64,
        /// The count that the rest of the file requires.
        expected: u64,
    },
    /// The glTF nodes do not form valid trees.
    #[error(transparent)]
    Hierarchy(#[from] HierarchyError),
    /// A required key is absent.
    #[error("the key {key:?} is missing")]
    MissingKey {
        /// The absent key.
        key: String,
    },
    /// A scene file has no `version` key.
    #[error("the key \"version\" is missing; a scene file starts with `version = {expected}`")]
    MissingVersion {
        /// The version that this crate reads.
        expected: i32,
    },
    /// A key is present without another key that it depends on.
    #[error("the key {key:?} requires the key {required:?}")]
    MissingDependency {
        /// The key that is present.
        key: String,
        /// The key that is absent.
        required: String,
    },
    /// Two mutually exclusive keys are both present.
    #[error("the keys {first:?} and {second:?} are mutually exclusive")]
    ConflictingKeys {
        /// One of the keys.
        first: &'static str,
        /// The other key.
        second: &'static str,
    },
    /// A name does not match any declared name of its category.
    #[error("unknown {category} {name:?}; {}", describe_nearest_name(.nearest.as_deref()))]
    UnknownName {
        /// What the name refers to, such as `key`, `material` or `part`.
        category: &'static str,
        /// The name that was looked up.
        name: String,
        /// The declared name with the smallest edit distance, or `None` if no name is declared.
        nearest: Option<String>,
    },
    /// A name that must be unique is declared more than once.
    #[error("duplicate {category} {name:?}")]
    DuplicateName {
        /// What the name refers to, such as `object name`.
        category: &'static str,
        /// The repeated name.
        name: String,
    },
    /// The model has no clip with the requested name or index.
    #[error("there is no clip {key}; {}", describe_clips(.clips))]
    ClipNotFound {
        /// The requested index, or the requested name in quotes.
        key: String,
        /// The index and name of each clip that exists.
        clips: Vec<(usize, String)>,
    },
    /// A `stand_in` occluder proxy has no triangles, or has no parent with a mesh.
    #[error("a \"stand_in\" occluder proxy requires triangles and a parent node with a mesh")]
    InvalidOccluderProxy,
    /// The object passed to [`Prefab::put_on`](crate::Prefab::put_on) has no rig.
    #[error("the `skeleton` object is not a skeleton")]
    NotSkeleton,
    /// The target rig lacks the joint that a rigid part is attached to.
    #[error("the target rig lacks the joint {name:?}")]
    MissingJoint {
        /// The name of the joint in the part's rig.
        name: String,
    },
    /// A material has a shader, but [`Options::compile`](crate::Options::compile) is `None`.
    #[error("the material has a shader, but `Options::compile` is `None`")]
    MissingShaderCompiler,
    /// [`Options::compile`](crate::Options::compile) returned an error.
    #[error("{diagnostics}")]
    ShaderCompilation {
        /// The compiler's message.
        diagnostics: String,
    },
    /// The file requires a version, extension or encoding that this crate does not implement.
    #[error("{requirement} is not supported")]
    Unsupported {
        /// The version, extension or encoding.
        requirement: String,
    },
    /// The file requires a Cargo feature that is disabled in this build.
    #[error("{requirement} is not supported without throng-gltf's {feature:?} feature")]
    MissingFeature {
        /// The extension or format that the file uses.
        requirement: String,
        /// The name of the Cargo feature.
        feature: &'static str,
    },
    /// The file exceeds one of the [`limits`](crate::limits), or a fixed limit of the scene.
    #[error("too many {quantity}: {actual}; the limit is {max}")]
    LimitExceeded {
        /// What was counted, such as `objects`.
        quantity: &'static str,
        /// The count in the file.
        actual: u64,
        /// The largest valid count.
        max: u64,
    },
    /// The file is within the limits, but the system cannot allocate the memory for it.
    #[error("there is not enough memory for {byte_count} more bytes")]
    OutOfMemory {
        /// The size of the allocation that failed.
        byte_count: u64,
    },
    /// An item that the one at [`Error::location`] refers to, such as an accessor, is invalid.
    #[error("{item}: {kind}")]
    InvalidReference {
        /// The invalid item, such as `accessors[3]`.
        item: String,
        /// The cause.
        kind: Box<ErrorKind>,
    },
    /// A primitive is not a valid mesh.
    #[error(transparent)]
    Mesh(#[from] throng::MeshError),
    /// A property set is invalid, or an object does not provide a property that its shader reads.
    #[error(transparent)]
    Property(#[from] throng::PropertyError),
    /// The scene rejected an asset or an object.
    #[error(transparent)]
    Scene(#[from] throng::Error),
}

/// A reason why the nodes of a glTF file do not form valid trees. Each field is an index in `nodes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HierarchyError {
    /// A node is listed as a child twice.
    #[error("nodes[{node_index}] has two parents, {} and {}", .parent_indices[0], .parent_indices[1])]
    MultipleParents {
        /// The child node.
        node_index: usize,
        /// The first two nodes that list it.
        parent_indices: [usize; 2],
    },
    /// A node is its own ancestor.
    #[error("the nodes form a cycle: nodes[{node_index}] is its own ancestor")]
    Cycle {
        /// A node in the cycle.
        node_index: usize,
    },
    /// A root node of the scene has a parent.
    #[error("nodes[{node_index}] is a root of the scene, but has a parent")]
    RootHasParent {
        /// The root node.
        node_index: usize,
    },
    /// The scene lists a root node twice.
    #[error("the scene lists nodes[{node_index}] twice")]
    DuplicateRoot {
        /// The root node.
        node_index: usize,
    },
    /// A lower `MSFT_lod` level has LOD levels of its own.
    #[error("the LOD level nodes[{node_index}] has levels itself")]
    NestedLod {
        /// The node of the lower level.
        node_index: usize,
    },
}

impl ErrorKind {
    pub(crate) fn invalid_value(parameter: impl ToString, actual: impl ToString, expected: impl ToString) -> Self {
        Self::InvalidValue {
            parameter: parameter.to_string(),
            actual: actual.to_string(),
            expected: expected.to_string(),
        }
    }

    pub(crate) fn count_mismatch(parameter: impl ToString, actual: usize, expected: usize) -> Self {
        Self::CountMismatch { parameter: parameter.to_string(), actual: actual as u64, expected: expected as u64 }
    }

    pub(crate) fn malformed(format: &'static str, reason: impl ToString) -> Self {
        Self::Malformed { format, reason: reason.to_string() }
    }

    pub(crate) fn not_finite(parameter: impl ToString) -> Self {
        Self::NotFinite { parameter: parameter.to_string() }
    }

    pub(crate) fn unsupported(requirement: impl ToString) -> Self {
        Self::Unsupported { requirement: requirement.to_string() }
    }

    /// Builds [`Self::UnknownName`], suggesting the entry of `known_names` that is closest to `name`.
    pub(crate) fn unknown_name<'a>(
        category: &'static str,
        name: &str,
        known_names: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        // The edit distance takes quadratic time, so only a prefix of each name is compared.
        const MAX_COMPARED_CHARS: usize = 64;
        let to_prefix = |name: &str| name.chars().take(MAX_COMPARED_CHARS).collect::<String>().to_lowercase();

        let prefix = to_prefix(name);
        let distance_to = |known_name: &&str| strsim::damerau_levenshtein(&prefix, &to_prefix(known_name));
        let nearest = known_names.into_iter().min_by_key(distance_to);
        Self::UnknownName { category, name: name.into(), nearest: nearest.map(String::from) }
    }

    /// Attributes invalid data to the referenced `item`. I/O failures, missing support and exceeded limits are
    /// returned unchanged, so that callers can match on them directly.
    pub(crate) fn in_item(self, item: impl ToString) -> Self {
        match self {
            Self::Io { .. }
            | Self::Unsupported { .. }
            | Self::MissingFeature { .. }
            | Self::LimitExceeded { .. }
            | Self::OutOfMemory { .. } => self,
            _ => Self::InvalidReference { item: item.to_string(), kind: Box::new(self) },
        }
    }
}

fn describe_nearest_name(nearest: Option<&str>) -> String {
    match nearest {
        Some(nearest) => format!("the nearest is {nearest:?}"),
        None => "none is declared".into(),
    }
}

fn describe_clips(clips: &[(usize, String)]) -> String {
    if clips.is_empty() {
        return "no rendered node is animated".into();
    }
    let descriptions: Vec<String> = clips.iter().map(|(index, name)| format!("{index} {name:?}")).collect();
    format!("the clips are {}", descriptions.join(", "))
}

/// Attaches a [`Location`] to the error of a `Result`.
pub(crate) trait WithLocation<T> {
    fn with_location(self, location: &Location) -> Result<T, Error>;
}

impl<T, E: Into<ErrorKind>> WithLocation<T> for Result<T, E> {
    fn with_location(self, location: &Location) -> Result<T, Error> {
        self.map_err(|kind| location.to_error(kind))
    }
}

/// A report of an item that was skipped, such as a missing texture. The rest of the file is imported.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Warning {
    /// The file, line and item that the warning is about.
    pub location: Location,
    /// A description of what was skipped and why.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.location, self.message)
    }
}
