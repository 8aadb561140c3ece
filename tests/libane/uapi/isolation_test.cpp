// SPDX-License-Identifier: MIT
// A second client never reads what the first left in the engine. These need an engine that lets a
// job read what it never wrote, as silicon does; the emulator's is set to.
#include "tests/libane/uapi/client.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

using namespace uapi;
using sample::Descriptor;

namespace {

constexpr const char* leaky_engine = "shared=1,stale_l2=1,memory=kept";
constexpr uint32_t word_bytes = sizeof(uint32_t);
constexpr uint16_t secret = 0x2c00; ///< 1/16
constexpr uint16_t one = 0x3c00;
constexpr uint32_t weights_bar = ANE_BAR_CONSTANTS;
constexpr uint32_t channels_of_a_core = 16;
constexpr size_t sum_count =
    size_t{ANE_CORE_COUNT} * channels_of_a_core * sample::row_bytes / sizeof(uint16_t);

/// A convolution whose weights fill every core's kernel memory, and each of which counts.
Descriptor convolution(bool loads_weights) {
    Descriptor task = sample::copy_task();
    auto& [header, regs] = task;
    regs.common.in_channels = ANE_KERNEL_MEMORY_BYTES / sizeof(uint16_t) / channels_of_a_core;
    regs.common.out_channels = ANE_CORE_COUNT * channels_of_a_core;
    regs.common.cores_log2 = regs.common.ocg_log2 = 4;
    regs.common.unicast = 0;
    header.enabled_cores = regs.common.cores_log2 + 1;
    regs.ne = {.kernel_format = ANE_FORMAT_FP16, .binary_point = 28, .post_scale = one};
    regs.l2.result_base = ANE_L2_BYTES / 2;
    regs.result.plane_stride = sample::row_bytes;
    if (loads_weights) {
        header.kernel_bar[0] = weights_bar;
        header.kernel_bar_enable[0] = regs.kernel_dma.enable = 1;
        std::ranges::fill(regs.kernel_dma.stream_enable, 1);
        std::ranges::fill(regs.kernel_dma.stream_bytes, ANE_KERNEL_MEMORY_BYTES);
    }
    return task;
}

struct Tenant : Client {
    Tenant() : Client(leaky_engine) {}

    /// Runs the tasks on a source of `value` and weights of `secret`.
    int run_tasks(const std::vector<Descriptor>& tasks, uint16_t value) {
        std::ranges::fill(source.values, value);
        std::ranges::fill(weights.values, secret);
        std::ranges::fill(result.values, one);
        const Job job = {program(tasks),
                         {{weights_bar, weights.handle, 0, weights.values.size_bytes()},
                          {sample::source_bar, source.handle, 0, ANE_L2_BYTES},
                          {sample::result_bar, result.handle, 0, ANE_L2_BYTES}}};
        return run(context(), {job}).front();
    }

    size_t secrets_in_l2() {
        assert_int_equal(run_tasks(sample::over_all_of_l2(sample::peek_task), 0), 0);
        return std::ranges::count(result.values, secret);
    }

    /// How many sums of ones, times the weights that the cores hold, are not 0.
    size_t sums_of_old_weights() {
        assert_int_equal(run_tasks({convolution(false)}, one), 0);
        return sum_count - std::ranges::count(result.values.first(sum_count), 0);
    }

