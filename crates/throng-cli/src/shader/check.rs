//! `throng shader check`, which renders a shader pair with and without batching, and compares the images.

use super::input::InputArguments;
use super::test_scene::{TestScene, guess_attribute};
use anyhow::{Context, Result, bail, ensure};
use std::io::{self, Write};
use throng::Batching;
use throng_gles::headless::Canvas;
use throng_gles::{Attribute, Error, Reason, Shader, ShaderOptions};
use throng_glsl::kanzi::{BATCH_NAMES, PREVIOUS_MATRIX};
use throng_glsl::{Form, Options, Pair};
use throng_viewer::common::glsl_material::parse_kanzi_attribute;

const IMAGE_SIZE: [u32; 2] = [384, 384];
/// The number of random scenes. One is not enough, because some shaders discard all fragments for some inputs.
const SEED_COUNT: u64 = 3;
/// The difference in an 8-bit channel that rounding can cause.
const CHANNEL_TOLERANCE: u8 = 3;
/// Rounding also moves edges, so one pixel may differ for each this many drawn pixels.
const DRAWN_PIXELS_PER_TOLERATED_DIFFERENCE: usize = 200;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArguments,
    /// What an attribute holds, by Kanzi's name for it [default: guessed from the attribute's name]
    #[arg(long = "attribute", value_name = "NAME=KANZI", value_delimiter = ',', value_parser = parse_attribute)]
    attributes: Vec<(String, Attribute)>,
}

fn parse_attribute(text: &str) -> Result<(String, Attribute)> {
    let (name, kanzi_name) = text.split_once('=').context("expected NAME=KANZI, as in a_position=kzPosition")?;
    Ok((name.trim().into(), parse_kanzi_attribute(kanzi_name.trim())?))
}

/// The difference between an unbatched and a batched image.
struct ImageComparison {
    /// The number of pixels in the unbatched image that are not background.
    drawn_pixel_count: usize,
    different_pixel_count: usize,
    /// Whether the drawn pixels have more than one color.
    has_multiple_colors: bool,
}

impl ImageComparison {
    /// Compares two RGBA images of the same size.
    fn new(unbatched_image: &[u8], batched_image: &[u8]) -> Self {
        let (unbatched_pixels, _) = unbatched_image.as_chunks::<4>();
        let (batched_pixels, _) = batched_image.as_chunks::<4>();

        // No object covers the first pixel.
        let background = unbatched_pixels[0];
        let drawn_pixels: Vec<[u8; 4]> =
            unbatched_pixels.iter().copied().filter(|&pixel| pixel != background).collect();
        let are_different = |a: &[u8; 4], b: &[u8; 4]| a.iter().zip(b).any(|(a, b)| a.abs_diff(*b) > CHANNEL_TOLERANCE);
        Self {
            drawn_pixel_count: drawn_pixels.len(),
            different_pixel_count: unbatched_pixels
                .iter()
                .zip(batched_pixels)
                .filter(|(a, b)| are_different(a, b))
                .count(),
            has_multiple_colors: drawn_pixels.iter().any(|&pixel| pixel != drawn_pixels[0]),
        }
    }
}

/// A comparison that passed, and that drew enough to be meaningful.
struct ConclusiveResult {
    object_count: usize,
    draw_count: usize,
    varied_uniform_names: Vec<String>,
    comparison: ImageComparison,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let input = &arguments.input;
    let pair = read_batched_pair(input)?;
    let name = pair.vertex.name.clone();
    let batching = throng_glsl::inspect(&pair, &input.includes(), &input.defines)?
        .with_context(|| format!("{name}: the pair has no batch arrays"))?;
    if batching.options.is_some() {
        // The unbatched image uses the original pair, so the conversion must be reversible.
        throng_glsl::revert(&pair)?;
    } else {
        eprintln!("note: the pair was adapted by hand, so it is compared with itself, one object at a time");
    }

    let mut canvas = Canvas::new(IMAGE_SIZE, 1)?;
    let mut options =
        ShaderOptions { defines: input.defines.clone(), roles: input.roles.clone(), ..Default::default() };
    let interface = canvas.renderer().interface(&Shader::new(pair.clone(), &input.includes(), options.clone())?)?;
    for variable in &interface.attributes {
        if let Some(attribute) = guess_attribute(variable) {
            options.attributes.push((variable.name.clone(), attribute));
        }
    }
    options.attributes.extend_from_slice(&arguments.attributes);
    let shader = Shader::new(pair, &input.includes(), options)?;

