//! Builds the head, faces, hairstyles, hats and glasses. All are in the bind pose, in meters.

use super::rig::SIDES;
use crate::math::{direction_from_yaw, smoothstep};
use crate::mesh_builder::MeshBuilder;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use throng::glam::{FloatExt, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use throng::{Mesh, MorphTarget};

const HEAD_CENTER: Vec3 = vec3(0.0, 1.08, 0.0);
const HEAD_RADII: Vec3 = vec3(0.245, 0.215, 0.22);
/// The position of the left eye, relative to the center of the face.
const EYE_POSITION: Vec2 = vec2(0.088, -0.012);
/// The Y coordinate of the center of the upper lip, relative to the center of the face.
const LIP_Y: f32 = -0.082;
const EYE_COLOR: u32 = 0x2a1a22;

/// Projects `point` along Z onto the front of the head. Its X and Y are relative to the center of the face, and its Z
/// is the height above the skin.
fn project_onto_face(point: Vec3) -> Vec3 {
    HEAD_CENTER
        + point
        + Vec3::Z * HEAD_RADII.z * (1.0 - (point.xy() / HEAD_RADII.xy()).length_squared()).max(0.0).sqrt()
}

/// Translates `mesh` from the origin to the center of the head.
fn translate_to_head(mesh: MeshBuilder) -> MeshBuilder {
    mesh.translate(HEAD_CENTER.x, HEAD_CENTER.y, HEAD_CENTER.z)
}

/// Combines the meshes that `build_side` returns for the X signs of the left and the right side.
fn build_pair(build_side: impl Fn(f32) -> MeshBuilder) -> MeshBuilder {
    SIDES.into_iter().map(|side| build_side(side.sign)).collect()
}

fn build_sphere(radius: f32, side_count: u32, center: Vec3) -> MeshBuilder {
    MeshBuilder::sphere(radius, side_count).translate(center.x, center.y, center.z)
}

/// Builds the head with its ears, nose and blush.
pub fn build_head() -> MeshBuilder {
    let cheek = project_onto_face(vec3(0.15, -0.07, 0.0)) - HEAD_CENTER;
    let blush = |position: Vec3| {
        Vec3::ONE.lerp(vec3(1.0, 0.56, 0.56), smoothstep(0.075, 0.0, position.with_x(position.x.abs()).distance(cheek)))
    };
    let ears = build_pair(|sign| {
        MeshBuilder::ellipsoid(vec3(0.034, 0.046, 0.026), 7).tint(0xffeae6).translate(0.245 * sign, -0.03, 0.0)
    });
    let nose = MeshBuilder::ellipsoid(vec3(0.023, 0.017, 0.018), 7).tint(0xffdcd4).translate(0.0, -0.046, 0.214);
    translate_to_head(MeshBuilder::ellipsoid(HEAD_RADII, 26).tint_with(blush).append(ears).append(nose))
}

/// Builds an elliptical dome that is 3 mm high and faces +Z.
fn build_dome(radii: Vec2, side_count: u32, color: u32) -> MeshBuilder {
    let dome = MeshBuilder::lathe(&[[1.0, 0.0], [0.0, 1.0]], side_count).smooth_normals().rotate(Vec3::X, FRAC_PI_2);
    dome.scale(radii.extend(0.003)).tint(color)
}

/// Builds the eyes, brows and mouth. Morph target 0 closes the eyes, and target 1 opens the mouth.
pub fn build_face(eye_radii: Vec2, brow_tilt: f32, smile_half_width: f32) -> Mesh {
    let eyes = build_pair(|sign| {
        let glint = build_dome(Vec2::splat(0.009), 7, 0xffffff).translate(-0.007, eye_radii.y * 0.4, 0.003);
        let brow = MeshBuilder::tube(4, 4, Vec3::Z, |fraction| {
            let x = fraction - 0.5;
            let arch = (PI * fraction).sin();
            (vec3(x * 0.055, 0.064 + 0.007 * arch - x * brow_tilt * sign, 0.0), 0.003 + 0.003 * arch)
        });
        build_dome(eye_radii, 14, EYE_COLOR).append(glint).append(brow.tint(0x4a2c28)).translate(
            EYE_POSITION.x * sign,
            EYE_POSITION.y,
            0.0,
        )
    });

    // The upper half of the mouth's ellipse is flattened onto the curve of the lip.
    let mouth = build_dome(vec2(smile_half_width, 0.02), 18, 0x6a1c2c)
        .append(build_dome(vec2(smile_half_width * 0.5, 0.006), 8, 0xff7c88).translate(0.0, -0.012, 0.002));
    let lip_height = |x: f32| LIP_Y + 0.011 * (x / smile_half_width).powi(2);
    let mouth = mouth.map_positions(|position| position.with_y(position.y.min(0.0) + lip_height(position.x)));
    let mut mesh = Mesh::from(eyes.append(mouth));

    // The targets are defined on the flat face, and then projected onto the head.
    let flat_positions = std::mem::take(&mut mesh.vertices.positions);
    let build_target = |deform: &dyn Fn(Vec3) -> Vec3| MorphTarget {
        positions: flat_positions
            .iter()
            .map(|&position| project_onto_face(deform(position)) - project_onto_face(position))
            .collect(),
        ..MorphTarget::default()
    };
    let close_eyes = build_target(&|position| {
        let is_in_eye = (position.y - EYE_POSITION.y).abs() <= eye_radii.y + 1e-4;
        if !is_in_eye {
            return position;
        }
        let lid_y = EYE_POSITION.y - 0.01 + 0.008 * ((position.x.abs() - EYE_POSITION.x) / eye_radii.x).powi(2);
        // The glint, which is above the eye's dome, moves below the skin.
        let z = if position.z > 0.002 { -0.004 } else { position.z + 0.001 };
        vec3(position.x, lid_y + (position.y - EYE_POSITION.y) * 0.15, z)
    });
    let open_mouth = build_target(&|position| {
        let is_in_mouth = position.y < LIP_Y + 0.02;
        if is_in_mouth { position.with_y(lip_height(position.x).lerp(position.y, 2.0)) } else { position }
    });

    mesh.vertices.positions = flat_positions.iter().map(|&position| project_onto_face(position)).collect();
    mesh.vertices.uv0.clear();
    Mesh { targets: vec![close_eyes, open_mouth], ..mesh }
}

/// Builds a shell of hair around the origin. `hairline` maps a yaw from -pi to pi to the polar angle of the hair's
/// edge. `volume` is the shell's size relative to the head. Below the widest part of the head, the hair follows the
/// head if `straightness` is 0, and hangs vertically if it is 1.
fn build_scalp(volume: f32, straightness: f32, hairline: impl Fn(f32) -> f32) -> MeshBuilder {
    const SIDE_COUNT: u32 = 28;
    let build_ring = |(fraction, radius_scale): (f32, f32)| -> Vec<Vec3> {
        let ring_point = |yaw: f32| {
            let angle = hairline(yaw) * fraction;
            let width = if angle > FRAC_PI_2 { angle.sin().lerp(1.0, straightness) } else { angle.sin() };
            (direction_from_yaw(yaw) * width + Vec3::Y * angle.cos()) * HEAD_RADII * radius_scale
        };
        (0..SIDE_COUNT).map(|side| ring_point(TAU * side as f32 / SIDE_COUNT as f32 - PI)).collect()
    };
    // Each ring has a fraction of the hairline's angle and a relative radius. The first is inside the head.
    let rings = [
        (0.99, 0.9),
        (1.0, volume - 0.035),
        (0.92, volume),
        (0.76, volume),
        (0.58, volume),
        (0.4, volume),
        (0.2, volume),
        (0.0, volume),
    ];
    MeshBuilder::loft(&rings.map(build_ring)).smooth_normals()
}

/// Interpolates the polar angle of a hairline between its values at the front, the sides and the back.
fn interpolate_hairline(yaw: f32, front: f32, sides: f32, back: f32) -> f32 {
    front.lerp(sides, smoothstep(0.7, 1.25, yaw.abs())).lerp(back, smoothstep(1.6, 2.3, yaw.abs()))
}

/// Builds the hairstyles. The first [`HAT_COMPATIBLE_HAIR_COUNT`] fit under a hat.
pub fn build_hairstyles() -> Vec<MeshBuilder> {
    let build_swept =
        || build_scalp(1.1, 0.0, |yaw| interpolate_hairline(yaw, 1.05 + 0.22 * (yaw * 2.2 + 0.4).sin(), 1.55, 2.2));
    let build_parted =
        || build_scalp(1.09, 0.0, |yaw| interpolate_hairline(yaw, 0.82 + 0.62 * yaw.abs().min(0.9), 1.58, 2.2));
    let bob = build_scalp(1.13, 0.75, |yaw| interpolate_hairline(yaw, 1.22 + 0.03 * (yaw * 14.0).cos(), 2.3, 2.35));
    let pigtails = build_pair(|sign| {
        MeshBuilder::ellipsoid(vec3(0.065, 0.115, 0.065), 9).rotate(Vec3::Z, 0.4 * sign).translate(
            0.29 * sign,
            -0.11,
            -0.07,
        )
    });
    let buns = build_pair(|sign| build_sphere(0.088, 10, vec3(0.19 * sign, 0.21, -0.02)));
    let curls = (0..17).map(|index| {
        let height = 1.0 - (index as f32 + 0.5) / 17.0 * 1.05;
        let direction = (direction_from_yaw(index as f32 * 2.4) * (1.0 - height * height).sqrt() + Vec3::Y * height)
            .rotate_x(-0.68);
        build_sphere(0.105, 7, direction * HEAD_RADII * 0.98)
    });
    let quiff = [-1.0, 0.0, 1.0].map(|lock: f32| {
        MeshBuilder::ellipsoid(vec3(0.06, 0.1, 0.07), 8).rotate(Vec3::Z, -0.7 - 0.25 * lock).translate(
            0.075 * lock,
            0.215 - 0.02 * lock.abs(),
            0.1,
        )
    });
    let build_short = || build_scalp(1.06, 0.0, |yaw| interpolate_hairline(yaw, 0.95, 1.5, 2.15));
    let styles = [
        build_swept(),
        bob,
        build_parted().append(pigtails),
        build_parted().append(buns),
        build_parted().append(build_sphere(0.1, 11, vec3(0.0, 0.285, -0.06))),
        build_short().append(curls.collect()),
        build_short().append(quiff.into_iter().collect()),
    ];
    styles.map(translate_to_head).into()
}

/// The number of hairstyles, at the start of the list, that fit under a hat.
pub const HAT_COMPATIBLE_HAIR_COUNT: usize = 3;

/// Builds a bobble hat, a sun hat, a cap and a hat with cat ears.
pub fn build_hats() -> Vec<MeshBuilder> {
    let build_crown = |height: f32| {
        let profile = [[0.262, 0.0], [0.245, 0.38], [0.19, 0.72], [0.1, 0.94], [0.0, 1.0]];
        MeshBuilder::lathe(&profile.map(|[radius, y]| [radius, y * height]), 16).smooth_normals()
    };
    let build_band = |color| MeshBuilder::torus(0.255, 0.03, 16, 5).tint(color);
    let bobble =
        build_crown(0.21).tint(0xe0e0e0).append(build_band(0xffffff)).append(build_sphere(0.058, 8, Vec3::Y * 0.25));
    let brim = MeshBuilder::lathe(&[[0.2, -0.005], [0.38, -0.04], [0.39, -0.025], [0.25, 0.02]], 16).smooth_normals();
    let peak = MeshBuilder::ellipsoid(vec3(0.19, 0.018, 0.17), 10).tint(0xc8c8c8).translate(0.0, 0.01, 0.23);
    let ears = build_pair(|sign| {
        let ear = MeshBuilder::lathe(&[[0.085, 0.0], [0.062, 0.07], [0.02, 0.135], [0.0, 0.142]], 8).smooth_normals();
        ear.scale(vec3(1.0, 1.0, 0.55)).translate(0.0, 0.16, 0.0).rotate(Vec3::Z, 0.75 * sign).translate(
            -0.02 * sign,
            -0.01,
            0.03,
        )
    });
    let hats = [
        bobble,
        build_crown(0.19).append(brim).append(build_band(0xa89090).translate(0.0, 0.03, 0.0)),
        build_crown(0.18).append(peak).append(build_sphere(0.02, 5, Vec3::Y * 0.18)),
        build_crown(0.185).append(build_band(0xe0e0e0)).append(ears),
    ];
    hats.map(|hat| translate_to_head(hat.scale(vec3(1.03, 1.0, 0.95)).translate(0.0, 0.1, 0.0).rotate(Vec3::X, -0.2)))
        .into()
}

/// Builds round glasses.
pub fn build_glasses() -> MeshBuilder {
    let build_bar =
        |start: Vec3, end: Vec3| MeshBuilder::tube(1, 4, Vec3::Y, |fraction| (start.lerp(end, fraction), 0.006));
    let frames = build_pair(|sign| {
        let rim = MeshBuilder::torus(0.06, 0.007, 14, 4).rotate(Vec3::X, FRAC_PI_2).rotate(Vec3::Y, 0.3 * sign);
        let hinge = vec3(0.146 * sign, 0.0, 0.2);
        rim.translate(EYE_POSITION.x * sign, EYE_POSITION.y, 0.218)
            .append(build_bar(hinge, vec3(0.235 * sign, 0.0, 0.09)))
    });
    translate_to_head(frames.append(build_bar(vec3(-0.032, 0.0, 0.235), vec3(0.032, 0.0, 0.235)))).tint(0xb0b0b0)
}
