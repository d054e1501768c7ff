// An unbatched GLSL ES 1.00 shader with Kanzi's names. The renderer converts it for batching.
attribute vec3 kzPosition;
attribute vec2 kzTextureCoordinate0;
uniform highp mat4 kzProjectionCameraWorldMatrix;
varying mediump vec2 vCenteredUv;

void main()
{
    vCenteredUv = kzTextureCoordinate0 * 2.0 - 1.0;
    gl_Position = kzProjectionCameraWorldMatrix * vec4(kzPosition, 1.0);
}
