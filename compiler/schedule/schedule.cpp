// SPDX-License-Identifier: MIT
#include "compiler/schedule/schedule.hpp"

#include "compiler/schedule/absorb.hpp"
#include "compiler/schedule/attest.hpp"
#include "compiler/schedule/compress.hpp"
#include "compiler/schedule/sparsity.hpp"
#include "compiler/schedule/stints.hpp"
#include "compiler/support/error.hpp"

namespace ane::schedule {

using namespace target;

std::vector<uint32_t> run(Chain& chain, bool attested_only, WeightFormat weights) {
    if (attested_only && weights != WeightFormat::Fp16)
        throw InputError("int8 and palette weights are unattested, as their layout is partly a "
                         "guess; drop --attested-only, or use --weights fp16");
    skip_zeros(chain);
    absorb_copies(chain);
    compress_weights(chain, weights);
    split_guesses(chain, attested_only);
    return plan_in_stints(chain, !attested_only);
}

} // namespace ane::schedule
