#include "clients/godot/nodes/fixture.h"

#include "clients/godot/nodes/overlay.h"

#include <math.h>

void fixture_touch(fixture *self) {
    self->has_changed = true;
    if (self->stage) self->stage->is_scenery_stale = true;
}

static void draw(fixture *self) {
    bool is_drawn = self->enabled && (self->debug_draw || godot.is_editor);
    if (self->stage)
        overlay_show_shape(&self->base, &self->overlay, is_drawn ? &self->shape : NULL,
                           self->color);
}

void fixture_changed(void *instance, const property *which) {
    fixture *self = instance;
    if (which && which->type == TYPE(OBJECT))
        node_watch(&self->base, &self->watched, &self->shape, "_reread_shape");
    fixture_touch(self);
    draw(self);
}

void fixture_notify(void *instance, int32_t what) {
    fixture *self = instance;
    if (what == NOTIFICATION_ENTER_WORLD) {
        self->stage = stage_enter(&self->base);
        self->prop.owner = &self->base;
        list_add(&self->stage->props, &self->prop);
        CALL(of_object(self->base.object), "set_notify_transform", of_bool(true));
        fixture_changed(self, NULL);
    } else if (what == NOTIFICATION_EXIT_WORLD) {
        fixture_touch(self);
        list_remove(&self->stage->props, &self->prop);
        stage_leave(self->stage);
        self->stage = NULL;
    } else if (what == NOTIFICATION_TRANSFORM_CHANGED) {
        fixture_touch(self);
    }
}

void fixture_release(void *self) { value_keep(&((fixture *)self)->watched, NULL); }

bool fixture_check_frame(fixture *self, affine frame) {
    float volume = determinant(frame.linear);
    bool is_sound = isfinite(volume + square(position_of(frame))) && volume != 0;
    if (!is_sound) node_report(&self->base, "its transform is flat, or not finite");
    return is_sound;
}

// A round shape under an uneven scale takes the largest of its radii.
bool fixture_describe_solid(const variant *shape, affine frame, json_object *into) {
    const mat3 axes = frame.linear;
    const vec3 scale = {norm(axes.x), norm(axes.y), norm(axes.z)};
    float radius = (float)as_number(get(shape, "radius"));
    if (is_a(shape, "SphereShape3D")) {
        put_text(into, "shape", "sphere");
        put_vector(into, "center", position_of(frame));
        put_number(into, "radius", radius * fmaxf(scale.x, fmaxf(scale.y, scale.z)));
    } else if (is_a(shape, "CapsuleShape3D")) {
        float half = (float)as_number(get(shape, "height")) / 2 - radius;
        put_text(into, "shape", "capsule");
        put_vector(into, "a", moved(frame, (vec3){0, -half, 0}));
        put_vector(into, "b", moved(frame, (vec3){0, half, 0}));
        put_number(into, "radius", radius * fmaxf(scale.x, scale.z));
    } else if (is_a(shape, "BoxShape3D")) {
        put_text(into, "shape", "box");
        put_vector(into, "center", position_of(frame));
        put_vector(into, "half_extents",
                   times(each_times(as_vector(get(shape, "size")), scale), 0.5f));
        json_object_object_add(into, "rotation", json_of_floats(transform_of(frame).rotation, 4));
    } else {
        return false;
    }
    return true;
}
