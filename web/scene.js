// The lumen in WebGL, seen as an X-ray detector would see it: without perspective, and head up.
import * as THREE from "three";
import { OrbitControls } from "three/examples/jsm/controls/OrbitControls.js";

import { positionOf } from "./anatomy.js";
import { FFR_SCALE, SHEAR_SCALE, colourOf } from "./colours.js";
import { NO_POINT, points, readWall, result } from "./data.js";

/** @import {Position} from "./types.js" */

/** @typedef {{lao: number, cranial: number}} Angles In degrees; RAO and caudal are negative. */

const DEGREE = Math.PI / 180;
const MARGIN_PX = 40; // for labels

export class Scene {
  /**
   * @param {HTMLCanvasElement} canvas It has its WebGL context already.
   * @param {() => void} changed Called when the user moves the view.
   */
  constructor(canvas, changed) {
    this.renderer = new THREE.WebGLRenderer({ canvas, alpha: true });
    this.wall = readWall();
    this.size = new THREE.Vector2(1, 1);
    /** @type {number[]} */
    this.shown = [];

    const whole = new THREE.BufferGeometry();
    whole.setAttribute("position", new THREE.BufferAttribute(this.wall.positions, 3));
    whole.setIndex(new THREE.BufferAttribute(this.wall.triangles, 1));
    whole.computeVertexNormals();
    whole.computeBoundingSphere();
    this.reach = 4 * whole.boundingSphere.radius;
    this.colours = new THREE.BufferAttribute(new Uint8Array(this.wall.positions.length), 3, true);
    const geometry = () =>
      Object.assign(new THREE.BufferGeometry(), {
        attributes: { ...whole.attributes, color: this.colours },
        boundingSphere: whole.boundingSphere,
      });
    const solid = {
      vertexColors: THREE.VertexColors,
      specular: 0x141414,
      shininess: 24,
      side: THREE.DoubleSide,
    };
    const veil = {
      color: 0xa0a0a0,
      transparent: true,
      opacity: result.has_aorta ? 0.35 : 0.8,
      depthWrite: false,
    };
    this.vessels = new THREE.Mesh(geometry(), new THREE.MeshPhongMaterial(solid));
    this.others = new THREE.Mesh(geometry(), new THREE.MeshLambertMaterial(veil));

    this.camera = new THREE.OrthographicCamera(-1, 1, 1, -1, 0, 2 * this.reach);
    this.camera.up.set(0, 0, 1);
    const lamp = new THREE.DirectionalLight(0xffffff, 0.55);
    lamp.position.set(-0.3, 0.45, 1);
    this.camera.add(lamp, lamp.target);
    this.world = new THREE.Scene().add(
      this.camera,
      this.vessels,
      this.others,
      new THREE.AmbientLight(0xffffff, 0.55),
    );

    // A plain wheel goes on scrolling the page.
    canvas.addEventListener(
      "wheel",
      (event) => event.ctrlKey || event.metaKey || event.stopImmediatePropagation(),
    );
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.screenSpacePanning = true;
    this.controls.zoomSpeed = 2;
    this.controls.addEventListener("change", changed);
  }

  /** @param {boolean} byShear Otherwise by FFR. */
  paint(byShear) {
    const colours = /** @type {Uint8Array} */ (this.colours.array);
    const byPoint = Array.from(points.ffr, (ffr) => colourOf(FFR_SCALE, ffr));
    const none = colourOf(FFR_SCALE, NaN);
    this.wall.points.forEach((point, v) => {
      const colour = byShear ? colourOf(SHEAR_SCALE, this.wall.shear[v]) : (byPoint[point] ?? none);
      for (let channel = 0; channel < 3; channel++) {
        colours[3 * v + channel] = colour[channel];
      }
    });
    this.colours.needsUpdate = true;
  }

