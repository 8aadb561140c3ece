// SPDX-License-Identifier: MIT
// Counts libane's heap allocations while it runs a program through the public interfaces. The mock
// stands for the kernel and the engine, so its threads and the calls into it are left out.
#include "libane/api/handles.hpp"

#include <ane/loop.hpp>
#include <poll.h>

#include <random>

namespace {

std::atomic<size_t> allocations = 0;
/// Set in the threads that have called the driver: the caller's, and an instance's own.
thread_local bool counting = false;
thread_local size_t allocations_here = 0;

void* counted(void* memory) {
    allocations += counting ? 1 : 0;
    allocations_here += counting ? 1 : 0;
    return memory;
}

} // namespace

// These replace glibc's, which operator new and every library use too.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-*)
extern "C" {
void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* memory, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);

#pragma GCC visibility push(default)
void* malloc(size_t bytes) noexcept {
    return counted(__libc_malloc(bytes));
}
void* calloc(size_t count, size_t bytes) noexcept {
    return counted(__libc_calloc(count, bytes));
}
void* realloc(void* memory, size_t bytes) noexcept {
    return counted(__libc_realloc(memory, bytes));
}
void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
    return counted(__libc_memalign(alignment, bytes));
}
int posix_memalign(void** memory, size_t alignment, size_t bytes) noexcept {
    *memory = counted(__libc_memalign(alignment, bytes));
    return *memory ? 0 : ENOMEM;
}
#pragma GCC visibility pop
}
// NOLINTEND(bugprone-reserved-identifier,readability-*)

namespace {

using namespace ane;

class UncountedMock final : public transport::Transport {
public:
    int ioctl(unsigned long request, void* argument) override {
        counting = false;
        const int result = mock_->ioctl(request, argument);
        counting = true;
        return result;
    }
    void* mmap(size_t bytes, uint64_t offset) override { return mock_->mmap(bytes, offset); }
    void munmap(void* address, size_t bytes) override { mock_->munmap(address, bytes); }
    std::string diagnosis() const override { return mock_->diagnosis(); }

private:
    std::unique_ptr<Transport> mock_ = transport::open_mock(0);
};

Device uncounted_mock() {
    Device device("mock");
    api::object(device.get()) = std::make_shared<runtime::Device>(
        std::make_unique<UncountedMock>(), runtime::DeviceDescription{"mock"}, 0);
    return device;
}

/// What an application does for each frame or token.
class Application {
public:
    explicit Application(const Program& program)
        : instance_(program), context_(program.describe().context) {
        add_ports(program.inputs(), inputs_);
        add_ports(program.outputs(), outputs_);
    }

    void run_in_cpp() {
        around([&] { instance_.run(); });
    }

    void run_in_loop() {
        around([&] {
            loop_.submit(instance_);
            loop_.wait();
        });
    }

    void submit_and_poll_in_c() {
        using detail::check;
        ane_instance* instance = instance_.get();
        prepare();
        for (const Port& port : inputs_)
            check(ane_instance_set_input(instance, port.index, ANE_TYPE_FLOAT32, port.values.data(),
                                         bytes_of(port)));
        ane_fence* fence = nullptr;
        pollfd ended = {.events = POLLIN};
        check(ane_instance_submit(instance, nullptr, &fence));
        check(ane_fence_get_fd(fence, &ended.fd));
        poll(&ended, 1, -1);
        check(ane_fence_wait(fence, ANE_FOREVER, nullptr));
        ane_fence_release(fence);
        for (Port& port : outputs_)
            check(ane_instance_get_output(instance, port.index, ANE_TYPE_FLOAT32,
                                          port.values.data(), bytes_of(port)));
    }

private:
    struct Port {
        size_t index;
        ane_tensor_info info;
        std::vector<float> values;
    };

    template <typename Run>
    void around(const Run& run) {
        prepare();
        for (const Port& port : inputs_)
            instance_.set_input(port.index, ANE_TYPE_FLOAT32, port.values.data(), bytes_of(port));
        run();
        for (Port& port : outputs_)
            instance_.get_output(port.index, ANE_TYPE_FLOAT32, port.values.data(), bytes_of(port));
        instance_.describe_run();
    }

    static void add_ports(const std::vector<ane_tensor_info>& all, std::vector<Port>& copied) {
        constexpr uint32_t automatic = ANE_TENSOR_STATE | ANE_TENSOR_MASK | ANE_TENSOR_POSITIONS;
        for (size_t i = 0; i < all.size(); ++i)
            if (!(all[i].flags & automatic))
                copied.push_back(
                    {i, all[i], std::vector<float>(graph::element_count(shape_of(all[i])))});
    }

    /// New values each time, from 0 to 1, which also serve as indices.
    void prepare() {
        for (Port& port : inputs_)
            for (float& value : port.values)
                value = std::uniform_real_distribution<float>()(random_);
        if (context_ > 0 && instance_.state_length() == context_)
            instance_.rewind_state(1);
    }

    size_t bytes_of(const Port& port) {
        const size_t most = port.values.size() * sizeof(float);
        if (!(port.info.flags & ANE_TENSOR_VARIES))
            return most;
        int64_t length = 0;
        detail::check(ane_instance_get_output_length(instance_.get(), port.index, &length));
        return most / port.info.shape[port.info.varying_axis] * length;
    }

    Instance instance_;
    Loop loop_;
    int64_t context_;
    std::vector<Port> inputs_, outputs_;
    std::minstd_rand random_;
};

} // namespace

int main(int argc, char** argv) try {
    if (argc != 3)
        throw std::invalid_argument("usage: count-allocations PROGRAM RUNS");
    Application application(Program(uncounted_mock(), argv[1]));
    const auto count = [&](void (Application::*run)(), int runs) {
        const size_t before = allocations;
        for (int i = 0; i < runs; ++i)
            (application.*run)();
        return allocations - before;
    };
    const int runs = std::stoi(argv[2]);
    const size_t first = count(&Application::run_in_loop, 1);
    const size_t blocking = count(&Application::run_in_cpp, runs);
    const size_t polled = count(&Application::submit_and_poll_in_c, runs);
    const size_t looped = count(&Application::run_in_loop, runs);
    fmt::print(R"({{"first": {}, "blocking": {}, "polled": {}, "looped": {}, "other_threads": {}}})"
               "\n",
               first, blocking, polled, looped, allocations - allocations_here);
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
