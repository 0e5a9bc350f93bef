@tool
extends Node3D
## In the editor: presses the inspector's button, and undoes that.


func expect(holds: bool, what: String) -> void:
	if not holds:
		print("FAILED: ", what)


func pause() -> void:
	for frame in 20:
		await get_tree().process_frame


func _ready() -> void:
	await pause()
	var modifier: SinewModifier3D = $Skeleton3D/Sinew
	var inspector := EditorInterface.get_inspector()
	EditorInterface.edit_node(modifier)
	await pause()
	expect("Set Up" in modifier.get_error(), "a hint")
	for button: Button in inspector.find_children("*", "Button", true, false):
		if button.text == "Set Up":
			button.pressed.emit()
	await pause()
	expect(modifier.get_simulated_bones().size() > 0 and modifier.get_error() == "", "a rig")
	var rows := inspector.find_children("*", "EditorProperty", true, false)
	var names := rows.map(func(row: EditorProperty) -> String: return row.get_edited_property())
	expect("groups/skirt/stiffness" in names, "a row for a group")
	var manager := EditorInterface.get_editor_undo_redo()
	manager.get_history_undo_redo(manager.get_object_history_id(modifier)).undo()
	await pause()
	expect(modifier.document == null and modifier.get_simulated_bones().is_empty(), "undone")
	print("ENDED")
	get_tree().quit()
