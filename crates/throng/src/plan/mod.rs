//! Frame planning: runs culling and draw generation for each view, caches the results, and exposes them as a [`Plan`].

mod frame_plan;
mod id;
mod inspect;
mod planner;
mod prepared_view;
mod reader;
mod scene_data;
mod stage;
mod stats;
mod view;
mod view_plan;
mod view_state;
mod visible_set;

pub use frame_plan::Plan;
pub use id::{SceneId, ViewId};
pub use inspect::DrawPiece;
pub(crate) use planner::Planner;
pub use prepared_view::DrawListId;
pub use reader::{Instance, PlanReader};
pub(crate) use scene_data::SceneData;
pub use stage::PlanStage;
pub use stats::Stats;
pub use view::View;
pub use view_plan::{PipelineVariant, ViewPlan};
