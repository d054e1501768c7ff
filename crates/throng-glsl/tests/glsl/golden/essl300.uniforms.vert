#version 310 es
in vec4 kzPosition;
layout(row_major) uniform;
layout(binding = 2) uniform Frame { vec4 jitter; };
uniform mat4 kzNormalMatrix, kzCameraNormalMatrix, kzPreviousProjectionCameraWorldMatrix[7], u_view;
uniform mat3 u_world;

/* throng batched: essl=300:310 vars=kzPreviousProjectionCameraWorldMatrix matrices=kzNormalMatrix,kzCameraNormalMatrix,u_view:camera,u_world:world:mat3 added=kzCameraMatrix */
in int BatchId;
uniform highp mat4 kzCameraMatrix;
uniform highp mat4 BatchWorldMatrix[7];
uniform highp mat4 BatchNormalMatrix[7];
flat out highp int vBatchID;
void main() { vBatchID = BatchId; gl_Position = BatchNormalMatrix[BatchId] * jitter + (mat4(mat3(kzCameraMatrix)) * BatchNormalMatrix[BatchId]) * vec4(mat3(BatchWorldMatrix[BatchId]) * kzPosition.xyz, 1)
    + u_view * kzPreviousProjectionCameraWorldMatrix[BatchId] * kzPosition; }
