extends SceneTree
## Times whole frames of Godot with ten reference characters, under each modifier in turn.

const CHARACTERS := 10
const CHAINS := 40
const CHAIN_BONES := 8
const ROUNDS := 11
const FRAMES := 60
## As in bench/reference.c: two ends and a radius. A sphere's ends are the same.
const COLLIDERS := [
	[Vector3(0, 1.6, 0), Vector3(0, 1.6, 0), 0.1],
	[Vector3(0.07, 1.32, 0.06), Vector3(0.07, 1.32, 0.06), 0.07],
	[Vector3(-0.07, 1.32, 0.06), Vector3(-0.07, 1.32, 0.06), 0.07],
	[Vector3(0, 0.98, 0), Vector3(0, 0.98, 0), 0.14],
	[Vector3(0, 1.05, 0), Vector3(0, 1.42, 0), 0.11],
	[Vector3(-0.2, 1.43, 0), Vector3(0.2, 1.43, 0), 0.05],
	[Vector3(0.2, 1.43, 0), Vector3(0.3, 1.15, 0), 0.045],
	[Vector3(-0.2, 1.43, 0), Vector3(-0.3, 1.15, 0), 0.045],
	[Vector3(0.09, 0.92, 0), Vector3(0.1, 0.5, 0), 0.08],
	[Vector3(-0.09, 0.92, 0), Vector3(-0.1, 0.5, 0), 0.08],
	[Vector3(0.1, 0.5, 0), Vector3(0.1, 0.08, 0), 0.055],
	[Vector3(-0.1, 0.5, 0), Vector3(-0.1, 0.08, 0), 0.055],
]

var _vrm := {
	motion = "vrm", vrm = {stiffness = 1, drag = 0.4, gravity_power = 0.3, hit_radius = 0.02}
}


## It poses while nodes are processed, as an AnimationPlayer does. A pose that is set before that
## makes Godot run the modifiers twice in the frame.
class Cast:
	extends Node3D
	var time := 0.0

	func _process(delta: float) -> void:
		time += delta
		var share := smoothstep(0, 1, time)
		var yaw := deg_to_rad(40) * share * sin(PI * time)
		for skeleton: Skeleton3D in get_children():
			skeleton.set_bone_pose_position(0, Vector3.RIGHT * 0.25 * share * sin(1.6 * PI * time))
			skeleton.set_bone_pose_rotation(0, Quaternion(Vector3.UP, yaw))


## Each chain has a last bone that only marks its end.
func _skeleton() -> Skeleton3D:
	var skeleton := Skeleton3D.new()
	skeleton.add_bone("root")
	for chain in CHAINS:
		var outward := Vector3.RIGHT.rotated(Vector3.UP, (chain % 20 + 0.5) * PI / 10)
		var anchor := (
			0.125 * outward + 1.62 * Vector3.UP if chain < 20 else 0.17 * outward + Vector3.UP
		)
		for depth in CHAIN_BONES + 1:
			var bone := skeleton.add_bone("c%d_%d" % [chain, depth])
			var stride := 0.06 * (0.2 * outward + Vector3.DOWN).normalized()
			skeleton.set_bone_parent(bone, bone - 1 if depth else 0)
			skeleton.set_bone_rest(bone, Transform3D(Basis(), stride if depth else anchor))
	skeleton.reset_bone_poses()
	return skeleton


func _add_springs(skeleton: Skeleton3D) -> void:
	var springs := SpringBoneSimulator3D.new()
	skeleton.add_child(springs)
	for each: Array in COLLIDERS:
		var axis: Vector3 = each[1] - each[0]
		var collider: SpringBoneCollision3D = SpringBoneCollisionSphere3D.new()
		if axis:
			collider.free()
			collider = SpringBoneCollisionCapsule3D.new()
			collider.set("height", axis.length() + 2 * each[2])
		springs.add_child(collider)
		collider.set("radius", each[2])
		collider.bone_name = "root"
		collider.position_offset = (each[0] + each[1]) / 2
		if axis:
			collider.rotation_offset = Quaternion(Vector3.UP, axis.normalized())
	springs.setting_count = CHAINS
	for chain in CHAINS:
		springs.set_root_bone_name(chain, "c%d_0" % chain)
		springs.set_end_bone_name(chain, "c%d_%d" % [chain, CHAIN_BONES])
		springs.set_radius(chain, _vrm.vrm.hit_radius)
		springs.set_stiffness(chain, _vrm.vrm.stiffness)
		springs.set_drag(chain, _vrm.vrm.drag)
		springs.set_gravity(chain, _vrm.vrm.gravity_power)


