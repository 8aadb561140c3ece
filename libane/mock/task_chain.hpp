// SPDX-License-Identifier: MIT
// Fetches a job's descriptors over the bus and feeds them to the datapath.
#pragma once

#include "libane/mock/datapath/datapath.hpp"

namespace ane::mock {

/// What the doorbell latches.
struct ChainStart {
    uint32_t address = 0;
    uint32_t first_task_words = 0;
    uint32_t task_count = 0;
};

/// Throws Fault.
ane_header fetch_header(Bus& bus, uint32_t address);

class TaskChain {
public:
    explicit TaskChain(const ChainStart& start)
        : address_(start.address), words_(start.first_task_words), task_count_(start.task_count) {}

    /// Loads the next task into the datapath's registers. Returns its header, with the network ID
    /// that it runs under. Throws Fault, after which the call may be repeated.
    ane_header load_task(Datapath& datapath, const Bars& bars, Bus& bus);
    void finish_task(const ane_header& header);

    uint32_t tasks_done() const { return tasks_done_; }
    uint32_t tasks_left() const { return task_count_ - tasks_done_; }

private:
    void follow_link(const Bars& bars);

    uint32_t address_;
    uint32_t words_;
    uint32_t task_count_;
    uint32_t tasks_done_ = 0;
    ane_header previous_ = {};
};

} // namespace ane::mock
