extends SceneTree
## Runs the functions of a script whose names start with test_, or the one that is asked for, each
## in a scene of its own. The tests' arguments come as KEY=VALUE after `--`.

const HERO := preload("res://demo/hero.tscn")
const LINKS := 5

var given := {}
var scene: Node3D
var _failures := 0


func _initialize() -> void:
	for word in OS.get_cmdline_user_args():
		given[word.get_slice("=", 0)] = word.substr(word.find("=") + 1)
	await process_frame
	scene = Node3D.new()
	root.add_child(scene)
	await call(given.test)
	scene.free()
	print("ENDED")
	quit(1 if _failures else 0)


func expect(holds: bool, what: Variant = "") -> void:
	if not holds:
		_failures += 1
		print("FAILED at line %d: %s" % [get_stack()[1].line, what])


func frames(count: int) -> void:
	for frame in count:
		await process_frame


func add(node: Node, properties := {}, parent: Node = scene) -> Node:
	for key: String in properties:
		node.set(key, properties[key])
	parent.add_child(node)
	return node


func made(resource: Resource, properties: Dictionary) -> Resource:
	for key: String in properties:
		resource.set(key, properties[key])
	return resource


func document(data: Dictionary) -> JSON:
	return made(JSON.new(), {data = data.merged({version = 1})})


## A hook, and five links of 10 cm that hang from it. The last bone only marks the end.
func rope(at := Vector3.ZERO, extra := {}, prefix := "link") -> SinewModifier3D:
	var skeleton := Skeleton3D.new()
	skeleton.position = at
	for index in LINKS + 2:
		skeleton.add_bone("hook" if index == 0 else prefix + str(index))
		skeleton.set_bone_parent(index, index - 1)
		skeleton.set_bone_rest(
			index, Transform3D(Basis(), Vector3(0, -0.1 if index > 1 else 0.0, 0))
		)
	skeleton.reset_bone_poses()
	var physics := {
		groups = {rope = {stiffness = 0, drag = 0.3}},
		chains = [{start = "link1", end = "link5", group = "rope"}],
	}
	var modifier := add(
		SinewModifier3D.new(), {document = document(physics.merged(extra, true))}, skeleton
	)
	watch(skeleton)
	scene.add_child(skeleton)
	return modifier


## Godot shows the modified pose only during this signal.
func watch(skeleton: Skeleton3D) -> void:
	skeleton.skeleton_updated.connect(
		func() -> void:
			var shown: Array[Transform3D] = []
			for bone in skeleton.get_bone_count():
				shown.append(skeleton.global_transform * skeleton.get_bone_global_pose(bone))
			skeleton.set_meta("shown", shown)
	)


func shown(modifier: Node) -> Array[Transform3D]:
	return modifier.get_parent().get_meta("shown")


func end_of(modifier: Node) -> Vector3:
	return shown(modifier)[-1].origin


## How far the rope's end is from hanging straight down.
func swing(modifier: Node) -> Vector3:
	return end_of(modifier) - shown(modifier)[0].origin + Vector3(0, 0.1 * LINKS, 0)


func hero(at := Vector3.ZERO) -> SinewModifier3D:
	var modifier: SinewModifier3D = add(HERO.instantiate(), {position = at}).get_node("%Sinew")
	watch(modifier.get_parent())
	return modifier
