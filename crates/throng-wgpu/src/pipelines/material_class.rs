//! Builds the render pipelines of the materials that share one [`MaterialKey`].

use super::convert::{
    TINT_BLEND, convert_blend, convert_compare, convert_cull_mode, convert_stencil, convert_topology,
    convert_vertex_attribute,
};
use super::key::{PassKey, PassKind, PipelineKey};
use crate::device::{DeviceContext, TableLayout, create_material_layout};
use crate::error::{Error, TargetError};
use rustc_hash::FxHashMap;
use throng::backend::VertexAttribute;
use throng::{Compare, Cull, RenderState, Topology};
use throng_shading::{CustomShader, FragmentOutput, MaterialKey, ShaderPermutation};
use wgpu::{ColorWrites, DepthBiasState, FrontFace, VertexBufferLayout, VertexStepMode};

/// The depth bias of shadow casters, which moves them away from the sun to prevent shadow acne.
const SHADOW_BIAS: DepthBiasState = DepthBiasState { constant: 2, slope_scale: 1.0, clamp: 0.0 };

/// The depth bias that moves a decal toward the camera, so that it passes the depth test against a coplanar surface.
const DECAL_BIAS: DepthBiasState = DepthBiasState { constant: -4, slope_scale: -2.0, clamp: 0.0 };

/// The equivalent of [`DECAL_BIAS`] for a camera with reversed depth.
const REVERSED_Z_DECAL_BIAS: DepthBiasState = DepthBiasState { constant: 4, slope_scale: 2.0, clamp: 0.0 };

/// The layouts, shader modules and pipelines of all materials with one key.
pub(super) struct MaterialClass {
    pub key: MaterialKey,
    pub bind_group_layout: wgpu::BindGroupLayout,
    /// The pipeline layout for meshes that are neither skinned nor morphed. It has no deform bind group.
    rigid_layout: wgpu::PipelineLayout,
    /// The pipeline layout for deformed meshes, when the deform tables are flat.
    flat_deform_layout: wgpu::PipelineLayout,
    /// The pipeline layout for deformed meshes, when the deform tables are layered.
    layered_deform_layout: wgpu::PipelineLayout,
    /// Shader modules by their WGSL. Pipelines that differ only in fixed-function state share a module.
    pub shader_modules: FxHashMap<String, wgpu::ShaderModule>,
    pub pipelines: FxHashMap<PipelineKey, wgpu::RenderPipeline>,
}

impl MaterialClass {
    pub fn new(context: &DeviceContext, key: MaterialKey) -> Self {
        let bind_group_layout = create_material_layout(&context.device, &key);
        let shared = &context.layouts;
        let create_deform_layout = |table_layout| {
            context.create_pipeline_layout(&[
                &shared.view,
                &shared.page,
                &bind_group_layout,
                shared.deform_layout(table_layout),
            ])
        };

        Self {
            key,
            rigid_layout: context.create_pipeline_layout(&[&shared.view, &shared.page, &bind_group_layout]),
            flat_deform_layout: create_deform_layout(TableLayout::Flat),
            layered_deform_layout: create_deform_layout(TableLayout::Layered),
            bind_group_layout,
            shader_modules: FxHashMap::default(),
            pipelines: FxHashMap::default(),
        }
    }

    /// Creates the pipeline for `key`, without caching it. The caller must capture device errors, which make the
    /// returned pipeline invalid.
    pub fn build_pipeline(
        &mut self,
        context: &DeviceContext,
        key: &PipelineKey,
        custom_shader: Option<&CustomShader>,
    ) -> Result<wgpu::RenderPipeline, Error> {
        profiling::scope!("build pipeline");
        let target = key.pass.target;
        let state = resolve_render_state(self.key.state, key.pass.kind);
        if state.stencil.is_some() && !target.has_stencil() {
            return Err(TargetError::NoStencil(target.depth).into());
        }

        let permutation = ShaderPermutation {
            table_storage: context.tier.table_storage(),
            material: &self.key,
            custom_shader,
            vertex_layout: key.vertex_layout,
            page: &key.page,
            output: select_fragment_output(&state, &key.pass),
            is_fading: key.is_fading,
            is_override_material: key.pass.has_override_material,
            has_layered_tables: key.pass.deform_layout == TableLayout::Layered,
        };
        let wgsl = permutation.generate_wgsl()?;
        let module = &*self.shader_modules.entry(wgsl).or_insert_with_key(|wgsl| context.create_shader_module(wgsl));

        // Slot 0 holds the vertices, and slot 1 the instance ids. Merged vertices contain their own instance ids.
        let vertex_attributes = collect_vertex_attributes(&permutation);
        let instance_attributes = [convert_vertex_attribute(VertexAttribute::InstanceId, 0)];
        let mut buffers = vec![Some(VertexBufferLayout {
            array_stride: key.vertex_layout.stride() as u64,
            step_mode: VertexStepMode::Vertex,
            attributes: &vertex_attributes,
        })];
        if !key.vertex_layout.is_merged {
            buffers.push(Some(VertexBufferLayout {
                array_stride: size_of::<u32>() as u64,
                step_mode: VertexStepMode::Instance,
                attributes: &instance_attributes,
            }));
        }

        let mut color_targets = Vec::new();
        if let Some(format) = target.color {
            color_targets.push(Some(describe_color_target(format, &state, permutation.output)));
        }
        let fragment_state = wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &color_targets,
        };

