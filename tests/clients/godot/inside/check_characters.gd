extends "check.gd"
## Documents, set-up and whole characters.


func load_file(path: String) -> Node3D:
	var reader := GLTFDocument.new()
	var state := GLTFState.new()
	expect(reader.append_from_file(path, state) == OK, path)
	return add(reader.generate_scene(state, 60, false, false))


func skeleton_in(character: Node) -> Skeleton3D:
	return character.find_children("*", "Skeleton3D", true, false)[0]


func test_the_bones_match_a_bake() -> void:
	var live := load_file(given.source)
	var baked := load_file(given.baked)
	var modifier: SinewModifier3D = add(
		SinewModifier3D.new(), {document = load(given.physics)}, skeleton_in(live)
	)
	watch(skeleton_in(live))
	var worst := 0.0
	var widest := 0.0
	var reference := skeleton_in(baked)
	skeleton_in(live).modifier_callback_mode_process = (
		Skeleton3D.MODIFIER_CALLBACK_MODE_PROCESS_MANUAL
	)
	for frame in int(given.frames):
		for character: Node in [live, baked]:
			var player: AnimationPlayer = character.get_node("AnimationPlayer")
			player.speed_scale = 0
			player.play(given.clip)
			player.seek(frame / 60.0, true)
		# In a bake without preroll, no time passes before the first frame.
		skeleton_in(live).advance(1.0 / 60 if frame else 1e-30)
		await process_frame
		for bone in reference.get_bone_count():
			var wanted := reference.global_transform * reference.get_bone_global_pose(bone).origin
			worst = maxf(worst, shown(modifier)[bone].origin.distance_to(wanted))
			widest = maxf(
				widest, skeleton_in(live).get_bone_global_pose(bone).origin.distance_to(wanted)
			)
	print("worst %.7f m, physics %.3f m" % [worst, widest])
	expect(widest > 0.1 and worst < 0.0001)


func test_set_up_writes_a_document() -> void:
	var modifier: SinewModifier3D = add(
		SinewModifier3D.new(), {}, skeleton_in(load_file(given.source))
	)
	expect(modifier.set_up().size() > 0)
	await frames(3)
	expect(
		modifier.get_error() == "" and modifier.get_simulated_bones().size() > 0,
		modifier.get_error()
	)
	expect(ResourceSaver.save(modifier.document, given.output) == OK)


func test_groups_are_tuned_and_only_changes_are_saved() -> void:
	var tuned := rope()
	var plain := rope(Vector3(1, 0, 0))
	plain.document = tuned.document
	add(SinewWorld3D.new(), {wind_strength = 10})
	expect(tuned.get("groups/rope/drag") == 0.3 and tuned.get("rig/solver_substeps") > 0)
	await frames(100)
	tuned.set("groups/rope/drag", 0.31)
	await frames(2)
	expect(swing(tuned).distance_to(swing(plain)) < 0.01, "a change keeps the motion")
	tuned.set("groups/rope/drag", tuned.property_get_revert("groups/rope/drag"))
	tuned.set("groups/rope/wind_scale", 0.0)
	await frames(400)
	expect(swing(tuned).length() < 0.005 and swing(plain).x > 0.1)

	var packed := PackedScene.new()
	packed.pack(tuned)
	ResourceSaver.save(packed, "res://tuned.tscn")
	var text := FileAccess.get_file_as_string("res://tuned.tscn")
	expect(text.count("groups/") == 1 and "groups/rope/wind_scale = 0.0" in text, text)
	var again: SinewModifier3D = load("res://tuned.tscn").instantiate()
	expect(again.get("groups/rope/wind_scale") == 0.0 and again.get("groups/rope/drag") == 0.3)
	again.free()


func test_a_slider_scales_a_curve() -> void:
	var ropes := []
	for scales: Variant in [[0.2, 0.4], [0.1, 0.2], 0.2]:
		ropes.append(rope(Vector3.ZERO, {groups = {rope = {wind_scale = scales}}}))
	add(SinewWorld3D.new(), {wind_strength = 30})
	expect(ropes[0].get("groups/rope/wind_scale") == 0.4)
	ropes[0].set("groups/rope/wind_scale", 0.2)
	await frames(30)
	expect(end_of(ropes[0]).distance_to(end_of(ropes[1])) < 1e-5)
	expect(end_of(ropes[0]).distance_to(end_of(ropes[2])) > 0.002)


func test_names_that_godot_respelled_are_found() -> void:
	var modifier := rope(
		Vector3.ZERO, {chains = [{start = "rig:3"}], tails = {"rig:6": [0, -0.1, 0]}}, "rig_"
	)
	await frames(2)
	expect(modifier.get_simulated_bones() == PackedInt32Array([3, 4, 5, 6]), modifier.get_error())


