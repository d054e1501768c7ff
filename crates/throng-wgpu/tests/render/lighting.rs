//! Compares lit pixels with the formulas of the glTF, `KHR_lights_punctual` and Khronos PBR Neutral specifications.

use crate::harness::*;
use std::f32::consts::PI;

/// Evaluates the BRDF of glTF 2.0, appendix B, multiplied by the cosine of the angle of incidence. The three directions
/// are unit vectors that point away from the surface.
fn evaluate_brdf(material: &Material, normal: Vec3, to_camera: Vec3, to_light: Vec3) -> Vec3 {
    const DIELECTRIC_F0: f32 = 0.04;

    let base_color = material.base_color.rgb();
    let alpha_squared = material.roughness.powi(4);
    let half_vector = (to_light + to_camera).normalize();
    let n_dot_l = normal.dot(to_light);
    let n_dot_v = normal.dot(to_camera);
    let n_dot_h = normal.dot(half_vector);

    let schlick_weight = (1.0 - to_camera.dot(half_vector).abs()).powi(5);
    let f0 = Vec3::splat(DIELECTRIC_F0).lerp(base_color, material.metallic);
    let fresnel = f0 + (1.0 - f0) * schlick_weight;
    let dielectric_fresnel = DIELECTRIC_F0 + (1.0 - DIELECTRIC_F0) * schlick_weight;

    let distribution = alpha_squared / (PI * (n_dot_h.powi(2) * (alpha_squared - 1.0) + 1.0).powi(2));
    let masking = |cosine: f32| {
        2.0 * cosine.abs() / (cosine.abs() + (alpha_squared + (1.0 - alpha_squared) * cosine.powi(2)).sqrt())
    };

    let specular = fresnel * distribution * masking(n_dot_l) * masking(n_dot_v) / (4.0 * n_dot_l.abs() * n_dot_v.abs());
    let diffuse = (1.0 - material.metallic) * (1.0 - dielectric_fresnel) * base_color / PI;
    (diffuse + specular) * n_dot_l.max(0.0)
}

/// Returns the radiance that `light` contributes toward +Z at `position`, on a surface that faces +Z.
fn evaluate_punctual_light(material: &Material, light: &Light, position: Vec3) -> Vec3 {
    let (to_light, distance) = (light.position - position).normalize_and_length();
    let range_attenuation = (1.0 - (distance / light.range).powi(4)).clamp(0.0, 1.0) / distance.powi(2);
    let cone_attenuation = light.spot.map_or(1.0, |spot| {
        let inner_cosine = spot.inner_angle.cos();
        let outer_cosine = spot.outer_angle.cos();
        let cosine = spot.direction.normalize().dot(-to_light);
        ((cosine - outer_cosine) / (inner_cosine - outer_cosine)).clamp(0.0, 1.0).powi(2)
    });

    let reflectance = evaluate_brdf(material, Vec3::Z, Vec3::Z, to_light);
    reflectance * light.color.rgb() * light.intensity * range_attenuation * cone_attenuation
}

fn create_matte_material() -> Material {
    Material { roughness: 0.9, ..Material::lit(Color::linear(0.8, 0.6, 0.4)) }
}

#[test]
fn sun_light_matches_gltf_brdf() {
    const SUN_INTENSITY: f32 = 1.5;

    for_each_tier([16, 16], |fixture| {
        let to_light = vec3(0.6, 0.2, 0.5).normalize();
        fixture.set_perspective_camera(vec3(0.0, 0.0, 3.0), Vec3::ZERO);
        fixture.set_sun_only(-to_light, SUN_INTENSITY);
        let rotation = Quat::from_rotation_y(0.5);

        let cases = [(0.0, 0.4, true), (1.0, 0.6, true), (0.5, 1.0, false), (0.0, 0.7, false)];
        for (metallic, roughness, has_normals) in cases {
            let material = Material { metallic, roughness, ..create_matte_material() };
            let mut quad = Mesh::quad(Vec2::splat(20.0));
            if !has_normals {
                quad.vertices.normals.clear();
            }
            let object = fixture.spawn_mesh(quad, material.clone(), Affine3::from_quat(rotation));

            let image = fixture.render();
            image.assert_pixels(image.coordinates().map(|(x, y)| {
                let ndc = vec2(x as f32 - 7.5, 7.5 - y as f32) / 8.0;
                let view_ray = (ndc * 0.5f32.tan()).extend(-1.0);
                SUN_INTENSITY * evaluate_brdf(&material, rotation * Vec3::Z, -view_ray.normalize(), to_light)
            }));
            fixture.scene.remove(object)?;
        }
        Ok(())
    });
}

