//! Selects the sun and the exposure that suit the lights of a model's nodes.

use crate::error::Location;
use crate::exposure::{RestLights, estimate_illuminance};
use crate::material::MaterialDescriptor;
use crate::shared::Shared;
use crate::source::Source;
use crate::tree::{Node, NodeLight};
use std::collections::HashMap;
use std::convert::Infallible;
use std::f32::consts::PI;
use std::sync::Arc;
use throng::glam::{Affine3, Vec3};
use throng::{Environment, Sun};

/// The illuminance that the exposure maps the bright parts of a model to. With the sky, white is then nearly white.
const TARGET_ILLUMINANCE: f32 = 1.8;
/// The illuminance up to which the lights of a glTF file need no exposure. It is one stop above white.
const MAX_GLTF_ILLUMINANCE: f32 = 2.0 * PI;
/// The same limit for a scene file, whose author has seen the image and could have set an exposure.
const MAX_SCENE_FILE_ILLUMINANCE: f32 = 8.0 * PI;

/// The directional light that becomes the sun.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeSun {
    pub node_index: usize,
    /// The light in model space, in the rest pose.
    pub sun: Sun,
}

/// The changes to the environment that the lights of a model's nodes need.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NodeLighting {
    pub sun: Option<NodeSun>,
    /// The exposure for lights that would turn the image white at an exposure of 1.
    pub exposure: Option<f32>,
}

impl NodeLighting {
    /// Analyzes the rest pose. `world_transforms` has one entry for each of `nodes`. A scene file has a sun of its
    /// own, so the directional lights of its models are skipped.
    pub fn new(
        nodes: &[Node],
        world_transforms: &[Affine3],
        is_scene_file: bool,
        source: &Source<'_>,
        location: &Location,
    ) -> Self {
        if nodes.iter().all(|node| node.light.is_none()) {
            return Self::default();
        }

        let is_visible = compute_rest_visibility(nodes);
        let mut lights = Vec::new();
        let mut suns = Vec::new();
        for (node_index, node) in nodes.iter().enumerate() {
            let transform = world_transforms[node_index];
            match node.light.as_deref() {
                // A light that a clip can switch on counts towards the exposure.
                Some(NodeLight::Positional(light))
                    if is_visible[node_index] || node.binding.visibility_joint_index.is_some() =>
                {
                    lights.push(light.to_transformed(transform));
                }
                Some(NodeLight::Directional(sun)) if is_visible[node_index] => {
                    let direction = transform.transform_vector3(sun.direction).normalize_or(sun.direction);
                    suns.push(NodeSun { node_index, sun: Sun { direction, ..*sun } });
                }
                _ => {}
            }
        }

        let sun = if is_scene_file { None } else { find_brightest_sun(&suns) };
        for skipped in suns.iter().filter(|other| sun.is_none_or(|sun| sun.node_index != other.node_index)) {
            let name = nodes[skipped.node_index].name.as_deref().unwrap_or_default();
            let reason = if is_scene_file { "a scene file sets its own sun" } else { "only the brightest is the sun" };
            source
                .add_warning(location.clone(), format!("the directional light of node {name:?} is skipped: {reason}"));
        }

        let rest_lights = RestLights { sun: sun.map(|node_sun| node_sun.sun), lights };
        let illuminance = estimate_illuminance(nodes, world_transforms, &is_visible, &rest_lights);
        let max_illuminance = if is_scene_file { MAX_SCENE_FILE_ILLUMINANCE } else { MAX_GLTF_ILLUMINANCE };
        Self { sun, exposure: (illuminance > max_illuminance).then(|| TARGET_ILLUMINANCE / illuminance) }
    }

    /// Returns `environment` with the model's sun, and with `exposure` if that is present.
    ///
    /// The sky, and a sun other than the default, are raised by the same factor, so that they look as before. The
    /// default sun is not, because the model's own lights replace it.
    pub fn apply_to_environment(&self, mut environment: Environment, exposure: Option<f32>) -> Environment {
        if let Some(exposure) = exposure {
            environment.exposure = exposure;
            environment.sky.above = (environment.sky.above.rgb() / exposure).into();
            environment.sky.below = (environment.sky.below.rgb() / exposure).into();
            if environment.sun != Environment::default().sun {
                environment.sun.intensity /= exposure;
            }
        }
        if let Some(NodeSun { sun, .. }) = self.sun {
            environment.sun = sun;
        }
        environment
    }
}

/// Multiplies the emission of all materials of `nodes` by `factor`.
pub(crate) fn scale_emission(nodes: &mut [Node], factor: f32) {
    let mut scaled_materials: HashMap<_, Shared<MaterialDescriptor>> = HashMap::new();
    let mut scale_material = |material: &mut Shared<MaterialDescriptor>| {
        let scaled_material = scaled_materials.entry(material.digest()).or_insert_with(|| {
            let mut descriptor = MaterialDescriptor::clone(material);
            descriptor.parameters.emissive = (descriptor.parameters.emissive * factor).min(Vec3::MAX);
            descriptor.into()
        });
        *material = scaled_material.clone();
    };

    for node in nodes {
        let Ok(renderable) = node.renderable.try_map_parts::<Infallible>(|part| {
            scale_material(&mut part.material);
            for variant in Arc::make_mut(&mut part.variants) {
                scale_material(&mut variant.material);
            }
            Ok(())
        });
        node.renderable = renderable;
    }
}

/// Returns the first of the brightest of `suns`.
fn find_brightest_sun(suns: &[NodeSun]) -> Option<NodeSun> {
    let compute_brightness = |node_sun: &NodeSun| node_sun.sun.intensity * node_sun.sun.color.rgb().max_element();
    suns.iter().rev().copied().max_by(|left, right| compute_brightness(left).total_cmp(&compute_brightness(right)))
}

/// Returns, for each node, whether it and all its ancestors are visible while no clip plays.
fn compute_rest_visibility(nodes: &[Node]) -> Vec<bool> {
    let mut is_visible: Vec<bool> = Vec::with_capacity(nodes.len());
    for (node_index, node) in nodes.iter().enumerate() {
        let is_parent_visible = node.parent_index(node_index).is_none_or(|parent_index| is_visible[parent_index]);
        is_visible.push(is_parent_visible && node.is_locally_visible());
    }
    is_visible
}
