//! Queries for debugging tools. Rendering does not depend on them.

use super::frame_plan::Plan;
use super::reader::Instance;
use super::view::View;
use crate::batch::ObjectId;
use crate::draw::Draw;
use crate::error::Error;
use crate::visibility::OcclusionBuffer;
use std::ops::Range;

/// The index range and instance range of a draw that render exactly one part of one object.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "SubDraw")]
#[non_exhaustive]
pub struct DrawPiece {
    /// The part and the object.
    pub instance: Instance,
    /// A subrange of [`Draw::indices`].
    pub indices: Range<u32>,
    /// A subrange of [`Draw::instances`].
    pub instances: Range<u32>,
}

impl Plan<'_> {
    /// Splits one of the draws of `view` into one piece for each instance, in draw order.
    ///
    /// # Errors
    ///
    /// [`Error::ViewNotPlanned`] if `view` is not in this plan.
    #[doc(alias = "split_draw")]
    pub fn pieces(&self, view: &View, draw: &Draw) -> Result<impl Iterator<Item = DrawPiece>, Error> {
        // A merged draw is split by index range, and an instanced draw by instance.
        let mut spans = self.reader.merger.visible_spans(draw.index_stream, draw.indices.clone());
        let mut instance_indices = draw.instances.clone();
        Ok(self.instances(view, draw)?.map_while(move |instance| {
            if draw.index_stream.is_some() {
                Some(DrawPiece { instance, indices: spans.next()?.index_range(), instances: draw.instances.clone() })
            } else {
                let index = instance_indices.next()?;
                Some(DrawPiece { instance, indices: draw.indices.clone(), instances: index..index + 1 })
            }
        }))
    }

    /// The skeletons whose pose was evaluated for this frame.
    #[doc(alias = "posed_skeletons")]
    pub fn posed(&self) -> impl Iterator<Item = ObjectId> {
        let animation = &self.reader.scene.animation;
        animation.pose_requests.iter().map(|request| animation.skeletons[request.id].object)
    }

    /// Copies the low-resolution depth buffer that occlusion culling used for `view`. Returns `None` if occlusion
    /// culling did not run for the view, or if the view is not in this plan.
    pub fn occlusion_buffer(&self, view: &View) -> Option<OcclusionBuffer> {
        self.reader.find_view(view).ok()?.prepared.visibility.read_occlusion_buffer()
    }
}
