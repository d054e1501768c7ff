//! Validates and transcodes the KTX2 files that `KHR_texture_basisu` allows: one 2D image in ETC1S or UASTC.

use super::descriptor::{BasisEncoding, Image, ImageDescriptor};
use crate::decoder::{catch_decoder_panic, map_in_parallel};
use crate::error::ErrorKind;
use crate::limits::MAX_ZSTANDARD_WINDOW_BYTES;
use crate::shared::Shared;
use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use ktx2::{ColorModel, SupercompressionScheme};
use ruzstd::decoding::{FrameDecoder, errors::FrameDecoderError};
use throng::{ColorSpace, Compression, Limits, Texture};

/// One block-compressed format, as the scene and the transcoder name it.
#[derive(Clone, Copy)]
struct BlockFormat {
    compression: Compression,
    target: TargetFormat,
}

/// Parses and validates the header and level index of a KTX2 file.
pub(super) fn read_descriptor(file: &[u8]) -> Result<ImageDescriptor, ErrorKind> {
    let container = ktx2::Reader::new(file).map_err(|error| ErrorKind::malformed("KTX2", error))?;
    let header = container.header();
    if !matches!(container.color_model(), Some(ColorModel::ETC1S | ColorModel::UASTC)) {
        return Err(ErrorKind::unsupported("KTX2 that is neither ETC1S nor UASTC"));
    }
    if header.pixel_depth > 0 || header.layer_count > 1 || header.face_count > 1 {
        return Err(ErrorKind::unsupported("KTX2 that is a cube map, an array or a volume"));
    }

    let descriptor = ImageDescriptor::new(header.pixel_width, header.pixel_height)?;
    let transcoder = create_transcoder(file)?;
    let encoding = BasisEncoding {
        is_etc1s: transcoder.source_format() == SourceFormat::Etc1s,
        has_alpha: transcoder.has_alpha(),
        has_full_mip_chain: transcoder.level_count() > descriptor.width.max(descriptor.height).ilog2(),
    };

    if header.supercompression_scheme == Some(SupercompressionScheme::Zstandard) {
        for (mip_level, level) in container.levels().enumerate() {
            validate_zstandard_level(&level, mip_level, descriptor)?;
        }
    }
    Ok(ImageDescriptor { basis: Some(encoding), ..descriptor })
}

/// Checks the uncompressed length and the window size that `level` declares, because the transcoder allocates both
/// without validation.
fn validate_zstandard_level(
    level: &ktx2::Level<'_>,
    mip_level: usize,
    descriptor: ImageDescriptor,
) -> Result<(), ErrorKind> {
    // UASTC has the same block size as ASTC 4x4.
    let width = (descriptor.width >> mip_level).max(1);
    let height = (descriptor.height >> mip_level).max(1);
    let expected = Compression::Astc4x4.image_bytes(width, height);
    if level.uncompressed_byte_length != expected {
        let parameter = format!("uncompressedByteLength of KTX2 level {mip_level}");
        return Err(ErrorKind::CountMismatch { parameter, actual: level.uncompressed_byte_length, expected });
    }

    // `init` parses only the frame header, and does not allocate the window.
    let max = MAX_ZSTANDARD_WINDOW_BYTES.max(expected);
    let mut decoder = FrameDecoder::new();
    decoder.set_max_window_size(max);
    decoder.init(level.data).map_err(|error| match error {
        FrameDecoderError::WindowSizeTooBig { requested, .. } => {
            ErrorKind::LimitExceeded { quantity: "bytes in a Zstandard window", actual: requested, max }
        }
        error => ErrorKind::malformed("KTX2", error),
    })
}

fn create_transcoder(file: &[u8]) -> Result<Transcoder<'_>, ErrorKind> {
    Transcoder::new(file).map_err(|_| ErrorKind::malformed("KTX2", "the header or the codebooks are invalid"))
}

