// SPDX-License-Identifier: MIT
// A validated chain of tasks, in memory that neither the user nor the engine can write.
#pragma once

#include "kernel/userspace/ane_core.hpp"
#include "libane/transport/mock/account.hpp"
#include "libane/transport/mock/address_space.hpp"

namespace ane::transport {

class Program {
public:
    /// Throws Refusal.
    Program(AddressSpace& space, const Account& account, const drm_ane_program_create& args);

    const ane_program& facts() const { return facts_; }
    uint32_t address() const { return mapping_.address(); }

private:
    Account::Charge charge_;
    ane_program facts_ = {};
    std::vector<uint32_t> image_;
    AddressSpace::Mapping mapping_;
};

} // namespace ane::transport
