// SPDX-License-Identifier: MIT
#include "libane/transport/mock/address_space.hpp"

#include <numeric>

#include "tests/support/unit.hpp"

using ane::mock::Fault;
using ane::transport::AddressSpace;
using Access = AddressSpace::Access;

namespace {

std::string read_fault(AddressSpace& space, uint32_t address, size_t count) {
    std::vector<std::byte> bytes(count);
    return unit::thrown_by<Fault>([&] { space.read(address, bytes); });
}

} // namespace

TEST(an_access_may_cross_pages) {
    AddressSpace space;
    std::vector<std::byte> memory(3 * size_t{ANE_PAGE_BYTES});
    const AddressSpace::Mapping mapping(space, memory, Access::ReadWrite);
    std::vector<uint16_t> written(ANE_PAGE_BYTES), read(ANE_PAGE_BYTES);
    std::iota(written.begin(), written.end(), 1);

    space.write(mapping.address() + 100, std::as_bytes(std::span(written)));
    space.read(mapping.address() + 100, std::as_writable_bytes(std::span(read)));
    assert_memory_equal(&memory[100], written.data(), std::span(written).size_bytes());
    assert_true(read == written);
}

TEST(an_overrun_faults_before_it_reaches_a_neighbour) {
    AddressSpace space;
    std::vector<std::byte> memory(ANE_PAGE_BYTES);
    const AddressSpace::Mapping first(space, memory, Access::Read);
    const AddressSpace::Mapping second(space, memory, Access::Read);
    assert_true(read_fault(space, first.address(), ANE_PAGE_BYTES).empty());
    unit::assert_contains(read_fault(space, first.address(), ANE_PAGE_BYTES + 1), "read address");
    unit::assert_contains(read_fault(space, 0, 1), "address 0x0");
    unit::assert_contains(read_fault(space, UINT32_MAX, 2), "address 0xffffffff");
}

TEST(descriptors_cannot_be_written) {
    AddressSpace space;
    std::vector<std::byte> memory(ANE_PAGE_BYTES);
    const AddressSpace::Mapping mapping(space, memory, Access::Read);
    unit::assert_contains(unit::thrown_by<Fault>([&] { space.write(mapping.address(), memory); }),
                          "cannot write");
}

TEST(a_freed_address_faults_until_it_is_reused) {
    AddressSpace space;
    std::vector<std::byte> memory(ANE_PAGE_BYTES);
    const uint32_t address = AddressSpace::Mapping(space, memory, Access::Read).address();
    unit::assert_contains(read_fault(space, address, 1), "DART fault");
    assert_int_equal(AddressSpace::Mapping(space, memory, Access::Read).address(), address);
}
