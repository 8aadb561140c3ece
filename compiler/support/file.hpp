// SPDX-License-Identifier: MIT
// Whole files in and out. Errors name the file: InputError if its path is at fault.
#pragma once

#include "compiler/support/error.hpp"
#include "compiler/support/file_descriptor.hpp"

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace ane {

/// The contents of a file: mapped if it is a regular one, and read if it is a pipe.
class FileBytes {
public:
    explicit FileBytes(const std::filesystem::path& path);
    FileBytes(const FileBytes&) = delete;
    FileBytes& operator=(const FileBytes&) = delete;
    ~FileBytes();

    std::span<const std::byte> bytes() const { return mapped_.empty() ? read_ : mapped_; }
    /// For reading it again at any offset; negative unless it is mapped.
    int descriptor() const { return file_.get(); }

private:
    FileDescriptor file_;
    std::span<const std::byte> mapped_;
    std::vector<std::byte> read_;
};

inline std::string_view as_text(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Throws InputError for what failed downloads leave: an empty file or a Git LFS pointer.
void refuse_placeholder(std::span<const std::byte> contents);

/// New contents for several files, none of which is replaced until all have been written.
class Drafts {
public:
    Drafts() = default;
    Drafts(const Drafts&) = delete;
    Drafts& operator=(const Drafts&) = delete;
    /// Removes the drafts that were not published.
    ~Drafts();

    /// A pipe or a device has no contents to lose, and is written at once.
    void add(const std::filesystem::path& path, std::span<const std::byte> contents);
    /// Replaces each file at one stroke.
    void publish();

private:
    struct Draft {
        std::filesystem::path file;
        std::filesystem::path target;
    };
    std::vector<Draft> drafts_;
};

/// Replaces the file with `contents` at one stroke, or leaves it as it was.
void write_file(const std::filesystem::path& path, std::span<const std::byte> contents);

/// Creates a directory and any missing parents.
void make_directory(const std::filesystem::path& path);

/// Calls `action`, and puts `subject` before the message of any InputError that it throws.
template <typename Action>
decltype(auto) concerning(std::string_view subject, Action&& action) {
    try {
        return action();
    } catch (const InputError& error) {
        if (subject.empty())
            throw;
        throw InputError("{}: {}", subject, error.what());
    }
}

} // namespace ane
