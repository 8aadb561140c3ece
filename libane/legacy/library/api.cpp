// SPDX-License-Identifier: MIT
// The C functions of <ane.h>.
#include "compiler/support/file.hpp"
#include "libane/legacy/library/network.hpp"

#include <algorithm>
#include <cstring>

using namespace ane;
using namespace ane::legacy;

namespace {

constexpr uint32_t architecture_h13 = 13;
constexpr uint32_t max_tile_shift = 20;

int report(const char* function, const char* message, int error) noexcept {
    say(function, message);
    errno = error;
    return -error;
}

/// Runs `action`, and returns 0 or a negative errno. No exception gets past it.
template <typename Action>
int guard(const char* function, const Action& action) noexcept {
    try {
        action();
        return 0;
    } catch (const Failure& failure) {
        return report(function, failure.what(), failure.error());
    } catch (const InputError& error) {
        return report(function, error.what(), EINVAL);
    } catch (const std::system_error& error) {
        return report(function, error.what(), error.code().value());
    } catch (const std::bad_alloc&) {
        return report(function, "out of memory", ENOMEM);
    } catch (const std::exception& error) {
        return report(function, error.what(), EIO);
    }
}

template <typename T>
T* required(T* pointer, const char* name) {
    if (!pointer)
        throw InputError("the argument `{}` is NULL", name);
    return pointer;
}

Network& network(ane_nn* nn) {
    return *static_cast<Network*>(required(nn, "nn"));
}

ane_nn* load(const char* path, int dev_id, std::optional<uint32_t> tile_shift) {
    std::unique_ptr<Network> loaded;
    guard("ane_init", [&] {
        if (tile_shift && (*tile_shift == 0 || *tile_shift > max_tile_shift))
            throw InputError("a tile shift of {} is not between 1 and {}; files use 14 or 9",
                             *tile_shift, max_tile_shift);
        const FileBytes file(required(path, "path"));
        const Channels channels =
            concerning(path, [&] { return read_channels(file.bytes(), tile_shift); });
        loaded = std::make_unique<Network>(channels, dev_id);
    });
    return loaded.release();
}

uint64_t port_size(const char* function, ane_nn* nn, Direction direction, uint32_t index) {
    uint64_t size = 0;
    guard(function, [&] { size = network(nn).buffer(direction, index).size(); });
    return size;
}

/// An empty tensor needs no copying.
bool needs_copying(const Geometry& geometry) {
    if (!geometry.batch || !geometry.channels || !geometry.height || !geometry.width)
        return false;
    if (!geometry.fits(UINT64_MAX))
        throw InputError("{} rows of {} fp16 values do not fit rows of {} bytes in planes of {}",
                         geometry.height, geometry.width, geometry.row_bytes, geometry.plane_bytes);
    return true;
}

} // namespace

ane_nn* __ane_init(const char* path, int dev_id) {
    return load(path, dev_id, std::nullopt);
}

ane_nn* __ane_init_shift(const char* path, int dev_id, uint32_t tile_shift) {
    return load(path, dev_id, tile_shift);
}

void __ane_free(ane_nn* nn) {
    delete static_cast<Network*>(nn);
}

uint64_t __ane_src_size(ane_nn* nn, uint32_t idx) {
    return port_size("ane_src_size", nn, Direction::Input, idx);
}

uint64_t __ane_dst_size(ane_nn* nn, uint32_t idx) {
    return port_size("ane_dst_size", nn, Direction::Output, idx);
}

void __ane_send(ane_nn* nn, void* from, uint32_t idx) {
    guard("ane_send", [&] {
        const auto buffer = network(nn).buffer(Direction::Input, idx);
        std::memmove(buffer.data(), required(from, "from"), buffer.size());
    });
}

void __ane_read(ane_nn* nn, void* to, uint32_t idx) {
    guard("ane_read", [&] {
        const auto buffer = network(nn).buffer(Direction::Output, idx);
        std::memmove(required(to, "to"), buffer.data(), buffer.size());
    });
}

