attribute vec4 p;uniform mat4 kzWorldMatrix;void main(){gl_Position=kzWorldMatrix*p;}
