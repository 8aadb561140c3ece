// SPDX-License-Identifier: MIT
// Drives the task manager by its registers alone, with the offsets written out.
#pragma once

#include "libane/mock/task_manager.hpp"
#include "tests/kernel/sample_tasks.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

namespace register_rig {

using namespace ane::mock;
using namespace sample;

constexpr uint32_t enable = 0x2000c, status = 0x20054, acknowledge = 0x2006c;
constexpr uint32_t source = 0x100;

class Memory final : public Bus {
public:
    void read(uint32_t address, std::span<std::byte> into) override {
        std::ranges::copy(at(address, into.size()), into.begin());
    }
    void write(uint32_t address, std::span<const std::byte> from) override {
        std::ranges::copy(from, at(address, from.size()).begin());
    }
    std::span<std::byte> at(uint32_t address, size_t count) {
        if (address + count > bytes_.size())
            throw Fault("unmapped");
        if (address == refused)
            throw TranslationFault("refused");
        return std::span(bytes_).subspan(address, count);
    }

    /// An access that starts here stalls the engine.
    std::optional<uint32_t> refused;

private:
    std::vector<std::byte> bytes_ = std::vector<std::byte>(0x10000);
};

struct Rig {
    explicit Rig(const Switches& switches = {}) : tm(datapath, memory, switches) {
        std::ranges::fill(memory.at(source, row_bytes), std::byte{0x3c});
        set_up();
    }

    void set_up() {
        tm.write(enable, 0x3000);
        tm.write(0x20068, 0x4000000);
        tm.write(0x20070, 6);
    }

    static uint32_t image(uint32_t network_id) { return network_id * 0x1000; }
    static uint32_t result(uint32_t network_id) { return image(network_id) + 0xf00; }

    /// Each network ID, from 1, has its own place for descriptors and for a result.
    void load(uint32_t queue, uint32_t slot, uint32_t network_id) {
        const uint32_t base = 0x21020 + 0x148 * queue + 0x8c * slot;
        tm.write(0x21000 + 0x148 * queue, 1);
        tm.write(base, image(network_id));
        tm.write(base + 4 * source_bar, source);
        tm.write(base + 4 * result_bar, result(network_id));
        tm.write(base + 0x80, network_id << 8 | 1);
    }

    void ring(uint32_t queue, uint32_t network_id, TaskStream stream = chain({copy_task()})) {
        patch(stream, ANE_HEADER_NETWORK_ID_REG, ane_header_network_id_set, network_id);
        memory.write(image(network_id), stream.bytes);
        tm.write(0x20000, image(network_id));
        tm.write(0x20004, (stream.first_task_bytes / 4 - 1) << 16 | stream.task_count);
        tm.write(0x20008, queue << 8);
    }

    void run(const TaskStream& stream = chain({copy_task()})) {
        load(4, 0, 1);
        ring(4, 1, stream);
        settle();
    }

    void settle() {
        while (tm.has_work())
            tm.step(1000000);
    }

    std::vector<uint32_t> drain(uint32_t fifo) {
        const uint32_t base = 0x20014 + 0x14 * fifo;
        std::vector<uint32_t> events(tm.read(base));
        for (uint32_t& event : events) {
            event = tm.read(base + 4);
            for (const uint32_t word : {8, 12, 16})
                tm.read(base + word);
        }
        return events;
    }

    bool copied(uint32_t network_id) {
        return std::ranges::equal(memory.at(source, row_bytes),
                                  memory.at(result(network_id), row_bytes));
    }

    void assert_hung(const char* reason) {
        unit::assert_contains(tm.diagnosis(), reason);
        assert_int_equal(tm.read(status), 0);
        assert_true(drain(0).empty());
        assert_false(tm.has_work());
    }

    Memory memory;
    Datapath datapath{1};
    TaskManager tm;
};

using Events = std::vector<uint32_t>;

} // namespace register_rig
