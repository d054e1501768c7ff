//! Reads `EXT_mesh_gpu_instancing`.

use super::json;
use super::reader::Reader;
use super::transform::{compose_matrix, convert_trs};
use crate::error::ErrorKind;
use crate::limits::{MAX_OBJECTS, check_limit};
use crate::tree::GpuInstances;
use std::{convert::identity, sync::Arc};
use throng::glam::{Affine3, Vec4};

impl Reader<'_> {
    /// Reads the transforms and the `_COLOR_0` attribute. Returns `None` if the extension has no attributes.
    pub fn read_instances(&self, json: &json::Instancing) -> Result<Option<Arc<GpuInstances>>, ErrorKind> {
        let Some(&first_accessor) = json.attributes.values().next() else { return Ok(None) };
        let count = self.get_accessor(first_accessor)?.element_count;
        check_limit("instances", count as u64, MAX_OBJECTS)?;
        self.source.budget.reserve::<Affine3>(count)?;

        let find_accessor = |name: &str| json.attributes.get(name).copied();
        let translations = self.read_selected_elements(find_accessor("TRANSLATION"), count, 0..count, identity)?;
        let rotations = self.read_selected_elements(find_accessor("ROTATION"), count, 0..count, identity)?;
        let scales = self.read_selected_elements(find_accessor("SCALE"), count, 0..count, identity)?;
        let colors = self.read_selected_colors(find_accessor("_COLOR_0"), count, 0..count)?;

        let compose_instance = |index: usize| {
            compose_matrix(convert_trs(
                translations.get(index).copied(),
                rotations.get(index).copied(),
                scales.get(index).copied(),
            ))
        };
        let transforms: Vec<Affine3> = (0..count).map(compose_instance).collect();
        if let Some(index) = transforms.iter().position(|transform| !transform.is_finite()) {
            return Err(ErrorKind::not_finite(format_args!("the transform of instance {index}")));
        }
        if let Some(index) = colors.iter().position(|&color| !Vec4::from(color).is_finite()) {
            return Err(ErrorKind::not_finite(format_args!("the color of instance {index}")));
        }
        Ok(Some(Arc::new(GpuInstances { transforms, colors })))
    }
}
