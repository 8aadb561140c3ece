// SPDX-License-Identifier: MIT
// The threads that share one task.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ane::mock {

class Workers {
public:
    /// 0 means one for each processor.
    explicit Workers(unsigned threads);
    ~Workers();

    /// Calls `body(first, end)` on ranges that cover [0, count) and do not depend on the number of
    /// threads. `cost` is roughly the elements that one item touches; it sets a range's length.
    /// If calls throw, the exception of the lowest range is rethrown.
    template <typename Body>
    void share(size_t count, size_t cost, const Body& body) {
        run(count, cost, std::cref(body));
    }

    /// As `share`, with a call `body(index)` for each item.
    template <typename Body>
    void each(size_t count, size_t cost, const Body& body) {
        share(count, cost, [&](size_t first, size_t end) {
            for (size_t index = first; index < end; ++index)
                body(index);
        });
    }

private:
    void run(size_t count, size_t cost, const std::function<void(size_t, size_t)>& body);

    struct Arena;
    std::unique_ptr<Arena> arena_;
};

} // namespace ane::mock
