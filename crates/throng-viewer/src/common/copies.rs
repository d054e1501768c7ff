//! Spawns copies of a prefab on a grid, for `--copies`.

use anyhow::{Result, ensure};
use std::path::Path;
use throng::Scene;
use throng::glam::{Affine3, vec3};
use throng_gltf::{Instance, Prefab, limits};

/// Spawns `copy_count` copies of `prefab` on a square grid in the XZ plane. Rows extend along +X, and each row is
/// farther along -Z than the previous one.
///
/// `on_spawn` is called with each copy and its index. `path` names the prefab's file in error messages.
///
/// # Errors
///
/// Fails if several copies would exceed [`limits::MAX_OBJECTS`] objects in total, if the scene rejects an object, or if
/// `on_spawn` fails.
pub fn spawn_grid(
    prefab: &Prefab,
    scene: &mut Scene,
    copy_count: u32,
    path: &Path,
    on_spawn: impl Fn(&mut Scene, &Instance, u32) -> Result<()>,
) -> Result<Vec<Instance>> {
    /// The grid spacing, relative to the prefab's footprint.
    const SPACING_FACTOR: f32 = 1.25;

    let [min, max] = prefab.bounds().unwrap_or_default();
    let size = max - min;
    // The footprint is at least a quarter of the height, so that tall, thin models stay distinguishable.
    let spacing = SPACING_FACTOR * size.x.max(size.z).max(size.y / 4.0);
    let column_count = f64::from(copy_count).sqrt().ceil() as u32;

    let mut instances = Vec::new();
    for copy_index in 0..copy_count {
        let column = copy_index % column_count;
        let row = copy_index / column_count;
        let position = vec3(column as f32, 0.0, -(row as f32)) * spacing;
        let instance = prefab.spawn(scene, Affine3::from_translation(position))?;

        let total_object_count = instance.objects().len() as u64 * u64::from(copy_count);
        ensure!(
            copy_count == 1 || total_object_count <= limits::MAX_OBJECTS,
            "{}: {copy_count} copies have {total_object_count} objects; the limit is {}",
            path.display(),
            limits::MAX_OBJECTS
        );

        on_spawn(scene, &instance, copy_index)?;
        instances.push(instance);
    }
    Ok(instances)
}

/// Returns element `index` of the golden ratio sequence. It starts at 0, and any prefix of it covers the range from
/// 0 to 1 evenly. A copy's animation phase, as a fraction of its clip, is the element at the copy's index.
pub fn golden_ratio_sequence(index: u32) -> f32 {
    (f64::from(index) * std::f64::consts::GOLDEN_RATIO).fract() as f32
}
