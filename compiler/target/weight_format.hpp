// SPDX-License-Identifier: MIT
// How constant weights are stored and streamed.
#pragma once

namespace ane::target {

/// Palette8 is not offered to users: it stands in where channel scales cost too much.
enum class WeightFormat { Fp16, Int8, Palette4, Palette8 };

/// Of an index into the palette; 0 if there is none.
constexpr int index_bits(WeightFormat format) {
    return format == WeightFormat::Palette4 ? 4 : format == WeightFormat::Palette8 ? 8 : 0;
}

} // namespace ane::target
