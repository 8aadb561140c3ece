// SPDX-License-Identifier: MIT
// Checks of one field, whose messages name it.
#pragma once

#include "libane/mock/datapath/require.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

namespace ane::mock {

struct Field {
    const char* path;
    uint32_t value;
    int index = -1; ///< In an array.

    std::string name() const { return index < 0 ? path : fmt::format("{}[{}]", path, index); }
};

/// A field of `task`, and an element of one.
#define FIELD(path) (Field{#path, task.path})
#define ELEMENT(path, i) (Field{#path, task.path[i], static_cast<int>(i)})

inline void one_of(Field field, std::initializer_list<uint32_t> known) {
    if (std::ranges::find(known, field.value) == known.end())
        refuse("{} is {}, which has no known meaning in this task", field.name(), field.value);
}

inline void all_are(uint32_t known, std::initializer_list<Field> fields) {
    for (const Field& field : fields)
        one_of(field, {known});
}

inline void not_zero(std::initializer_list<Field> fields) {
    for (const Field& field : fields)
        if (field.value == 0)
            refuse("{} is 0, which hangs the engine", field.name());
}

inline void at_most(Field field, uint32_t limit) {
    if (field.value > limit)
        refuse("{} is {}, above the limit of {}", field.name(), field.value, limit);
}

inline void follows(Field field, uint32_t expected, std::string_view from) {
    if (field.value != expected)
        refuse("{} is {}, but {} calls for {}", field.name(), field.value, from, expected);
}

inline void equal(Field field, Field other) {
    if (field.value != other.value)
        follows(field, other.value, other.name());
}

} // namespace ane::mock
