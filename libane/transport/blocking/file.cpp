// SPDX-License-Identifier: MIT
// Our uAPI, answered over the BO_INIT, BO_FREE and SUBMIT of an earlier driver.
#include "libane/transport/blocking/worker.hpp"
#include "libane/transport/drm/call.hpp"

#include <map>

namespace ane::transport::blocking {
namespace {

/// Priorities have no effect, so none needs a privilege.
constexpr bool privileged = true;
/// How long all of those drivers poll for the end of a job.
constexpr uint64_t max_job_ns = 1'000'000'000;
/// A buffer's mmap offset is its handle times this.
constexpr uint64_t mmap_spacing = uint64_t{1} << 32;

/// The drivers make and free buffers under the lock that a running job holds. So that a submit or
/// a wait is never kept by that, neither is done under the lock here.
class File final : public Transport {
public:
    explicit File(std::unique_ptr<Transport> driver) : driver_(std::move(driver)) {}

    int ioctl(unsigned long request, void* argument) override;
    void* mmap(size_t bytes, uint64_t offset) override;
    void munmap(void* address, size_t bytes) override;
    std::string diagnosis() const override;

private:
    void dispatch(unsigned long request, void* argument);

    void query(drm_ane_query& args);
    void create_buffer(drm_ane_bo_create& args);
    void close_buffer(drm_gem_close& args) { remove(buffers_, args.handle, args.pad, EINVAL); }
    void get_mmap_offset(drm_ane_bo_mmap_offset& args);
    void create_context(drm_ane_context_create& args);
    void destroy_context(drm_ane_context_destroy& args) {
        remove(contexts_, args.handle, args.pad);
    }
    void create_program(drm_ane_program_create& args);
    void destroy_program(drm_ane_program_destroy& args) {
        remove(programs_, args.handle, args.pad);
    }
    void submit(drm_ane_job_submit& args);
    void get_job_status(drm_ane_job_status& args);

    std::vector<std::shared_ptr<Program>> programs_awaiting_weights() const;

    template <typename Object>
    void remove(HandleTable<Object>& table, uint32_t handle, uint32_t pad, int error = ENOENT) {
        require(ane_check_zero, pad, "pad");
        std::shared_ptr<Object> outlives_the_lock;
        const std::lock_guard lock(lock_);
        outlives_the_lock = table.remove(handle, error);
    }

    const std::unique_ptr<Transport> driver_;
    mutable std::mutex lock_; ///< Guards all that follows.
    std::string diagnosis_;
    HandleTable<Buffer> buffers_{"buffer"};
    std::multimap<void*, std::shared_ptr<Buffer>> mappings_;
    HandleTable<Program> programs_{"program"};
    HandleTable<Context> contexts_{"context", ANE_CONTEXTS};
    SyncObjects sync_objects_{lock_};
    Worker worker_{*driver_, lock_, sync_objects_, diagnosis_};
};

void File::dispatch(unsigned long request, void* argument) {
    const auto file = [&](auto handler) { call(*this, handler, request, argument); };

    // clang-format off
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_ANE_QUERY): return file(&File::query);
    case _IOC_NR(DRM_IOCTL_ANE_BO_CREATE): return file(&File::create_buffer);
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE): return file(&File::close_buffer);
    case _IOC_NR(DRM_IOCTL_ANE_BO_MMAP_OFFSET): return file(&File::get_mmap_offset);
    case _IOC_NR(DRM_IOCTL_ANE_CONTEXT_CREATE): return file(&File::create_context);
    case _IOC_NR(DRM_IOCTL_ANE_CONTEXT_DESTROY): return file(&File::destroy_context);
    case _IOC_NR(DRM_IOCTL_ANE_PROGRAM_CREATE): return file(&File::create_program);
    case _IOC_NR(DRM_IOCTL_ANE_PROGRAM_DESTROY): return file(&File::destroy_program);
    case _IOC_NR(DRM_IOCTL_ANE_JOB_SUBMIT): return file(&File::submit);
    case _IOC_NR(DRM_IOCTL_ANE_JOB_STATUS): return file(&File::get_job_status);
    case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD):
    case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE):
        throw Refusal(EOPNOTSUPP, "the driver is an earlier one, which has no dma-bufs; copy the "
                                  "data, or load this project's ane module");
    }
    // clang-format on
    const std::lock_guard lock(lock_);
    sync_objects_.dispatch(request, argument);
}

int File::ioctl(unsigned long request, void* argument) {
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return -ENOTTY;
    if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_VERSION))
        return driver_->ioctl(request, argument);

    std::string reason;
    const int error = errno_of([&] { dispatch(request, argument); }, reason);
    // A wait that times out must not hide why a job failed.
    if (error == EOPNOTSUPP || (error != 0 && is_the_drivers(request))) {
        const std::lock_guard lock(lock_);
        diagnosis_ = std::move(reason);
    }
    return -error;
}

