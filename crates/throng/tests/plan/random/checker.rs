//! Compares a plan, and the backend that has applied its uploads, with the reference model.

use super::model::{Model, Sphere, WorldState, compute_frustum_planes, to_dmat4};
use crate::mock_backend::{ExpectedVertexId, MockBackend};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use throng::backend::instance_bits::{BACK_ONLY, FRONT_ONLY, NO_SHADOW, ROW_MASK};
use throng::backend::{InstanceFaces, InstanceId, PageId, ViewPlan};
use throng::glam::{DMat3, DMat4, DVec3, DVec4};
use throng::*;

const F32_EPSILON: f64 = f32::EPSILON as f64;

/// Counts the cases that the checks have encountered, so that a test can assert that it is not vacuous.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub instance_count: usize,
    /// The objects that were skipped because rounding could change their visibility or LOD.
    pub ambiguous_count: usize,
    /// The pairs of consecutive transparent instances at the same depth.
    pub depth_tie_count: usize,
    pub merged_instance_count: usize,
    pub over_budget_draw_count: usize,
    /// The dirty views whose draws were not rebuilt.
    pub draw_reuse_count: usize,
}

/// One drawn instance, independent of how it is batched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct InstanceKey {
    object: ObjectId,
    mesh: MeshId,
    material: MaterialId,
    order: i32,
    is_mirrored: bool,
    /// The instance id without its row.
    flags: u32,
}

/// The model's prediction for one pass or cascade.
#[derive(Default)]
struct Prediction {
    instances: Vec<InstanceKey>,
    /// The objects that are within rounding error of a plane or a LOD threshold. They are not compared.
    ambiguous_objects: FxHashSet<ObjectId>,
}

/// The inputs that select the instances of one pass or cascade.
struct CullQuery<'a> {
    view: &'a View,
    pass: &'a Pass,
    is_shadow_pass: bool,
    /// The world-space position that `planes` are relative to.
    origin: DVec3,
    planes: &'a [DVec4],
}

/// An object that is enabled and has geometry.
struct DrawableObject<'a> {
    id: ObjectId,
    object: &'a Object,
    sphere: Sphere,
    /// An upper bound, in meters, on how far the scene's rounding moves the sphere's surface.
    max_error: f64,
}

/// A transparent instance, with the inputs of the depth sort.
struct SortedInstance {
    instance: Instance,
    order: i32,
    transform: DMat4,
    /// The center of the mesh's AABB, relative to the camera's position.
    center: DVec3,
}

/// Checks one plan.
pub struct Checker<'a> {
    model: &'a Model,
    plan: &'a Plan<'a>,
    backend: &'a MockBackend,
    world_states: BTreeMap<ObjectId, WorldState>,
    drawables: Vec<DrawableObject<'a>>,
}

/// Returns whether `transform` mirrors, or `None` if it is so close to singular that it has no handedness.
fn is_mirrored(transform: DMat4) -> Option<bool> {
    let linear = DMat3::from_mat4(transform);
    let max_determinant = linear.x_axis.length() * linear.y_axis.length() * linear.z_axis.length();
    (linear.determinant().abs() > 1e-5 * max_determinant).then(|| linear.determinant() < 0.0)
}

impl CullQuery<'_> {
    /// Returns true if the pass's source, the view's layers and the shadow flag all select the object.
    fn is_selected(&self, id: ObjectId, object: &Object) -> bool {
        let is_in_source = match &self.pass.source {
            Source::Everything => true,
            Source::Tags(TagFilter { include, exclude }) => {
                (*include == 0 || object.tags & include != 0) && object.tags & exclude == 0
            }
            Source::List(list) => list.objects().contains(&id),
        };
        is_in_source && object.layers & self.view.layers != 0 && (!self.is_shadow_pass || object.cast_shadows)
    }
}

