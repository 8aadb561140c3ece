// SPDX-License-Identifier: MIT
// The job that clears the engine between clients, in the driver's own address space.
#pragma once

#include "kernel/userspace/ane_core.hpp"
#include "libane/transport/mock/address_space.hpp"

namespace ane::transport {

class Scrub {
public:
    Scrub();

    ane_job& job() { return job_; }
    mock::Bus& space() { return space_; }

private:
    AddressSpace space_;
    ane_program facts_ = {};
    std::vector<uint32_t> image_;
    std::vector<std::byte> zeros_;
    AddressSpace::Mapping image_mapping_, zeros_mapping_;
    ane_job job_ = {};
};

} // namespace ane::transport