/// Fills `empty_texture` with `layers`, in the best block format that `limits` allows, or else in RGBA8.
pub(super) fn transcode_layers(
    layers: &[Shared<Image>],
    encoding: BasisEncoding,
    empty_texture: Texture,
    limits: &Limits,
) -> Result<Texture, ErrorKind> {
    // The scene generates missing mip levels only for RGBA8.
    let has_required_mips = encoding.has_full_mip_chain || !empty_texture.mipmaps;
    let block_format = rank_block_formats(encoding, empty_texture.color_space).into_iter().find(|format| {
        let candidate = Texture { compression: Some(format.compression), ..empty_texture.clone() };
        has_required_mips && candidate.suits(limits).is_ok()
    });
    let mip_count = if block_format.is_some() { empty_texture.mip_sizes().count() } else { 1 };
    let target = block_format.map_or(TargetFormat::Rgba32, |format| format.target);

    let results = map_in_parallel(layers, |image| transcode_mip_levels(image, mip_count, target));
    let transcoded_layers: Vec<Vec<Vec<u8>>> = results.into_iter().collect::<Result<_, _>>()?;

    // A texture stores all layers of mip level 0, then all layers of level 1, and so on.
    let mut slices: Vec<&[u8]> = Vec::new();
    for mip_level in 0..mip_count {
        slices.extend(transcoded_layers.iter().map(|levels| levels[mip_level].as_slice()));
    }
    let compression = block_format.map(|format| format.compression);
    Ok(Texture { pixels: slices.concat(), compression, ..empty_texture })
}

/// Returns mip level 0 of the KTX2 `image` as RGBA8.
pub(super) fn transcode_to_rgba(image: &Image) -> Result<Vec<u8>, ErrorKind> {
    Ok(transcode_mip_levels(image, 1, TargetFormat::Rgba32)?.swap_remove(0))
}

/// Transcodes the first `mip_count` levels of the KTX2 `image` to `target`.
fn transcode_mip_levels(image: &Image, mip_count: usize, target: TargetFormat) -> Result<Vec<Vec<u8>>, ErrorKind> {
    catch_decoder_panic("KTX2", || {
        let transcoder = create_transcoder(&image.bytes)?;
        let transcode_level = |mip_level: usize| {
            transcoder
                .transcode(mip_level as u32, target, DecodeFlags::NONE)
                .map_err(|_| ErrorKind::malformed("KTX2", format_args!("level {mip_level} cannot be transcoded")))
        };
        (0..mip_count).map(transcode_level).collect()
    })
    .map_err(|kind| kind.in_item(format_args!("the texture {:?}", image.name)))
}

/// Returns the transcoding targets in order of preference.
///
/// BC7 is first, because a desktop driver that lists ETC2 or ASTC next to it often stores those as RGBA8. The second
/// is the format that the source is a subset of: ETC2 for ETC1S, and ASTC for UASTC.
///
/// ETC2 is not a target for UASTC with non-color data, such as a normal map, in which its artifacts are visible.
/// `KHR_texture_basisu` advises RGBA8 instead.
fn rank_block_formats(encoding: BasisEncoding, color_space: ColorSpace) -> Vec<BlockFormat> {
    let bc7 = BlockFormat { compression: Compression::Bc7, target: TargetFormat::Bc7Rgba };
    let astc = BlockFormat { compression: Compression::Astc4x4, target: TargetFormat::Astc4x4Rgba };
    let etc2 = if encoding.has_alpha {
        BlockFormat { compression: Compression::Etc2Rgba, target: TargetFormat::Etc2Rgba }
    } else {
        BlockFormat { compression: Compression::Etc2Rgb, target: TargetFormat::Etc1Rgb }
    };
    if encoding.is_etc1s {
        vec![bc7, etc2, astc]
    } else if color_space == ColorSpace::Srgb {
        vec![bc7, astc, etc2]
    } else {
        vec![bc7, astc]
    }
}
