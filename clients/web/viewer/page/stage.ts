// The scene around the character: camera, lights and floor.
import {
  type Box3,
  DirectionalLight,
  GridHelper,
  Group,
  HemisphereLight,
  Matrix4,
  Mesh,
  NeutralToneMapping,
  type Object3D,
  PerspectiveCamera,
  PlaneGeometry,
  Scene,
  ShadowMaterial,
  Sphere,
  Vector3,
  WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

import { blankSheet, byId, Pen } from "./shared.js";

const FLOOR_CELLS = 24;

function fadingGrid(): GridHelper {
  const grid = new GridHelper(2, FLOOR_CELLS, 0xb8ccff, 0xb8ccff);
  Object.assign(grid.material, { transparent: true, depthWrite: false, toneMapped: false });
  grid.material.onBeforeCompile = (shader) => {
    const open = "void main() {";
    shader.vertexShader = shader.vertexShader.replace(
      open,
      `varying vec2 at; ${open} at = position.xz;`,
    );
    shader.fragmentShader = shader.fragmentShader
      .replace(open, `varying vec2 at; ${open}`)
      .replace(/}\s*$/, "gl_FragColor.a = 0.22 * (1.0 - smoothstep(0.1, 1.0, length(at))); }");
  };
  return grid;
}

export class Stage {
  /** Holds what is on show. Dragging moves it. */
  readonly holder = new Group();
  readonly camera = new PerspectiveCamera(32);
  readonly sheet = byId("overlay", HTMLCanvasElement);
  readonly renderer = new WebGLRenderer({
    canvas: byId("scene", HTMLCanvasElement),
    antialias: true,
    alpha: true,
  });
  readonly #orbit = new OrbitControls(this.camera, this.sheet);
  readonly #scene = new Scene();
  readonly #floor = new Group();
  readonly #sun = new DirectionalLight(0xfff2e0, 1.9);

  constructor() {
    const shadows = new ShadowMaterial({ opacity: 0.35, depthWrite: false });
    const ground = new Mesh(new PlaneGeometry(2, 2).rotateX(-Math.PI / 2), shadows);
    ground.receiveShadow = this.#sun.castShadow = this.renderer.shadowMap.enabled = true;
    this.#sun.shadow.mapSize.setScalar(1024);
    this.#sun.shadow.radius = 3;
    this.renderer.toneMapping = NeutralToneMapping;
    const sky = new HemisphereLight(0xe4ebff, 0xa89ca4, 1.9);
    this.#floor.add(ground, fadingGrid());
    this.#scene.add(this.holder, this.#floor, sky, this.#sun, this.#sun.target);
    new ResizeObserver(() => this.#resize()).observe(this.sheet);
    this.#resize();
  }

  #resize(): void {
    const { clientWidth: width, clientHeight: height } = this.sheet;
    this.renderer.setPixelRatio(devicePixelRatio);
    this.renderer.setSize(width, height, false);
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
  }

  put(object: Object3D): void {
    this.holder.clear().add(object);
    this.centre();
  }

  centre(): void {
    this.holder.position.setScalar(0);
    this.holder.rotation.set(0, 0, 0);
  }

  /** Fits the camera, the floor and the light to something of any size. */
  frame(bounds: Box3, facesBack = false): void {
    const { center, radius: reach } = bounds.getBoundingSphere(new Sphere());
    const radius = reach > 0 ? reach : 1;
    const size = bounds.getSize(new Vector3());
    const yaw = (size.z > size.y ? 1.2 : 0.5) + (facesBack ? Math.PI : 0);
    const from = (polar: number, turn: number, radii: number): Vector3 =>
      new Vector3().setFromSphericalCoords(radii * radius, polar, yaw + turn).add(center);

    this.camera.position.copy(from(1.4, 0, 4.2 / Math.sqrt(Math.min(this.camera.aspect, 1))));
    Object.assign(this.camera, { near: radius / 20, far: radius * 200 });
    this.camera.updateProjectionMatrix();
    this.#orbit.target.copy(center);
    this.#orbit.update();

    const onGround = bounds.isEmpty() || Math.abs(bounds.min.y) < 0.15 * size.y;
    this.#floor.position.copy(center).setY(onGround ? 0 : bounds.min.y);
    this.#floor.scale.setScalar(3 * radius);
    this.#sun.position.copy(from(0.8, 0.5, 6));
    this.#sun.target.position.copy(center);
    const half = 2.5 * radius;
    const { shadow } = this.#sun;
    Object.assign(shadow.camera, { left: -half, right: half, bottom: -half, top: half });
    Object.assign(shadow.camera, { near: radius, far: 12 * radius });
    shadow.camera.updateProjectionMatrix();
  }

  /** Returns a clean sheet over the picture, for points relative to `origin`. */
  render(): (origin?: Vector3) => Pen {
    this.renderer.render(this.#scene, this.camera);
    const context = blankSheet(this.sheet);
    const pane = { left: 0, width: this.sheet.clientWidth, height: this.sheet.clientHeight };
    return (origin = new Vector3()) => {
      const matrix = new Matrix4().makeTranslation(origin);
      matrix.premultiply(this.camera.matrixWorldInverse).premultiply(this.camera.projectionMatrix);
      return new Pen(context, matrix.elements, pane);
    };
  }
}