impl<'a> Checker<'a> {
    pub fn new(model: &'a Model, plan: &'a Plan<'a>, backend: &'a MockBackend) -> Self {
        let mut world_states = BTreeMap::default();
        let mut drawables = Vec::new();
        for (&id, object) in &model.objects {
            let state = model.compute_world_state(id);
            world_states.insert(id, state);
            if state.is_enabled
                && let Some(sphere) = model.compute_culling_sphere(&object.shape, state.transform)
            {
                let hierarchy_depth = model.path_to_root(id).count() as f64;
                let max_error = 2.0 * F32_EPSILON * state.max_magnitude * hierarchy_depth + 1e-5 * sphere.radius;
                drawables.push(DrawableObject { id, object, sphere, max_error });
            }
        }
        Self { model, plan, backend, world_states, drawables }
    }

    /// Checks every pass and cascade of `views`, which are the views that were planned.
    pub fn check_plan(&self, views: &[&View], coverage: &mut Coverage) {
        let stats = self.plan.stats();
        assert_eq!(stats.objects, self.model.objects.len());
        assert!(self.model.merge_budget.is_none_or(|budget| stats.merged_bytes <= budget));
        assert_eq!(self.plan.reader().views().len(), views.len());

        for (view, view_plan) in views.iter().zip(self.plan.reader().views()) {
            self.check_passes(view, coverage);
            self.check_cascades(view, view_plan, coverage);
        }
    }

    fn check_passes(&self, view: &View, coverage: &mut Coverage) {
        // All passes share one frustum, which is widened by the largest margin of an override material.
        let override_materials = view.passes.iter().filter_map(|pass| pass.material);
        let margin = override_materials.map(|material| self.model.bounds_margin(material)).fold(0.0, f64::max);
        let planes: Vec<_> =
            compute_frustum_planes(&view.camera).iter().map(|plane| plane + DVec4::W * margin).collect();

        for (pass_index, pass) in view.passes.iter().enumerate() {
            let query = CullQuery { view, pass, is_shadow_pass: false, origin: view.camera.position, planes: &planes };
            let draws = self.plan.draws(view, pass_index).unwrap();
            self.check_draws(&query, draws, self.predict_instances(&query), coverage);
            self.check_draw_order(view, draws, coverage);
            self.check_batching(view, pass.batching.unwrap_or(view.batching), draws);
        }
    }

    fn check_cascades(&self, view: &View, view_plan: &ViewPlan, coverage: &mut Coverage) {
        assert_eq!(view_plan.cascades().count() as u32, view.shadows.map_or(0, |shadows| shadows.cascades));
        let pass = Pass { depth_only: true, ..Pass::default() };

        for (cascade, draws) in view_plan.cascades() {
            // The near plane does not cull casters. Instead it must have been moved to include all of them.
            let planes = compute_frustum_planes(&cascade.camera);
            let origin = cascade.camera.position;
            let query = CullQuery { view, pass: &pass, is_shadow_pass: true, origin, planes: &planes[1..] };
            let prediction = self.predict_instances(&query);

            let caster_ids: FxHashSet<_> = prediction.instances.iter().map(|key| key.object).collect();
            for caster in self.drawables.iter().filter(|drawable| caster_ids.contains(&drawable.id)) {
                let distance = planes[0].dot((caster.sphere.center - origin).extend(1.0)) - caster.sphere.radius;
                assert!(distance > -caster.max_error - 1e-2, "the near plane clips a caster by {} m", -distance);
            }

            self.check_draws(&query, draws, prediction, coverage);
            self.check_batching(view, view.batching, draws);
        }
    }

