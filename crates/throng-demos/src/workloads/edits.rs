//! The per-frame edits of the main workloads. The benchmark times them, so they use bulk calls and reuse their buffers.

use super::cuboids::{Cuboids, FrameEdit, color_from_hue};
use crate::BuildResult;
use throng::glam::{Affine3, Vec3, vec3};
use throng::{Color, Error, ObjectId, Property, PropertySet, Scene};

/// Returns the translation of a moving object in `frame`, in meters. Consecutive translations trace a small circle.
pub(super) fn compute_displacement(frame: f32) -> Vec3 {
    let (sin, cos) = (frame * 0.1).sin_cos();
    vec3(cos, sin, 0.0) * 0.05
}

/// Moves all objects, in spawn order.
pub(super) struct MoveAll;

impl FrameEdit for MoveAll {
    fn apply(&mut self, scene: &mut Scene, cuboids: &mut Cuboids, frame: f32) -> Result<(), Error> {
        /// The scene reads each chunk of transforms while it is still in the L1 cache.
        const CHUNK_LENGTH: usize = 256;
        let displacement = compute_displacement(frame);
        for (ids, transforms) in cuboids.ids.chunks(CHUNK_LENGTH).zip(cuboids.transforms.chunks_mut(CHUNK_LENGTH)) {
            for transform in transforms.iter_mut() {
                transform.translation += displacement;
            }
            scene.set_transforms(ids, transforms)?;
        }
        Ok(())
    }
}

/// A random selection of objects, with a new value for each. An object may be selected more than once.
struct RandomSelection<T> {
    /// The index of each selected object in `Cuboids::ids`.
    indices: Vec<usize>,
    ids: Vec<ObjectId>,
    values: Vec<T>,
}

impl<T> RandomSelection<T> {
    fn new(object_count: usize) -> Self {
        Self { indices: vec![0; object_count], ids: Vec::new(), values: Vec::new() }
    }

    /// Selects new objects, and returns their ids and the values that `compute_value` returns for their indices. Each
    /// step is a separate short loop, so that its cache misses overlap.
    fn resample(
        &mut self,
        cuboids: &mut Cuboids,
        mut compute_value: impl FnMut(&mut Cuboids, usize) -> T,
    ) -> (&[ObjectId], &[T]) {
        self.indices.fill_with(|| cuboids.rng.sample_index(cuboids.ids.len()));
        self.ids.clear();
        self.ids.extend(self.indices.iter().map(|&index| cuboids.ids[index]));
        self.values.clear();
        self.values.extend(self.indices.iter().map(|&index| compute_value(cuboids, index)));
        (&self.ids, &self.values)
    }
}

/// Moves a fixed number of random objects.
pub(super) struct MoveRandom(RandomSelection<Affine3>);

impl MoveRandom {
    pub fn new(object_count: usize) -> Self {
        Self(RandomSelection::new(object_count))
    }
}

impl FrameEdit for MoveRandom {
    fn apply(&mut self, scene: &mut Scene, cuboids: &mut Cuboids, frame: f32) -> Result<(), Error> {
        let displacement = compute_displacement(frame);
        let (ids, transforms) = self.0.resample(cuboids, |cuboids, index| {
            cuboids.transforms[index].translation += displacement;
            cuboids.transforms[index]
        });
        scene.set_transforms(ids, transforms)
    }
}

/// Removes a fixed number of random objects, and spawns as many. It does not update `Cuboids::transforms`.
pub(super) struct Churn {
    removed_ids: Vec<ObjectId>,
}

impl Churn {
    pub fn new(object_count: usize) -> Self {
        Self { removed_ids: vec![ObjectId::default(); object_count] }
    }
}

impl FrameEdit for Churn {
    fn apply(&mut self, scene: &mut Scene, cuboids: &mut Cuboids, _: f32) -> Result<(), Error> {
        self.removed_ids.fill_with(|| cuboids.ids.swap_remove(cuboids.rng.sample_index(cuboids.ids.len())));
        scene.remove(&self.removed_ids)?;
        for _ in &self.removed_ids {
            let id = scene.spawn(cuboids.sample_object())?;
            cuboids.ids.push(id);
        }
        Ok(())
    }
}

/// Changes the `base_color` property of a fixed number of random objects.
pub(super) struct Recolor {
    base_color: Property<Color>,
    palette: [Color; 256],
    selection: RandomSelection<Color>,
}

impl Recolor {
    /// Spawns `object_count` cuboids with a random color each, and returns a workload that recolors `edit_count` of
    /// them in each frame.
    pub fn build_workload(scene: &mut Scene, object_count: usize, edit_count: usize) -> BuildResult {
        let property_set = scene.add_property_set(PropertySet::new("tinted").with("base_color", Color::WHITE))?;
        let base_color = scene.property(property_set, "base_color")?;
        let mut cuboids = Cuboids::spawn_scattered_with_properties(scene, object_count, Some(property_set))?;
        let colors: Vec<Color> = cuboids.ids.iter().map(|_| cuboids.rng.sample_unit_cube().into()).collect();
        scene.set_properties(&cuboids.ids, base_color, &colors)?;

        let palette = std::array::from_fn(|index| color_from_hue(index as f32 * 360.0 / 256.0));
        cuboids.into_workload(Self { base_color, palette, selection: RandomSelection::new(edit_count) })
    }
}

impl FrameEdit for Recolor {
    fn apply(&mut self, scene: &mut Scene, cuboids: &mut Cuboids, frame: f32) -> Result<(), Error> {
        let palette_offset = frame.round() as usize;
        let (ids, colors) =
            self.selection.resample(cuboids, |_, index| self.palette[(index + palette_offset) % self.palette.len()]);
        scene.set_properties(ids, self.base_color, colors)
    }
}
