// SPDX-License-Identifier: MIT
#include "compiler/graph/float_array.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/graph/float_view.hpp"
#include "compiler/graph/summary.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace ane::graph {
namespace {

/// A value that the first thread to need it makes.
template <typename T>
class Lazy {
public:
    const T& get(const auto& make) {
        const std::scoped_lock lock(mutex_);
        if (!value_)
            value_ = make();
        return *value_;
    }

private:
    std::mutex mutex_;
    std::optional<T> value_;
};

std::vector<float> elements_of(const FloatView& view) {
    std::vector<float> elements(view.size());
    view.copy_to(elements.data(), view.columns);
    return elements;
}

int64_t bytes_of(size_t elements) {
    return static_cast<int64_t>(elements * sizeof(float));
}

} // namespace

struct FloatArray::Deferred {
    FloatView view;
    std::atomic<const float*> first = view.in_place();
    Lazy<std::shared_ptr<const std::vector<float>>> elements;
    std::shared_ptr<Lazy<Summary>> summary = std::make_shared<Lazy<Summary>>();
};

FloatArray::FloatArray(const FloatView& view)
    : deferred_(new Deferred{view}), deferred_size_(view.size()) {}

const float& FloatArray::at(size_t index) const {
    ensure(index < size(), "an index is within its tensor");
    return data()[index];
}

bool operator==(const FloatArray& a, const FloatArray& b) {
    return std::ranges::equal(a, b);
}

const FloatView* FloatArray::view() const {
    return deferred_ ? &deferred_->view : nullptr;
}

void FloatArray::share() {
    if (deferred_)
        return;
    const int64_t bytes = bytes_of(own_.size());
    const std::shared_ptr stored = leased(std::move(own_), bytes);
    *this =
        FloatArray(FloatView::of({stored, std::as_bytes(std::span(*stored))}, Encoding::Float32));
}

FloatArray FloatArray::rearranged(const FloatView& view) const {
    FloatArray result(view);
    if (deferred_)
        result.deferred_->summary = deferred_->summary;
    return result;
}

Summary FloatArray::summary() const {
    if (!deferred_)
        return summarize(own_);
    return deferred_->summary->get([&] { return summarize(deferred_->view); });
}

const float* FloatArray::computed() const {
    const auto compute = [&] {
        spend(deferred_->view.size());
        return leased(elements_of(deferred_->view), bytes_of(size()));
    };
    if (!deferred_->first)
        deferred_->first = deferred_->elements.get(compute)->data();
    return deferred_->first;
}

void FloatArray::leave_view() {
    own_ = elements_of(deferred_->view);
    deferred_.reset();
}

} // namespace ane::graph
