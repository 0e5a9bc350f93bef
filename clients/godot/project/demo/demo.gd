extends Node3D
## Moves the hand and the ball, and spawns a crowd. The physics is all in the scene's nodes.

const HERO := preload("res://demo/hero.tscn")
const CROWD := 24

var _time := 0.0

@onready var _hand: SinewPin3D = $Hand
@onready var _ball: SinewCollider3D = $Ball
@onready var _blow: SinewHit3D = $Blow


func _ready() -> void:
	_play($Spinner, "spin")
	for index in CROWD:
		var member: Node3D = HERO.instantiate()
		member.position = Vector3((index % 6 - 2.5) * 2.4, 0, -5 - 5 * floorf(index / 6.0))
		member.rotation.y = index
		add_child(member)
		_play(member, "run" if index % 2 else "walk")


func _process(delta: float) -> void:
	_time += delta
	_hand.position = Vector3(-0.1, 1.4 + 0.15 * sin(2 * _time), 0.1)
	_hand.enabled = fmod(_time, 5.0) < 3.5
	_hand.visible = _hand.enabled
	_ball.position = Vector3(0.9, 0.36 + 0.18 * sin(1.5 * _time), 0.05)


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if key.pressed and key.keycode == KEY_SPACE:
		_blow.hit()
	elif key.pressed and key.keycode == KEY_D:
		for path: String in ["Spinner/%Sinew", "Grabbed/%Sinew", "Pushed/%Sinew", "Draught"]:
			var drawn := get_node(path)
			drawn.set("debug_draw", not drawn.get("debug_draw"))


func _play(hero: Node, clip: String) -> void:
	var player: AnimationPlayer = hero.get_node("AnimationPlayer")
	player.get_animation(clip).loop_mode = Animation.LOOP_LINEAR
	player.play(clip)
