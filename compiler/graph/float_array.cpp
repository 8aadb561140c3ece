// SPDX-License-Identifier: MIT
#include "compiler/graph/float_array.hpp"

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

} // namespace

struct FloatArray::Deferred {
    FloatView view;
    std::atomic<const float*> first = view.in_place();
    Lazy<std::vector<float>> elements;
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
    if (!deferred_)
        *this = FloatArray(FloatView::of(ane::share(std::move(own_)), Encoding::Float32));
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
    if (!deferred_->first)
        deferred_->first =
            deferred_->elements.get([&] { return elements_of(deferred_->view); }).data();
    return deferred_->first;
}

void FloatArray::leave_view() {
    own_ = elements_of(deferred_->view);
    deferred_.reset();
}

} // namespace ane::graph
