#version 300 es
in vec4 kzPosition;
layout(row_major) uniform;
layout(binding = 2) uniform Frame { vec4 jitter; };
uniform mat4 kzNormalMatrix, kzCameraNormalMatrix, kzPreviousProjectionCameraWorldMatrix, u_view;
uniform mat3 u_world;
void main() { gl_Position = kzNormalMatrix * jitter + kzCameraNormalMatrix * vec4(u_world * kzPosition.xyz, 1)
    + u_view * kzPreviousProjectionCameraWorldMatrix * kzPosition; }
