# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Builds ane.ko and the overlays here. KDIR names the kernel to build against.

KDIR ?= /lib/modules/$(shell uname -r)/build
OVERLAYS := $(patsubst %.dtso,%.dtbo,$(wildcard dts/*.dtso))

.PHONY: modules modules_install overlays clean

modules modules_install clean:
	$(if $(wildcard $(KDIR)/Makefile),,$(error $(KDIR) is no kernel build: install the \
		kernel's headers, or set KDIR to an absolute path))
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@

overlays: $(OVERLAYS)

%.dtbo: %.dtso $(wildcard dts/*.dtsi)
	$(CPP) -nostdinc -undef -x assembler-with-cpp -P $< | dtc -q -@ -o $@
