//! Translates a pass's draws to a list of commands without redundant state changes, and records that list into a
//! render pass. The list is reused for as long as the draws are unchanged.

use crate::device::DeviceContext;
use crate::error::{Error, TintError};
use crate::pipelines::{MaterialClassId, PassKey, PipelineCache, PipelineKey};
use crate::resources::SceneResources;
use crate::tint::Tint;
use std::ops::Range;
use throng::backend::{IndexStreamId, PageId, PlanReader, PoolId};
use throng::{Color, Draw, MaterialId};
use throng_shading::bindings;

/// The vertex buffer slot of a mesh's vertices.
const VERTEX_SLOT: u32 = 0;
/// The vertex buffer slot of the view's instance ids.
const INSTANCE_SLOT: u32 = 1;

/// The parts of a renderer that translating and recording commands needs.
pub(crate) struct RenderContext<'a> {
    pub device: &'a DeviceContext,
    pub resources: &'a SceneResources,
    pub pipelines: &'a mut PipelineCache,
}

/// The resources of a view that every command list of that view binds.
#[derive(Clone, Copy)]
pub(crate) struct ViewBinding<'a> {
    pub bind_group: &'a wgpu::BindGroup,
    /// The ids that the instance ranges of draws index.
    pub instance_ids: wgpu::BufferSlice<'a>,
}

/// One render pass command. It refers to bind groups and buffers by id, because an upload can replace them while the
/// draws stay the same.
#[derive(Clone)]
enum Command {
    /// Sets the pipeline at this index in `CommandList::pipelines`.
    SetPipeline(u32),
    SetPage(PageId),
    /// Sets the material's bind group and its stencil reference.
    SetMaterial(MaterialId),
    /// Sets the pool's vertex buffer, and the index buffer of `index_stream` or else of the pool.
    SetGeometry {
        pool: PoolId,
        index_stream: Option<IndexStreamId>,
    },
    /// Sets the blend constant to a tint's color.
    SetTint(Color),
    Draw {
        indices: Range<u32>,
        instances: Range<u32>,
    },
}

/// A pipeline that a list sets, with the keys from which its equivalent in another kind of pass can be found.
#[derive(Clone)]
struct PipelineEntry {
    class_id: MaterialClassId,
    key: PipelineKey,
    pipeline: wgpu::RenderPipeline,
}

/// The commands of one pass or one shadow cascade.
#[derive(Clone, Default)]
pub(crate) struct CommandList {
    commands: Vec<Command>,
    /// One entry for each `SetPipeline` command, in order.
    pipelines: Vec<PipelineEntry>,
}

impl CommandList {
    /// Replaces the commands by those for `draws`, and builds any pipeline that is not cached. State is set only where
    /// it differs from that of the previous draw.
    pub fn translate_draws(
        &mut self,
        draws: &[Draw],
        pass_key: PassKey,
        plan: &PlanReader,
        context: &mut RenderContext,
    ) -> Result<(), Error> {
        self.commands.clear();
        self.pipelines.clear();

        let mut previous_draw: Option<&Draw> = None;
        for draw in draws {
            let material_changed = previous_draw.is_none_or(|previous| previous.material != draw.material);
            let page_changed = previous_draw.is_none_or(|previous| previous.page != draw.page);
            let geometry_changed = previous_draw
                .is_none_or(|previous| previous.pool != draw.pool || previous.index_stream != draw.index_stream);
            let flags_changed = previous_draw
                .is_none_or(|previous| previous.mirrored != draw.mirrored || previous.fading != draw.fading);

            // A pipeline key is compared only if one of its inputs has changed. The pool determines the vertex layout.
            let key_may_differ = page_changed || geometry_changed || flags_changed;
            if material_changed || key_may_differ {
                let material = context.resources.materials.find_material(draw.material)?;
                if material.bind_group.is_none() {
                    return Err(Error::HostTextureMissing);
                }
                if key_may_differ || self.pipelines.last().is_none_or(|entry| entry.class_id != material.class_id) {
                    let key = PipelineKey::from_draw(draw, pass_key, plan)?;
                    self.push_pipeline_if_changed(material.class_id, key, context)?;
                }
            }

            if page_changed {
                self.commands.push(Command::SetPage(draw.page));
            }
            if material_changed {
                self.commands.push(Command::SetMaterial(draw.material));
            }
            if geometry_changed {
                self.commands.push(Command::SetGeometry { pool: draw.pool, index_stream: draw.index_stream });
            }
            self.commands.push(Command::Draw { indices: draw.indices.clone(), instances: draw.instances.clone() });
            previous_draw = Some(draw);
        }
        Ok(())
    }

