#version 100
#ifdef GL_OES_standard_derivatives
#extension GL_OES_standard_derivatives : enable
#endif
precision mediump float;
#include "surface.glsl"
uniform sampler2D texture;
uniform samplerCube Near, Far;
invariant varying vec3 normal;

void main()
{
    vec4 base = texture2D(texture, dFdx(normal.xy)) + textureCube(Near, normal) + textureCube(Far, normal);
    gl_FragColor = base * shade() + textureCube(Sky, normal);
}
