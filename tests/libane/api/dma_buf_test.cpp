// SPDX-License-Identifier: MIT
// Inputs and outputs in memory that another device or process shares.
#include "compiler/support/file_descriptor.hpp"
#include "tests/libane/api/on_device.hpp"

#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "tests/support/unit.hpp"

using namespace on_device;

namespace {

constexpr size_t page_bytes = 16384;

/// A page of another driver's, which the test reaches without libane. The mock takes its memfd.
struct Foreign {
    ane::FileDescriptor memory{::memfd_create("foreign", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    ane::FileDescriptor shared;

    explicit Foreign(const ane::Device& device) {
        assert_int_equal(::ftruncate(memory.get(), page_bytes), 0);
        assert_int_equal(::fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK), 0);
        const ane::FileDescriptor maker(::open("/dev/udmabuf", O_RDWR | O_CLOEXEC));
        udmabuf_create create = {static_cast<uint32_t>(memory.get()), 0, 0, page_bytes};
        shared = ane::FileDescriptor(device.describe().name == "mock"
                                         ? ::dup(memory.get())
                                         : ::ioctl(maker.get(), UDMABUF_CREATE, &create));
    }

    static off_t place(const ane_tensor_layout& layout, size_t element) {
        auto offset = static_cast<int64_t>(layout.offset);
        for (size_t axis = layout.rank; axis-- > 0; element /= layout.sizes[axis])
            offset += static_cast<int64_t>(element % layout.sizes[axis]) * layout.strides[axis];
        return offset;
    }
    void write(const ane_tensor_layout& layout, const Floats& values) const {
        const ane::Array halves = ane::Array::of(ANE_TYPE_FLOAT16, {6}, values);
        for (size_t i = 0; i < 6; ++i)
            assert_int_equal(::pwrite(memory.get(), &halves.bytes[2 * i], 2, place(layout, i)), 2);
    }
    Floats read(const ane_tensor_layout& layout) const {
        ane::Array halves = ane::Array::zeros(ANE_TYPE_FLOAT16, {6});
        for (size_t i = 0; i < 6; ++i)
            assert_int_equal(::pread(memory.get(), &halves.bytes[2 * i], 2, place(layout, i)), 2);
        return halves.as<float>();
    }
};

const Floats mixed_signs = {-1, 2, -3, 4, 5, -6};
const Floats rectified = {0, 2, 0, 4, 5, 0};

} // namespace

TEST(dma_buf_a_run_reads_and_writes_foreign_memory_in_place) {
    const ane::Device device = open();
    const ane::Program program = load(device, programs::relu());
    const ane_tensor_layout in = program.locate_input(0), out = program.locate_output(0);
    Foreign source(device), result(device);
    ane::Instance instance(program);
    instance.bind(in.slot, ane::Buffer::import_dma_buf(device, source.shared.get()));
    instance.bind(out.slot, ane::Buffer::import_dma_buf(device, result.shared.get()));
    source.shared = ane::FileDescriptor();

    source.write(in, mixed_signs);
    instance.run();
    assert_true(result.read(out) == rectified);
    source.write(in, {6, 5, 4, -3, 2, 1});
    instance.run();
    assert_true(result.read(out) == Floats({6, 5, 4, 0, 2, 1}));
    assert_true(output_of(instance) == result.read(out));
}

TEST(dma_buf_one_devices_output_is_anothers_input) {
    const ane::Device first = open(), second = open();
    const ane::Program producing = load(first, programs::relu());
    const ane::Program consuming = load(second, programs::relu());
    ane::Instance producer(producing), consumer(consuming);
    const auto [buffer, offset] = producer.buffer(producing.locate_output(0).slot);
    const ane::FileDescriptor shared(buffer.export_dma_buf());
    assert_int_equal(::fcntl(shared.get(), F_GETFD), FD_CLOEXEC);
    consumer.bind(consuming.locate_input(0).slot, ane::Buffer::import_dma_buf(second, shared.get()),
                  offset);

    producer.set_input(0, mixed_signs);
    producer.run();
    consumer.run();
    assert_true(output_of(consumer) == rectified);
}

TEST(dma_buf_releasing_one_import_leaves_the_others) {
    const ane::Device device = open();
    const ane::Program program = load(device, programs::relu());
    const size_t slot = program.locate_input(0).slot;
    ane::Instance instance(program);
    const Foreign foreign(device);
    const ane::FileDescriptor own(
        instance.buffer(program.locate_output(0).slot).first.export_dma_buf());
    instance.bind(slot, ane::Buffer::import_dma_buf(device, foreign.shared.get()));
    for (const int descriptor : {foreign.shared.get(), own.get()})
        assert_true(ane::Buffer::import_dma_buf(device, descriptor).size() >= page_bytes);

    instance.set_input(0, mixed_signs);
    instance.run();
    assert_true(output_of(instance) == rectified);
}

TEST(dma_buf_other_descriptors_are_refused) {
    const ane::Device device = open();
    const auto refusal = [&](int descriptor) {
        return unit::thrown_by<ane::Error>(
            [&] { ane::Buffer::import_dma_buf(device, descriptor); });
    };
    unit::assert_contains(refusal(-1), "it is not open");
    unit::assert_contains(refusal(ane::FileDescriptor(::memfd_create("plain", 0)).get()),
                          "must be a dma-buf");
}