    Buffer source = buffer(ANE_L2_BYTES);
    Buffer weights = buffer(ANE_KERNEL_MEMORY_BYTES);
    Buffer result = buffer(ANE_L2_BYTES);
};

/// Leaves weights in every kernel memory, and secrets in all of L2.
void leave_secrets(Tenant& owner, bool then_hang) {
    std::vector<Descriptor> tasks = sample::over_all_of_l2(sample::fill_task);
    tasks.insert(tasks.begin(), convolution(true));
    // In the same job, so that the driver has no earlier chance to clear the engine.
    if (then_hang)
        tasks.push_back(sample::hanging_task());
    assert_int_equal(owner.run_tasks(tasks, secret), then_hang ? -ETIMEDOUT : 0);
}

void assert_finds_everything(Tenant& tenant) {
    assert_int_equal(tenant.secrets_in_l2(), ANE_L2_BYTES / sizeof(uint16_t));
    assert_int_equal(tenant.sums_of_old_weights(), sum_count);
}

/// The tasks, none of which writes the register at `address`.
sample::TaskStream without_register(const std::vector<Descriptor>& chain, uint32_t address) {
    auto tasks = ane::target::decode(sample::chain(chain));
    for (ane::target::DecodedTask& task : tasks) {
        std::vector<ane_burst> bursts;
        for (const ane_burst& burst : task.bursts) {
            const uint32_t before = std::min((address - burst.address) / word_bytes, burst.count);
            if (before > 0)
                bursts.push_back({burst.address, before});
            if (before + 1 < burst.count)
                bursts.push_back({address + word_bytes, burst.count - before - 1});
        }
        task.bursts = bursts;
    }
    return ane::target::reencode(tasks);
}

/// A program that leaves a register as it finds it is refused, unless that is the place or size of
/// a stream, which it then cannot turn on. Those that are accepted run as if it were not there.
void assert_inherits_no_register(Tenant& tenant) {
    const auto create = [&](const sample::TaskStream& stream, uint32_t& handle) {
        drm_ane_program_create args = program_args(stream);
        const int error = tenant.call(DRM_IOCTL_ANE_PROGRAM_CREATE, args);
        handle = args.handle;
        return error;
    };
    std::vector<Job> accepted;
    const Descriptor copy = sample::copy_task();
    const auto whole = ane::target::decode(sample::chain({copy}));
    for (const ane_burst& block : whole.front().bursts)
        for (uint32_t i = 0; i < block.count; ++i) {
            const uint32_t address = block.address + i * word_bytes;
            uint32_t program = 0;
            if (create(without_register({copy}, address), program) == -EINVAL)
                continue;
            assert_in_range(address, ANE_KERNEL_DMA_STREAM_BASE_REG(0),
                            ANE_KERNEL_DMA_STREAM_BYTES_REG(ANE_CORE_COUNT - 1));
            accepted.push_back(copy_job(program, tenant.source, tenant.result));
            assert_int_equal(create(without_register({copy, convolution(true)}, address), program),
                             -EINVAL);
        }
    tenant.source.fill();
    assert_true(tenant.run(tenant.context(), accepted) == Errors(size_t{2} * ANE_CORE_COUNT, 0));
    assert_true(tenant.result.starts_like(tenant.source));
}

} // namespace

TEST(leftovers_are_there_for_their_owner_to_read) {
    Tenant owner;
    leave_secrets(owner, false);
    assert_finds_everything(owner);
    // A hang takes seconds on a node.
    if (testing_the_mock()) {
        leave_secrets(owner, true);
        assert_finds_everything(owner);
    }
}

TEST(leftovers_in_l2_are_not_another_clients_to_read) {
    Tenant owner, other;
    leave_secrets(owner, false);
    assert_int_equal(other.secrets_in_l2(), 0);
}

TEST(leftovers_in_kernel_memory_are_not_another_clients_to_read) {
    Tenant owner, other;
    leave_secrets(owner, false);
    assert_int_equal(other.sums_of_old_weights(), 0);
}

TEST(leftovers_in_registers_are_not_another_clients_to_use) {
    Tenant owner, other;
    leave_secrets(owner, false);
    assert_inherits_no_register(other);
}

TEST(leftovers_of_a_hung_job_are_cleared_too) {
    Tenant owner, other;
    leave_secrets(owner, true);
    assert_int_equal(other.secrets_in_l2(), 0);
    assert_int_equal(other.sums_of_old_weights(), 0);
    assert_inherits_no_register(other);
}

TEST(leftovers_of_a_closed_file_are_cleared_too) {
    const Client keeps_the_engine(leaky_engine);
    {
        Tenant owner;
        leave_secrets(owner, false);
    }
    Tenant other;
    assert_int_equal(other.secrets_in_l2(), 0);
    assert_int_equal(other.sums_of_old_weights(), 0);
}
