// SPDX-License-Identifier: MIT
// The engine's window, its interrupt and its clock. What the registers do is the model's.
#include "qemu/osdep.h"

#include "ane.h"
#include "hw/core/cpu.h"
#include "hw/irq.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/seqlock.h"
#include "softmmu/timers-state.h"
#include "sysemu/cpu-timers.h"
#include "trace.h"

enum { WINDOW_BYTES = 0x24000, RETRY_NS = 1000000, EXIT_SOC_DIED = 3 };

void ane_soc_dies(const char* reason) {
    error_report("the SoC would have reset or hung: %s", reason);
    exit(EXIT_SOC_DIED);
}

/// Under -icount, time is instructions executed plus a bias.
void ane_charge_access(const AneState* s) {
    if (!icount_enabled() || !current_cpu)
        return;
    seqlock_write_lock(&timers_state.vm_clock_seqlock, &timers_state.vm_clock_lock);
    qatomic_set_i64(&timers_state.qemu_icount_bias, timers_state.qemu_icount_bias + s->access_ns);
    seqlock_write_unlock(&timers_state.vm_clock_seqlock, &timers_state.vm_clock_lock);
    // The CPU has been given instructions up to the next timer, which is now nearer.
    cpu_exit(current_cpu);
}

static bool is_due(AneMishap* mishap) {
    return mishap->period && ++mishap->chances % mishap->period == 0;
}

static void update_lines(AneState* s) {
    const bool interrupting = ane_model_interrupt(s->model);
    bool levels[ANE_IRQ_COUNT] = {};

    if (interrupting != s->interrupting) {
        trace_ane_interrupt(ane_now(), interrupting);
        s->lost.active = interrupting && is_due(&s->lost);
        if (s->lost.active)
            trace_ane_interrupt_lost(ane_now());
    }
    s->interrupting = interrupting;
    s->spurious.active &= s->accessible;

    levels[s->interrupt_on_dart_line ? ANE_IRQ_DART : ANE_IRQ_ENGINE] =
        (interrupting && !s->lost.active) || s->spurious.active;
    for (int i = 0; i < ANE_DMA_UNITS; i++)
        levels[ANE_IRQ_DART] |= ane_dart_has_error(&s->darts[i]);
    for (int i = 0; i < ANE_IRQ_COUNT; i++)
        qemu_set_irq(s->irqs[i], levels[i]);
}

static void schedule_step(AneState* s, int64_t from) {
    const AneNext next = ane_model_next(s->model);
    const uint32_t durations[] = {
        [ANE_NEXT_START] = s->start_ns, [ANE_NEXT_TASK] = s->task_ns, [ANE_NEXT_RETRY] = RETRY_NS};

    // A job that went on could end first, and give a spurious interrupt a cause.
    if (next == ANE_NEXT_NOTHING || s->spurious.active) {
        timer_del(s->timer);
    } else if (!timer_pending(s->timer)) {
        s->step_time = from + durations[next];
        timer_mod(s->timer, s->step_time);
    }
}

void ane_update(AneState* s) {
    update_lines(s);
    schedule_step(s, ane_now());
}

static void take_step(void* opaque) {
    AneState* s = opaque;
    // On the host's clock, catching up would hold QEMU's lock for the whole of a job.
    const int64_t now = icount_enabled() ? s->step_time : ane_now();
    ane_model_allow_stale_l2(s->model, s->stale_l2);
    const AneStep step = ane_model_step(s->model, now);

    if (step.job_started)
        trace_ane_job_start(now, step.queue, step.slot);
    if (step.job_ended)
        trace_ane_job_end(now, step.queue, step.slot);
    if (step.hung)
        trace_ane_hang(now, ane_model_error());
    if (ane_model_next(s->model) == ANE_NEXT_TASK && !ane_model_interrupt(s->model) &&
        is_due(&s->spurious)) {
        trace_ane_interrupt_spurious(now);
        s->spurious.active = true;
    }
    update_lines(s);
    schedule_step(s, now);
}

