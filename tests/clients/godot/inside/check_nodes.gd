extends "check.gd"
## Each node, with the embedded solver. Given an address, the same in a daemon.


func world(properties := {}) -> SinewWorld3D:
	var node: SinewWorld3D = add(SinewWorld3D.new(), properties)
	if "address" in given:
		node.address = given.address
		node.longest_wait = 30000
	return node


## Waits until a daemon has made their rigs.
func started(modifiers: Array) -> void:
	for modifier: SinewModifier3D in modifiers:
		while modifier.get_simulated_bones().is_empty():
			await process_frame


func test_a_pin_holds_and_lets_go() -> void:
	world()
	var held := rope()
	var target := Vector3(0.3, -0.2, 0.1)
	var pin: SinewPin3D = add(
		SinewPin3D.new(), {position = target, modifier = held.get_path(), bone = "link5"}
	)
	await started([held])
	await frames(120)
	expect(end_of(held).distance_to(target) < 0.005, end_of(held))
	pin.free()
	await frames(400)
	expect(swing(held).length() < 0.005, swing(held))


func test_every_shape_carries_a_rope() -> void:
	world()
	var a := Vector3(-1, 0, -1)
	var b := Vector3(1, 0, -1)
	var c := Vector3(0, 0, 1)
	var slab := PackedVector3Array([a, b, c, a + Vector3.DOWN, b + Vector3.DOWN, c + Vector3.DOWN])
	# Each with the height of its top.
	var shapes := [
		[made(SphereShape3D.new(), {radius = 4}), 4],
		[made(CapsuleShape3D.new(), {height = 10, radius = 4}), 5],
		[made(CylinderShape3D.new(), {height = 2, radius = 1}), 1],
		[made(BoxShape3D.new(), {size = Vector3(2, 1, 2)}), 0.5],
		[made(ConcavePolygonShape3D.new(), {data = PackedVector3Array([a, b, c])}), 0],
		[made(ConvexPolygonShape3D.new(), {points = slab}), 0],
		[made(HeightMapShape3D.new(), {map_width = 4, map_depth = 4}), 0],
		[made(WorldBoundaryShape3D.new(), {plane = Plane(Vector3.UP, 2)}), 2],
	]
	var ropes := []
	for index in shapes.size():
		var top := Vector3(20 * index, -20 * index, 0)
		add(
			SinewCollider3D.new(),
			{shape = shapes[index][0], position = top + Vector3.DOWN * shapes[index][1]}
		)
		ropes.append(rope(top + Vector3(0, 0.6, 0)))
	await started(ropes)
	for frame in 150:
		for each: Node in ropes:
			each.get_parent().position += Vector3(0.001, -0.002, 0)
		await process_frame
	for index in shapes.size():
		var height := end_of(ropes[index]).y + 20 * index
		expect(absf(height) < 0.05, "%s: %f" % [shapes[index][0], height])


func test_a_collider_follows_its_shape_and_its_node() -> void:
	world()
	var hanging := rope()
	var ball: SphereShape3D = made(SphereShape3D.new(), {radius = 0.05})
	var node: SinewCollider3D = add(
		SinewCollider3D.new(), {shape = ball, position = Vector3(0.15, -0.4, 0)}
	)
	await started([hanging])
	await frames(30)
	expect(swing(hanging).length() < 0.001)
	ball.radius = 0.2
	await frames(120)
	expect(swing(hanging).x < -0.03, swing(hanging))
	node.position.z = 5
	await frames(400)
	expect(swing(hanging).length() < 0.005, swing(hanging))


func test_a_moving_collider_does_not_pass_through() -> void:
	world()
	var hanging := rope()
	var bat: SinewCollider3D = add(
		SinewCollider3D.new(),
		{
			shape = made(BoxShape3D.new(), {size = Vector3(0.02, 0.4, 1)}),
			moving = true,
			position = Vector3(-0.15, -0.45, 0)
		}
	)
	await started([hanging])
	await frames(10)
	bat.position.x = 0.15
	await frames(3)
	expect(swing(hanging).x > 0.1, swing(hanging))


func test_characters_touch_only_when_they_share() -> void:
	world()
	var hanging := rope()
	var ball := {
		colliders = [{shape = "sphere", bone = "hook", radius = 0.2, center = [0, -1.4, 0]}]
	}
	var other := rope(Vector3(0.15, 1, 0), ball)
	await started([hanging, other])
	await frames(60)
	expect(swing(hanging).length() < 0.001)
	other.share_colliders = true
	await frames(120)
	expect(swing(hanging).x < -0.03, swing(hanging))