    /// Applies frustum culling and LOD selection to every object that `query` selects.
    fn predict_instances(&self, query: &CullQuery) -> Prediction {
        let camera = &query.view.camera;
        let mut prediction = Prediction::default();
        for &DrawableObject { id, object, sphere, max_error } in &self.drawables {
            if !query.is_selected(id, object) {
                continue;
            }

            // `penetration` is negative if the sphere is entirely outside a plane.
            let center = (sphere.center - query.origin).extend(1.0);
            let penetration =
                query.planes.iter().map(|plane| plane.dot(center) + sphere.radius).fold(f64::MAX, f64::min);
            let plane_tolerance = max_error + 4.0 * F32_EPSILON * center.length();
            if query.view.culling == Culling::Frustum && penetration < plane_tolerance {
                if penetration > -plane_tolerance {
                    prediction.ambiguous_objects.insert(id);
                }
                continue;
            }

            let distance = if camera.is_orthographic() { 1.0 } else { sphere.center.distance(camera.position) };
            let height = sphere.radius * f64::from(camera.projection.y_axis.y.abs() * query.view.lod.bias) / distance;
            let height_tolerance = height * (1e-5 + max_error / sphere.radius + max_error / distance);
            let levels = || object.shape.lod_levels().map(|(shape, min_height)| (shape, f64::from(min_height)));
            if levels().any(|(_, min_height)| (height - min_height).abs() < height_tolerance) {
                prediction.ambiguous_objects.insert(id);
            } else if levels().count() == 0 {
                self.predict_parts(query, id, &object.shape, &mut prediction.instances);
            } else if let Some((shape, _)) = levels().find(|&(_, min_height)| height >= min_height) {
                self.predict_parts(query, id, shape, &mut prediction.instances);
            }
        }
        prediction
    }

    /// Appends the instances for the parts of `shape`, which is the selected level of object `id`.
    fn predict_parts(&self, query: &CullQuery, id: ObjectId, shape: &Shape, instances: &mut Vec<InstanceKey>) {
        let object = &self.model.objects[&id];
        let is_mirrored = is_mirrored(self.world_states[&id].transform) == Some(true);
        let shadow_flag = if object.receive_shadows { 0 } else { NO_SHADOW };

        for part in shape.parts() {
            let material = query.pass.material.unwrap_or(part.material);
            let state = self.model.materials[&material].state;
            // The surface filter applies to the part's own material, not to the override.
            let matches_surfaces = match query.pass.surfaces {
                Surfaces::All => true,
                surfaces => self.model.is_transparent(part.material) == (surfaces == Surfaces::Transparent),
            };
            let is_skipped = if query.is_shadow_pass {
                !casts_shadow(state)
            } else {
                query.pass.depth_only && !state.writes_depth()
            };
            if !matches_surfaces || is_skipped || self.mesh(part.mesh).indices.is_empty() {
                continue;
            }

            for face_flag in self.face_flags(query, part.mesh, material) {
                let flags = shadow_flag | face_flag;
                instances.push(InstanceKey {
                    object: id,
                    mesh: part.mesh,
                    material,
                    order: object.order,
                    is_mirrored,
                    flags,
                });
            }
        }
    }

