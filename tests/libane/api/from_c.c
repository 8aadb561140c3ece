// SPDX-License-Identifier: MIT
// The public headers, as strict C99.
#include <ane/compiler.h>

#include <stdio.h>
#include <string.h>

int main(void) {
    ane_device_options options = ANE_SIZED(ane_device_options);
    ane_device_description description = ANE_SIZED(ane_device_description);
    ane_device* device = NULL;
    ane_model* model = NULL;

    ane_error* error = ane_device_open("mock", &options, &device);
    if (!error)
        error = ane_device_describe(device, &description);
    if (!error)
        error = ane_model_open("absent.onnx", NULL, &model);
    puts(ane_error_get_message(error));

    const bool passed = ane_error_get_kind(error) == ANE_ERROR_INPUT && !model &&
                        description.name && strcmp(description.name, "mock") == 0;
    ane_error_release(error);
    ane_model_release(model);
    ane_device_release(device);
    return passed ? 0 : 1;
}
