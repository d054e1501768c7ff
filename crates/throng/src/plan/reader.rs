//! Read-only access to a plan's views and to the scene resources that its draws refer to.

use super::id::SceneId;
use super::planner::Planner;
use super::scene_data::SceneData;
use super::view::View;
use super::view_plan::ViewPlan;
use crate::assets::{
    Environment, Limits, Material, MaterialId, MeshId, MeshInfo, Pool, PoolId, Shader, TextureId, TextureInfo,
};
use crate::batch::{ObjectId, PageInfo};
use crate::draw::{Draw, InstanceId};
use crate::error::Error;
use crate::merge::{BatchingCapabilities, IndexStreamId, Merger};
use crate::table::{PageId, TableId, Texel};

/// One part of one object in a draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The object that the part belongs to.
    pub object: ObjectId,
    /// The instance id. [`InstanceId`] decodes it.
    pub id: u32,
    /// The part's mesh.
    pub mesh: MeshId,
    /// True if the object is mirrored, so that the front faces of `mesh` have clockwise winding.
    pub mirrored: bool,
}

/// The read-only part of the backend API. Get one from [`Plan::reader`](crate::Plan::reader), or by dereferencing an
/// [`Upload`](crate::backend::Upload).
pub struct PlanReader<'a> {
    pub(crate) scene: &'a mut SceneData,
    pub(crate) merger: &'a mut Merger,
    pub(crate) planner: &'a mut Planner,
}

