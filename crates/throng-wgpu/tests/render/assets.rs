//! Tests meshes, textures and samplers, and updates to them.

use crate::harness::*;
use wgpu::{TextureFormat, TextureUsages, TextureViewDimension};

/// Requests anisotropy too, which the backend must ignore because wgpu accepts it only with linear filters.
const NEAREST_SAMPLER: Sampler =
    Sampler { mag: Filter::Nearest, min: Filter::Nearest, mip: None, wrap: [Wrap::Repeat; 2], anisotropy: 16 };

/// Creates a mesh that has only positions, from pixel coordinates under the fixture's initial camera.
fn create_pixel_space_mesh(topology: Topology, points: &[[f32; 2]]) -> Mesh {
    let positions = points.iter().map(|&[x, y]| vec3(x, -y, 0.0)).collect();
    Mesh {
        topology,
        vertices: Vertices { positions, ..Default::default() },
        indices: (0..points.len() as u32).collect(),
        targets: Vec::new(),
    }
}

/// Creates a 2x1 texture with a red texel and a green texel.
fn create_red_green_texture() -> Texture {
    Texture::new(2, 1, ColorSpace::Srgb, encode_texels(&[0xff0000, 0x00ff00]))
}

#[test]
fn lines_points_odd_index_counts_and_empty_meshes_render() {
    for_each_tier([8, 8], |fixture| {
        let line_mesh = create_pixel_space_mesh(Topology::Lines, &[[-1.0, 1.5], [9.0, 1.5]]);
        let point_mesh = create_pixel_space_mesh(Topology::Points, &[[2.5, 3.5]]);
        let three_point_mesh = create_pixel_space_mesh(Topology::Points, &[[4.5, 3.5], [6.5, 3.5], [7.5, 3.5]]);
        let triangle_mesh = create_pixel_space_mesh(Topology::Triangles, &[[0.0, 6.0], [0.0, 7.2], [1.2, 6.0]]);

        // Lines and points without normals are unlit, even if their material is lit.
        let line = fixture.spawn_mesh(line_mesh, Material::lit(RED), Affine3::IDENTITY);
        let point = fixture.spawn_mesh(point_mesh, Material::unlit(GREEN), Affine3::IDENTITY);
        fixture.spawn_mesh(three_point_mesh, Material::lit(GREEN), Affine3::IDENTITY);
        fixture.spawn_mesh(triangle_mesh, Material::unlit(BLUE), Affine3::IDENTITY);
        fixture.spawn_mesh(Mesh::default(), Material::unlit(WHITE), Affine3::IDENTITY);
        fixture.view.shadows = Some(Shadows { size: 64, ..Default::default() });

        let image = fixture.render();
        assert_eq!([RED, GREEN, BLUE, BLACK].map(|color| image.count_pixels(color)), [8, 4, 1, 51]);
        assert_eq!(fixture.pick(3, 1), Some(line));
        assert_eq!(fixture.pick(2, 3), Some(point));
        assert_eq!(fixture.pick(3, 3), None);
        assert_eq!(fixture.pick(3, 2), None);
        Ok(())
    });
}

#[test]
fn update_vertices_changes_positions_and_uvs() {
    for_each_tier([4, 1], |fixture| {
        let texture = fixture.scene.add_texture(create_red_green_texture())?;
        let map = Map { sampler: NEAREST_SAMPLER, ..texture.into() };
        fixture.spawn_quad(Material::unlit(WHITE).textured(map), [0, 0, 2, 1], 0.0);
        fixture.render().assert_pixels([RED, GREEN, BLACK, BLACK]);

        // Moving the two right vertices doubles the quad's width.
        for (vertex_index, y) in [(1, 0.5), (3, -0.5)] {
            let vertices = Vertices { positions: vec![vec3(1.5, y, 0.0)], ..Default::default() };
            fixture.scene.update_vertices(fixture.unit_quad, vertex_index, &vertices)?;
        }
        fixture.render().assert_pixels([RED, RED, GREEN, GREEN]);

        // UVs above 1 do not fit the compact vertex format, so this update also changes the layout.
        let uv0 = vec![vec2(0.0, 0.0), vec2(2.0, 0.0), vec2(0.0, 1.0), vec2(2.0, 1.0)];
        fixture.scene.update_vertices(fixture.unit_quad, 0, &Vertices { uv0, ..Default::default() })?;
        fixture.render().assert_pixels([RED, GREEN, RED, GREEN]);
        Ok(())
    });
}

#[test]
fn maps_apply_wrap_mode_filter_and_uv_set() {
    for_each_tier([4, 5], |fixture| {
        let texture = fixture.scene.add_texture(create_red_green_texture())?;

        // Rows 0 to 2 sample u from 0 to 2, with each wrap mode.
        for (y, wrap) in (0..).zip([Wrap::Repeat, Wrap::Mirror, Wrap::Clamp]) {
            let sampler = Sampler { wrap: [wrap, Wrap::Repeat], ..NEAREST_SAMPLER };
            let map = Map { sampler, transform: Affine2::from_scale(vec2(2.0, 1.0)), ..texture.into() };
            fixture.spawn_quad(Material::unlit(WHITE).textured(map), [0, y, 4, 1], 0.0);
        }

        // Row 3 uses the second UV set, which is flipped.
        let mut quad = Mesh::quad(Vec2::ONE);
        quad.vertices.uv1 = quad.vertices.uv0.iter().map(|uv| 1.0 - *uv).collect();
        let uv1_map = Map { sampler: NEAREST_SAMPLER, uv_set: UvSet::Uv1, ..texture.into() };
        fixture.spawn_mesh(quad, Material::unlit(WHITE).textured(uv1_map), rect_transform([0, 3, 4, 1], 0.0));

        // Row 4 uses the default sampler, which filters linearly.
        fixture.spawn_quad(Material::unlit(WHITE).textured(texture), [0, 4, 4, 1], 0.0);

        let mostly_red = Color::linear(0.75, 0.25, 0.0);
        let mostly_green = Color::linear(0.25, 0.75, 0.0);
        let expected_rows = [
            [RED, GREEN, RED, GREEN],
            [RED, GREEN, GREEN, RED],
            [RED, GREEN, GREEN, GREEN],
            [GREEN, GREEN, RED, RED],
            [mostly_red, mostly_red, mostly_green, mostly_green],
        ];
        fixture.render().assert_pixels(expected_rows.concat());
        Ok(())
    });
}

