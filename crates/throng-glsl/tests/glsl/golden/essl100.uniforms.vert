#version 300 es
// This comment precedes the version directive, which GLSL ES 3.00 does not allow.
/* throng was: #version 100 */

/* throng batched: essl=100:300 version=added vars=sample,Offsets matrices=kzWorldMatrix,kzCameraWorldMatrix,kzProjectionCameraWorldMatrix,u_normal:camera-normal:mat3,u_model:world added=kzProjectionMatrix moved=kzCameraMatrix renamed=sample:sample_ */
in int BatchId;
uniform highp mat4 kzCameraMatrix;
uniform highp mat4 kzProjectionMatrix;
uniform highp mat4 BatchWorldMatrix[25];
uniform highp mat4 BatchNormalMatrix[25];
flat out highp int vBatchID;
#include "math.glsl"
in vec4 kzPosition;
in vec3 kzNormal;
uniform mat4 kzWorldMatrix, kzCameraWorldMatrix, kzProjectionCameraWorldMatrix;
/* throng was: uniform mediump mat4 kzCameraMatrix; */
uniform mat3 u_normal;
uniform mat4 u_model;
uniform float sample_[25], Offsets[25 * 2];
invariant out vec3 normal;
#define MODEL_VIEW (kzCameraMatrix * BatchWorldMatrix[BatchId])

void main()
{
  vBatchID = BatchId;
  vec4 view = kzCameraMatrix * BatchWorldMatrix/* throng name: kzWorldMatrix */[BatchId] * kzPosition + MODEL_VIEW[3] + BatchWorldMatrix/* throng name: u_model */[BatchId][0];
  normal = mat3(kzCameraMatrix) * mat3(BatchNormalMatrix[BatchId]) * kzNormal * twice(sample_[BatchId]) + view.xyz * Offsets[BatchId * 2 + 1] * Offsets[BatchId * 2 + (2 - 2)];
  gl_Position = kzProjectionMatrix * kzCameraMatrix * BatchWorldMatrix[BatchId] * kzPosition;
}
