export const SKIN_VERTEX = `#version 300 es
uniform mat4 camera;
uniform highp sampler2D skin;
uniform mat3 view;
uniform vec4 placement;
uniform float ground;
uniform bool shadow;
in vec3 position, normal, tint;
in vec2 texel;
in vec4 joints, weights;
out vec3 place, facing, albedo;
out vec2 uv;

mat4 joint(float index) {
  ivec2 at = ivec2(int(index) % 256 * 4, int(index) / 256);
  return mat4(texelFetch(skin, at, 0), texelFetch(skin, at + ivec2(1, 0), 0),
              texelFetch(skin, at + ivec2(2, 0), 0), texelFetch(skin, at + ivec2(3, 0), 0));
}

void main() {
  mat4 blend = weights.x * joint(joints.x) + weights.y * joint(joints.y) +
               weights.z * joint(joints.z) + weights.w * joint(joints.w);
  place = (blend * vec4(position, 1)).xyz / dot(weights, vec4(1));
  facing = normal == vec3(0) ? normal : normalize(mat3(blend) * normal);
  albedo = tint;
  uv = placement.xy + placement.zw * texel;
  vec3 right = view[0], toward = cross(right, vec3(0, 1, 0));
  if (shadow) place -= (place.y - ground) * (vec3(0, 1, 0) + 0.25 * right + 0.4 * toward);
  gl_Position = camera * vec4(place, 1);
}`;

// The lights go round with the camera, so that no side of the character is ever in the dark.
export const SKIN_FRAGMENT = `#version 300 es
precision highp float;
uniform sampler2D picture;
uniform vec4 color;
uniform float cutoff;
uniform mat3 view;
uniform bool shadow;
in vec3 place, facing, albedo;
in vec2 uv;
out vec4 pixel;

void main() {
  vec3 facet = normalize(cross(dFdx(place), dFdy(place)));
  vec4 paint = color * vec4(albedo, 1) * texture(picture, uv);
  if (paint.a < cutoff) discard;
  vec3 n = facing == vec3(0) ? facet : normalize(facing);
  if (dot(n, facet) < -0.4) n = -n;
  vec3 seen = n * view;
  float key = smoothstep(-0.25, 1.0, dot(seen, normalize(vec3(0.45, 0.6, 0.65))));
  float rim = pow(1.0 - abs(seen.z), 3.0) * max(0.0, 0.4 - 0.6 * seen.x);
  vec3 light = mix(vec3(0.13, 0.12, 0.14), vec3(0.26, 0.29, 0.36), 0.5 + 0.5 * n.y) +
               key * vec3(0.72, 0.67, 0.6);
  vec3 lit = paint.rgb * light + rim * vec3(0.08, 0.11, 0.18);
  pixel = shadow ? vec4(0, 0, 0, 0.32) : vec4(pow(lit, vec3(1.0 / 2.2)), 1);
}`;

export const FLOOR_VERTEX = `#version 300 es
uniform mat4 camera;
uniform vec3 middle;
uniform float reach;
out vec2 corner, place;

void main() {
  corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
  place = middle.xz + corner * reach;
  gl_Position = camera * vec4(place.x, middle.y, place.y, 1);
}`;

export const FLOOR_FRAGMENT = `#version 300 es
precision highp float;
uniform float cell;
in vec2 corner, place;
out vec4 pixel;

void main() {
  vec2 cells = place / cell;
  vec2 gap = abs(fract(cells - 0.5) - 0.5) / fwidth(cells);
  float line = 1.0 - min(min(gap.x, gap.y), 1.0);
  float alpha = (0.1 + 0.13 * line) * (1.0 - smoothstep(0.1, 1.0, length(corner)));
  pixel = vec4(vec3(0.72, 0.8, 1) * alpha, alpha);
}`;