static AneModel* access_model(AneState* s) {
    if (!s->accessible)
        ane_soc_dies("the engine was accessed with its power off");
    ane_charge_access(s);
    return s->model;
}

static uint64_t engine_read(void* opaque, hwaddr offset, unsigned size) {
    AneState* s = opaque;
    uint32_t value = 0;

    if (!ane_model_read(access_model(s), offset, &value))
        ane_soc_dies(ane_model_error());
    trace_ane_read(ane_now(), offset, value);
    s->spurious.active = false;
    ane_update(s);
    return value;
}

static void engine_write(void* opaque, hwaddr offset, uint64_t value, unsigned size) {
    if (!ane_model_write(access_model(opaque), offset, value))
        ane_soc_dies(ane_model_error());
    trace_ane_write(ane_now(), offset, value);
    ane_update(opaque);
}

static void ane_realize(DeviceState* dev, Error** errp) {
    static const MemoryRegionOps ops = ANE_WORD_OPS(engine_read, engine_write);
    AneState* s = ANE(dev);

    s->soc = ane_find_soc(s->soc_name ? s->soc_name : "t8103");
    if (!s->soc) {
        error_setg(errp, "soc must be t8103 or t6000");
        return;
    }
    if (!ane_apply_switches(s, errp))
        return;
    s->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, take_step, s);

    memory_region_init_io(&s->engine_mmio, OBJECT(s), &ops, s, "ane-engine", WINDOW_BYTES);
    sysbus_init_mmio(SYS_BUS_DEVICE(s), &s->engine_mmio);
    ane_pmgr_init(s);
    for (int i = 0; i < ANE_DMA_UNITS; i++)
        ane_dart_init(s, &s->darts[i]);
    for (int i = 0; i < ANE_IRQ_COUNT; i++)
        sysbus_init_irq(SYS_BUS_DEVICE(s), &s->irqs[i]);
}

/// These can change while the guest runs.
static void ane_init(Object* object) {
    AneState* s = ANE(object);

    ane_add_switches(s);
    s->task_ns = 1000;
    object_property_add_uint32_ptr(object, "task-ns", &s->task_ns, OBJ_PROP_FLAG_READWRITE);
    object_property_add_uint32_ptr(object, "stale-l2", &s->stale_l2, OBJ_PROP_FLAG_READWRITE);
    object_property_add_uint32_ptr(object, "lose-interrupt-every", &s->lost.period,
                                   OBJ_PROP_FLAG_READWRITE);
    object_property_add_uint32_ptr(object, "spurious-interrupt-every", &s->spurious.period,
                                   OBJ_PROP_FLAG_READWRITE);
    memset(s->stray_offsets, 0xff, sizeof(s->stray_offsets));
    object_property_add_uint32_ptr(object, "stray-read-offset", &s->stray_offsets[ANE_DMA_READS],
                                   OBJ_PROP_FLAG_READWRITE);
    object_property_add_uint32_ptr(object, "stray-write-offset", &s->stray_offsets[ANE_DMA_WRITES],
                                   OBJ_PROP_FLAG_READWRITE);
}

static Property ane_properties[] = {
    DEFINE_PROP_STRING("soc", AneState, soc_name),
    DEFINE_PROP_UINT32("start-ns", AneState, start_ns, 1000),
    DEFINE_PROP_UINT32("access-ns", AneState, access_ns, 250),
    DEFINE_PROP_BOOL("one-dart", AneState, one_dart, false),
    DEFINE_PROP_END_OF_LIST(),
};

static void ane_class_init(ObjectClass* object_class, void* data) {
    DEVICE_CLASS(object_class)->realize = ane_realize;
    device_class_set_props(DEVICE_CLASS(object_class), ane_properties);
}

static const TypeInfo ane_types[] = {{
    .name = TYPE_ANE,
    .parent = TYPE_SYS_BUS_DEVICE,
    .instance_size = sizeof(AneState),
    .instance_init = ane_init,
    .class_init = ane_class_init,
}};
DEFINE_TYPES(ane_types)
