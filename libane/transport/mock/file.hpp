// SPDX-License-Identifier: MIT
// An open file of the mock: the driver's ioctls, and the DRM core's for buffers.
#pragma once

#include "libane/transport/mock/driver.hpp"
#include "libane/transport/mock/scheduler.hpp"
#include "libane/transport/old_caps.hpp"
#include "libane/transport/transport.hpp"

namespace ane::transport {

class MockFile final : public Transport {
public:
    MockFile(std::shared_ptr<Engine> engine, MockedDriver driver);

    int ioctl(unsigned long request, void* argument) override;
    void* mmap(size_t bytes, uint64_t offset) override;
    void munmap(void* address, size_t bytes) override;
    std::string diagnosis() const override;
    std::string state() const override { return scheduler_.engine().state(); }
    std::vector<Overflow> overflows(uint32_t context, uint64_t job) const override;

    /// The hardware's own count, which no ioctl reveals.
    mock::SlotCounts jobs_started() const { return engine_status().jobs_started; }
    Engine::Status engine_status() const { return scheduler_.engine().status(); }
    /// For tests of ordering: the engine stands still once this many more jobs have ended.
    void allow_jobs(uint64_t count) { scheduler_.engine().allow_jobs(count); }
    /// Threads asleep in a wait for sync objects.
    size_t waits_in_progress() const;

private:
    void dispatch(unsigned long request, void* argument);

    void version(drm_version& args);
    void get_capability(drm_get_cap& args);
    void close_buffer(drm_gem_close& args);
    void export_buffer(drm_prime_handle& args);
    void import_buffer(drm_prime_handle& args);

    void query(drm_ane_query& args);
    void create_buffer(drm_ane_bo_create& args);
    void get_mmap_offset(drm_ane_bo_mmap_offset& args);
    void create_context(drm_ane_context_create& args);
    void destroy_context(drm_ane_context_destroy& args);
    void create_program(drm_ane_program_create& args);
    void destroy_program(drm_ane_program_destroy& args);
    void submit(drm_ane_job_submit& args);
    void get_job_status(drm_ane_job_status& args);

    void legacy_create_buffer(drm_ane_legacy_bo_init& args);
    void legacy_close_buffer(drm_ane_legacy_bo_free& args);
    void legacy_submit(drm_ane_legacy_submit& args);

    void dispatch_as_old_driver(unsigned long request, void* argument);
    void get_caps(OldCaps& args);
    void submit_unchecked(drm_ane_legacy_submit& args);

    std::shared_ptr<Context> legacy_context();
    void run_and_wait(const std::shared_ptr<Context>& context, std::list<Job> jobs);
    void* map_buffer(size_t bytes, uint64_t offset) const;
    std::shared_ptr<Program> legacy_program(const drm_ane_legacy_submit& args);
    Job prepare_job(const drm_ane_job& args, Context& context) const;

    const MockedDriver driver_;
    Account account_;
    AddressSpace address_space_;
    mutable std::mutex lock_; ///< Guards all that follows.
    std::string diagnosis_;
    HandleTable<Buffer> buffers_{"buffer"};
    HandleTable<Program> programs_{"program"};
    HandleTable<Context> contexts_{"context", ANE_CONTEXTS};
    std::shared_ptr<Context> legacy_context_;
    bool wedged_ = false; ///< An earlier driver has not recovered from a hang.
    SyncObjects sync_objects_{lock_};
    Scheduler scheduler_;
};

} // namespace ane::transport
