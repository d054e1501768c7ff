// This comment precedes the version directive, which GLSL ES 3.00 does not allow.
#version 100
#include "math.glsl"
attribute vec4 kzPosition;
attribute vec3 kzNormal;
uniform mat4 kzWorldMatrix, kzCameraWorldMatrix, kzProjectionCameraWorldMatrix;
uniform mediump mat4 kzCameraMatrix;
uniform mat3 u_normal;
uniform mat4 u_model;
uniform float sample, Offsets[2];
invariant varying vec3 normal;
#define MODEL_VIEW kzCameraWorldMatrix

void main()
{
  vec4 view = kzCameraMatrix * kzWorldMatrix * kzPosition + MODEL_VIEW[3] + u_model[0];
  normal = u_normal * kzNormal * twice(sample) + view.xyz * Offsets[1] * Offsets[2 - 2];
  gl_Position = kzProjectionCameraWorldMatrix * kzPosition;
}
