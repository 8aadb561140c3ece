// SPDX-License-Identifier: MIT
// Tasks overlap on the hardware, so one that uses L2 after another must wait for it.
//
// Each engine has a source side and a result side, and each side takes its tasks in order. An
// `after` bit holds one side until another has finished all earlier tasks. This reading of the bits
// is a guess: it is the strictest that Apple's programs obey.
#pragma once

#include "libane/mock/datapath/ledger.hpp"
#include "libane/mock/datapath/tile_buffers.hpp"

namespace ane::mock {

class L2Hazards {
public:
    /// Forgets all earlier tasks.
    void clear();
    /// Throws Fault if the task might overtake an earlier one's use of the same bytes.
    void check(const Task& task, const TileBuffers& buffers) const;
    void record(const Task& task, const TileBuffers& buffers);

private:
    /// Where a use of L2 happens: one side of one engine.
    enum Port : uint32_t { NeSource, NeResult, PeSource, PeResult, PortCount };
    /// For each port, it is done with every task whose index is below this.
    using Progress = std::array<uint32_t, PortCount>;

    /// A task's use of some bytes, which packs into a ledger's entry.
    struct Use {
        uint32_t task;
        Port port;

        uint32_t entry() const { return 1 + task * PortCount + port; }
        static Use of(uint32_t entry) {
            return {(entry - 1) / PortCount, static_cast<Port>((entry - 1) % PortCount)};
        }
    };

    static Port source_port(const Task& task) { return task.on_ne() ? NeSource : PeSource; }
    static Port result_port(const Task& task) { return task.on_ne() ? NeResult : PeResult; }

    void wait_for(Port port, Progress& progress) const;
    Progress progress_before(const Task& task, Port port) const;
    bool consumes(const Task& task, Use use) const;
    void check_dependent(const Task& task) const;
    void check_access(const Task& task, const Operand& operand, Extent buffer, Port port) const;

    Ledger<ANE_L2_ALIGNMENT> writers_, ne_readers_, pe_readers_;
    Progress issued_{};
    /// What each port is sure of by the end of its latest task.
    std::array<Progress, PortCount> known_{};
};

} // namespace ane::mock
