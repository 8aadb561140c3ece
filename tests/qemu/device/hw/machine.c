// SPDX-License-Identifier: MIT
// "ane-virt": the virt machine with the engine at its SoC's addresses, and a second serial port.
// Its interrupts and that port are described in tests/qemu/guest/board.dtsi.
#include "qemu/osdep.h"

#include "ane.h"
#include "hw/arm/virt.h"
#include "hw/char/pl011.h"
#include "sysemu/sysemu.h"

enum { ENGINE_OFFSET = 0x1c04000, DART_OFFSET = 0x1800000, DART_SPACING = 0x10000 };
enum { FIRST_SPI = 200 };

static void (*virt_init)(MachineState* machine);

static void ane_virt_init(MachineState* machine) {
    const VirtMachineState* virt = VIRT_MACHINE(machine);
    SysBusDevice* device = SYS_BUS_DEVICE(qdev_new(TYPE_ANE));

    virt_init(machine);
    // There is no secure world to use this port.
    pl011_create(virt->memmap[VIRT_SECURE_UART].base,
                 qdev_get_gpio_in(virt->gic, virt->irqmap[VIRT_SECURE_UART]), serial_hd(1));

    object_property_add_child(OBJECT(machine), "ane", OBJECT(device));
    sysbus_realize_and_unref(device, &error_fatal);
    const AneSoc* soc = ANE(device)->soc;
    sysbus_mmio_map(device, ANE_MMIO_ENGINE, soc->aperture + ENGINE_OFFSET);
    sysbus_mmio_map(device, ANE_MMIO_PMGR, soc->pmgr);
    for (int i = 0; i < ANE_DMA_UNITS; i++)
        sysbus_mmio_map(device, ANE_MMIO_DART + i,
                        soc->aperture + DART_OFFSET + (hwaddr)i * DART_SPACING);
    for (int i = 0; i < ANE_IRQ_COUNT; i++)
        sysbus_connect_irq(device, i, qdev_get_gpio_in(virt->gic, FIRST_SPI + i));
}

static void ane_virt_class_init(ObjectClass* object_class, void* data) {
    MachineClass* machine = MACHINE_CLASS(object_class);

    machine->desc = "ARM virtual machine with an Apple Neural Engine";
    virt_init = machine->init;
    machine->init = ane_virt_init;
}

static const TypeInfo ane_virt_types[] = {{
    .name = MACHINE_TYPE_NAME("ane-virt"),
    .parent = TYPE_VIRT_MACHINE,
    .class_init = ane_virt_class_init,
}};
DEFINE_TYPES(ane_virt_types)
