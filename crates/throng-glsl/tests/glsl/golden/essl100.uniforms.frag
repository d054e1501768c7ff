#version 300 es
#ifdef GL_ES/* throng name: GL_OES_standard_derivatives */
/* throng was: #extension GL_OES_standard_derivatives : enable */
#endif
precision mediump float;
/* throng inlined: e0a08249 #include "surface.glsl" */
#include "math.glsl"
/* throng inlined: a31d0ec8 #include <tint.glsl> */
uniform lowp vec4 Tint[25]; // No line break follows.
/* throng end: inlined */
uniform samplerCube Sky;

/* throng batched: essl=100:300 vars=Tint renamed=gl_FragColor:outColor,texture:texture_ had=dFdx cubes=Sky */
flat in highp int vBatchID;
out highp vec4 outColor;
vec4 shade() { return Tint[vBatchID] * twice(1.0); }
/* throng end: inlined */
uniform sampler2D texture_;
uniform samplerCube Near, Far;
/* throng was: invariant */ in vec3 normal;

void main()
{
    vec4 base = texture(texture_, dFdx(normal.xy)) + texture(Near, normal) + texture/* throng name: textureCube */(Far, normal);
    outColor = base * shade() + texture(Sky, normal);
}
