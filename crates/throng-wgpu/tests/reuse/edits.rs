//! Random edits, each of which changes a world's scene and its description in the same way.
//!
//! A `reuse_*` edit removes a resource before it adds another of the same kind, so the new one takes the freed slot.

use crate::description::*;
use crate::fixture::TestResult;
use crate::world::{World, build_view};
use fastrand::Rng;
use throng::{Batching, Material, Region, Vertices};

/// After a frame's edits, objects are spawned until there are this many.
const OBJECT_COUNT: usize = 24;

pub type Edit = fn(&mut World, &mut Rng) -> TestResult;

/// Every kind of edit.
pub const EDITS: [Edit; 16] = [
    remove_object,
    reuse_mesh,
    reuse_material,
    reuse_texture,
    reuse_shader,
    reuse_property_set,
    reuse_rig,
    reuse_clip,
    reuse_light,
    reuse_view,
    edit_object,
    edit_mesh,
    edit_material,
    edit_texture,
    move_camera,
    move_one_marker,
];

/// Applies `edits`, and replaces the objects that they removed by random ones.
pub fn apply_edits(world: &mut World, rng: &mut Rng, edits: &[Edit]) -> TestResult {
    for edit in edits {
        edit(world, rng)?;
    }
    while world.objects.len() < OBJECT_COUNT {
        world.spawn_object(generate_object(rng))?;
    }
    Ok(())
}

/// Moves every marker, which takes a sparse upload.
pub fn move_all_markers(world: &mut World, rng: &mut Rng) -> TestResult {
    world.description.marker_transforms.fill_with(|| generate_transform(rng));
    Ok(world.scene.set_transforms(&world.markers, &world.description.marker_transforms)?)
}

/// Moves one marker, which takes a copy.
pub fn move_one_marker(world: &mut World, rng: &mut Rng) -> TestResult {
    let marker_index = rng.usize(..MARKER_COUNT);
    let transform = generate_transform(rng);
    world.description.marker_transforms[marker_index] = transform;
    Ok(world.scene.set_transform(world.markers[marker_index], transform)?)
}

pub fn move_camera(world: &mut World, rng: &mut Rng) -> TestResult {
    world.description.camera = generate_camera(rng);
    world.view.camera = world.description.camera;
    Ok(())
}

fn remove_object(world: &mut World, rng: &mut Rng) -> TestResult {
    match rng.choice(0..world.objects.len()) {
        Some(object_index) => world.remove_object(object_index),
        None => Ok(()),
    }
}

fn reuse_mesh(world: &mut World, rng: &mut Rng) -> TestResult {
    let mesh_index = rng.usize(..MESH_COUNT);
    world.remove_objects(|object| object.mesh_index == mesh_index)?;
    world.scene.remove_mesh(world.meshes[mesh_index])?;

    let mesh = generate_mesh(rng, mesh_index);
    world.meshes[mesh_index] = world.scene.add_mesh(mesh.clone())?;
    world.description.meshes[mesh_index] = mesh;
    Ok(())
}

fn reuse_material(world: &mut World, rng: &mut Rng) -> TestResult {
    let material_index = rng.usize(..MATERIAL_COUNT);
    world.remove_objects(|object| object.material_index == material_index)?;
    world.scene.remove_material(world.materials[material_index])?;

    world.description.material_colors[material_index] = generate_color(rng);
    world.materials[material_index] = world.scene.add_material(world.build_material(material_index))?;
    Ok(())
}

fn reuse_texture(world: &mut World, rng: &mut Rng) -> TestResult {
    let texture_index = rng.usize(..TEXTURE_COUNT);
    let material = world.materials[texture_index];
    world.scene.replace_material(material, Material::default())?;
    world.scene.remove_texture(world.textures[texture_index])?;

    let texture = generate_texture(rng);
    world.textures[texture_index] = world.scene.add_texture(texture.clone())?;
    world.description.textures[texture_index] = texture;
    Ok(world.scene.replace_material(material, world.build_material(texture_index))?)
}

fn reuse_shader(world: &mut World, rng: &mut Rng) -> TestResult {
    let material = world.materials[SHADER_MATERIAL_INDEX];
    world.scene.replace_material(material, Material::default())?;
    world.scene.remove_shader(world.shader)?;

    world.description.shader_displacement = rng.f32();
    world.shader = world.scene.add_shader(world.description.compile_shader()?)?;
    Ok(world.scene.replace_material(material, world.build_material(SHADER_MATERIAL_INDEX))?)
}

