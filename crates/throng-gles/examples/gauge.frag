// Shades one bar of the gauge. `Theme` is set for the material, and `Brightness` is a property of each object.
precision mediump float;
uniform vec3 Theme;
uniform float Brightness;
varying vec2 vCenteredUv;

void main()
{
    gl_FragColor = vec4(Theme * Brightness * (1.0 - 0.5 * vCenteredUv.x * vCenteredUv.x), 1.0);
}
