// SPDX-License-Identifier: MIT
// Rounds the floats on stdin with ane_f16.h, and writes each half and then its float again.
#include <ane_f16.h>

#include <stdio.h>

int main(void) {
    float value;
    while (fread(&value, sizeof value, 1, stdin) == 1) {
        uint16_t half;
        ane_f32_to_f16_row(&value, &half, 1);
        ane_f16_to_f32_row(&half, &value, 1);
        fwrite(&half, sizeof half, 1, stdout);
        fwrite(&value, sizeof value, 1, stdout);
    }
    return 0;
}