/// Also spawns the removed objects again without skeletons and weights, in rows that deformed objects may have had.
fn reuse_property_set(world: &mut World, rng: &mut Rng) -> TestResult {
    let set_index = rng.usize(..PROPERTY_SET_COUNT);
    let is_in_set = |object: &ObjectDescription| object.property_set_index == Some(set_index);
    let removed_objects: Vec<_> = world.description.objects.iter().copied().filter(is_in_set).collect();
    world.remove_objects(is_in_set)?;
    world.scene.remove_property_set(world.property_sets[set_index])?;

    let set = generate_property_set(rng);
    world.property_sets[set_index] = world.scene.add_property_set(set.clone())?;
    world.description.property_sets[set_index] = set;
    for object in removed_objects {
        world.spawn_object(ObjectDescription { skeleton: None, morph_weight: None, ..object })?;
    }
    Ok(())
}

fn reuse_rig(world: &mut World, rng: &mut Rng) -> TestResult {
    let rig_index = rng.usize(..RIG_COUNT);
    remove_clip(world, rig_index)?;
    world.scene.remove_rig(world.rigs[rig_index])?;

    let rig = generate_rig(rng);
    world.rigs[rig_index] = world.scene.add_rig(rig.clone())?;
    world.description.rigs[rig_index] = rig;
    add_clip(world, rng, rig_index)
}

fn reuse_clip(world: &mut World, rng: &mut Rng) -> TestResult {
    let rig_index = rng.usize(..RIG_COUNT);
    remove_clip(world, rig_index)?;
    add_clip(world, rng, rig_index)
}

fn remove_clip(world: &mut World, rig_index: usize) -> TestResult {
    world.remove_objects(|object| object.skeleton.is_some_and(|skeleton| skeleton.rig_index == rig_index))?;
    Ok(world.scene.remove_clip(world.clips[rig_index])?)
}

fn add_clip(world: &mut World, rng: &mut Rng, rig_index: usize) -> TestResult {
    let clip = generate_clip(rng);
    world.clips[rig_index] = world.scene.add_clip(world.rigs[rig_index], &clip)?;
    world.description.clips[rig_index] = clip;
    Ok(())
}

fn reuse_light(world: &mut World, rng: &mut Rng) -> TestResult {
    let light_index = rng.usize(..LIGHT_COUNT);
    world.scene.remove_light(world.lights[light_index])?;

    let light = generate_light(rng);
    world.lights[light_index] = world.scene.add_light(light)?;
    world.description.lights[light_index] = light;
    Ok(())
}

fn reuse_view(world: &mut World, rng: &mut Rng) -> TestResult {
    world.description.shadows = generate_shadows(rng);
    world.description.batching = if rng.u8(..3) == 0 { Batching::Instancing } else { Batching::Merging };
    world.view = build_view(&world.description);
    Ok(())
}

/// Changes the transform, the tint and the morph weight of one object that is not a decal.
fn edit_object(world: &mut World, rng: &mut Rng) -> TestResult {
    let Some(object_index) = rng.choice(0..world.objects.len()) else { return Ok(()) };
    let handles = world.objects[object_index];
    let object = &mut world.description.objects[object_index];
    if object.material_index >= FIRST_DECAL_MATERIAL_INDEX {
        return Ok(());
    }

    object.transform = generate_transform(rng);
    world.scene.set_transform(handles.root, object.transform)?;
    if let Some(tint) = &mut object.tint {
        *tint = generate_color(rng);
        world.scene.set_value(handles.drawn, "base_color", *tint)?;
    }
    if let Some(weight) = &mut object.morph_weight {
        *weight = rng.f32();
        world.scene.set_weights(handles.drawn, &[*weight])?;
    }
    Ok(())
}

/// Replaces one mesh, or scales its vertices in place.
fn edit_mesh(world: &mut World, rng: &mut Rng) -> TestResult {
    let mesh_index = rng.usize(..MESH_COUNT);
    let mesh = &mut world.description.meshes[mesh_index];
    if rng.bool() {
        *mesh = generate_mesh(rng, mesh_index);
        return Ok(world.scene.replace_mesh(world.meshes[mesh_index], mesh.clone())?);
    }

    let scale = if rng.bool() { 0.8 } else { 1.25 };
    for position in &mut mesh.vertices.positions {
        *position *= scale;
    }
    let vertices = Vertices { positions: mesh.vertices.positions.clone(), ..Vertices::default() };
    Ok(world.scene.update_vertices(world.meshes[mesh_index], 0, &vertices)?)
}

fn edit_material(world: &mut World, rng: &mut Rng) -> TestResult {
    let material_index = rng.usize(..MATERIAL_COUNT);
    world.description.material_colors[material_index] = generate_color(rng);
    Ok(world.scene.replace_material(world.materials[material_index], world.build_material(material_index))?)
}

/// Overwrites the first pixel of one texture.
fn edit_texture(world: &mut World, rng: &mut Rng) -> TestResult {
    let texture_index = rng.usize(..TEXTURE_COUNT);
    let pixel = generate_pixel(rng);
    world.description.textures[texture_index].pixels[..pixel.len()].copy_from_slice(&pixel);
    let region = Region { width: 1, height: 1, ..Region::default() };
    Ok(world.scene.update_texture(world.textures[texture_index], region, &pixel)?)
}
