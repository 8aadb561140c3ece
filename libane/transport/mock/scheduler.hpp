// SPDX-License-Identifier: MIT
// What drm_sched does for the real driver: holds each job until its dependencies have signalled.
#pragma once

#include "libane/transport/drm/sync_objects.hpp"
#include "libane/transport/mock/buffer.hpp"
#include "libane/transport/mock/engine.hpp"
#include "libane/transport/mock/program.hpp"

#include <list>
#include <optional>

namespace ane::transport {

struct Context;

struct Job : ane_job {
    Job(const std::shared_ptr<Program>& source, Context& owner);
    /// For tasks that the user has put at `address`.
    Job(const std::shared_ptr<const ane_program>& facts, uint32_t address, Context& owner);
    /// Throws Refusal.
    void bind(const drm_ane_binding& binding, const std::shared_ptr<Buffer>& buffer);

    Context* context;
    Fence dependencies;
    /// The program and the buffers, which outlive their handles until the job ends.
    std::vector<std::shared_ptr<const void>> resources;
};

struct Context {
    uint32_t queue = 0;
    std::shared_ptr<ane_history> history = std::make_shared<ane_history>();
    std::list<Job> waiting;
    std::list<Job> released;        ///< To the engine.
    bool guilty = false;            ///< The engine's: only the device thread touches it.
    std::optional<std::string> ban; ///< Why one of its jobs hung, once one has.
    /// By job number, for the latest jobs that had one.
    std::map<uint64_t, std::vector<Overflow>> overflows;
};

class Scheduler {
public:
    /// Takes `file_lock` when a job ends, to signal `sync_objects` and to set `diagnosis`.
    Scheduler(std::shared_ptr<Engine> engine, mock::Bus& space, std::mutex& file_lock,
              SyncObjects& sync_objects, std::string& diagnosis);
    /// Ends every job, and so must not have the file's lock.
    ~Scheduler() { engine_->close(client_); }

    /// Needs the file's lock. If it throws, no job has been queued.
    void submit(const std::shared_ptr<Context>& context, std::list<Job> jobs);
    /// Says that a buffer has been mapped. Needs the file's lock.
    void note_mapping();

    Engine& engine() const { return *engine_; }

private:
    void release_ready_jobs();
    void end_job(Job& job, int error, Findings findings);

    std::mutex& file_lock_;
    SyncObjects& sync_objects_;
    std::string& diagnosis_;
    std::vector<std::shared_ptr<Context>> busy_; ///< Contexts with jobs that have not ended.
    const std::shared_ptr<Engine> engine_;
    Engine::Client client_;
};

} // namespace ane::transport
