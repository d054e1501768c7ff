//! Generates a random scene that supplies a value for each input of a shader.

use fastrand::Rng;
use throng::glam::{Affine3, EulerRot, Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use throng::{Batching, Camera, Color, Material, MaterialId, Mesh, Object, PropertySet, Scene, Value, View};
use throng_gles::glow::{self, HasContext};
use throng_gles::headless::Canvas;
use throng_gles::{Attribute, Declared, Error, Interface, Shader};

/// With more objects, each would cover too few pixels.
const MAX_OBJECT_COUNT: usize = 1024;
/// The objects lie within this distance of the origin on X and Y. That is inside clip space, so they are also
/// visible with a shader that has no camera matrix.
const GRID_HALF_EXTENT: f32 = 0.8;
/// One in this many objects has a negative scale.
const MIRRORED_OBJECT_PERIOD: usize = 5;

/// Substrings of attribute names and the semantics that they suggest. The first match applies.
const ATTRIBUTE_KEYWORDS: [(&str, Attribute); 9] = [
    ("binormal", Attribute::Binormal),
    ("bitangent", Attribute::Binormal),
    ("normal", Attribute::Normal),
    ("tangent", Attribute::Tangent),
    ("col", Attribute::Color),
    ("tex", Attribute::Uv0),
    ("uv", Attribute::Uv0),
    ("pos", Attribute::Position),
    ("vert", Attribute::Position),
];

/// Returns the semantic of an attribute that has Kanzi's name, or else guesses that of a float vector from its name.
pub fn guess_attribute(variable: &Declared) -> Option<Attribute> {
    if let Some(attribute) = Attribute::from_kanzi_name(&variable.name) {
        return Some(attribute);
    }
    if !variable.ty.starts_with("vec") {
        return None;
    }
    // "vertex" is shortened so that it does not match "tex".
    let name = variable.name.to_lowercase().replace("vertex", "vert");
    ATTRIBUTE_KEYWORDS.into_iter().find(|(keyword, _)| name.contains(keyword)).map(|(_, attribute)| attribute)
}

/// A grid of distinct meshes that share one material, which uses the shader under test.
pub struct TestScene {
    pub object_count: usize,
    /// The uniforms that have a different value for each object.
    pub varied_uniform_names: Vec<String>,
    scene: Scene,
    view: View,
}

impl TestScene {
    /// Generates enough objects for two full batches of `batch_size` and a partial one. Each uniform in
    /// `batched_names` gets a random value per object, if a property can have its type.
    pub fn new(
        canvas: &mut Canvas,
        shader: &Shader,
        interface: &Interface,
        batched_names: &[String],
        batch_size: u32,
        seed: u64,
    ) -> Result<Self, Error> {
        let mut rng = Rng::with_seed(seed);
        let mut scene = Scene::new(canvas.renderer().limits());
        scene.set_batch_size(Some(batch_size))?;
        let material = scene.add_material(Material::unlit(Color::WHITE).double_sided())?;
        // A shader is unlikely to output this color, so it distinguishes the background from drawn pixels.
        canvas.background = Color::srgb(0x5a0b83).with_alpha(0.1);
        canvas.renderer().set_shader(material, Some(shader));
        bind_random_textures(canvas, material, interface, &mut rng)?;

        // The backend sets Kanzi's built-in uniforms, whose names start with `kz`.
        let mut property_set = PropertySet::new("check");
        let mut varied_uniforms = Vec::new();
        for uniform in interface.uniforms.iter().filter(|uniform| !uniform.name.starts_with("kz")) {
            if let Some(default_value) = generate_property_value(uniform, &mut rng)
                && batched_names.contains(&uniform.name)
            {
                property_set = property_set.with(&uniform.name, default_value);
                varied_uniforms.push(uniform);
            }
            let components: Vec<f32> =
                (0..uniform.element_count).flat_map(|_| generate_element(uniform, &mut rng)).collect();
            canvas.renderer().set_uniform(material, &uniform.name, &components);
        }
        let property_set = scene.add_property_set(property_set)?;

        let object_count = (2 * batch_size as usize + 3).min(MAX_OBJECT_COUNT);
        let column_count = object_count.isqrt() + 1;
        for object_index in 0..object_count {
            let transform = generate_transform(object_index, column_count, &mut rng);
            let mesh = scene.add_mesh(generate_mesh(&mut rng))?;
            let mut object = Object::new(mesh, material).transform(transform).properties(property_set);
            for uniform in &varied_uniforms {
                if let Some(value) = generate_property_value(uniform, &mut rng) {
                    object.values.push((uniform.name.clone().into(), value));
                }
            }
            scene.spawn(object)?;
        }

        let varied_uniform_names = varied_uniforms.iter().map(|uniform| uniform.name.clone()).collect();
        let view = View::new(Camera::perspective(0.7, 1.0).look_at([0.5, 0.4, 2.8], [0.0; 3]));
        Ok(Self { object_count, varied_uniform_names, scene, view })
    }

    /// Renders the scene with `batching`, and returns its RGBA pixels.
    pub fn render_image(&mut self, canvas: &mut Canvas, batching: Batching) -> Result<Vec<u8>, Error> {
        self.view.batching = batching;
        canvas.draw(self.scene.plan([&self.view])?, &self.view)?;
        canvas.read()
    }
}

/// Places an object in its grid cell, with a random depth, rotation and non-uniform scale.
fn generate_transform(object_index: usize, column_count: usize, rng: &mut Rng) -> Affine3 {
    let cell_size = 2.0 * GRID_HALF_EXTENT / column_count as f32;
    let column = (object_index % column_count) as f32;
    let row = (object_index / column_count) as f32;
    let position = vec3(column + 0.5, row + 0.5, rng.f32()) * cell_size - vec3(GRID_HALF_EXTENT, GRID_HALF_EXTENT, 0.0);

    let [x_angle, y_angle, z_angle] = std::array::from_fn(|_| 6.0 * rng.f32());
    let rotation = Quat::from_euler(EulerRot::XYZ, x_angle, y_angle, z_angle);

    let mut scale = Vec3::from_array(std::array::from_fn(|_| 0.6 + 0.4 * rng.f32())) * cell_size;
    if (object_index + 1).is_multiple_of(MIRRORED_OBJECT_PERIOD) {
        scale.x = -scale.x;
    }
    Affine3::from_scale_rotation_translation(scale, rotation, position)
}

/// Generates the components of one array element of a uniform. A matrix is close to the identity, an integer is a
/// valid index into an array of two, and a float is a visible color channel.
fn generate_element(uniform: &Declared, rng: &mut Rng) -> Vec<f32> {
    let diagonal_stride = uniform.component_count.isqrt() + 1;
    let generate_component = |component_index: usize| {
        if uniform.ty.starts_with('m') {
            let identity_component = if component_index.is_multiple_of(diagonal_stride) { 1.0 } else { 0.0 };
            identity_component + 0.05 * rng.f32()
        } else if uniform.ty.starts_with(['i', 'u']) {
            if rng.bool() { 1.0 } else { 0.0 }
        } else {
            0.2 + 0.7 * rng.f32()
        }
    };
    (0..uniform.component_count).map(generate_component).collect()
}

/// Returns `None` if no property type matches the uniform's type.
fn generate_property_value(uniform: &Declared, rng: &mut Rng) -> Option<Value> {
    let components = generate_element(uniform, rng);
    if uniform.element_count != 1 {
        return None;
    }
    Some(match &uniform.ty[..] {
        "float" => components[0].into(),
        "int" | "uint" => (components[0] as i32).into(),
        "vec2" => Value::Vec2(Vec2::from_slice(&components)),
        "vec3" => Vec3::from_slice(&components).into(),
        "vec4" => Vec4::from_slice(&components).into(),
        "mat4" => Mat4::from_cols_slice(&components).into(),
        _ => return None,
    })
}

/// Generates a sphere or a cube that has every vertex attribute except those for skinning.
fn generate_mesh(rng: &mut Rng) -> Mesh {
    let mut mesh = if rng.bool() { Mesh::sphere(0.55, rng.u32(5..12)) } else { Mesh::cube(0.6 + 0.2 * rng.f32()) };
    let vertices = &mut mesh.vertices;
    vertices.tangents = vertices.normals.iter().map(|normal| normal.any_orthonormal_vector().extend(1.0)).collect();
    vertices.colors = vertices.normals.iter().map(|normal| (0.6 + 0.4 * *normal).into()).collect();
    vertices.uv1 = vertices.uv0.iter().map(|uv| 1.0 - *uv).collect();
    mesh
}

/// Binds a small random texture to each 2D and cube map sampler. The textures are freed with the GL context.
#[allow(unsafe_code)]
fn bind_random_textures(
    canvas: &mut Canvas,
    material: MaterialId,
    interface: &Interface,
    rng: &mut Rng,
) -> Result<(), Error> {
    const SIZE: i32 = 4;
    const BYTE_COUNT: usize = (SIZE * SIZE * 4) as usize;

    let gl = canvas.context().gl.clone();
    for throng_gles::DeclaredSampler { name, gl_type: sampler_type, .. } in &interface.samplers {
        let (target, face_targets) = match *sampler_type {
            glow::SAMPLER_2D => (glow::TEXTURE_2D, glow::TEXTURE_2D..=glow::TEXTURE_2D),
            glow::SAMPLER_CUBE => {
                (glow::TEXTURE_CUBE_MAP, glow::TEXTURE_CUBE_MAP_POSITIVE_X..=glow::TEXTURE_CUBE_MAP_NEGATIVE_Z)
            }
            _ => continue,
        };
        // SAFETY: The canvas keeps its context current, and `texels` has the size of an RGBA8 image of `SIZE` squared.
        unsafe {
            let texture = gl.create_texture().map_err(Error::ObjectCreationFailed)?;
            gl.bind_texture(target, Some(texture));
            gl.tex_parameter_i32(target, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32);
            for face_target in face_targets {
                let texels: [u8; BYTE_COUNT] = std::array::from_fn(|_| rng.u8(100..));
                let data = glow::PixelUnpackData::Slice(Some(&texels));
                gl.tex_image_2d(
                    face_target,
                    0,
                    glow::RGBA8 as i32,
                    SIZE,
                    SIZE,
                    0,
                    glow::RGBA,
                    glow::UNSIGNED_BYTE,
                    data,
                );
            }
            canvas.renderer().set_texture(material, name, texture);
        }
    }
    Ok(())
}
