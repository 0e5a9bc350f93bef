// Draws the floor and the skinned character with WebGL 2.
import { fitCanvas } from "../../../web/overlay/elements.js";
import { FLOOR_FRAGMENT, FLOOR_VERTEX, SKIN_FRAGMENT, SKIN_VERTEX } from "./shaders.js";

/** @import { Character, Surface } from "./character.js" */
/** @import { Pane } from "../../../web/overlay/pen.js" */
/** @import { Matrix, Vector } from "../../../web/overlay/space.js" */
/** @typedef {{matrix: number[], axes: Vector[]}} Camera */
/** @typedef {{middle: Vector, reach: number, cell: number}} Floor */

// As in the vertex shader.
const MATRICES_PER_ROW = 256;

/**
 * @param {WebGL2RenderingContext} gl
 * @param {string[]} sources of the vertex and the fragment shader
 */
function linkProgram(gl, ...sources) {
  const program = gl.createProgram();
  [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, index) => {
    const shader = gl.createShader(kind);
    if (!shader) throw new Error("WebGL gave no shader");
    gl.shaderSource(shader, sources[index]);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  });
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    throw new Error(`a shader did not link: ${gl.getProgramInfoLog(program)}`);
  }
  return { program, uniform: (/** @type {string} */ name) => gl.getUniformLocation(program, name) };
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {WebGLProgram} program
 * @param {Surface} surface
 */
function uploadSurface(gl, program, { attributes, triangles, vertexCount }) {
  const arrays = gl.createVertexArray();
  gl.bindVertexArray(arrays);
  for (const [name, values] of Object.entries(attributes)) {
    const location = gl.getAttribLocation(program, name);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, values.length / vertexCount, gl.FLOAT, false, 0, 0);
  }
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, triangles, gl.STATIC_DRAW);
  return arrays;
}

/** @param {WebGL2RenderingContext} gl */
function whiteTexture(gl) {
  const texture = gl.createTexture();
  const white = new Uint8Array([255, 255, 255, 255]);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 1, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, white);
  return texture;
}

/**
 * White until the image is decoded, and for good if it cannot be.
 * @param {WebGL2RenderingContext} gl
 * @param {string} url
 * @param {() => void} loaded
 */
function imageTexture(gl, url, loaded) {
  const texture = whiteTexture(gl);
  const image = new Image();
  image.addEventListener("load", () => {
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, image);
    gl.generateMipmap(gl.TEXTURE_2D);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    loaded();
  });
  image.src = url;
  return texture;
}

export class Stage {
  /**
   * @param {WebGL2RenderingContext} gl with a stencil buffer
   * @param {Character | undefined} character
   * @param {() => void} changed
   */
  constructor(gl, character, changed) {
    this.gl = gl;
    this.floor = linkProgram(gl, FLOOR_VERTEX, FLOOR_FRAGMENT);
    this.skin = linkProgram(gl, SKIN_VERTEX, SKIN_FRAGMENT);
    this.matrices = gl.createTexture();
    const white = whiteTexture(gl);
    const pictures = character?.images.map((url) => imageTexture(gl, url, changed)) ?? [];
    this.parts = (character?.surfaces ?? []).map((surface) => ({
      surface,
      arrays: uploadSurface(gl, this.skin.program, surface),
      picture: surface.image === undefined ? white : pictures[surface.image],
    }));
  }

  clear() {
    const { gl } = this;
    fitCanvas(/** @type {HTMLCanvasElement} */ (gl.canvas));
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
  }

  /**
   * @param {Pane} pane
   * @param {Camera} camera
   * @param {Floor} floor
   * @param {Matrix[] | undefined} matrices of the character's joints, if it is shown
   */
  draw(pane, camera, floor, matrices) {
    const { gl } = this;
    const [left, width] = [pane.left, pane.width].map((size) => size * devicePixelRatio);
    gl.viewport(left, 0, width, gl.canvas.height);
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    this.#drawFloor(camera, floor);
    if (!matrices) return;

    const { program, uniform } = this.skin;
    gl.useProgram(program);
    gl.uniformMatrix4fv(uniform("camera"), false, camera.matrix);
    gl.uniformMatrix3fv(uniform("view"), false, camera.axes.flat());
    gl.uniform1f(uniform("ground"), floor.middle[1]);
    this.#uploadMatrices(matrices);

    // The stencil darkens each pixel once, however many triangles shade it.
    gl.enable(gl.STENCIL_TEST);
    gl.stencilFunc(gl.EQUAL, 0, 0xff);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.INCR);
    this.#drawParts(true);
    gl.disable(gl.STENCIL_TEST);
    gl.enable(gl.DEPTH_TEST);
    this.#drawParts(false);
  }

  /**
   * @param {Camera} camera
   * @param {Floor} floor
   */
  #drawFloor(camera, { middle, reach, cell }) {
    const { gl } = this;
    const { program, uniform } = this.floor;
    gl.useProgram(program);
    gl.bindVertexArray(null);
    gl.uniformMatrix4fv(uniform("camera"), false, camera.matrix);
    gl.uniform3fv(uniform("middle"), middle);
    gl.uniform1f(uniform("reach"), reach);
    gl.uniform1f(uniform("cell"), cell);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }

  /** @param {Matrix[]} matrices */
  #uploadMatrices(matrices) {
    const { gl } = this;
    const [width, rows] = [4 * MATRICES_PER_ROW, Math.ceil(matrices.length / MATRICES_PER_ROW)];
    const texels = new Float32Array(4 * width * rows);
    matrices.forEach((matrix, index) => texels.set(matrix, 16 * index));
    gl.activeTexture(gl.TEXTURE1);
    gl.bindTexture(gl.TEXTURE_2D, this.matrices);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, width, rows, 0, gl.RGBA, gl.FLOAT, texels);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.uniform1i(this.skin.uniform("skin"), 1);
    gl.activeTexture(gl.TEXTURE0);
  }

  /** @param {boolean} asShadow */
  #drawParts(asShadow) {
    const { gl } = this;
    const { uniform } = this.skin;
    gl.uniform1i(uniform("shadow"), Number(asShadow));
    for (const { surface, arrays, picture } of this.parts) {
      gl.bindVertexArray(arrays);
      gl.bindTexture(gl.TEXTURE_2D, picture);
      gl.uniform4fv(uniform("color"), surface.color);
      gl.uniform4fv(uniform("placement"), surface.placement);
      gl.uniform1f(uniform("cutoff"), surface.cutoff);
      gl.drawElements(gl.TRIANGLES, surface.triangles.length, gl.UNSIGNED_INT, 0);
    }
  }
}
