//! Two characters with one rig swap parts, and play each other's clips.
//!
//! `cargo run --example swap_parts -- FIRST.glb SECOND.glb [CLIP_OF_FIRST CLIP_OF_SECOND]` writes `swap_parts.png`:
//! the original characters on the left, and the characters after the swap on the right.

use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use throng::glam::{Affine3, Vec3, vec3};
use throng::{Camera, Color, Material, Mesh, Object, Play, Scene, Shadows, View};
use throng_gltf::{ClipKey, Library, Model, Options, Prefab};
use throng_wgpu::offscreen::{Canvas, Gpu};

const SIZE: [u32; 2] = [1440, 540];
/// The time at which the clips are sampled, in seconds.
const TIME: f32 = 0.4;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (files, clips) = match &arguments[..] {
        [first, second] => ([first, second], [ClipKey::Index(0); 2]),
        [first, second, first_clip, second_clip] => {
            ([first, second], [ClipKey::Name(first_clip), ClipKey::Name(second_clip)])
        }
        _ => bail!("usage: swap_parts FIRST.glb SECOND.glb [CLIP_OF_FIRST CLIP_OF_SECOND]"),
    };

    let mut canvas = Canvas::new(&Gpu::new(None)?, SIZE, 4)?;
    canvas.background = Color::srgb(0xbcd6ea);
    let mut scene = Scene::new(canvas.renderer.limits());

    let mut library = Library::default();
    let options = Options { character_shadows: true, ..Options::default() };
    let mut add_prefab = |file| library.add(&Model::open(file)?, &mut scene, &options);
    let prefabs = [add_prefab(files[0])?, add_prefab(files[1])?];
    let [min, max] = prefabs[0].bounds().context("the first file has nothing to draw")?;
    let height = max.y - min.y;
    let column_transform = |column: usize| Affine3::from_translation(Vec3::X * (column as f32 - 1.5) * 0.9 * height);

    for (index, partner_index) in [(0, 1), (1, 0)] {
        prefabs[index]
            .spawn(&mut scene, column_transform(index))?
            .play(&mut scene, clips[index], |play| play.at(TIME))?;

        let copy = prefabs[index].spawn(&mut scene, column_transform(2 + index))?;
        let skeleton = copy.skeleton().context("a file has no rig")?;
        let rig = prefabs[index].rig().context("a file has no rig")?;
        let removed_parts: Vec<_> =
            list_swapped_parts(&prefabs[index], &prefabs[partner_index]).filter_map(|name| copy.find(name)).collect();
        scene.remove(removed_parts)?;
        for name in list_swapped_parts(&prefabs[partner_index], &prefabs[index]) {
            prefabs[partner_index].put_on(name, &mut scene, skeleton)?;
        }
        let clip = prefabs[partner_index].add_clip_to(clips[partner_index], &mut scene, rig)?;
        scene.play(skeleton, Play::new(clip).at(TIME))?;
    }

    let ground = scene.add_mesh(Mesh::cuboid(vec3(100.0, 0.02, 100.0) * height))?;
    let ground_material = scene.add_material(Material::lit(Color::srgb(0xcdb992)))?;
    scene.spawn(Object::new(ground, ground_material).at(Vec3::Y * (min.y - 0.01 * height)))?;

    let target = Vec3::Y * min.y.midpoint(max.y);
    let camera = Camera::perspective(0.4, SIZE[0] as f32 / SIZE[1] as f32);
    let mut view = View::new(camera.look_at(target + vec3(0.0, 0.7, 3.8) * height, target));
    view.shadows = Some(Shadows { distance: 8.0 * height, ..Shadows::default() });
    canvas.draw(scene.plan([&view])?, &view)?;
    Ok(image::save_buffer("swap_parts.png", &canvas.read()?, SIZE[0], SIZE[1], image::ColorType::Rgba8)?)
}

/// Lists the parts of `prefab` that it swaps with `partner`. Parts correspond if their names have the same suffix, as
/// `Knight_Head` and `Mage_Head` do. The alphabetically later half of the corresponding parts is not swapped.
fn list_swapped_parts<'a>(prefab: &'a Prefab, partner: &'a Prefab) -> impl Iterator<Item = &'a str> {
    let suffix = |name: &'a str| name.rsplit('_').next();
    let suffixes: BTreeSet<_> = prefab.part_names().map(suffix).collect();
    let partner_suffixes: BTreeSet<_> = partner.part_names().map(suffix).collect();
    let mut common_suffixes: Vec<_> = suffixes.intersection(&partner_suffixes).copied().collect();
    let kept_suffixes = common_suffixes.split_off(common_suffixes.len().div_ceil(2));
    prefab.part_names().filter(move |name| !kept_suffixes.contains(&suffix(name)))
}
