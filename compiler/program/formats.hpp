// SPDX-License-Identifier: MIT
// The program file formats, which Documentation/formats.md describes.
#pragma once

#include "compiler/program/program.hpp"
#include "compiler/program/weight_check.hpp"

namespace ane::program {

enum class Format { Anep, Anec, Hwx };

/// Judges by content. A damaged file keeps its format where possible, so that read() can say why.
std::optional<Format> identify(std::span<const std::byte> file);

/// A program whose weights are still in its file, from where they go straight to the device.
struct Parsed {
    Format format = Format::Anep;
    Program program;                         ///< Without its weights.
    std::span<const std::byte> weights;      ///< Part of the file.
    std::optional<WeightCheck> weight_check; ///< Left to the caller by Purpose::Stream.
};

enum class Purpose {
    Run,
    Stream,   ///< To run, once the caller has read the weights. They are not touched.
    Describe, ///< It needs no copy of its host constants' elements.
};

/// Reads a file of any format, and vets it with check(). Throws InputError with the cause.
Parsed read(std::span<const std::byte> file, Purpose purpose = Purpose::Run);

/// The same program gives the same bytes. The file takes over the memory of the weights.
ByteBuffer into_anep(Program program);

/// Readers of .anec disagree on where the payload starts: at 0x1000, or at 0x800.
enum class AnecHeader { Long, Short };

/// For a program compiled with `plain_surfaces`. Throws InputError if the format cannot hold it.
std::vector<std::byte> write_anec(const Program& program, AnecHeader size = AnecHeader::Long);

} // namespace ane::program