    /// Appends a `SetPipeline` command, unless the pipeline for `class_id` and `key` is already set.
    #[inline]
    fn push_pipeline_if_changed(
        &mut self,
        class_id: MaterialClassId,
        key: PipelineKey,
        context: &mut RenderContext,
    ) -> Result<(), Error> {
        if self.pipelines.last().is_some_and(|entry| entry.class_id == class_id && entry.key == key) {
            return Ok(());
        }
        let pipeline = context.pipelines.get_or_build_pipeline(context.device, class_id, &key)?;
        self.commands.push(Command::SetPipeline(self.pipelines.len() as u32));
        self.pipelines.push(PipelineEntry { class_id, key, pipeline });
        Ok(())
    }

    /// Returns a copy of this list that draws the same geometry for a pick.
    pub fn to_pick_list(&self, context: &mut RenderContext) -> Result<Self, Error> {
        let pipelines = self.convert_pipelines(PassKey::to_pick, context)?;
        Ok(Self { commands: self.commands.clone(), pipelines })
    }

    /// Returns a list that has this list's state changes, and that draws only the tints of the pass `pass_index`.
    /// `tints` holds the tints of all passes, sorted by pass and draw.
    pub fn to_tint_list(&self, pass_index: usize, tints: &[Tint], context: &mut RenderContext) -> Result<Self, Error> {
        let mut pass_tints = tints.iter().enumerate().filter(|(_, tint)| tint.pass_index == pass_index).peekable();
        let mut commands = Vec::new();
        let mut draw_count = 0;

        for command in &self.commands {
            let Command::Draw { indices, instances } = command else {
                commands.push(command.clone());
                continue;
            };
            while let Some((tint_index, tint)) = pass_tints.next_if(|(_, tint)| tint.draw_index == draw_count) {
                tint.check_ranges(tint_index, indices, instances)?;
                commands.push(Command::SetTint(tint.color));
                commands.push(Command::Draw { indices: tint.indices.clone(), instances: tint.instances.clone() });
            }
            draw_count += 1;
        }

        if let Some((tint_index, tint)) = pass_tints.next() {
            return Err(TintError::DrawOutOfRange { tint_index, draw_index: tint.draw_index, draw_count }.into());
        }
        let pipelines = self.convert_pipelines(PassKey::to_tint, context)?;
        Ok(Self { commands, pipelines })
    }

    /// Returns, for each pipeline of this list, the pipeline whose pass key is the result of `convert_key`.
    fn convert_pipelines(
        &self,
        convert_key: fn(PassKey) -> PassKey,
        context: &mut RenderContext,
    ) -> Result<Vec<PipelineEntry>, Error> {
        let mut entries = Vec::with_capacity(self.pipelines.len());
        for entry in &self.pipelines {
            let key = PipelineKey { pass: convert_key(entry.key.pass), ..entry.key.clone() };
            let pipeline = context.pipelines.get_or_build_pipeline(context.device, entry.class_id, &key)?;
            entries.push(PipelineEntry { class_id: entry.class_id, key, pipeline });
        }
        Ok(entries)
    }

    /// Records the commands into `pass`. An empty list leaves the state of `pass` unchanged.
    pub fn record(
        &self,
        resources: &SceneResources,
        view: ViewBinding,
        pass: &mut wgpu::RenderPass,
    ) -> Result<(), Error> {
        profiling::scope!("record draws");
        if self.commands.is_empty() {
            return Ok(());
        }

        pass.set_bind_group(bindings::view::GROUP, view.bind_group, &[]);
        pass.set_vertex_buffer(INSTANCE_SLOT, view.instance_ids);
        if self.pipelines.iter().any(|entry| entry.key.vertex_layout.is_deformable()) {
            pass.set_bind_group(bindings::deform::GROUP, resources.tables.deform_bind_group(), &[]);
        }

        for command in &self.commands {
            match *command {
                Command::Draw { ref indices, ref instances } => {
                    // The base vertex is always 0, because OpenGL ES 3.0 has none. Indices are relative to the pool.
                    pass.draw_indexed(indices.clone(), 0, instances.clone());
                }
                Command::SetPipeline(pipeline_index) => {
                    pass.set_pipeline(&self.pipelines[pipeline_index as usize].pipeline);
                }
                Command::SetPage(page_id) => {
                    pass.set_bind_group(bindings::page::GROUP, resources.tables.page_bind_group(page_id), &[]);
                }
                Command::SetMaterial(material_id) => {
                    let material = resources.materials.find_material(material_id)?;
                    pass.set_bind_group(bindings::material::GROUP, material.bind_group.as_ref(), &[]);
                    if let Some(reference) = material.stencil_reference {
                        pass.set_stencil_reference(reference.into());
                    }
                }
                Command::SetGeometry { pool, index_stream } => {
                    let geometry = resources.geometry.find_binding(pool, index_stream)?;
                    pass.set_vertex_buffer(VERTEX_SLOT, geometry.vertices.slice(..));
                    pass.set_index_buffer(geometry.indices.slice(..), geometry.index_format);
                }
                Command::SetTint(Color { r, g, b, .. }) => {
                    pass.set_blend_constant(wgpu::Color { r: r.into(), g: g.into(), b: b.into(), a: 1.0 });
                }
            }
        }
        Ok(())
    }
}
