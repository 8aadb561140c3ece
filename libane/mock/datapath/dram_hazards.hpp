// SPDX-License-Identifier: MIT
// Tasks overlap on the hardware, so one that reads DRAM which its job wrote must say so.
#pragma once

#include "libane/mock/datapath/ledger.hpp"

namespace ane::mock {

class DramHazards {
public:
    /// Forgets all earlier tasks.
    void clear();
    /// Throws Fault if the task might read before an earlier one has written.
    void check(const Task& task);
    void record(const Task& task);

private:
    struct Write {
        bool happened = false;
        bool published = false; ///< The writer has the two switch flags.
        bool awaited = false;   ///< A tile source has read from it, and declared that.
    };

    void check_source(const Task& task, const Operand& source);
    void check_stream(const Task& task, size_t core) const;

    Ledger<ANE_DMA_ALIGNMENT> writers_; ///< The task's index plus one.
    std::vector<Write> writes_;         ///< By task.
};

} // namespace ane::mock
