// SPDX-License-Identifier: MIT
#include "libane/transport/mock/program.hpp"

#include "libane/transport/drm/validation.hpp"

namespace ane::transport {

Program::Program(AddressSpace& space, const Account& account, const drm_ane_program_create& args)
    : charge_(account.charge(ANE_PROGRAM_BYTES, image_bytes(args))),
      image_(validated_image(args, facts_)),
      mapping_(space, std::as_writable_bytes(std::span(image_)), AddressSpace::Access::Read) {}

} // namespace ane::transport
