//! Converts Throng's render state and vertex layouts to wgpu's types.

use throng::backend::{UvFormat, VertexAttribute};
use throng::{Blend, Compare, Cull, Stencil, StencilOp, Topology};
use wgpu::{BlendComponent, BlendFactor, BlendOperation, BlendState, CompareFunction, StencilOperation, VertexFormat};

/// Premultiplied alpha blending in which the blend constant multiplies the source color.
pub(super) const TINT_BLEND: BlendState = BlendState {
    color: BlendComponent { src_factor: BlendFactor::Constant, ..BlendComponent::OVER },
    alpha: BlendComponent::OVER,
};

/// Returns the blend state of `blend`, or `None` to disable blending. Shaders output premultiplied alpha in every mode.
pub(super) fn convert_blend(blend: Blend) -> Option<BlendState> {
    let weighted_sum =
        |src_factor, dst_factor| BlendComponent { src_factor, dst_factor, operation: BlendOperation::Add };
    let keep_destination = weighted_sum(BlendFactor::Zero, BlendFactor::One);

    match blend {
        Blend::Opaque => None,
        Blend::Alpha | Blend::Premultiplied => Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        Blend::Additive => {
            Some(BlendState { color: weighted_sum(BlendFactor::One, BlendFactor::One), alpha: keep_destination })
        }
        Blend::Multiply => Some(BlendState {
            color: weighted_sum(BlendFactor::Dst, BlendFactor::OneMinusSrcAlpha),
            alpha: keep_destination,
        }),
    }
}

pub(super) fn convert_compare(compare: Compare) -> CompareFunction {
    match compare {
        Compare::Never => CompareFunction::Never,
        Compare::Always => CompareFunction::Always,
        Compare::Equal => CompareFunction::Equal,
        Compare::NotEqual => CompareFunction::NotEqual,
        Compare::Less => CompareFunction::Less,
        Compare::Greater => CompareFunction::Greater,
        Compare::LessEqual => CompareFunction::LessEqual,
        Compare::GreaterEqual => CompareFunction::GreaterEqual,
    }
}

/// Returns a stencil state that treats front and back faces alike. The reference value is set when a pass is recorded.
pub(super) fn convert_stencil(stencil: Stencil) -> wgpu::StencilState {
    let face_state = wgpu::StencilFaceState {
        compare: convert_compare(stencil.test),
        fail_op: convert_stencil_operation(stencil.fail),
        depth_fail_op: convert_stencil_operation(stencil.depth_fail),
        pass_op: convert_stencil_operation(stencil.pass),
    };
    wgpu::StencilState {
        front: face_state,
        back: face_state,
        read_mask: stencil.read_mask.into(),
        write_mask: stencil.write_mask.into(),
    }
}

fn convert_stencil_operation(operation: StencilOp) -> StencilOperation {
    match operation {
        StencilOp::Keep => StencilOperation::Keep,
        StencilOp::Zero => StencilOperation::Zero,
        StencilOp::Replace => StencilOperation::Replace,
        StencilOp::Invert => StencilOperation::Invert,
        StencilOp::IncrementClamp => StencilOperation::IncrementClamp,
        StencilOp::DecrementClamp => StencilOperation::DecrementClamp,
        StencilOp::IncrementWrap => StencilOperation::IncrementWrap,
        StencilOp::DecrementWrap => StencilOperation::DecrementWrap,
    }
}

pub(super) fn convert_topology(topology: Topology) -> wgpu::PrimitiveTopology {
    match topology {
        Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
        Topology::Lines => wgpu::PrimitiveTopology::LineList,
        Topology::Points => wgpu::PrimitiveTopology::PointList,
    }
}

pub(super) fn convert_cull_mode(cull: Cull) -> Option<wgpu::Face> {
    match cull {
        Cull::Back => Some(wgpu::Face::Back),
        Cull::Front => Some(wgpu::Face::Front),
        Cull::None => None,
    }
}

/// Returns the format and shader location of `attribute`, which is at `byte_offset` in a vertex.
pub(super) fn convert_vertex_attribute(attribute: VertexAttribute, byte_offset: usize) -> wgpu::VertexAttribute {
    let format = match attribute {
        VertexAttribute::Position => VertexFormat::Float32x3,
        VertexAttribute::Normal => VertexFormat::Snorm16x2,
        VertexAttribute::Tangent => VertexFormat::Snorm8x4,
        VertexAttribute::Uv(_, UvFormat::Unorm16) => VertexFormat::Unorm16x2,
        VertexAttribute::Uv(..) => VertexFormat::Float32x2,
        VertexAttribute::Color | VertexAttribute::Weights(_) => VertexFormat::Unorm16x4,
        VertexAttribute::Joints(_) => VertexFormat::Uint16x4,
        VertexAttribute::Morph | VertexAttribute::InstanceId => VertexFormat::Uint32,
    };
    let shader_location = throng_shading::bindings::vertex_location(attribute);
    wgpu::VertexAttribute { format, offset: byte_offset as u64, shader_location }
}
