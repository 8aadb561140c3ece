// SPDX-License-Identifier: MIT
#pragma once

#include "libane/compiler/request.hpp"

#include <ane/compiler.h>

namespace ane::api {

/// Covers all that a program's bytes depend on: the model, its data files, the settings and this
/// library's build. Throws InputError or SystemError if any of them cannot be read.
Digest cache_key(const Request& request, const ane_compile_options& options);

} // namespace ane::api
