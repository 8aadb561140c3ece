// SPDX-License-Identifier: MIT
// The elements of a tensor of floats.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <vector>

namespace ane::graph {

struct FloatView;
struct Summary;

/// A vector that may stand for a view instead of holding its elements. Asking for an element then
/// computes and keeps all of them, which code that handles weights avoids by using the view.
class FloatArray {
public:
    using value_type = float;

    FloatArray() = default;
    FloatArray(std::vector<float> elements) : own_(std::move(elements)) {}
    FloatArray(std::initializer_list<float> elements) : own_(elements) {}
    /// The view's elements, row by row.
    explicit FloatArray(const FloatView& view);
    operator std::vector<float>() const { return {begin(), end()}; }

    size_t size() const { return deferred_ ? deferred_size_ : own_.size(); }
    bool empty() const { return size() == 0; }
    const float* data() const { return deferred_ ? computed() : own_.data(); }
    const float* begin() const { return data(); }
    const float* end() const { return data() + size(); }
    const float& operator[](size_t index) const { return data()[index]; }
    const float& at(size_t index) const;
    friend bool operator==(const FloatArray& a, const FloatArray& b);

    /// The elements, to be changed. The array is no view afterwards.
    std::vector<float>& own() {
        if (deferred_)
            leave_view();
        return own_;
    }
    float* data() { return own().data(); }
    float* begin() { return data(); }
    float* end() { return data() + size(); }
    float& operator[](size_t index) { return own()[index]; }
    void resize(size_t count) { own().resize(count); }
    void assign(const float* first, const float* last) { own().assign(first, last); }

    /// Null unless it stands for one.
    const FloatView* view() const;
    /// Becomes a view of its elements, so that copies share them.
    void share();
    /// An array for another view of the same elements, which need not be summarized again.
    FloatArray rearranged(const FloatView& view) const;
    /// Takes a pass over the elements; for a view, only the first time.
    Summary summary() const;

private:
    struct Deferred;
    const float* computed() const;
    void leave_view();

    std::vector<float> own_;
    std::shared_ptr<Deferred> deferred_;
    size_t deferred_size_ = 0;
};

} // namespace ane::graph
