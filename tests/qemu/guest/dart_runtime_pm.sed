# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Turns Linux's apple-dart.c into a second driver, for "rpm,*-dart", that has runtime PM as the
# kernels deployed on these machines do. Only such a driver lets the DARTs' domains go off.
/^struct apple_dart_hw {/i\
#include <linux/pm_runtime.h>\
#define AWAKE(dart, call) ({ pm_runtime_get_sync((dart)->dev); call; pm_runtime_put((dart)->dev); })
s/\(apple_dart_setup_translation(dart_domain, stream_map)\);/AWAKE(stream_map->dart, \1);/
s/\(apple_dart_hw_disable_dma(stream_map)\);/AWAKE(stream_map->dart, \1);/
s/\(stream_map\.dart->hw->invalidate_tlb(&stream_map)\);/AWAKE(stream_map.dart, \1);/
/platform_set_drvdata(pdev, dart);/a\
pm_runtime_set_active(dev); pm_runtime_irq_safe(dev); pm_runtime_enable(dev);
s/DEFINE_SIMPLE_DEV_PM_OPS(\(.*\));/DEFINE_RUNTIME_DEV_PM_OPS(\1, NULL);/
s/"apple,/"rpm,/
s/"apple-dart"/"rpm-dart"/