        let layout = match key.pass.deform_layout {
            _ if !key.vertex_layout.is_deformable() => &self.rigid_layout,
            TableLayout::Flat => &self.flat_deform_layout,
            TableLayout::Layered => &self.layered_deform_layout,
        };
        Ok(context.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("throng"),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &buffers,
            },
            primitive: describe_primitive(&state, key),
            depth_stencil: target.depth.map(|format| describe_depth_stencil(format, &state, key)),
            multisample: wgpu::MultisampleState { count: target.samples, ..Default::default() },
            fragment: permutation.has_fragment_stage().then_some(fragment_state),
            multiview_mask: None,
            cache: None,
        }))
    }
}

/// Returns the render state with which a material is drawn in a pass of `pass_kind`.
fn resolve_render_state(material_state: RenderState, pass_kind: PassKind) -> RenderState {
    if pass_kind != PassKind::ShadowMap {
        return material_state;
    }
    // Face culling is disabled, so that a one-sided surface casts a shadow regardless of which side the sun is on.
    RenderState {
        cull: Cull::None,
        depth_test: Compare::Less,
        depth_write: Some(true),
        stencil: None,
        ..material_state
    }
}

/// Returns what the fragment stage outputs. A material that writes no color is drawn depth-only in every pass, and a
/// decal is drawn depth-only in a pick, so that the object under it is picked.
fn select_fragment_output(state: &RenderState, pass: &PassKey) -> FragmentOutput {
    let has_color_attachment = pass.target.color.is_some();
    let writes_color = state.color_write && has_color_attachment;
    match pass.kind {
        PassKind::Color { has_shadows } if writes_color => {
            FragmentOutput::Color { shadows: has_shadows, encode_srgb: pass.target.encode_srgb }
        }
        PassKind::Tint if writes_color => FragmentOutput::Tint,
        PassKind::Pick if writes_color && !state.decal => FragmentOutput::Pick,
        PassKind::ShadowMap => FragmentOutput::ShadowMap,
        _ => FragmentOutput::Depth { has_color_attachment },
    }
}

/// Returns the attributes of the permutation's vertex layout that its vertex stage reads.
fn collect_vertex_attributes(permutation: &ShaderPermutation) -> Vec<wgpu::VertexAttribute> {
    let mut attributes = Vec::new();
    for (attribute, byte_offset) in permutation.vertex_layout.attributes() {
        if permutation.is_attribute_used(attribute) {
            attributes.push(convert_vertex_attribute(attribute, byte_offset));
        }
    }
    attributes
}

fn describe_color_target(
    format: wgpu::TextureFormat,
    state: &RenderState,
    output: FragmentOutput,
) -> wgpu::ColorTargetState {
    let blend = match output {
        FragmentOutput::Color { .. } => convert_blend(state.blend),
        FragmentOutput::Tint => Some(TINT_BLEND),
        _ => None,
    };
    let write_mask =
        if matches!(output, FragmentOutput::Depth { .. }) { ColorWrites::empty() } else { ColorWrites::ALL };
    wgpu::ColorTargetState { format, blend, write_mask }
}

fn describe_primitive(state: &RenderState, key: &PipelineKey) -> wgpu::PrimitiveState {
    // A mirrored object and a mirrored camera each flip the winding, so together they cancel.
    let is_winding_flipped = key.is_mirrored != key.pass.is_camera_mirrored;
    wgpu::PrimitiveState {
        topology: convert_topology(key.vertex_layout.topology),
        front_face: if is_winding_flipped { FrontFace::Cw } else { FrontFace::Ccw },
        cull_mode: convert_cull_mode(state.cull),
        ..Default::default()
    }
}

fn describe_depth_stencil(
    format: wgpu::TextureFormat,
    state: &RenderState,
    key: &PipelineKey,
) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format,
        depth_write_enabled: Some(state.writes_depth()),
        depth_compare: Some(convert_compare(state.depth_test.for_depth(key.pass.is_reversed_z))),
        stencil: state.stencil.map(convert_stencil).unwrap_or_default(),
        bias: select_depth_bias(state, key),
    }
}

fn select_depth_bias(state: &RenderState, key: &PipelineKey) -> DepthBiasState {
    // WebGPU allows a depth bias only for triangles.
    if key.vertex_layout.topology != Topology::Triangles {
        DepthBiasState::default()
    } else if key.pass.kind == PassKind::ShadowMap {
        SHADOW_BIAS
    } else if state.decal && key.pass.is_reversed_z {
        REVERSED_Z_DECAL_BIAS
    } else if state.decal {
        DECAL_BIAS
    } else {
        DepthBiasState::default()
    }
}