  /**
   * Shows the wall around these points, and as a veil all that belongs to no vessel.
   * @param {number[]} shown
   */
  show(shown) {
    const { triangles, points: owners } = this.wall;
    const isShown = new Uint8Array(NO_POINT);
    shown.forEach((point) => (isShown[point] = 1));
    const lists = [this.vessels, this.others].map((mesh) => ({ mesh, kept: triangles.slice(), count: 0 }));
    for (let t = 0; t < triangles.length; t += 3) {
      const point = Math.min(owners[triangles[t]], owners[triangles[t + 1]], owners[triangles[t + 2]]);
      if (point === NO_POINT || isShown[point]) {
        const list = lists[Number(point === NO_POINT)];
        for (let corner = 0; corner < 3; corner++) {
          list.kept[list.count++] = triangles[t + corner];
        }
      }
    }
    for (const { mesh, kept, count } of lists) {
      const geometry = /** @type {THREE.BufferGeometry} */ (mesh.geometry);
      geometry.dispose();
      geometry.setIndex(new THREE.BufferAttribute(kept.subarray(0, count), 1));
      mesh.visible = count > 0;
    }
    this.shown = shown;
  }

  /**
   * The camera's units are pixels, so its zoom is in pixels per mm.
   * @param {number} width
   * @param {number} height
   * @param {number} sharpness The buffer's pixels to each of those.
   */
  resize(width, height, sharpness) {
    this.size.set(width, height);
    this.renderer.setDrawingBufferSize(width, height, sharpness);
    Object.assign(this.camera, { left: -width / 2, right: width / 2, top: height / 2, bottom: -height / 2 });
  }

  /**
   * Turns to these angles, and fits what is shown into the view.
   * @param {Angles} angles
   */
  look({ lao, cranial }) {
    const [turn, tilt] = [lao * DEGREE, cranial * DEGREE];
    const toward = new THREE.Vector3(Math.sin(turn), -Math.cos(turn), 0).multiplyScalar(Math.cos(tilt));
    toward.z = Math.sin(tilt);
    const frame = new THREE.Matrix4().lookAt(toward, new THREE.Vector3(), this.camera.up);
    const inverse = frame.clone().transpose();
    const box = new THREE.Box3()
      .setFromPoints(this.shown.map((point) => new THREE.Vector3(...positionOf(point)).applyMatrix4(inverse)))
      .expandByScalar(Math.max(...points.diameter) / 2);
    const span = box.getSize(new THREE.Vector3());
    const room = this.size.clone().subScalar(Math.min(2 * MARGIN_PX, this.size.x / 5));
    box.getCenter(this.controls.target).applyMatrix4(frame);
    this.camera.position.copy(this.controls.target).addScaledVector(toward, this.reach);
    this.camera.zoom = Math.min(room.x / span.x, room.y / span.y);
    this.camera.updateProjectionMatrix();
    this.controls.update();
  }

  /** @returns {Angles} */
  angles() {
    const toward = this.camera.position.clone().sub(this.controls.target).normalize();
    return { lao: Math.atan2(toward.x, -toward.y) / DEGREE, cranial: Math.asin(toward.z) / DEGREE };
  }

  render() {
    this.renderer.render(this.world, this.camera);
  }

  /**
   * In pixels from the top left, as of the last render.
   * @param {Position} position
   */
  project(position) {
    const { x, y } = new THREE.Vector3(...position).project(this.camera);
    return [((1 + x) * this.size.x) / 2, ((1 - y) * this.size.y) / 2];
  }

  /**
   * The centerline point, and the shear stress, of the wall under a pixel.
   * @param {number} x
   * @param {number} y
   */
  pick(x, y) {
    const face = this.ray(x, y).intersectObject(this.vessels)[0]?.face;
    const vertex = face ? [face.a, face.b, face.c].find((v) => this.wall.points[v] !== NO_POINT) : undefined;
    return vertex === undefined
      ? undefined
      : { point: this.wall.points[vertex], shear: this.wall.shear[vertex] };
  }

  /**
   * The place on the wall there, be it on a loose piece. A vessel counts before the aorta in front of it.
   * @param {number} x
   * @param {number} y
   * @returns {Position | undefined}
   */
  place(x, y) {
    const [hit] = [this.vessels, this.others].flatMap((mesh) => this.ray(x, y).intersectObject(mesh));
    return hit && [hit.point.x, hit.point.y, hit.point.z];
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  ray(x, y) {
    const ray = new THREE.Raycaster();
    ray.setFromCamera({ x: (2 * x) / this.size.x - 1, y: 1 - (2 * y) / this.size.y }, this.camera);
    return ray;
  }
}
