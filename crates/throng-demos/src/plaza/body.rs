//! Builds the 17 body parts, and clothes that are derived from the same profiles. All are in the bind pose, in meters.

use super::head;
use super::rig::{FOREARM_LENGTH, LEG_BONE_LENGTH, SIDES, Side, UPPER_ARM_LENGTH};
use super::skinning::{Limb, LimbMesh};
use crate::mesh_builder::MeshBuilder;
use std::f32::consts::FRAC_PI_2;
use std::ops::RangeInclusive;
use throng::glam::{Vec3, vec3};

/// The pieces that are combined into one skinned mesh.
pub type SkinnedPart = Vec<LimbMesh>;

// A profile has `[radius, y]` rings, ordered bottom to top. The arm's is relative to the shoulder, and the leg's to the
// hip.
#[rustfmt::skip]
const TORSO_PROFILE: [[f32; 2]; 12] = [
    [0.0, 0.425], [0.09, 0.435], [0.137, 0.48], [0.146, 0.54], [0.145, 0.595], [0.141, 0.65],
    [0.135, 0.705], [0.127, 0.76], [0.106, 0.815], [0.05, 0.855], [0.046, 0.89], [0.046, 0.95],
];
#[rustfmt::skip]
const ARM_PROFILE: [[f32; 2]; 9] = [
    [0.031, -0.28], [0.034, -0.245], [0.037, -0.19], [0.039, -0.145], [0.041, -0.1], [0.043, -0.05],
    [0.044, 0.0], [0.031, 0.028], [0.0, 0.04],
];
#[rustfmt::skip]
const LEG_PROFILE: [[f32; 2]; 8] = [
    [0.039, -0.4], [0.04, -0.335], [0.046, -0.255], [0.049, -0.2], [0.053, -0.145], [0.058, -0.06],
    [0.058, 0.0], [0.0, 0.05],
];
/// The scale that makes the torso's depth less than its width.
const TORSO_SCALE: Vec3 = vec3(1.0, 1.0, 0.84);

/// Revolves the rings `ring_range` of `profile`, offset outward by `offset` meters. If `offset` is positive, each open
/// end gets a hem that folds back into the body.
fn build_offset_surface(
    profile: &[[f32; 2]],
    ring_range: RangeInclusive<usize>,
    offset: f32,
    side_count: u32,
) -> MeshBuilder {
    let rings = &profile[ring_range];
    let [bottom_radius, bottom_y] = rings[0];
    let [top_radius, top_y] = rings[rings.len() - 1];

    let mut offset_profile = Vec::new();
    if offset > 0.0 && bottom_radius > 0.0 {
        offset_profile.push([bottom_radius * 0.9, bottom_y - offset / 2.0]);
    }
    for &[radius, y] in rings {
        // A closed end moves along the axis, so that it stays closed.
        let ring = if radius > 0.0 {
            [radius + offset, y]
        } else if y == bottom_y {
            [0.0, y - offset]
        } else {
            [0.0, y + offset]
        };
        offset_profile.push(ring);
    }
    if offset > 0.0 && top_radius > 0.0 {
        offset_profile.push([top_radius * 0.9, top_y + offset / 2.0]);
    }
    MeshBuilder::lathe(&offset_profile, side_count).smooth_normals()
}

fn bind_to_torso(mesh: MeshBuilder) -> LimbMesh {
    LimbMesh { limb: Limb::Torso, mesh }
}

/// Transforms `mesh` from the shoulder's frame to model space, and binds it to the arm.
fn bind_to_arm(side: Side, mesh: MeshBuilder) -> LimbMesh {
    LimbMesh { limb: Limb::Arm(side), mesh: mesh.transform(side.shoulder_frame()) }
}

/// Transforms `mesh` from the hip's frame to model space, and binds it to the leg.
fn bind_to_leg(side: Side, mesh: MeshBuilder) -> LimbMesh {
    LimbMesh { limb: Limb::Leg(side), mesh: mesh.transform(side.hip_frame()) }
}

/// Builds the rings `ring_range` of the torso, `offset` meters outside the skin.
fn build_torso(ring_range: RangeInclusive<usize>, offset: f32) -> LimbMesh {
    bind_to_torso(build_offset_surface(&TORSO_PROFILE, ring_range, offset, 16).scale(TORSO_SCALE))
}