int __ane_tile_send(ane_nn* nn, void* from, uint32_t idx) {
    return guard("ane_tile_send", [&] {
        tile(network(nn).geometry(Direction::Input, idx), required(from, "from"),
             network(nn).buffer(Direction::Input, idx).data());
    });
}

int __ane_tile_read(ane_nn* nn, void* to, uint32_t idx) {
    return guard("ane_tile_read", [&] {
        untile(network(nn).geometry(Direction::Output, idx),
               network(nn).buffer(Direction::Output, idx).data(), required(to, "to"));
    });
}

int ane_exec(ane_nn* nn) {
    return guard("ane_exec", [&] { network(nn).run(); });
}

int ane_exec_batch(ane_nn* nn, uint32_t batch) {
    return guard("ane_exec_batch", [&] {
        if (batch > 1)
            throw Failure(ENOSYS, "an M1 runs no batches; call ane_exec() for each input");
        network(nn).run();
    });
}

int ane_exec_loop(ane_nn* nn, uint32_t iterations, uint32_t state_src_idx, uint32_t state_dst_idx) {
    return guard("ane_exec_loop",
                 [&] { network(nn).run_with_feedback(iterations, state_src_idx, state_dst_idx); });
}

uint64_t ane_kernel_capacity(ane_nn* nn) {
    uint64_t capacity = 0;
    guard("ane_kernel_capacity", [&] { capacity = network(nn).weights().size(); });
    return capacity;
}

int ane_bind_kernel(ane_nn* nn, const void* from, uint64_t size) {
    return guard("ane_bind_kernel", [&] {
        const auto room = network(nn).weights();
        if (size > room.size())
            throw InputError("{} bytes of weights exceed the room for {}", size, room.size());
        std::memmove(room.data(), required(from, "from"), size);
    });
}

void ane_set_oracle_nchw(ane_nn* nn, uint32_t ch, const uint64_t nchw[6]) {
    guard("ane_set_oracle_nchw", [&] {
        if (ch >= TILE_COUNT)
            throw InputError("there is no channel {}; the last is {}", ch, TILE_COUNT - 1);
        auto& described = network(nn).anec.nchw[ch];
        std::memmove(described, required(nchw, "nchw"), sizeof described);
    });
}

void ane_tile(void* data, void* tile, uint64_t N, uint64_t C, uint64_t H, uint64_t W, uint64_t P,
              uint64_t R) {
    guard("ane_tile", [&] {
        if (const Geometry geometry{N, C, H, W, P, R}; needs_copying(geometry))
            legacy::tile(geometry, required(data, "data"), required(tile, "tile"));
    });
}

void ane_untile(void* data, void* tile, uint64_t N, uint64_t C, uint64_t H, uint64_t W, uint64_t P,
                uint64_t R) {
    guard("ane_untile", [&] {
        if (const Geometry geometry{N, C, H, W, P, R}; needs_copying(geometry))
            untile(geometry, required(tile, "tile"), required(data, "data"));
    });
}

int ane_device_info(int dev_id, ane_dev_info* info) {
    return guard("ane_device_info", [&] {
        required(info, "info");
        const Engine engine(dev_id);
        const int version = engine.driver_version();
        const int node = engine.descriptor();
        // The runtime refuses every other architecture.
        *info = {version, architecture_h13,
                 node < 0 ? node : transport::FileDescriptor::duplicate(node).release()};
    });
}

int ane_device_info_by_chip(uint32_t chip, ane_dev_info* /*info*/) {
    return guard("ane_device_info_by_chip", [&] {
        if (chip != ANE_DEV_ID_T6021 && chip != ANE_DEV_ID_T6050 && chip != ANE_DEV_ID_T8122)
            throw InputError("{:#x} is no ANE_DEV_ID_*; find an M1 with ane_device_info()", chip);
        throw Failure(ENODEV, fmt::format("this library drives the M1 family, and no T{:x}", chip));
    });
}