#[test]
fn normal_map_red_points_right_and_green_points_up() {
    const SUN_INTENSITY: f32 = 3.0;

    for_each_tier([4, 2], |fixture| {
        let to_light = vec3(0.3, 0.7, 0.6).normalize();
        fixture.set_sun_only(-to_light, SUN_INTENSITY);
        let texture = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Linear, encode_texels(&[0xa0d0e0])))?;
        let material =
            Material { normal_map: Some(texture.into()), normal_scale: 0.8, ..create_matte_material() }.double_sided();
        let tangent_space_normal = ((vec3(160.0, 208.0, 224.0) / 127.5 - 1.0) * vec3(0.8, 0.8, 1.0)).normalize();

        // The columns are untransformed, mirrored, rotated by 90 degrees, and back-facing.
        let orientations =
            [Mat3::IDENTITY, Mat3::from_diagonal(MIRROR_X), Mat3::from_rotation_z(PI / 2.0), Mat3::from_rotation_x(PI)];
        // The first row has vertex tangents. The shader derives those of the second.
        for (y, tangents) in (0..).zip([vec![vec4(1.0, 0.0, 0.0, 1.0); 4], Vec::new()]) {
            let mut quad = Mesh::quad(Vec2::ONE);
            quad.vertices.tangents = tangents;
            for (x, orientation) in (0..).zip(orientations) {
                let transform = rect_transform([x, y, 1, 1], 0.0) * Affine3::from_mat3(orientation);
                fixture.spawn_mesh(quad.clone(), material.clone(), transform);
            }
        }

        let expected_row = orientations.map(|orientation| {
            // A back face negates the whole normal.
            let normal = orientation * tangent_space_normal * orientation.z_axis.z.signum();
            SUN_INTENSITY * evaluate_brdf(&material, normal, Vec3::Z, to_light)
        });
        fixture.render().assert_pixels(expected_row.repeat(2));
        Ok(())
    });
}

#[test]
fn maps_modulate_metallic_roughness_occlusion_and_emissive() {
    for_each_tier([1, 1], |fixture| {
        let to_light = vec3(0.3, 0.1, 1.0).normalize();
        fixture.set_sun_only(-to_light, 1.0);
        let texture = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Linear, encode_texels(&[0x3399cc])))?;
        let map = Some(texture.into());
        let texel = vec3(0.2, 0.6, 0.8);

        let emissive = vec3(0.5, 0.1, 0.0);
        let matte = create_matte_material();
        let textured =
            Material { metallic: 0.5, metallic_roughness_map: map, emissive, emissive_map: map, ..matte.clone() };
        let object = fixture.spawn_quad(textured, [0, 0, 1, 1], 0.0);
        let equivalent = Material { metallic: 0.5 * texel.z, roughness: 0.9 * texel.y, ..matte };
        fixture.render().assert_pixel(0, 0, evaluate_brdf(&equivalent, Vec3::Z, Vec3::Z, to_light) + emissive * texel);
        fixture.scene.remove(object)?;

        // A white surface under a uniform sky has the sky's radiance, multiplied by the occlusion factor.
        fixture.set_sun_only(-to_light, 0.0);
        let sky = Sky { above: WHITE, below: WHITE };
        fixture.scene.set_environment(Environment { sky, ..fixture.scene.environment() })?;
        let occluded = Material { occlusion_map: map, occlusion_strength: 0.5, ..Default::default() };
        fixture.spawn_quad(occluded, [0, 0, 1, 1], 0.0);
        fixture.render().assert_pixel(0, 0, Vec3::splat(1.0 + 0.5 * (texel.x - 1.0)));
        Ok(())
    });
}

#[test]
fn sky_light_blends_upper_and_lower_hemispheres() {
    for_each_tier([1, 1], |fixture| {
        fixture.set_sun_only(Vec3::NEG_Z, 0.0);
        let sky = Sky { above: BLUE, below: RED };
        fixture.scene.set_environment(Environment { sky, ..fixture.scene.environment() })?;
        fixture.spawn_mesh(Mesh::cube(1.0), Material::default(), Affine3::IDENTITY);

        for (face_normal, expected) in [(Vec3::Y, BLUE), (Vec3::NEG_Y, RED), (Vec3::X, Color::linear(0.5, 0.0, 0.5))] {
            fixture.set_perspective_camera(face_normal * 3.0, Vec3::ZERO);
            fixture.render().assert_pixel(0, 0, expected);
        }
        Ok(())
    });
}