/// Builds the rings `ring_range` of both arms, `offset` meters outside the skin.
fn build_sleeves(ring_range: RangeInclusive<usize>, offset: f32) -> SkinnedPart {
    SIDES.map(|side| bind_to_arm(side, build_offset_surface(&ARM_PROFILE, ring_range.clone(), offset, 10))).into()
}

/// Builds the rings `ring_range` of both legs, `offset` meters outside the skin.
fn build_legs(ring_range: RangeInclusive<usize>, offset: f32) -> SkinnedPart {
    SIDES.map(|side| bind_to_leg(side, build_offset_surface(&LEG_PROFILE, ring_range.clone(), offset, 10))).into()
}

/// Returns the triangles of `mesh` whose centroids are from `min_y` to `max_y`.
fn extract_slice(mesh: &MeshBuilder, min_y: f32, max_y: f32) -> MeshBuilder {
    mesh.clone().retain_triangles(|centroid| (min_y..max_y).contains(&centroid.y))
}

/// Builds the head, neck, chest, abdomen and hips, and then each side's upper arm, forearm, hand, thigh, shin and foot.
pub fn build_body_parts() -> Vec<SkinnedPart> {
    // The parts are sliced after the normals are smoothed, so that the shading is continuous across their seams.
    let torso = build_torso(0..=11, 0.0).mesh;
    let arm = build_offset_surface(&ARM_PROFILE, 0..=8, 0.0, 10);
    let leg = build_offset_surface(&LEG_PROFILE, 0..=7, 0.0, 10);

    let mut parts = vec![LimbMesh { limb: Limb::Head, mesh: head::build_head() }];
    for [bottom_ring, top_ring] in [[9, 11], [6, 9], [4, 6], [0, 4]] {
        parts.push(bind_to_torso(extract_slice(&torso, TORSO_PROFILE[bottom_ring][1], TORSO_PROFILE[top_ring][1])));
    }
    for side in SIDES {
        let upper_arm = extract_slice(&arm, -UPPER_ARM_LENGTH, 1.0);
        let forearm = extract_slice(&arm, -1.0, -UPPER_ARM_LENGTH);
        let thumb =
            MeshBuilder::ellipsoid(vec3(0.017, 0.027, 0.017), 6).rotate(Vec3::X, -0.9).translate(0.0, 0.008, 0.044);
        let hand = MeshBuilder::ellipsoid(vec3(0.033, 0.06, 0.047), 10).append(thumb).translate(
            0.0,
            -UPPER_ARM_LENGTH - FOREARM_LENGTH - 0.03,
            0.0,
        );
        parts.extend([upper_arm, forearm, hand].map(|mesh| bind_to_arm(side, mesh)));

        let thigh = extract_slice(&leg, -LEG_BONE_LENGTH, 1.0);
        let shin = extract_slice(&leg, -1.0, -LEG_BONE_LENGTH);
        let foot = MeshBuilder::ellipsoid(vec3(0.042, 0.036, 0.075), 7).translate(0.0, -0.432, 0.028);
        parts.extend([thigh, shin, foot].map(|mesh| bind_to_leg(side, mesh)));
    }
    parts.into_iter().map(|part| vec![part]).collect()
}