    let batched_names = list_batched_uniforms(&batching);
    let mut conclusive_result = None;
    for seed in 0..SEED_COUNT {
        let scene = TestScene::new(&mut canvas, &shader, &interface, &batched_names, batching.count, seed)?;
        conclusive_result = check_scene(&mut canvas, scene, &name)?.or(conclusive_result);
    }
    let result = conclusive_result.with_context(|| describe_empty_image(&name))?;

    for uniform_name in batched_names.iter().filter(|name| !result.varied_uniform_names.contains(name)) {
        eprintln!(
            "note: `{uniform_name}` is unused, or of a type that no property has, so it was the same for every object"
        );
    }
    let storage = if batching.form == Form::Ubo { "the UBO" } else { "uniform arrays" };
    writeln!(
        io::stdout(),
        "{name}: passed on {}: {} objects in {} draws with {storage}; {} of {} drawn pixels differ",
        canvas.context().driver_description(),
        result.object_count,
        result.draw_count,
        result.comparison.different_pixel_count,
        result.comparison.drawn_pixel_count,
    )?;
    Ok(())
}

/// Reads the pair, and converts it in memory if it is not yet batched.
fn read_batched_pair(input: &InputArguments) -> Result<Pair> {
    let pair = input.pair.files().read()?;
    let includes = input.includes();
    if throng_glsl::inspect(&pair, &includes, &input.defines)?.is_some() {
        return Ok(pair);
    }
    eprintln!("note: the pair is not batched, so a conversion in memory is checked, with no variables");
    Ok(throng_glsl::convert(&pair, &includes, &input.apply_to_options(Options::default()))?.pair)
}

/// Returns the original names of the batched uniforms, except for the matrices that the backend sets.
fn list_batched_uniforms(batching: &throng_glsl::Batching) -> Vec<String> {
    let mut names = Vec::new();
    for array in &batching.arrays {
        let rename = batching.renames.iter().find(|rename| rename.new_name == array.name);
        let name = rename.map_or(&array.name, |rename| &rename.old_name);
        if !BATCH_NAMES.contains(&name.as_str()) && name != PREVIOUS_MATRIX {
            names.push(name.clone());
        }
    }
    names
}

/// Renders `scene` without and with batching. Fails if it does not batch or if the images differ, and returns `None`
/// if the images show too little to be conclusive. `name` identifies the pair in error messages.
fn check_scene(canvas: &mut Canvas, mut scene: TestScene, name: &str) -> Result<Option<ConclusiveResult>> {
    let mut render_image = |batching| match scene.render_image(canvas, batching) {
        Err(error @ Error::MissingPositionAttribute { .. }) => Err(error).context(describe_empty_image(name)),
        result => Ok(result?),
    };
    let unbatched_image = render_image(Batching::Off)?;
    let batched_image = render_image(Batching::Merging)?;

    for note in canvas.renderer().notes() {
        if note.reason == Reason::Adapted {
            bail!("{name}: the pair does not batch as it is written; `update` converts it again");
        }
        ensure!(!note.reason.is_unbatched(), "{name}: the pair does not batch; it is {}", note.reason);
    }

    let comparison = ImageComparison::new(&unbatched_image, &batched_image);
    let ImageComparison { drawn_pixel_count, different_pixel_count, has_multiple_colors } = comparison;
    ensure!(
        different_pixel_count <= drawn_pixel_count / DRAWN_PIXELS_PER_TOLERATED_DIFFERENCE,
        "{name}: the batched image differs in {different_pixel_count} pixels, of {drawn_pixel_count} drawn"
    );

    // If all objects have the same color, a value that reaches the wrong object is undetectable.
    let shows_variation = scene.varied_uniform_names.is_empty() || has_multiple_colors;
    if drawn_pixel_count < scene.object_count || !shows_variation {
        return Ok(None);
    }
    Ok(Some(ConclusiveResult {
        object_count: scene.object_count,
        draw_count: canvas.renderer().draw_calls(),
        varied_uniform_names: scene.varied_uniform_names,
        comparison,
    }))
}

fn describe_empty_image(name: &str) -> String {
    format!("{name}: the pair draws nothing without its application's data, so the check is inconclusive")
}
