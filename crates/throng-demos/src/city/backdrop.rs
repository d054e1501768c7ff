//! Builds the city's surroundings: lighting, sky, clouds, hills and water.

use super::grid::{self, GRID_RADIUS, GRID_SPACING, MAX_ROW_OFFSET, RIVER_HALF_WIDTH, WATER_LEVEL};
use crate::math::{linear_rgb, smoothstep};
use crate::mesh_builder::MeshBuilder;
use fastrand::Rng;
use std::f32::consts::TAU;
use throng::glam::{FloatExt, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use throng::{Blend, Color, ColorSpace, Cull, Environment, Error, Fog, Map, Material, Mesh, Object, ObjectId};
use throng::{Sampler, Scene, Sky, Sun, Texture};

/// The color of the fog, and of the sky at the horizon, in sRGB.
pub const HAZE_COLOR: u32 = 0xecd5ca;
const DIRECTION_TO_SUN: Vec3 = vec3(0.9, 0.37, -0.06);
/// The radii of the sky sphere and of the terrain, in meters.
const SKY_RADIUS: f32 = 12_000.0;
const LAND_RADIUS: f32 = 7200.0;

/// Fractal 2D value noise from 0 to 1, with a period of 1 on each axis.
struct ValueNoise {
    /// `LATTICE_SIZE` squared random values, in row-major order.
    lattice: Vec<f32>,
}

impl ValueNoise {
    const LATTICE_SIZE: i32 = 128;
    /// The frequency and the weight of each octave. Frequencies are powers of two, and the weights sum to 1.
    const OCTAVES: [(i32, f32); 5] = [(8, 0.5), (16, 0.26), (32, 0.14), (64, 0.07), (128, 0.03)];

    fn new(rng: &mut Rng) -> Self {
        Self { lattice: (0..Self::LATTICE_SIZE * Self::LATTICE_SIZE).map(|_| rng.f32()).collect() }
    }

    fn sample(&self, point: Vec2) -> f32 {
        Self::OCTAVES.iter().map(|&(frequency, weight)| self.sample_octave(point, frequency) * weight).sum()
    }

    /// Interpolates smoothly between the four lattice values around `point`. The lattice wraps after `frequency` cells.
    fn sample_octave(&self, point: Vec2, frequency: i32) -> f32 {
        let point = point * frequency as f32;
        let cell = point.floor().as_ivec2();
        let weights = (point - point.floor()).map(|fraction| smoothstep(0.0, 1.0, fraction));
        let wrap_mask = frequency - 1;
        let lattice_value =
            |x: i32, y: i32| self.lattice[((y & wrap_mask) * Self::LATTICE_SIZE + (x & wrap_mask)) as usize];
        let interpolate_row = |y| lattice_value(cell.x, y).lerp(lattice_value(cell.x + 1, y), weights.x);
        interpolate_row(cell.y).lerp(interpolate_row(cell.y + 1), weights.y)
    }
}

/// Adds a repeating texture of `size` by `size` pixels. `compute_pixel` maps a UV to RGBA values from 0 to 1.
fn add_generated_texture(
    scene: &mut Scene,
    size: u32,
    color_space: ColorSpace,
    compute_pixel: impl Fn(Vec2) -> [f32; 4],
) -> Result<Map, Error> {
    let uvs = (0..size * size).map(|index| vec2((index % size) as f32, (index / size) as f32) / size as f32);
    let pixels = uvs.flat_map(|uv| compute_pixel(uv).map(|value| (value * 255.0).round() as u8)).collect();
    let texture = scene.add_texture(Texture::new(size, size, color_space, pixels))?;
    Ok(Map { sampler: Sampler { anisotropy: 4, ..Sampler::default() }, ..texture.into() })
}

/// Adds `mesh` and `material` to `scene`, and returns an object that uses them and casts no shadows.
fn create_shadowless_object(scene: &mut Scene, mesh: impl Into<Mesh>, material: Material) -> Result<Object, Error> {
    Ok(Object { cast_shadows: false, ..Object::new(scene.add_mesh(mesh.into())?, scene.add_material(material)?) })
}

/// Sets the environment and spawns the surroundings. Returns the sky, which the caller must keep at the camera.
pub fn spawn_backdrop(scene: &mut Scene, rng: &mut Rng) -> Result<ObjectId, Error> {
    scene.set_environment(Environment {
        sun: Sun { direction: -DIRECTION_TO_SUN, color: Color::linear(1.0, 0.76, 0.5), intensity: 4.8 },
        sky: Sky { above: Color::linear(0.36, 0.46, 0.68), below: Color::linear(0.26, 0.23, 0.25) },
        fog: Some(Fog { color: Color::srgb(HAZE_COLOR), start: 600.0, density: 1.0 / 3800.0 }),
        ..Environment::default()
    })?;

    let noise = ValueNoise::new(rng);
    let ground_material = Material { roughness: 1.0, ..Material::default() };
    let hills = create_shadowless_object(scene, build_hills(&noise), ground_material.clone())?;
    let ground_occluder = create_shadowless_object(scene, build_ground_occluder(), ground_material)?;
    let water = create_water(scene, &noise)?;
    scene.spawn_many([hills, ground_occluder, water])?;
    spawn_sky(scene, &noise)
}

/// Builds a sphere whose vertex colors `compute_color` returns for unit directions. Its UVs project it onto a
/// horizontal cloud layer.
fn build_sky_sphere(radius: f32, compute_color: impl Fn(Vec3) -> Color) -> Mesh {
    let mut mesh = Mesh::sphere(radius, 96);
    let vertices = &mut mesh.vertices;
    // The rings are denser near the horizon, where the color changes fastest.
    let directions: Vec<_> = vertices.normals.iter().map(|normal| normal.with_y(normal.y * 0.35).normalize()).collect();
    vertices.positions = directions.iter().map(|direction| direction * radius).collect();
    vertices.uv0 =
        directions.iter().map(|direction| direction.xz() / (direction.y.abs() + 0.12) * vec2(0.15, 0.2)).collect();
    vertices.colors = directions.into_iter().map(compute_color).collect();
    mesh
}

/// Returns the color of the cloudless sky in `direction`. It is symmetric about the horizon, except for the sun's glow.
fn compute_sky_color(direction: Vec3) -> Color {
    let elevation = direction.y.abs();
    let sun_weight = smoothstep(-0.7, 0.8, direction.dot(DIRECTION_TO_SUN));
    let low_color = linear_rgb(0xc4d0dc).lerp(linear_rgb(0xffe6c0), sun_weight);
    linear_rgb(HAZE_COLOR)
        .lerp(low_color, smoothstep(0.01, 0.12, elevation))
        .lerp(linear_rgb(0x76abdc), smoothstep(0.03, 0.32, elevation))
        .lerp(linear_rgb(0x3f78c0), smoothstep(0.25, 0.9, elevation))
        .into()
}

/// Spawns the sky, with the clouds as its child. Both are full spheres, whose lower halves are the reflection in the
/// river.
fn spawn_sky(scene: &mut Scene, noise: &ValueNoise) -> Result<ObjectId, Error> {
    let sky_mesh = build_sky_sphere(SKY_RADIUS, compute_sky_color);
    let cloud_mesh = build_sky_sphere(SKY_RADIUS * 0.9, |direction| {
        Color::WHITE.with_alpha(smoothstep(0.03, 0.14, direction.y.abs()))
    });
    let cloud_texture = add_generated_texture(scene, 512, ColorSpace::Srgb, |uv| {
        // A cloud is brighter where it becomes thinner toward the sun.
        let thickness = noise.sample(uv);
        let sunlight = smoothstep(-0.05, 0.04, thickness - noise.sample(uv + DIRECTION_TO_SUN.xz() * 0.012));
        let alpha = 0.92 * smoothstep(0.51, 0.64, thickness);
        vec3(0.9, 0.8, 0.82).lerp(vec3(1.0, 0.93, 0.84), sunlight).extend(alpha).to_array()
    })?;

    let mut sky_material = Material { fog: false, ..Material::unlit(Color::WHITE) };
    sky_material.state.cull = Cull::Front;
    let cloud_material = sky_material.clone().textured(cloud_texture).blend(Blend::Alpha);
    let clouds = create_shadowless_object(scene, cloud_mesh, cloud_material)?;
    let sky = create_shadowless_object(scene, sky_mesh, sky_material)?;
    let sky_id = scene.spawn(sky)?;
    scene.spawn(clouds.parent(sky_id))?;
    Ok(sky_id)
}

/// Builds the terrain on both sides of the river, from the edge of the street grid outward.
fn build_hills(noise: &ValueNoise) -> MeshBuilder {
    const CELL_SIZE: f32 = 2.0 * GRID_SPACING;

    let city_extent = GRID_RADIUS as f32 * GRID_SPACING;
    let surface_point = |x: f32, z: f32| {
        let position = grid::world_from_local(x, z).translation;
        // The terrain is flat at the edge of the city and along the river.
        let height_weight = smoothstep(city_extent, city_extent + 1900.0, x.abs().max(z.abs()))
            * smoothstep(RIVER_HALF_WIDTH, 1100.0, x.abs());
        position.with_y(height_weight * 900.0 * (noise.sample(position.xz() / 7000.0) - 0.27).max(0.0) - 0.5)
    };
    let cell_ranges = |start: f32| {
        let cell_count = ((LAND_RADIUS - start) / CELL_SIZE) as u32;
        (0..cell_count).map(move |cell| [cell, cell + 1].map(|edge| start + CELL_SIZE * edge as f32))
    };

    let mut terrain = MeshBuilder::default();
    for side in [-1.0, 1.0] {
        for [near, far] in cell_ranges(0.0) {
            let near = near.max(RIVER_HALF_WIDTH);
            let [left, right] = if side < 0.0 { [-far, -near] } else { [near, far] };
            for [back, front] in cell_ranges(-LAND_RADIUS) {
                let is_outside_city = far.max(front.abs()).max(back.abs()) > city_extent;
                if is_outside_city && vec2(far, front).length() < LAND_RADIUS {
                    let corners = [
                        surface_point(left, front),
                        surface_point(right, front),
                        surface_point(right, back),
                        surface_point(left, back),
                    ];
                    terrain = terrain.append(MeshBuilder::polygon(&corners));
                }
            }
        }
    }

    let [meadow, forest, ridge] = [0x6c9460, 0x2c5c5c, 0x30589c].map(linear_rgb);
    terrain.smooth_normals().tint_with(|position| {
        let forest_weight = smoothstep(0.35, 0.55, noise.sample(position.xz() / 3000.0));
        meadow.lerp(forest, forest_weight).lerp(ridge, smoothstep(-40.0, 200.0, position.y))
    })
}

/// Builds a seamless floor under the streets. At street level it occludes the mirrored reflection objects, which
/// conservative occlusion culling cannot prove for the many separate road and sidewalk pieces. Each bank has one large
/// quad, overlapped by strips that follow the river.
fn build_ground_occluder() -> MeshBuilder {
    const HEIGHT: f32 = -0.4;

    let city_extent = GRID_RADIUS as f32 * GRID_SPACING;
    let inner_x = RIVER_HALF_WIDTH + 10.0;
    let mut floor = MeshBuilder::default();
    for side in [-1.0, 1.0] {
        let quad = MeshBuilder::horizontal_quad(city_extent - inner_x - 2.0 * MAX_ROW_OFFSET, 2.0 * city_extent);
        floor = floor.append(quad.translate(side * (city_extent + inner_x) / 2.0, HEIGHT, 0.0));
    }

    let outer_x = inner_x + 3.0 * MAX_ROW_OFFSET;
    let corner = |x: f32, row: i32| grid::world_from_local(x, row as f32 * GRID_SPACING).translation.with_y(HEIGHT);
    for row in (-GRID_RADIUS..GRID_RADIUS).step_by(2) {
        for [left, right] in [[-outer_x, -inner_x], [inner_x, outer_x]] {
            let corners = [corner(left, row + 2), corner(right, row + 2), corner(right, row), corner(left, row)];
            floor = floor.append(MeshBuilder::polygon(&corners));
        }
    }
    floor
}

/// Creates the water as one transparent quad. The land covers the parts of it that are outside the river.
fn create_water(scene: &mut Scene, noise: &ValueNoise) -> Result<Object, Error> {
    let normal_map = add_generated_texture(scene, 256, ColorSpace::Linear, |uv| {
        let slope = |axis: Vec2| (noise.sample(uv) - noise.sample(uv + axis / 256.0)) * 5.0;
        (vec3(slope(Vec2::X), slope(Vec2::Y), 1.0).normalize() / 2.0 + 0.5).extend(1.0).to_array()
    })?;
    let color_map = add_generated_texture(scene, 256, ColorSpace::Srgb, |uv| {
        let height = noise.sample(uv);
        Vec3::splat(0.9 + 0.1 * (TAU * 2.0 * height).sin()).extend(0.38 + 0.5 * height).to_array()
    })?;

    let quad = MeshBuilder::horizontal_quad(400.0, 2.0 * LAND_RADIUS)
        .translate(0.0, WATER_LEVEL, 0.0)
        .generate_uvs(|position| position.xz() / vec2(70.0, 28.0));
    let material = Material { roughness: 0.3, normal_map: Some(normal_map), ..Material::lit(Color::srgb(0x1c84a0)) };
    // The water is drawn after the clouds, whose lower half is visible through it.
    Ok(create_shadowless_object(scene, quad, material.textured(color_map).blend(Blend::Alpha))?.order(1))
}