#[test]
fn point_and_spot_attenuation_matches_gltf() {
    for_each_tier([16, 16], |fixture| {
        fixture.set_sun_only(Vec3::NEG_Z, 0.0);
        let material = create_matte_material();
        fixture.spawn_quad(material.clone(), [0, 0, 16, 16], 0.0);

        let point_light = Light::point(vec3(4.0, -4.0, 3.0), Color::linear(1.0, 0.5, 0.2), 25.0, 7.0);
        let spot_light = Light {
            spot: Some(Spot { direction: vec3(-0.4, 0.2, -2.0), inner_angle: 0.3, outer_angle: 0.7 }),
            ..Light::point(vec3(11.0, -11.0, 5.0), Color::linear(0.2, 0.6, 1.0), 80.0, 30.0)
        };
        fixture.scene.add_light(point_light)?;
        fixture.scene.add_light(spot_light)?;

        let image = fixture.render();
        image.assert_pixels(image.coordinates().map(|(x, y)| {
            let position = vec3(x as f32 + 0.5, -0.5 - y as f32, 0.0);
            evaluate_punctual_light(&material, &point_light, position)
                + evaluate_punctual_light(&material, &spot_light, position)
        }));
        Ok(())
    });
}

#[test]
fn fog_increases_with_distance_and_attenuates_additive_materials() {
    for_each_tier([4, 1], |fixture| {
        let fog = Fog { color: BLUE, start: 10.0, density: 0.03 };
        fixture.scene.set_environment(Environment { fog: Some(fog), ..Default::default() })?;

        // The camera is at z = 50, so the first quad is in front of the fog, and the others are 40 m inside it.
        fixture.spawn_quad(Material::unlit(RED), [0, 0, 1, 1], 45.0);
        fixture.spawn_quad(Material::unlit(RED), [1, 0, 1, 1], 0.0);
        fixture.spawn_quad(Material { fog: false, ..Material::unlit(RED) }, [2, 0, 1, 1], 0.0);
        fixture.spawn_quad(Material::unlit(RED).blend(Blend::Additive), [3, 0, 1, 1], 0.0);

        let transmittance = (-fog.density * 40.0).exp();
        let fogged = Color::linear(transmittance, 0.0, 1.0 - transmittance);
        let attenuated = Color::linear(transmittance, 0.0, 0.0);
        fixture.render().assert_pixels([RED, fogged, RED, attenuated]);
        Ok(())
    });
}

#[test]
fn tone_mapping_matches_pbr_neutral_and_skips_unlit_materials() {
    const EXPOSURE: f32 = 2.0;

    for_each_tier([5, 1], |fixture| {
        fixture.set_sun_only(Vec3::NEG_Z, 0.0);
        fixture.scene.set_environment(Environment {
            exposure: EXPOSURE,
            tone_mapping: ToneMapping::PbrNeutral,
            ..fixture.scene.environment()
        })?;

        // Each case is a radiance after exposure, and its tone-mapped value.
        let cases = [
            // The linear range subtracts only the 4% Fresnel reflectance.
            (vec3(0.7, 0.4, 0.2), vec3(0.66, 0.36, 0.16)),
            // The toe subtracts x - 6.25 x^2, where x is the darkest channel.
            (vec3(0.3, 0.1, 0.04), vec3(0.27, 0.07, 0.01)),
            // A peak of 1 is compressed to 1 - 0.24^2 / 0.48.
            (Vec3::splat(1.04), Vec3::splat(0.88)),
            // A peak of 4 is compressed to 0.98345 and desaturated by 1 - 1 / (1 + 0.15 * 3.01655).
            (Vec3::X * 4.0, vec3(0.98345, 0.30637, 0.30637)),
        ];
        for (x, (radiance, _)) in (0..).zip(cases) {
            fixture.spawn_quad(Material { emissive: radiance / EXPOSURE, ..Default::default() }, [x, 0, 1, 1], 0.0);
        }
        fixture.spawn_quad(Material::unlit(RED), [4, 0, 1, 1], 0.0);

        let image = fixture.render();
        image.assert_pixels(cases.map(|(_, tone_mapped)| tone_mapped));
        image.assert_pixel(4, 0, RED);
        Ok(())
    });
}
