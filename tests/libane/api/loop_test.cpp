// SPDX-License-Identifier: MIT
// The completion loop, with io_uring and where the kernel refuses it.
#include "compiler/support/file.hpp"
#include "tests/libane/api/on_device.hpp"
#include "tests/support/scratch_directory.hpp"

#include <ane/loop.hpp>

#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <future>
#include <numeric>

#include "tests/support/unit.hpp"

using namespace on_device;
using namespace std::chrono_literals;

namespace {

constexpr int64_t channels = 1200;

/// y[c] = (c % 7 + 1) * x[channels - 1 - c] + sum(x), with weights of more than one read.
const programs::File& wide_layer() {
    static const programs::File file = [] {
        using namespace ane::graph;
        Floats weights(channels * channels, 1);
        for (int64_t c = 0; c < channels; ++c)
            weights[c * channels + channels - 1 - c] += static_cast<float>(c % 7 + 1);
        Graph graph;
        const ValueId x = graph.add_input("x", ElementType::Float32, {1, channels, 1, 1});
        const ValueId w =
            graph.add_constant(Tensor::of_floats({channels, channels, 1, 1}, weights));
        graph.outputs = {{"y", graph.add(Conv{}, {x, w}, {"wide", "Conv"})}};
        return ane::program::write_anep(ane::compiler::compile(graph, {}));
    }();
    return file;
}

void assert_is_wide_layer(const ane::Program& program) {
    Floats x(channels), expected(channels);
    for (int64_t c = 0; c < channels; ++c) {
        x[channels - 1 - c] = c % 2 ? 1 : -1;
        expected[c] = static_cast<float>(c % 7 + 1) * x[channels - 1 - c];
    }
    ane::Instance instance(program);
    instance.set_input(0, x);
    instance.run();
    assert_true(output_of(instance, channels) == expected);
}

/// Calls `action` on a thread that may not make a system call, as in a container.
template <typename Action>
auto refusing(uint32_t system_call, const Action& action) {
    const auto filtered = [&] {
        std::array<sock_filter, 4> rules = {
            {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
             BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
             BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
             BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
        const sock_fprog filter = {rules.size(), rules.data()};
        if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
            ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
            throw std::system_error(errno, std::generic_category(), "seccomp");
        return action();
    };
    return std::async(std::launch::async, filtered).get();
}

bool kernel_has_io_uring() {
    io_uring_params parameters = {};
    return static_cast<bool>(
        ane::FileDescriptor(static_cast<int>(::syscall(SYS_io_uring_setup, 1, &parameters))));
}

std::array<ane::Loop, 2> both_loops() {
    ::setenv("ANE_IO_URING", "0", 1);
    ane::Loop polled;
    ::unsetenv("ANE_IO_URING");
    assert_string_equal(polled.describe().why_polled, "ANE_IO_URING is 0");
    return {ane::Loop(), std::move(polled)};
}

ane::Completion next(ane::Loop& loop) {
    return loop.wait().value();
}

std::string error_of(const ane::Completion& completion) {
    return completion.error ? completion.error->what() : "";
}

size_t thread_count() {
    const std::filesystem::directory_iterator threads("/proc/self/task");
    return std::distance(begin(threads), end(threads));
}

} // namespace

TEST(loop_uses_io_uring_where_the_kernel_allows) {
    assert_int_equal(ane::Loop().describe().why_polled == nullptr, kernel_has_io_uring());
}

TEST(seccomp_refusing_io_uring_leaves_loading_and_waiting_to_work) {
    const unit::ScratchDirectory folder;
    ane::write_file(folder / "wide.anep", wide_layer());
    const ane::Device device = open();
    for (const uint32_t call : {SYS_io_uring_setup, SYS_io_uring_enter}) {
        const ane::Program program =
            refusing(call, [&] { return ane::Program(device, folder / "wide.anep"); });
        assert_is_wide_layer(program);
        unit::assert_contains(refusing(call,
                                       [&] {
                                           ane::Loop loop;
                                           ane::Instance instance(program);
                                           loop.submit(instance);
                                           return error_of(next(loop)) + "|" +
                                                  loop.describe().why_polled;
                                       }),
                              "|io_uring: ");
    }
}

TEST(loop_serves_more_runs_than_its_ring_holds_from_one_thread) {
    rlimit files = {};
    ::getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
    constexpr size_t count = 300;
    constexpr int rounds = 2;
    const ane::Program program = load(open(), programs::accumulate());

    for (ane::Loop& loop : both_loops()) {
        const size_t threads = thread_count();
        std::vector<ane::Instance> instances;
        instances.reserve(count);
        for (size_t i = 0; i < count; ++i) {
            ane::Instance& instance = instances.emplace_back(program);
            instance.set_input(0, Floats(6, static_cast<float>(i)));
            loop.submit(instance, &instance);
        }
        assert_int_equal(loop.describe().pending, count);
        assert_true(thread_count() <= threads + 1); // The mock's engine may start.

        std::vector<int> ended(count);
        while (const std::optional completion = loop.wait()) {
            assert_false(completion->error.has_value());
            auto* instance = static_cast<ane::Instance*>(completion->tag);
            const size_t i = instance - instances.data();
            assert_true(output_of(*instance) == Floats(6, static_cast<float>(i * ++ended[i])));
            if (ended[i] < rounds)
                loop.submit(*instance, instance);
        }
        assert_true(ended == std::vector(count, rounds));
    }
}

TEST(loop_serves_runs_when_descriptors_have_run_out) {
    const ane::Program program = load(open(), programs::accumulate());
    for (ane::Loop& loop : both_loops()) {
        ane::Instance instance(program);
        instance.set_input(0, Floats(6, 2));
        rlimit files = {};
        ::getrlimit(RLIMIT_NOFILE, &files);
        const rlimit none = {0, files.rlim_max};
        ::setrlimit(RLIMIT_NOFILE, &none);
        loop.submit(instance);
        const std::string error = error_of(next(loop));
        ::setrlimit(RLIMIT_NOFILE, &files);
        assert_string_equal(error.c_str(), "");
        assert_true(output_of(instance) == Floats(6, 2));
    }
}

TEST(loop_reports_a_failed_run_beside_a_sound_one) {
    const ane::Program program = load(open(), programs::shuffle());
    for (ane::Loop& loop : both_loops()) {
        ane::Instance sound(program), failing(program);
        sound.set_input(0, Floats{1, 2, 3, 4, 5, 6});
        sound.set_input(1, std::vector<int64_t>{2, 1, 0});
        failing.set_input(1, std::vector<int64_t>{0, 1, 9});
        loop.submit(failing, &failing);
        loop.submit(sound, &sound);
        for (int i = 0; i < 2; ++i) {
            const ane::Completion completion = next(loop);
            assert_int_equal(error_of(completion).find("'pick'") != std::string::npos,
                             completion.tag == &failing);
        }
        assert_true(output_of(sound) == Floats({3, 2, 1, 6, 5, 4}));
        assert_false(loop.wait().has_value());
    }
}

TEST(loop_loads_programs_while_runs_go_on) {
    const unit::ScratchDirectory folder;
    ane::write_file(folder / "wide.anep", wide_layer());
    ane::write_file(folder / "relu.anep", programs::relu());
    const ane::Device device = open();
    ane::Instance running(load(device, programs::relu()));
    for (ane::Loop& loop : both_loops()) {
        int wide = 0, weightless = 0;
        loop.load(device, folder / "wide.anep", &wide);
        loop.submit(running);
        loop.load(device, folder / "relu.anep", &weightless);
        loop.load(device, folder / "wide.anep", &wide);
        while (loop.describe().pending > 0) {
            const std::optional completion = loop.wait_for(0s);
            if (!completion || !completion->tag)
                continue;
            ++*static_cast<int*>(completion->tag);
            assert_string_equal(error_of(*completion).c_str(), "");
            if (completion->tag == &wide)
                assert_is_wide_layer(completion->program.value());
        }
        assert_int_equal(wide, 2);
        assert_int_equal(weightless, 1);
    }
}

TEST(loop_refuses_damaged_weights_and_a_file_that_shrinks) {
    const unit::ScratchDirectory folder;
    const std::string path = folder / "wide.anep";
    const ane::Device device = open();
    for (ane::Loop& loop : both_loops()) {
        unit::assert_contains(unit::thrown_by([&] { loop.load(device, folder / "absent"); }),
                              "absent: cannot read it");
        assert_int_equal(loop.describe().pending, 0);

        // Among the weights, and in the padding after them.
        for (const size_t at : {wide_layer().size() / 2, wide_layer().size() - 1}) {
            programs::File damaged = wide_layer();
            damaged[at] ^= std::byte{1};
            ane::write_file(path, damaged);
            loop.load(device, path);
            const ane::Completion completion = next(loop);
            unit::assert_contains(error_of(completion), "wide.anep: the file is damaged");
            assert_false(completion.program.has_value());
        }

        ane::write_file(path, wide_layer());
        loop.load(device, path);
        std::filesystem::resize_file(path, 0);
        unit::assert_contains(error_of(next(loop)), "cut short");
    }
}

TEST(loop_outlives_the_thread_that_gave_it_work) {
    const unit::ScratchDirectory folder;
    ane::write_file(folder / "wide.anep", wide_layer());
    const ane::Device device = open();
    ane::Instance instance(load(device, wide_layer()));
    for (ane::Loop& loop : both_loops()) {
        std::async(std::launch::async, [&] {
            loop.submit(instance);
            loop.load(device, folder / "wide.anep");
        }).get();
        const std::array ended = {next(loop), next(loop)};
        assert_false(ended[0].error || ended[1].error);
        assert_is_wide_layer(ended[ended[0].program ? 0 : 1].program.value());
    }
}

TEST(loop_may_be_released_with_work_pending) {
    const unit::ScratchDirectory folder;
    ane::write_file(folder / "wide.anep", wide_layer());
    const ane::Device device = open();
    ane::Instance instance(load(device, programs::accumulate()));
    instance.set_input(0, Floats(6, 1));
    for (ane::Loop& loop : both_loops()) {
        const ane::Loop released = [&] {
            loop.submit(instance);
            loop.load(device, folder / "wide.anep");
            return std::move(loop);
        }();
        while (!unit::thrown_by([&] { output_of(instance); }).empty())
            std::this_thread::yield();
    }
    assert_true(output_of(instance) == Floats(6, 2));
}