func test_a_collider_takes_the_mesh_of_a_node() -> void:
	var modifier := hero()
	var physics := {
		chains = [{start = "dyn_scarf_1"}], colliders = [{shape = "mesh", node = "Body"}]
	}
	modifier.document = document(physics)
	await frames(2)
	expect(
		modifier.get_error() == "" and modifier.get_simulated_bones().size() > 0,
		modifier.get_error()
	)
	physics.colliders[0].node = "Nobody"
	modifier.document = document(physics)
	await frames(2)
	expect("colliders[0].node" in modifier.get_error(), modifier.get_error())


class Swayer:
	extends SkeletonModifier3D
	var time := 0.0

	func _process_modification_with_delta(delta: float) -> void:
		time += delta
		get_skeleton().set_bone_pose_position(0, Vector3(0.2 * sin(5 * time), 0, 0))


func test_a_modifier_before_it_is_felt() -> void:
	var first := rope(Vector3(0, 0, 0))
	var second := rope(Vector3(0, 0, 1))
	for each: Node in [first, second]:
		each.get_parent().move_child(add(Swayer.new(), {}, each.get_parent()), 0)
	await frames(40)
	expect(swing(first).length() > 0.02 and swing(first).distance_to(swing(second)) < 1e-5)
	# With shared colliders all step at once, and the second feels the sway a frame late.
	add(
		SinewCollider3D.new(),
		{shape = SphereShape3D.new(), moving = true, position = Vector3(9, 0, 0)}
	)
	await frames(400)
	var before := swing(first)
	await frames(1)
	expect(
		before.length() > 0.02 and before.distance_to(swing(second)) < 0.002,
		[before, swing(second)]
	)


func test_clocks_pauses_and_threads() -> void:
	add(SinewWorld3D.new(), {wind_strength = 10, wind_turbulence = 0, threads = 2})
	var ropes := [0, 1, 2, 3].map(func(z: int) -> Node: return rope(Vector3(0, 0, z)))
	ropes[1].get_parent().modifier_callback_mode_process = (
		Skeleton3D.MODIFIER_CALLBACK_MODE_PROCESS_PHYSICS
	)
	ropes[2].get_parent().modifier_callback_mode_process = (
		Skeleton3D.MODIFIER_CALLBACK_MODE_PROCESS_MANUAL
	)
	ropes[3].get_parent().process_mode = Node.PROCESS_MODE_DISABLED
	for frame in 10:
		ropes[2].get_parent().advance(1.0 / 60)
		await process_frame
	var wanted := swing(ropes[0])
	expect(
		wanted.x > 0.03 and wanted.distance_to(swing(ropes[1])) < 1e-5, [wanted, swing(ropes[1])]
	)
	expect(wanted.distance_to(swing(ropes[2])) < 1e-5, swing(ropes[2]))
	ropes[3].get_parent().process_mode = Node.PROCESS_MODE_INHERIT
	await frames(10)
	expect(wanted.distance_to(swing(ropes[3])) < 1e-5, swing(ropes[3]))


func test_a_daemon_that_dies_is_outlived() -> void:
	var flags := ["--listen", given.address, "--log-level", "error"]
	var air: SinewWorld3D = add(SinewWorld3D.new(), {address = given.address, wind_strength = 10})
	var hanging := rope()
	await frames(3)
	expect("cannot connect" in air.get_error() and swing(hanging).length() < 1e-5, air.get_error())
	for life in 2:
		var daemon := OS.create_process(given.sinewd, flags)
		while swing(hanging).x < 0.2:
			await process_frame
		expect(air.get_error() == "", air.get_error())
		OS.kill(daemon)
		while air.get_error() == "":
			await process_frame
		await frames(2)
		expect(swing(hanging).length() < 1e-5, "it shows the animation")


## The other client's rig has Z up, as Blender's has.
func test_it_follows_another_clients_rig() -> void:
	add(SinewWorld3D.new(), {address = given.address})
	var follower := rope()
	follower.follow_rig = "Armature"
	await frames(2)
	while end_of(follower).distance_to(str_to_var(given.end)) > 0.002:
		await process_frame
	expect(follower.get_error() == "", follower.get_error())


func test_the_demo_is_drawn() -> void:
	add(load("res://demo/demo.tscn").instantiate())
	RenderingServer.render_loop_enabled = false
	for shot in 3:
		await frames(55)
		if shot == 1:
			Input.parse_input_event(
				made(InputEventKey.new(), {keycode = KEY_SPACE, pressed = true})
			)
		if shot == 2:
			Input.parse_input_event(made(InputEventKey.new(), {keycode = KEY_D, pressed = true}))
		await frames(6)
		RenderingServer.force_draw()
		var image := root.get_texture().get_image()
		image.save_png("%s/demo-%d.png" % [given.folder, shot])
		var colors := {}
		for x in image.get_width():
			colors[image.get_pixel(x, int(0.6 * image.get_height()))] = true
		expect(colors.size() > 50, colors.size())
	for node in scene.find_children("*", "", true, false):
		expect(not node.has_method("get_error") or node.get_error() == "", node)
