#include "clients/godot/stage/actor.h"

#include <stdlib.h>
#include <string.h>

void actor_describe(actor *self, const sinew_rig_info *info) {
    size_t bytes = info->output_count * sizeof *self->outputs;
    if (!self->outputs || info->output_count != self->output_count ||
        memcmp(self->outputs, info->outputs, bytes) != 0) {
        free(self->outputs);
        free(self->results);
        self->output_count = info->output_count;
        self->outputs = allocate(info->output_count, sizeof *self->outputs);
        self->results = allocate(info->output_count, sizeof *self->results);
        if (bytes > 0) memcpy(self->outputs, info->outputs, bytes);
        self->has_results = false;
        for (uint32_t i = 0; i < info->warning_count; i++)
            godot.print_warning(info->warnings[i], self->owner->type->name, "sinew", 0, false);
    }
    self->is_ready = true;
}

void actor_note_step(actor *self) {
    self->step.teleport = SINEW_JUMP_NONE;
    self->step.sets_pins = self->step.sets_detail = false;
}