impl PlanReader<'_> {
    /// The id of the scene that was planned. Handles of different scenes can be equal.
    pub fn scene_id(&self) -> SceneId {
        self.planner.scene_id()
    }

    /// The limits that the scene is laid out for.
    pub fn limits(&self) -> Limits {
        self.scene.limits
    }

    /// The batching capabilities that the planner assumes for parts whose own material is `material`.
    pub fn batching_capabilities(&self, material: MaterialId) -> BatchingCapabilities {
        BatchingCapabilities::for_material(material, &self.scene.limits)
    }

    /// The scene's sun, sky, fog and tone mapping.
    pub fn environment(&self) -> &Environment {
        &self.scene.assets.environment
    }

    /// The time that shaders read, in seconds.
    pub fn time(&self) -> f32 {
        self.scene.assets.time.wrapped
    }

    /// The difference between the value of `Scene::set_time` and [`time`](Self::time), in seconds.
    pub fn time_offset(&self) -> f32 {
        self.scene.assets.time.offset
    }

    /// The number of objects that the scene has spawned since its creation. A backend stores it with a picking
    /// request, for [`Scene::find_object_by_row`](crate::Scene::find_object_by_row).
    pub fn spawn_count(&self) -> u64 {
        self.scene.instances.spawn_count
    }

    /// The planned views, in the order in which they were passed to [`Scene::plan`](crate::Scene::plan).
    pub fn views(&self) -> &[ViewPlan] {
        self.planner.active_views()
    }

    /// Returns true if `view` would render differently than at its latest commit.
    pub fn is_view_dirty(&self, view: &ViewPlan) -> bool {
        view.is_dirty(self.scene.revisions.shading())
    }

    /// The number of depth bits that the target of `view` needs for occlusion culling to leave the image unchanged.
    /// It is 0 if the view does not use occlusion culling.
    pub fn required_depth_bits(&self, view: &ViewPlan) -> u8 {
        view.prepared.required_depth_bits(&self.scene.limits)
    }

    /// All texels of a table. The slice is empty if the table's page does not exist.
    pub fn table(&self, id: TableId) -> &[Texel] {
        self.scene.table(id).map_or(&[], |table| table.texels())
    }

    /// The layout of a page, or `None` if the page does not exist.
    pub fn page(&self, id: PageId) -> Option<&PageInfo> {
        self.scene.instances.pages.get(id.index()).map(|page| &page.info)
    }

    /// The layout and capacity of a pool, or `None` if it has been removed.
    pub fn pool(&self, id: PoolId) -> Option<Pool> {
        self.scene.assets.meshes.pools.get(id).or_else(|| self.merger.pool(id))
    }

    /// A mesh and the location of its unmerged copy, or `None` if it has been removed. A backend needs it to draw a
    /// merged instance separately, or to deform the mesh on the CPU.
    pub fn mesh(&self, id: MeshId) -> Option<MeshInfo<'_>> {
        let stored = self.scene.assets.meshes.stored.get(id)?;
        Some(MeshInfo {
            mesh: &stored.mesh,
            layout: stored.layout,
            pool: stored.allocation.pool,
            index_range: stored.index_range(),
            joint_count: stored.deformation.joints.last().map_or(0, |bounds| usize::from(bounds.joint) + 1),
        })
    }

    /// A material, or `None` if it has been removed. A map can name a copy of the application's texture, whose mip
    /// levels suit the material's use of alpha.
    pub fn material(&self, id: MaterialId) -> Option<&Material> {
        self.scene.assets.materials.stored.get(id).map(|stored| stored.resolved())
    }

    /// The custom shader of a material, or `None` if the material has none or has been removed.
    pub fn material_shader(&self, id: MaterialId) -> Option<&Shader> {
        self.scene.assets.materials.material_shader(self.material(id)?)
    }

    /// Returns true if the texture exists, whether the scene or the host owns its pixels.
    pub fn has_texture(&self, id: TextureId) -> bool {
        self.scene.assets.textures.stored.contains_key(id)
    }

    /// The size and format of a texture, or `None` if the host owns it or it has been removed.
    pub fn texture_info(&self, id: TextureId) -> Option<TextureInfo> {
        self.scene.assets.textures.stored.get(id)?.info
    }

    /// The highest mip level of the base color map that the alpha test of `material` may sample. It is `None` if the
    /// material is not alpha masked, or does not sample mipmaps that the scene owns.
    ///
    /// Up to that level, a pixel is as likely to pass the test as a pixel of level 0 in the same area. Filtering would
    /// change that probability, so a shader reads the alpha of a single pixel.
    pub fn max_alpha_test_level(&self, material: &Material) -> Option<u32> {
        let map = material.base_color_map?;
        if !material.is_alpha_masked() || map.sampler.mip.is_none() {
            return None;
        }
        self.scene.assets.textures.stored.get(map.texture)?.max_alpha_test_level()
    }

    /// The highest mip level of the base color map in which ordinary filtering keeps the coverage of `material`. The
    /// alpha test reads a single pixel only above it. It is 0 for a map with thin shapes.
    pub fn max_filtered_alpha_level(&self, material: &Material) -> u32 {
        let stored = material.base_color_map.and_then(|map| self.scene.assets.textures.stored.get(map.texture));
        stored.map_or(0, |stored| stored.max_filtered_alpha_level())
    }

    /// Returns true if the index stream exists.
    pub fn has_index_stream(&self, id: IndexStreamId) -> bool {
        self.merger.streams.contains_key(id)
    }

    /// The page row of the object in each slot of a merged batch; a free slot has row 0. Returns `None` if `pool` is
    /// not the pool of a merged batch.
    pub fn merged_rows(&self, pool: PoolId) -> Option<&[u32]> {
        self.merger.slot_rows(pool)
    }

    /// The instances of a merged draw, in draw order. The iterator is empty for an unmerged draw.
    pub fn merged_instances(&self, draw: &Draw) -> impl Iterator<Item = Instance> {
        self.merger.visible_spans(draw.index_stream, draw.indices.clone()).filter_map(|span| {
            let merged = self.merger.instances.get(span.instance)?;
            Some(Instance {
                object: self.find_object(draw.page, merged.instance_id)?,
                id: merged.instance_id,
                mesh: merged.part.mesh,
                mirrored: span.is_mirrored,
            })
        })
    }

    /// Returns the object in the row that `instance_id` refers to.
    pub(super) fn find_object(&self, page: PageId, instance_id: u32) -> Option<ObjectId> {
        let page = self.scene.instances.pages.get(page.index())?;
        page.object_ids.get(InstanceId(instance_id).row()).copied()
    }

    /// Returns the index of `view` in [`views`](Self::views).
    pub(super) fn find_view_index(&self, view: &View) -> Result<usize, Error> {
        let view_id = view.id();
        self.views().iter().position(|planned| *planned.view_id() == view_id).ok_or(Error::ViewNotPlanned)
    }

    pub(crate) fn find_view(&self, view: &View) -> Result<&ViewPlan, Error> {
        Ok(&self.views()[self.find_view_index(view)?])
    }
}