void* File::mmap(size_t bytes, uint64_t offset) {
    const std::lock_guard lock(lock_);
    void* memory = nullptr;
    const auto map = [&] {
        const auto& buffer = buffers_.get(static_cast<uint32_t>(offset / mmap_spacing), EINVAL);
        if (offset % mmap_spacing != 0 || bytes == 0 || bytes > buffer->contents().size())
            throw Refusal(EINVAL, "the mapping does not fit a buffer");
        memory = mappings_.emplace(buffer->contents().data(), buffer)->first;
    };
    std::string reason;
    if (const int error = errno_of(map, reason))
        errno = error;
    return memory;
}

void File::munmap(void* address, size_t /*bytes*/) {
    decltype(mappings_)::node_type outlives_the_lock;
    const std::lock_guard lock(lock_);
    outlives_the_lock = mappings_.extract(address);
}

std::string File::diagnosis() const {
    const std::lock_guard lock(lock_);
    return diagnosis_;
}

void File::query(drm_ane_query& args) {
    drm_ane_device_info info;
    ane_describe_device(&info, 0, 1, privileged);
    info.queue_count = 1;
    info.max_import_bytes = 0;
    info.max_job_ns = max_job_ns;
    answer_query(args, info);
}

/// A loader creates its programs and then, on the same thread, the buffer for their weights. If
/// that guess is wrong, their jobs take a spare seat: slower, but with the same results.
std::vector<std::shared_ptr<Program>> File::programs_awaiting_weights() const {
    const std::lock_guard lock(lock_);
    std::vector<std::shared_ptr<Program>> found;
    for (const auto& [handle, program] : programs_)
        if (!program->home && program->creator == std::this_thread::get_id())
            found.push_back(program);
    return found;
}

void File::create_buffer(drm_ane_bo_create& args) {
    require(ane_check_bo_create, &args);
    const std::vector<std::shared_ptr<Program>> programs = programs_awaiting_weights();
    uint64_t room = 0;
    uint64_t least = 0;
    for (const std::shared_ptr<Program>& program : programs) {
        room += program->chain.room();
        least = std::max(least, program->chain.least_tsk_size());
    }
    const auto buffer = std::make_shared<Buffer>(*driver_, std::max(room, least), args.size);

    const std::lock_guard lock(lock_);
    args.handle = buffers_.add(buffer);
    uint32_t position = 0;
    for (const std::shared_ptr<Program>& program : programs) {
        program->home = {buffer, position};
        position += program->chain.room();
    }
}

void File::get_mmap_offset(drm_ane_bo_mmap_offset& args) {
    require(ane_check_zero, args.pad, "pad");
    const std::lock_guard lock(lock_);
    buffers_.get(args.handle);
    args.offset = args.handle * mmap_spacing;
}

void File::create_context(drm_ane_context_create& args) {
    require(ane_check_context_create, &args, privileged);
    const std::lock_guard lock(lock_);
    args.handle = contexts_.add(std::make_shared<Context>());
}

void File::create_program(drm_ane_program_create& args) {
    auto program = std::make_shared<Program>(args);
    args.used_bars = program->chain.facts().used_bars;
    args.written_bars = program->chain.facts().written_bars;
    const std::lock_guard lock(lock_);
    args.handle = programs_.add(std::move(program));
}

void File::submit(drm_ane_job_submit& args) {
    require(ane_check_submit, &args);
    const std::lock_guard lock(lock_);
    const std::shared_ptr<Context>& context = contexts_.get(args.context);
    if (context->ban)
        throw Refusal(ECANCELED, "the context is banned because a job hung: " + *context->ban);
    const std::shared_ptr<const ane_history> history(context, &context->history);
    const uint64_t first_job = history->submitted + 1;

    std::list<Worker::Order> orders;
    SyncObjects::Signals signals;
    for (const drm_ane_job& request : copy_array<drm_ane_job>(args.jobs)) {
        require(ane_check_job, &request);
        Job job(programs_.get(request.program));
        for (const drm_ane_binding& binding : copy_array<drm_ane_binding>(request.bindings))
            job.bind(binding, buffers_.get(binding.handle));
        job.check_bound();
        sync_objects_.dependencies_of(request); // Only to check them.
        sync_objects_.add_signals(request, Fence(history, first_job + orders.size()), signals);
        orders.push_back({std::move(job), context});
    }

    // Nothing is refused from here on.
    context->history.submitted += orders.size();
    worker_.enqueue(std::move(orders));
    sync_objects_.attach(signals);
    args.first_job = first_job;
}

void File::get_job_status(drm_ane_job_status& args) {
    const std::lock_guard lock(lock_);
    require(ane_history_status, &contexts_.get(args.context)->history, &args);
}

} // namespace
} // namespace ane::transport::blocking

std::unique_ptr<ane::transport::Transport>
ane::transport::adapt_old_driver(std::unique_ptr<Transport> driver) {
    return std::make_unique<blocking::File>(std::move(driver));
}