    fn mesh(&self, id: MeshId) -> &'a Mesh {
        &self.model.meshes[&id].mesh
    }

    /// The face flag of each instance that a part takes if it is not merged.
    fn face_flags(&self, query: &CullQuery, mesh: MeshId, material: MaterialId) -> &'static [u32] {
        let state = self.model.materials[&material].state;
        let is_sorted = state.is_transparent() && !query.is_shadow_pass;
        if is_sorted && state.cull == Cull::None && self.mesh(mesh).topology == Topology::Triangles {
            &[BACK_ONLY, FRONT_ONLY]
        } else {
            &[0]
        }
    }

    /// Returns true for an unsorted part that occurs more than once in its object. A merged draw may draw it once.
    fn is_duplicate_unsorted_part(&self, query: &CullQuery, key: &InstanceKey) -> bool {
        let parts = || self.model.objects[&key.object].shape.parts().filter(|part| part.mesh == key.mesh);
        (query.is_shadow_pass || !self.model.is_transparent(key.material))
            && parts().any(|part| parts().filter(|other| *other == part).count() > 1)
    }

    /// Checks that `draws` contain exactly the predicted instances.
    fn check_draws(&self, query: &CullQuery, draws: &[Draw], prediction: Prediction, coverage: &mut Coverage) {
        let mut actual = Vec::new();
        for draw in draws {
            let instances: Vec<_> = self.plan.instances(query.view, draw).unwrap().collect();
            self.check_geometry(draw, &instances, coverage);
            for instance in &instances {
                self.check_tables(instance.object, draw.page, InstanceId(instance.id).row());
                self.append_keys(query, draw, instance, &mut actual);
            }
        }
        actual.retain(|key| !prediction.ambiguous_objects.contains(&key.object));

        let mut expected = prediction.instances;
        let has_merged_draws = draws.iter().any(|draw| draw.index_stream.is_some());
        for keys in [&mut actual, &mut expected] {
            keys.sort_unstable();
            if has_merged_draws {
                keys.dedup_by(|key, previous| key == previous && self.is_duplicate_unsorted_part(query, key));
            }
        }

        // The lists can be very long, so only their first difference is printed.
        let mismatch_index = actual.iter().zip(&expected).take_while(|(actual, expected)| actual == expected).count();
        let [actual_key, expected_key] = [&actual, &expected].map(|keys| keys.get(mismatch_index));
        assert_eq!(actual_key, expected_key, "{} instances; expected {}", actual.len(), expected.len());
        coverage.instance_count += actual.len();
        coverage.ambiguous_count += prediction.ambiguous_objects.len();
    }

    /// Appends the keys that `instance` would have in an unmerged draw.
    fn append_keys(&self, query: &CullQuery, draw: &Draw, instance: &Instance, keys: &mut Vec<InstanceKey>) {
        let Instance { object, id, mesh, .. } = *instance;
        let is_mirrored = instance.mirrored && is_mirrored(self.world_states[&object].transform).is_some();
        let face_flags = if draw.index_stream.is_some() { self.face_flags(query, mesh, draw.material) } else { &[0] };
        let is_quad = self.mesh(mesh).indices.len() == 6;
        assert!(face_flags.len() == 1 || is_quad, "a double-sided transparent mesh is merged, but is not planar");

        for face_flag in face_flags {
            let flags = (id & !ROW_MASK) | face_flag;
            keys.push(InstanceKey { object, mesh, material: draw.material, order: draw.order, is_mirrored, flags });
        }
    }

    /// Checks the vertices that `draw` fetches from the backend.
    fn check_geometry(&self, draw: &Draw, instances: &[Instance], coverage: &mut Coverage) {
        assert!(!instances.is_empty());
        assert!(!draw.fading);
        if draw.index_stream.is_some() {
            let expected_id = ExpectedVertexId::new(self.model.batch_size, self.plan.reader().merged_rows(draw.pool));
            self.backend.assert_draws_merged(draw, instances, |id| self.mesh(id), expected_id);
            coverage.merged_instance_count += instances.len();
        } else {
            self.backend.assert_draws_mesh(draw, self.mesh(draw.mesh));
            assert_eq!(instances.len(), draw.instances.len());
            if draw.unmerged.unwrap() == Unmerged::Budget {
                coverage.over_budget_draw_count += 1;
            }
        }
    }

    /// Checks the uploaded transform and property values of object `id`.
    fn check_tables(&self, id: ObjectId, page: PageId, row: usize) {
        let object = &self.model.objects[&id];
        let layout = &self.plan.reader().page(page).unwrap().layout;
        let reader = self.backend.page_reader(page, layout.stride);

        let actual = *reader.transform(row);
        if object.parent.is_none() {
            assert_eq!(actual, object.transform);
        } else {
            let WorldState { transform: expected, max_magnitude, .. } = self.world_states[&id];
            let tolerance = 16.0 * F32_EPSILON * max_magnitude;
            assert!(
                to_dmat4(actual).abs_diff_eq(expected, tolerance),
                "the transform is {actual}; expected {expected}"
            );
        }

        assert_eq!(layout.fields.len(), object.values.len());
        for (name, value) in &object.values {
            let words = reader.property_words(row, layout.field(name).unwrap().offset as usize);
            assert_eq!(&words[..value.words().len()], value.words(), "property {name}");
        }
    }

    /// Checks that draws are sorted by render order, opaque first, and that transparent instances go back to front.
    fn check_draw_order(&self, view: &View, draws: &[Draw], coverage: &mut Coverage) {
        assert!(draws.is_sorted_by_key(|draw| (draw.order, self.model.is_transparent(draw.material))));

        let mut sorted_instances = Vec::new();
        for draw in draws.iter().filter(|draw| self.model.is_transparent(draw.material)) {
            for instance in self.plan.instances(view, draw).unwrap() {
                let transform = to_dmat4(self.backend.read_transform(draw.page, InstanceId(instance.id).row()));
                let center =
                    transform.transform_point3(self.model.meshes[&instance.mesh].aabb_center) - view.camera.position;
                sorted_instances.push(SortedInstance { instance, order: draw.order, transform, center });
            }
        }

        let forward = view.camera.rotation.as_dquat().normalize() * DVec3::NEG_Z;
        for [current, next] in sorted_instances.array_windows() {
            let is_same_object = current.instance.object == next.instance.object;
            let is_same_mesh = current.instance.mesh == next.instance.mesh;

            // The front faces of a part directly follow its back faces.
            let is_back = InstanceId(current.instance.id).faces() == InstanceFaces::BackOnly;
            let is_next_front = InstanceId(next.instance.id).faces() == InstanceFaces::FrontOnly;
            assert_eq!(is_back, is_next_front && is_same_object && is_same_mesh);
            if current.order != next.order {
                continue;
            }

            let tolerance = 1e-4 + 8.0 * F32_EPSILON * (current.center.length() + next.center.length());
            assert!((next.center - current.center).dot(forward) <= tolerance, "instances are not sorted back to front");
            if current.transform == next.transform && is_same_mesh && !is_same_object {
                let spawn_indices = &self.model.spawn_indices;
                let is_in_spawn_order = spawn_indices[&current.instance.object] < spawn_indices[&next.instance.object];
                assert!(is_in_spawn_order, "instances at equal depth are not in spawn order");
                coverage.depth_tie_count += 1;
            }
        }
    }

    /// Checks that each draw's `unmerged` reason is justified, and that no two draws could have been one.
    fn check_batching(&self, view: &View, batching: Batching, draws: &[Draw]) {
        let is_merging_enabled = matches!(batching, Batching::Auto | Batching::Merging);
        for draw in draws {
            assert_eq!(draw.unmerged != Some(Unmerged::Mode), is_merging_enabled);
            let has_setting = |merging: Merging| {
                let mut instances = self.plan.instances(view, draw).unwrap();
                instances.any(|instance| self.model.objects[&instance.object].merging == merging)
            };
            match draw.unmerged {
                None => assert!(!has_setting(Merging::Off)),
                Some(Unmerged::Setting) => assert!(has_setting(Merging::Off)),
                Some(Unmerged::Budget) => assert!(self.model.merge_budget.is_some() || self.model.objects.len() > 1000),
                Some(Unmerged::Mode | Unmerged::TwoSided) => {}
                Some(_) => assert!(batching == Batching::Auto && has_setting(Merging::Auto)),
            }
        }
        if batching == Batching::Off {
            assert!(draws.iter().all(|draw| draw.instances.len() == 1));
            return;
        }

        // Consecutive draws never have the same state. Opaque draws within the budget never repeat a state at all.
        let get_state =
            |draw: &Draw| (draw.mesh, draw.index_stream, draw.material, draw.order, draw.page, draw.mirrored);
        assert!(draws.array_windows().all(|[draw, next]| get_state(draw) != get_state(next)));
        let mut opaque_states = FxHashSet::default();
        for draw in draws {
            if draw.unmerged != Some(Unmerged::Budget) && !self.model.is_transparent(draw.material) {
                assert!(opaque_states.insert(get_state(draw)), "two opaque draws have the same state: {draw:?}");
            }
        }
    }
}

/// Returns true if a material with `state` is drawn into shadow maps.
fn casts_shadow(state: RenderState) -> bool {
    let is_over_operator = matches!(state.blend, Blend::Alpha | Blend::Premultiplied);
    let is_opaque_caster = state.blend == Blend::Opaque && state.writes_depth();
    state.color_write && (is_opaque_caster || (is_over_operator && !state.decal))
}
