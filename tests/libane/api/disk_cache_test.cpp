// SPDX-License-Identifier: MIT
// The cache of compiled programs. The Python package's tests add external data and processes.
#include "compiler/support/file.hpp"
#include "tests/libane/api/onnx_models.hpp"
#include "tests/support/scratch_directory.hpp"

#include <algorithm>
#include <functional>
#include <future>

#include "tests/support/unit.hpp"

namespace fs = std::filesystem;
using onnx_models::addition;

namespace {

struct Cache {
    unit::ScratchDirectory folder;
    ane_compile_options options = {.size = sizeof options,
                                   .flags = ANE_COMPILE_CACHED,
                                   .cache_directory = folder.path().c_str()};

    ane::Blob compile(int64_t batch) const {
        ane::Compiler compiler(addition());
        compiler.set_shape("a", {batch, 3});
        return compiler.compile(options);
    }
    bool hits(int64_t batch) const { return compile(batch).describe().from_cache; }

    std::vector<fs::path> entries() const {
        std::vector<fs::path> found;
        for (const fs::path& path : fs::directory_iterator(folder.path()))
            if (path.string().ends_with(".cached.anep"))
                found.push_back(path);
        return found;
    }
    /// File times are too coarse to order what a test does.
    void age(std::chrono::hours by = std::chrono::hours(2)) const {
        for (const fs::path& path : fs::directory_iterator(folder.path()))
            fs::last_write_time(path, fs::last_write_time(path) - by);
    }
};

bool same(const ane::Blob& a, const ane::Blob& b) {
    return std::ranges::equal(std::span(a.data(), a.size()), std::span(b.data(), b.size()));
}

ane::Array row(int value) {
    return ane::Array::of<int>(ANE_TYPE_FLOAT32, {1, 3}, {1, 2, value});
}

} // namespace

TEST(a_cached_program_is_the_compiled_one) {
    const Cache cache;
    const ane::Blob first = cache.compile(1), second = cache.compile(1);
    assert_false(first.describe().from_cache);
    assert_true(second.describe().from_cache);
    assert_null(first.describe().warning);
    assert_true(same(second, ane::Compiler(addition()).compile()));
}

TEST(every_setting_is_part_of_the_key) {
    using Change = std::function<void(ane::Compiler&, ane_compile_options&)>;
    const std::vector<Change> changes = {
        [](auto&, auto&) {},
        [](auto& compiler, auto&) { compiler = ane::Compiler(addition("Sub")); },
        [](auto& compiler, auto&) {
            compiler.set_shape("a", {2, 3});
        },
        [](auto& compiler, auto&) { compiler.set_constant("a", row(3)); },
        [](auto& compiler, auto&) { compiler.set_constant("b", row(3)); },
        [](auto& compiler, auto&) { compiler.set_constant("b", row(4)); },
        [](auto& compiler, auto&) { compiler.set_hint("b", row(4)); },
        [](auto& compiler, auto&) { compiler.add_state("b", "sum"); },
        [](auto& compiler, auto&) {
            compiler.add_samples("a", row(3));
            compiler.add_samples("b", row(3));
        },
        [](auto&, auto& options) { options.host_use = ANE_HOST_ALWAYS; },
        [](auto&, auto& options) { options.flags |= ANE_COMPILE_ATTESTED_ONLY; },
        [](auto&, auto& options) { options.weights = ANE_WEIGHTS_INT8; },
    };
    const Cache cache;
    for (const bool stored : {false, true})
        for (const Change& change : changes) {
            ane::Compiler compiler(addition());
            ane_compile_options options = cache.options;
            change(compiler, options);
            assert_int_equal(compiler.compile(options).describe().from_cache, stored);
        }
}

TEST(an_entry_does_not_hide_that_lengths_are_refused) {
    const int64_t bucket = 8;
    for (const bool by_bucket : {false, true}) {
        Cache cache;
        cache.compile(1);
        cache.options.context = by_bucket ? 0 : bucket;
        cache.options.bucket_count = by_bucket;
        cache.options.buckets = &bucket;
        unit::assert_contains(unit::thrown_by<ane::Error>([&] { cache.compile(1); }),
                              "only to state that grows");
    }
}

TEST(a_damaged_entry_is_compiled_again) {
    const Cache cache;
    const ane::Blob sound = cache.compile(1);
    std::vector damaged(sound.data(), sound.data() + sound.size());
    damaged.back() ^= std::byte{1};
    for (const size_t kept : {damaged.size(), size_t{100}, size_t{0}}) {
        ane::write_file(cache.entries().at(0), std::span(damaged).first(kept));
        assert_true(same(cache.compile(1), sound));
        assert_true(cache.hits(1));
    }
}

TEST(the_least_recently_used_go_and_other_files_stay) {
    Cache cache;
    cache.options.cache_bytes = 2 * cache.compile(1).size();
    for (const char* name : {"mine.anep", ".ane-01234567.tmp"})
        ane::write_file(cache.folder / name, std::vector<std::byte>(cache.options.cache_bytes));
    cache.age();
    cache.compile(2);
    cache.age();
    assert_true(cache.hits(1));
    cache.compile(3);
    assert_int_equal(cache.entries().size(), 2);
    assert_true(cache.hits(1) && cache.hits(3));
    assert_true(fs::exists(cache.folder / "mine.anep"));
    assert_false(fs::exists(cache.folder / ".ane-01234567.tmp"));
}

TEST(a_cache_that_cannot_be_used_only_warns) {
    Cache cache;
    cache.options.cache_bytes = 1;
    unit::assert_contains(cache.compile(1).describe().warning, "the cache holds 1");
    const std::string file = cache.folder / "file";
    ane::write_file(file, {});
    cache.options.cache_directory = file.c_str();
    const ane::Blob program = cache.compile(1);
    unit::assert_contains(program.describe().warning, "file: cannot create the directory");
    assert_true(same(program, ane::Compiler(addition()).compile()));
}

TEST(of_many_that_want_one_program_only_one_compiles) {
    const Cache cache;
    std::vector<std::future<bool>> hits(8);
    for (std::future<bool>& hit : hits)
        hit = std::async(std::launch::async, [&] { return cache.hits(1); });
    assert_int_equal(std::ranges::count(hits, false, &std::future<bool>::get), 1);
}
