// SPDX-License-Identifier: MIT
// How constant weights are stored and streamed.
#pragma once

namespace ane::target {

enum class WeightFormat { Fp16, Int8, Palette4 };

} // namespace ane::target
