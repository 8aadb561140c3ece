// SPDX-License-Identifier: MIT
// Runs the validator as the program ioctl does.
#pragma once

#include "compiler/target/task_stream.hpp"
#include "kernel/userspace/ane_core.hpp"

#include <cstring>

struct Validation {
    explicit Validation(const ane::target::TaskStream& stream) {
        const drm_ane_program_create args = {.size = static_cast<uint32_t>(stream.bytes.size()),
                                             .first_task_size = stream.first_task_bytes,
                                             .task_count = stream.task_count};
        error = ane_check_program_create(&args, &why);
        if (error)
            return;
        image.resize(ane_program_image_bytes(&args) / sizeof(uint32_t));
        std::memcpy(image.data(), stream.bytes.data(), stream.bytes.size());
        ane_task task;
        error = ane_program_validate(&program, image.data(), &args, &task, &why);
    }

    int error = 0;
    ane_refusal why = {};
    ane_program program = {};
    std::vector<uint32_t> image;
};