func test_a_zone_pushes_what_is_in_it_and_wind_all() -> void:
	var air := world()
	var inside := rope()
	var outside := rope(Vector3(5, 0, 0))
	var zone := made(SphereShape3D.new(), {radius = 2})
	add(SinewForce3D.new(), {shape = zone, strength = 9.81, falloff = 0})
	await started([inside, outside])
	await frames(400)
	# As strong as gravity, so the rope stands at 45 degrees.
	expect(end_of(inside).distance_to(0.5 * Vector3(0, -1, -1).normalized()) < 0.01, end_of(inside))
	expect(swing(outside).length() < 0.001)
	air.wind_strength = 6
	await frames(120)
	expect(swing(outside).x > 0.05, swing(outside))


func test_a_hit_is_local_and_a_kick_goes_by_name() -> void:
	world()
	var near := rope()
	var far := rope(Vector3(1, 0, 0))
	var blow: SinewHit3D = add(SinewHit3D.new(), {position = Vector3(0, -0.5, 0), radius = 0.3})
	await started([near, far])
	await frames(5)
	blow.hit()
	await frames(4)
	expect(swing(near).z < -0.03, swing(near))
	expect(swing(far).length() < 0.001)
	far.kick(Vector3(2, 0, 0), ["rope"])
	await frames(4)
	expect(swing(far).x > 0.03, swing(far))


func test_a_marked_teleport_does_not_whip() -> void:
	world()
	var marked := rope()
	var unmarked := rope(Vector3(0, 0, 1))
	await started([marked, unmarked])
	await frames(5)
	marked.get_parent().position.x += 0.4
	unmarked.get_parent().position.x += 0.4
	marked.teleport()
	await frames(2)
	expect(swing(marked).length() < 0.001, swing(marked))
	expect(swing(unmarked).length() > 0.05, swing(unmarked))


func test_detail_follows_the_camera() -> void:
	world({wind_strength = 10})
	add(Camera3D.new())
	var ropes := [5, 25, 50, -5].map(
		func(distance: int) -> Node: return rope(Vector3(0, 0, -distance))
	)
	await started(ropes)
	await frames(90)
	var details := ropes.map(func(each: SinewModifier3D) -> float: return each.get_current_detail())
	expect(details == [1.0, 0.5, 0.0, 0.0], details)
	expect(swing(ropes[0]).x > 0.1 and swing(ropes[1]).x > 0.1)
	expect(swing(ropes[2]).length() < 1e-5 and swing(ropes[3]).length() < 1e-5)
	ropes[3].unseen_detail = 1
	ropes[0].get_parent().hide()
	await frames(90)
	expect(swing(ropes[3]).x > 0.1 and ropes[0].get_current_detail() == 0)
	# One that comes back from afar starts on its pose, and fades in.
	ropes[2].get_parent().position.z = -49.5
	ropes[2].no_detail_distance = 0
	await frames(2)
	expect(swing(ropes[2]).length() < 0.01, swing(ropes[2]))
	await frames(60)
	expect(swing(ropes[2]).x > 0.1, swing(ropes[2]))


func test_debug_drawing_shows_the_simulated_bones() -> void:
	world({wind_strength = 10, wind_turbulence = 0})
	var drawn := rope(Vector3(3, 0, 0))
	drawn.debug_draw = true
	await started([drawn])
	await frames(300)
	var lines: MeshInstance3D = drawn.get_child(0, true)
	var points := Array(lines.mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX])
	var end := lines.to_local(end_of(drawn))
	expect(points.any(func(at: Vector3) -> bool: return at.distance_to(end) < 0.002))
	drawn.debug_draw = false
	await frames(2)
	expect(not lines.visible)


func test_faults_are_named_and_spare_the_others() -> void:
	world({wind_strength = 10})
	var healthy := rope()
	var misspelt := rope(Vector3(1, 0, 0), {chains = [{start = "lnk1"}]})
	var broken := rope(Vector3(2, 0, 0))
	var pin: SinewPin3D = add(SinewPin3D.new(), {modifier = healthy.get_path(), bone = "hook"})
	var stray: SinewPin3D = add(SinewPin3D.new(), {modifier = ^"../Nobody"})
	var empty: SinewCollider3D = add(SinewCollider3D.new(), {shape = ConcavePolygonShape3D.new()})
	await started([healthy, broken])
	broken.get_parent().set_bone_pose_position(0, Vector3(NAN, 0, 0))
	await frames(60)
	expect("lnk1" in misspelt.get_error() and "link1" in misspelt.get_error(), misspelt.get_error())
	expect("finite" in broken.get_error(), broken.get_error())
	expect("'hook' is in no chain" in pin.get_error(), pin.get_error())
	expect("Nobody" in stray.get_error(), stray.get_error())
	expect("no triangles" in empty.get_error(), empty.get_error())
	expect(healthy.get_error() == "" and swing(healthy).x > 0.1)
	healthy.get_parent().free()
	misspelt.document.data = {version = 1, chains = [{start = "link1"}]}
	misspelt.document.emit_changed()
	await started([misspelt])
	expect(misspelt.get_error() == "")
