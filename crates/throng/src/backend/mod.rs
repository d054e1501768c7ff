//! The API for writing a backend, which executes a [`Plan`](crate::Plan) on a device. Applications do not need it.
//!
//! In each frame, a backend does the following:
//!
//! 1. It calls [`Plan::begin_upload`](crate::Plan::begin_upload) with the [`CommitToken`] of its previous frame. If
//!    the result is [`UploadKind::Full`], it releases its copy of the scene.
//! 2. It executes the [`PendingUploads`].
//! 3. It translates the draws of each dirty [`ViewPlan`], and looks up their resources in the [`PlanReader`].
//! 4. It calls [`Upload::commit`] and stores the new token. After a failure it drops the [`Upload`] instead, and the
//!    next plan repeats the same changes.
//!
//! ```
//! use throng::backend::{CommitToken, UploadKind};
//! use throng::*;
//!
//! let mut scene = Scene::new(Limits::default());
//! scene.add_mesh(Mesh::cube(1.0))?;
//! let view = View::new(Camera::perspective(1.0, 1.0));
//!
//! let upload = scene.plan([&view])?.begin_upload(&CommitToken::default());
//! assert_eq!(upload.kind(), UploadKind::Full);
//! assert_eq!(upload.mesh_uploads().count(), 1);
//! let token = upload.commit();
//!
//! let upload = scene.plan([&view])?.begin_upload(&token);
//! assert_eq!(upload.kind(), UploadKind::Incremental);
//! assert_eq!(upload.mesh_uploads().count(), 0);
//! # Ok::<(), Error>(())
//! ```

mod page_reader;
mod upload;

pub use page_reader::{MorphDelta, PageReader, PoseReader};
pub use upload::{CommitToken, PendingUploads, Upload, UploadKind};

pub use crate::assets::{
    Field, MeshInfo, MeshUpload, Pool, PoolId, RowLayout, TextureInfo, TextureUpload, UvFormat, VertexAttribute,
    VertexLayout,
};
pub use crate::batch::PageInfo;
pub use crate::cull::Cascade;
pub use crate::draw::{InstanceFaces, InstanceId, instance_bits};
pub use crate::merge::{BatchingCapabilities, IndexStreamId, IndexStreamUpload, MergedVertexId};
pub use crate::plan::{DrawListId, PipelineVariant, PlanReader, SceneId, ViewId, ViewPlan};
pub use crate::table::{PageId, TableId, TableUpload, Texel, UploadMethod};
