// SPDX-License-Identifier: MIT
#include "tests/qemu/device/model.h"

#include "libane/mock/task_manager.hpp"

#include <utility>

namespace {

using namespace ane::mock;

thread_local std::string latest_error;

template <typename Action>
bool succeeds(Action action) {
    try {
        action();
        return true;
    } catch (const std::exception& error) {
        latest_error = error.what();
        return false;
    }
}

Switches parse(const AneSwitches& given) {
    Switches switches;
    for (const auto& [name, value] : {std::pair{"interrupt", given.interrupt},
                                      {"second_slot", given.second_slot},
                                      {"busy_doorbell", given.busy_doorbell},
                                      {"arbitration", given.arbitration},
                                      {"events", given.events},
                                      {"idle_bit", given.idle_bit},
                                      {"read_after_fault", given.read_after_fault},
                                      {"power_cycle", given.power_cycle},
                                      {"memory", given.memory}})
        if (value)
            set_switch(switches, name, value);
    return switches;
}

class DartBus final : public Bus {
public:
    DartBus(AneDma* dma, void* host, AneDmaUnit reader) : dma_(dma), host_(host), reader_(reader) {}

    void read(uint32_t address, std::span<std::byte> into) override {
        transfer(reader_, address, into.data(), into.size());
    }
    void write(uint32_t address, std::span<const std::byte> from) override {
        transfer(ANE_DMA_WRITES, address, const_cast<std::byte*>(from.data()), from.size());
    }

private:
    void transfer(AneDmaUnit unit, uint32_t address, void* data, size_t bytes) {
        if (!dma_(host_, unit, address, data, bytes))
            throw TranslationFault("DART fault");
    }

    AneDma* dma_;
    void* host_;
    AneDmaUnit reader_;
};

} // namespace

struct AneModel {
    AneModel(const Switches& switches, AneDma* dma, void* host)
        : descriptors(dma, host, ANE_DMA_DESCRIPTORS), tensors(dma, host, ANE_DMA_READS),
          task_manager(datapath, descriptors, tensors, switches) {
        task_manager.set_power(Power::Off);
    }

    /// One thread, because DMA needs QEMU's lock.
    Datapath datapath{1};
    DartBus descriptors;
    DartBus tensors;
    TaskManager task_manager;
};

AneModel* ane_model_new(const AneSwitches* switches, AneDma* dma, void* host) {
    AneModel* model = nullptr;
    succeeds([&] { model = new AneModel(parse(*switches), dma, host); });
    return model;
}

void ane_model_free(AneModel* model) {
    delete model;
}

bool ane_model_read(AneModel* model, uint32_t offset, uint32_t* value) {
    return succeeds([&] { *value = model->task_manager.read(offset); });
}

bool ane_model_write(AneModel* model, uint32_t offset, uint32_t value) {
    return succeeds([&] { model->task_manager.write(offset, value); });
}

const char* ane_model_error() {
    return latest_error.c_str();
}

void ane_model_set_power(AneModel* model, AnePower power) {
    constexpr std::array states = {Power::On, Power::OffButParent, Power::Off};
    model->task_manager.set_power(states[power]);
}

void ane_model_allow_stale_l2(AneModel* model, bool allowed) {
    model->datapath.allow_stale_l2(allowed);
}

AneNext ane_model_next(const AneModel* model) {
    const TaskManager& manager = model->task_manager;
    if (!manager.has_work())
        return ANE_NEXT_NOTHING;
    if (manager.is_stalled())
        return ANE_NEXT_RETRY;
    return manager.is_running() ? ANE_NEXT_TASK : ANE_NEXT_START;
}

AneStep ane_model_step(AneModel* model, uint64_t now_ns) {
    const Step step = model->task_manager.step(now_ns);
    latest_error = model->task_manager.diagnosis();
    return {.job_started = step.kind == Step::Kind::JobStarted,
            .job_ended = step.kind == Step::Kind::JobEnded,
            .hung = step.kind == Step::Kind::Hung,
            .queue = step.queue,
            .slot = step.slot};
}

bool ane_model_interrupt(const AneModel* model) {
    return model->task_manager.interrupt();
}
