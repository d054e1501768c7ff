#version 300 es
out lowp vec4 color;
void main() { color = vec4(1); }
