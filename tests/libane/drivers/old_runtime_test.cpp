// SPDX-License-Identifier: MIT
// The runtime on an old driver, watched from beneath the adapter.
#include "compiler/support/error.hpp"
#include "libane/runtime/instance.hpp"
#include "libane/transport/old_caps.hpp"
#include "tests/libane/api/programs.hpp"
#include "tests/libane/drivers/watched_driver.hpp"

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::runtime;

namespace {

using Floats = std::array<float, 6>;

std::shared_ptr<Device> open(Record& record, const std::string& switches) {
    return std::make_shared<Device>(std::make_unique<WatchedDriver>(record, switches),
                                    DeviceDescription{"old"}, 1);
}

template <typename Values>
void set(Instance& instance, size_t input, graph::ElementType type, const Values& values) {
    instance.set_input(input, type, std::as_bytes(std::span(values)));
}

Floats run(Instance& instance) {
    set(instance, 0, graph::ElementType::Float32, Floats{1, -2, 3, 4, 5, -6});
    instance.submit()->wait(forever);
    Floats output = {};
    instance.get_output(0, graph::ElementType::Float32, std::as_writable_bytes(std::span(output)));
    return output;
}

void assert_shuffles(const std::shared_ptr<Device>& device) {
    Instance instance(std::make_shared<LoadedProgram>(device, programs::shuffle()), 0, 0);
    set(instance, 1, graph::ElementType::Int64, std::array<int64_t, 3>{2, 0, 1});
    assert_true(run(instance) == Floats({3, 1, 0, 0, 4, 5}));
}

} // namespace

TEST(the_runtime_asks_only_what_an_old_driver_has_and_frees_all_in_order) {
    for (const char* switches : {"driver=original", "driver=blocking", "driver=aurora"}) {
        Record record;
        std::shared_ptr<Device> device = open(record, switches);
        unit::assert_contains(device->description().notice, "blocking ioctls");
        record.requests.clear();
        assert_shuffles(device);
        device.reset();

        assert_true(record.requests == std::set<unsigned long>({DRM_IOCTL_ANE_LEGACY_BO_INIT,
                                                                DRM_IOCTL_ANE_LEGACY_BO_FREE,
                                                                DRM_IOCTL_ANE_LEGACY_SUBMIT}));
        assert_true(record.buffers.empty() && record.mappings.empty());
        assert_int_equal(record.freed_while_mapped, 0);
    }
}

// The adapter counts on LoadedProgram to create its programs first, and then the weights.
TEST(the_jobs_of_a_loaded_program_all_run_from_its_one_copy_of_the_weights) {
    Record record;
    assert_shuffles(open(record, "driver=blocking"));
    assert_int_equal(record.submits.size(), 2);
    assert_int_equal(record.submits[0].handles[0], record.submits[1].handles[0]);
}

TEST(slots_bind_at_an_offset_on_an_old_driver) {
    Record record;
    const std::shared_ptr<Device> device = open(record, "driver=blocking");
    const auto program = std::make_shared<LoadedProgram>(device, programs::relu());
    Instance moved(program, 0, 0), plain(program, 0, 0);
    const auto memory = std::make_shared<Buffer>(device, ANE_PAGE_BYTES);
    for (size_t slot = 0; slot < program->entries()[0].entry.buffers.size(); ++slot)
        moved.only_workspace().bind(slot, {memory, (slot + 1) * 1024});
    for (Instance* instance : {&moved, &plain, &moved})
        assert_true(run(*instance) == Floats({1, 0, 3, 4, 5, 0}));
}

TEST(our_own_old_ioctls_serve_when_the_new_ones_are_hidden) {
    Record record;
    record.veto = [](unsigned long request) {
        return _IOC_NR(request) >= _IOC_NR(DRM_IOCTL_ANE_QUERY) ? -ENOTTY : 0;
    };
    assert_shuffles(open(record, ""));
    assert_int_equal(record.submits.size(), 2);
}

TEST(a_driver_for_the_m2_is_sent_nothing_that_it_could_misread) {
    Record record;
    unit::assert_contains(unit::thrown_by<SystemError>([&] { open(record, "driver=m2"); }), "H14");
    assert_true(record.requests ==
                std::set<unsigned long>({DRM_IOCTL_VERSION, transport::get_old_caps}));
    record.veto = [](unsigned long request) {
        return request == transport::get_old_caps ? -EINVAL : 0;
    };
    unit::assert_contains(unit::thrown_by<SystemError>([&] { open(record, "driver=m2"); }), "M2");
}

TEST(our_driver_is_not_taken_for_an_old_one_when_it_fails) {
    Record record;
    assert_true(open(record, "")->description().notice.empty());
    record.veto = [](unsigned long request) { return request == DRM_IOCTL_ANE_QUERY ? -EIO : 0; };
    unit::assert_contains(unit::thrown_by<SystemError>([&] { open(record, ""); }), "not answer");
}

TEST(dma_bufs_fail_with_the_reason_on_an_old_driver) {
    Record record;
    const Buffer buffer(open(record, "driver=blocking"), 1);
    unit::assert_contains(unit::thrown_by<SystemError>([&] { buffer.export_dma_buf(); }),
                          "earlier one, which has no dma-bufs");
}