#[test]
fn mipmaps_average_in_linear_space_and_regenerate_after_update() {
    for_each_tier([8, 3], |fixture| {
        let stripes = encode_texels(&[0x000000, 0xffffff].repeat(32));
        let texture = fixture.scene.add_texture(Texture::new(8, 8, ColorSpace::Srgb, stripes))?;
        fixture.spawn_quad(Material::unlit(WHITE).textured(texture), [0, 0, 1, 1], 0.0);

        // This map has no mipmapping, and its offset moves the quad's only sample to the center of a white stripe.
        let transform = Affine2::from_translation(Vec2::X * 3.0 / 16.0);
        let base_level_map = Map { sampler: NEAREST_SAMPLER, transform, ..texture.into() };
        fixture.spawn_quad(Material::unlit(WHITE).textured(base_level_map), [1, 0, 1, 1], 0.0);
        fixture.render().assert_pixels([Color::linear(0.5, 0.5, 0.5), WHITE]);

        let region = Region { x: 4, y: 2, width: 4, height: 4, layer: 0 };
        fixture.scene.update_texture(texture, region, &encode_texels(&[0xff0000; 16]))?;
        fixture.render().assert_pixels([Color::linear(0.625, 0.375, 0.375), RED]);
        Ok(())
    });
}

#[test]
fn layer_property_selects_array_texture_layer() {
    for_each_tier([8, 1], |fixture| {
        let property_set = fixture.scene.add_property_set(PropertySet::new("layered").with("layer", 0))?;
        // The layer indices run from -1 to 6, so they are clamped at both ends.
        let objects =
            fixture.spawn_pixel_grid(|object, index| object.properties(property_set).value("layer", index as i32 - 1));
        let layer_color = |layer_index: u32| 0x2000ff + 0x201800 * layer_index;

        // A texture with six square layers could be mistaken for a cube map.
        for layer_count in [2, 6] {
            let colors: Vec<_> = (0..layer_count).flat_map(|layer_index| [layer_color(layer_index); 4]).collect();
            let texture =
                Texture { layers: layer_count, ..Texture::new(2, 2, ColorSpace::Srgb, encode_texels(&colors)) };
            let texture = fixture.scene.add_texture(texture)?;
            let material = fixture.scene.add_material(Material::unlit(WHITE).textured(texture))?;
            fixture.scene.set_material(&objects, 0, material)?;
            fixture.render().assert_pixels((0..8).map(|x| Color::srgb(layer_color(x.clamp(1, layer_count) - 1))));
            assert_eq!(fixture.stats.draw_calls, 1);

            let region = Region { width: 2, height: 2, layer: 1, ..Default::default() };
            fixture.scene.update_texture(texture, region, &encode_texels(&[0x00ff00; 4]))?;
            fixture.render().assert_pixel(2, 0, GREEN);
        }
        Ok(())
    });
}

#[test]
fn host_texture_is_required_replaceable_and_validated() {
    for_each_tier([2, 1], |fixture| {
        let host_texture = fixture.scene.add_host_texture();
        fixture.spawn_quad(Material::unlit(WHITE).textured(host_texture), [0, 0, 2, 1], 0.0);
        assert_eq!(fixture.try_render().err(), Some(GpuError::HostTextureMissing));

        let sampled_usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        for colors in [[0xff8000, 0x0080ff], [0x00ff00, 0x404040]] {
            let texture = fixture.gpu.create_texture(fixture.size, TextureFormat::Rgba8UnormSrgb, sampled_usage);
            let texels = encode_texels(&colors);
            fixture.gpu.queue.write_texture(texture.as_image_copy(), &texels, Default::default(), texture.size());
            fixture.canvas.renderer.set_host_texture(host_texture, &texture.create_view(&Default::default()))?;
            fixture.render().assert_pixels(colors.map(Color::srgb));
        }

        let unsupported_cases = [
            (TextureFormat::Rgba8Uint, sampled_usage, None),
            (TextureFormat::Rgba8Unorm, TextureUsages::RENDER_ATTACHMENT, None),
            (TextureFormat::Rgba8Unorm, sampled_usage, Some(TextureViewDimension::D2Array)),
        ];
        for (format, usage, dimension) in unsupported_cases {
            let texture = fixture.gpu.create_texture(fixture.size, format, usage);
            let view = texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
            assert_matches!(
                fixture.canvas.renderer.set_host_texture(host_texture, &view),
                Err(GpuError::HostTexture(_))
            );
        }

        // The last valid texture is still bound.
        fixture.render().assert_pixel(0, 0, GREEN);
        Ok(())
    });
}
