#version 310 es
in vec4 kzPosition;
layout(row_major) uniform;
layout(binding = 2) uniform Frame { vec4 jitter; };
uniform mat4 kzNormalMatrix, kzCameraNormalMatrix, /* throng was: kzPreviousProjectionCameraWorldMatrix, */ u_view;
uniform mat3 u_world;

/* throng batched: essl=300:310 vars=kzPreviousProjectionCameraWorldMatrix matrices=kzNormalMatrix,kzCameraNormalMatrix,u_view:camera,u_world:world:mat3 added=kzCameraMatrix block=9397e76f */
in int BatchId;
uniform highp mat4 kzCameraMatrix;
layout(std140, column_major, binding = 3) uniform DynamicBatchUBO
{
    highp mat4 BatchNormalMatrix[7];
    highp mat4 BatchWorldMatrix[7];
    highp mat4 kzPreviousProjectionCameraWorldMatrix[7];
    highp vec4 Glow[7];
    highp float A[7];
    highp float buffer_[7];
    bool Enabled[7];
};
flat out highp int vBatchID;
void main() { vBatchID = BatchId; gl_Position = BatchNormalMatrix[BatchId] * jitter + (mat4(mat3(kzCameraMatrix)) * BatchNormalMatrix[BatchId]) * vec4(mat3(BatchWorldMatrix[BatchId]) * kzPosition.xyz, 1)
    + u_view * kzPreviousProjectionCameraWorldMatrix[BatchId] * kzPosition; }
