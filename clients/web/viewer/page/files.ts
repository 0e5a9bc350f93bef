// The files that the page is given, by a drop or by its server.
import { LoadingManager, type WebGLRenderer } from "three";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin } from "@pixiv/three-vrm-animation";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import { type GLTF, GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

/** What `./dev view` offers the page. */
export interface Session {
  daemon: string;
  /** The URL that the files are under. */
  folder: string;
  files: string[];
}

export interface Asset {
  gltf: GLTF;
  /** Its own file, and then the buffers and textures that it used. */
  files: File[];
  /** The textures that it lacks. */
  missing: string[];
}

export const isAsset = ({ name }: File): boolean => /\.(glb|gltf|vrm|vrma)$/i.test(name);
export const isDocument = ({ name }: File): boolean => /(?<!\.schema)\.json$/i.test(name);
export const stemOf = ({ name }: File): string => name.replace(/\.[^.]*$/, "");

async function fetchOk(url: string): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function fetchSession(): Promise<Session> {
  return (await (await fetchOk("session")).json()) as Session;
}

export function fetchFiles({ folder, files }: Session): Promise<File[]> {
  const fetchOne = async (name: string): Promise<File> =>
    new File([await (await fetchOk(folder + encodeURIComponent(name))).blob()], name);
  return Promise.all(files.map(fetchOne));
}

/** Dropped files come without their folders. */
function findFile(uri: string, files: File[]): File | undefined {
  const wanted = decodeURIComponent(uri).replace(/^\.\//, "");
  return [wanted, wanted.split(/[/\\]/).pop()]
    .map((name) => files.find((file) => file.name === name))
    .find(Boolean);
}

/** It reads only `beside`: a file's word is not enough to reach the network. */
export async function loadAsset(
  file: File,
  beside: File[],
  renderer: WebGLRenderer,
): Promise<Asset> {
  const urls = new Map<File, string>();
  const missing: string[] = [];
  const manager = new LoadingManager().setURLModifier((uri) => {
    if (/^(data|blob):/.test(uri)) return uri;
    const found = findFile(uri, beside);
    if (!found) missing.push(uri);
    else if (!urls.has(found)) urls.set(found, URL.createObjectURL(found));
    return (found && urls.get(found)) ?? "blob:missing";
  });
  const draco = new DRACOLoader().setDecoderPath("./");
  const basis = new KTX2Loader().setTranscoderPath("./").detectSupport(renderer);
  const loader = new GLTFLoader(manager)
    .setMeshoptDecoder(MeshoptDecoder)
    .setDRACOLoader(draco)
    .setKTX2Loader(basis)
    .register((parser) => new VRMLoaderPlugin(parser))
    .register((parser) => new VRMAnimationLoaderPlugin(parser));
  try {
    const gltf = await loader.parseAsync(await file.arrayBuffer(), "");
    if (gltf.scenes.length === 0) throw new Error("it has no scene");
    return { gltf, files: [file, ...urls.keys()], missing };
  } catch (error) {
    const cause =
      missing.length > 0 ? `drop it with ${missing.join(", ")}` : (error as Error).message;
    throw new Error(`${file.name} cannot be read: ${cause}`, { cause: error });
  } finally {
    for (const url of urls.values()) URL.revokeObjectURL(url);
    draco.dispose();
    basis.dispose();
  }
}