/// Builds a T-shirt, a striped sweater, a hoodie and a buttoned blouse. Each is paired with its trim, which is a
/// separate part so that it can have a different tint.
pub fn build_tops() -> Vec<[SkinnedPart; 2]> {
    let build_shirt =
        |cuff_ring: usize| [vec![build_torso(3..=9, 0.018)], build_sleeves(cuff_ring..=8, 0.011)].concat();
    let build_badge = |radius: f32, y: f32, z: f32, side_count| {
        MeshBuilder::ellipsoid(vec3(radius, radius, 0.008), side_count).rotate(Vec3::X, -0.1).translate(0.0, y, z)
    };
    let collar = MeshBuilder::torus(0.062, 0.017, 10, 5).translate(0.0, 0.853, 0.0);
    let hood = MeshBuilder::torus(0.085, 0.036, 12, 6).rotate(Vec3::X, 0.25).translate(0.0, 0.855, -0.022);
    let cords = SIDES.map(|side| {
        let cord_path =
            |t: f32| (vec3(0.032 * side.sign, 0.83 - 0.13 * t, 0.09 + 0.075 * t - 0.03 * t * t), 0.006 + 0.003 * t);
        MeshBuilder::tube(3, 5, Vec3::X, cord_path)
    });
    let flaps = SIDES.map(|side| {
        MeshBuilder::ellipsoid(vec3(0.042, 0.034, 0.012), 7).rotate(Vec3::X, -0.7).translate(
            0.04 * side.sign,
            0.828,
            0.088,
        )
    });
    let buttons = [(0.76, 0.123), (0.69, 0.131), (0.62, 0.137)].map(|(y, z)| build_badge(0.013, y, z, 5));

    let t_shirt_trim =
        [vec![bind_to_torso(build_badge(0.045, 0.7, 0.133, 12).append(collar.clone()))], build_sleeves(4..=5, 0.014)];
    let sweater_trim = [
        vec![build_torso(4..=5, 0.021), build_torso(6..=7, 0.021), bind_to_torso(collar)],
        build_sleeves(2..=3, 0.014),
    ];
    let hoodie_trim = [
        vec![bind_to_torso(hood.append(cords.into_iter().collect())), build_torso(3..=4, 0.022)],
        build_sleeves(1..=2, 0.014),
    ];
    let blouse_trim = vec![bind_to_torso(flaps.into_iter().chain(buttons).collect())];
    vec![
        [build_shirt(4), t_shirt_trim.concat()],
        [build_shirt(1), sweater_trim.concat()],
        [build_shirt(1), hoodie_trim.concat()],
        [build_shirt(4), blouse_trim],
    ]
}

/// Builds long pants, shorts and a pleated skirt.
pub fn build_bottoms() -> Vec<SkinnedPart> {
    let build_pants = |hem_ring: usize| [vec![build_torso(0..=4, 0.008)], build_legs(hem_ring..=6, 0.012)].concat();
    let flare = MeshBuilder::lathe(
        &[[0.1, 0.36], [0.225, 0.315], [0.228, 0.335], [0.195, 0.43], [0.158, 0.53], [0.14, 0.57]],
        20,
    );
    let pleated = flare.map_positions(|position| {
        let radial_scale = 1.0 + 0.2 * (0.55 - position.y) * (10.0 * position.x.atan2(position.z)).cos();
        position * vec3(radial_scale, 1.0, radial_scale * 0.88)
    });
    let pleat_shading = |position: Vec3| Vec3::splat(0.9 + 0.1 * (10.0 * position.x.atan2(position.z)).cos());
    let skirt = LimbMesh { limb: Limb::Skirt, mesh: pleated.smooth_normals().tint_with(pleat_shading) };
    vec![build_pants(1), build_pants(4), vec![skirt]]
}

/// Builds two parts: the uppers of a pair of shoes, and their soles with socks.
pub fn build_shoes() -> [SkinnedPart; 2] {
    let build_pair = |profile: &[[f32; 2]]| -> SkinnedPart {
        let shoe =
            MeshBuilder::lathe(profile, 10).smooth_normals().scale(vec3(1.0, 1.0, 1.55)).translate(0.0, -0.48, 0.03);
        SIDES.map(|side| bind_to_leg(side, shoe.clone())).into()
    };
    let soles = build_pair(&[[0.0, 0.0], [0.058, 0.0], [0.064, 0.012], [0.058, 0.026]]);
    [
        build_pair(&[[0.059, 0.02], [0.058, 0.052], [0.043, 0.085], [0.0, 0.1]]),
        [soles, build_legs(0..=1, 0.005)].concat(),
    ]
}

/// Builds a backpack with its straps. It is rigid, so it is attached to a joint instead of skinned.
pub fn build_backpack() -> MeshBuilder {
    let build_strap = |side: Side| {
        let hoop = MeshBuilder::torus(0.125, 0.012, 12, 4).rotate(Vec3::Z, FRAC_PI_2);
        hoop.scale(vec3(1.5, 0.98, 0.97)).translate(0.088 * side.sign, 0.725, -0.004)
    };
    let pocket = MeshBuilder::ellipsoid(vec3(0.075, 0.05, 0.03), 7).tint(0xd0d0d0).translate(0.0, 0.65, -0.235);
    let bag = MeshBuilder::rounded_box(vec3(0.23, 0.25, 0.14), 0.06, 2).translate(0.0, 0.57, -0.175);
    SIDES.map(build_strap).into_iter().chain([bag, pocket]).collect()
}