func _add_sinew(skeleton: Skeleton3D, settings: Dictionary, detail := 1.0) -> void:
	var physics := {version = 1, chains = [], colliders = []}
	for chain in CHAINS:
		var ends := {start = "c%d_0" % chain, end = "c%d_%d" % [chain, CHAIN_BONES - 1]}
		physics.chains.append(ends.merged(settings))
	for each: Array in COLLIDERS:
		var a := [each[0].x, each[0].y, each[0].z]
		var b := [each[1].x, each[1].y, each[1].z]
		var solid := {shape = "sphere", center = a} if a == b else {shape = "capsule", a = a, b = b}
		physics.colliders.append(solid.merged({bone = "root", radius = each[2]}))
	var modifier := SinewModifier3D.new()
	modifier.document = JSON.new()
	modifier.document.data = physics
	modifier.detail = detail
	skeleton.add_child(modifier)


func _cast(equip: Callable) -> Node3D:
	var cast := Cast.new()
	root.add_child(cast)
	cast.process_mode = Node.PROCESS_MODE_DISABLED
	for character in CHARACTERS:
		var skeleton := _skeleton()
		cast.add_child(skeleton)
		equip.call(skeleton)
	return cast


func _cpu_microseconds() -> float:
	OS.delay_usec(1)  # Linux brings the figure up to date when a thread sleeps.
	var nanoseconds := FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ).get_line()
	return nanoseconds.get_slice(" ", 0).to_float() / 1000


## Gives microseconds a character and frame.
func _play(cast: Node3D) -> float:
	cast.process_mode = Node.PROCESS_MODE_INHERIT
	var started := _cpu_microseconds()
	for frame in FRAMES:
		await process_frame
	cast.process_mode = Node.PROCESS_MODE_DISABLED
	return (_cpu_microseconds() - started) / (FRAMES * CHARACTERS)


## How far the end of a chain is from its animated place: the sign that a contender does its work.
func _swing(cast: Node3D) -> float:
	var skeleton: Skeleton3D = cast.get_child(0)
	var tip := skeleton.get_bone_count() - 1
	var swings := [0.0]
	skeleton.skeleton_updated.connect(
		func() -> void:
			var animated := (
				skeleton.get_bone_global_pose(0) * skeleton.get_bone_global_rest(tip).origin
			)
			swings.append(animated.distance_to(skeleton.get_bone_global_pose(tip).origin))
	)
	await _play(cast)
	return swings.max()


func _initialize() -> void:
	await process_frame
	var casts := {
		"No modifier": _cast(func(_bare: Skeleton3D) -> void: pass),
		"A modifier that does nothing":
		_cast(func(bare: Skeleton3D) -> void: bare.add_child(SkeletonModifier3D.new())),
		"SpringBoneSimulator3D": _cast(_add_springs),
		"Sinew, `vrm` motion": _cast(_add_sinew.bind(_vrm)),
		"Sinew, default frame": _cast(_add_sinew.bind({radius = 1.0 / 3})),
		"Sinew, `detail` 0": _cast(_add_sinew.bind({radius = 1.0 / 3}, 0.0)),
	}
	var times := {}
	for turn in ROUNDS + 1:
		for title: String in casts:
			var time := await _play(casts[title])
			if turn > 0:
				times.get_or_add(title, []).append(time)
	print("| µs a character and frame | Best | Median | Widest swing |\n|---|--:|--:|--:|")
	for title: String in casts:
		times[title].sort()
		var swing := await _swing(casts[title])
		print(
			(
				"| %s | %.0f | %.0f | %.0f cm |"
				% [title, times[title][0], times[title][ROUNDS >> 1], 100 * swing]
			)
		)
	quit()
