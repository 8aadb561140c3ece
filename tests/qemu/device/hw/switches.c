// SPDX-License-Identifier: MIT
// The model's switches as properties, which can change while the engine has no power.
#include "qemu/osdep.h"

#include "ane.h"
#include "qapi/error.h"
#include "qapi/visitor.h"

bool ane_apply_switches(AneState* s, Error** errp) {
    AneSwitches switches = s->switches;
    // To the model, this interrupt is like any other level.
    const bool on_dart_line = g_strcmp0(switches.interrupt, "dart-line") == 0;

    if (on_dart_line)
        switches.interrupt = NULL;
    if (!switches.power_cycle)
        switches.power_cycle = (char*)s->soc->power_cycle;
    AneModel* model = ane_model_new(&switches, ane_dart_dma, s);
    if (!model) {
        error_setg(errp, "%s", ane_model_error());
        return false;
    }
    ane_model_free(s->model);
    s->model = model;
    s->interrupt_on_dart_line = on_dart_line;
    return true;
}

/// An empty value is the default.
static void set_switch(Object* object, Visitor* visitor, const char* name, void* field,
                       Error** errp) {
    AneState* s = ANE(object);
    char** setting = field;
    g_autofree char* value = NULL;

    if (s->accessible) {
        error_setg(errp, "%s cannot change while the engine has power", name);
        return;
    }
    if (!visit_type_str(visitor, name, &value, errp))
        return;

    g_autofree char* old = *setting;
    *setting = *value ? g_steal_pointer(&value) : NULL;
    if (s->model && !ane_apply_switches(s, errp)) {
        g_free(*setting);
        *setting = g_steal_pointer(&old);
    }
}

void ane_add_switches(AneState* s) {
    const struct {
        const char* name;
        char** setting;
    } switches[] = {
        {"interrupt", &s->switches.interrupt},
        {"second-slot", &s->switches.second_slot},
        {"busy-doorbell", &s->switches.busy_doorbell},
        {"arbitration", &s->switches.arbitration},
        {"events", &s->switches.events},
        {"idle-bit", &s->switches.idle_bit},
        {"read-after-fault", &s->switches.read_after_fault},
        {"power-cycle", &s->switches.power_cycle},
        {"memory", &s->switches.memory},
    };

    for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
        object_property_add(OBJECT(s), switches[i].name, "str", NULL, set_switch, NULL,
                            switches[i].setting);
}
