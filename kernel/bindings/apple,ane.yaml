# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
%YAML 1.2
---
$id: http://devicetree.org/schemas/npu/apple,ane.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: Apple Neural Engine

maintainers:
  - Libane maintainers <maintainers@users.noreply.libane.example>

description:
  The neural network accelerator of the Apple M1 family. A task manager with
  eight queues fetches task descriptors from memory and feeds one datapath.
  Its DMA passes through three DARTs, which must all hold the same tables.
  The block has no reset line, and is reset by cutting all its power domains.

properties:
  compatible:
    enum:
      - apple,t6000-ane
      - apple,t8103-ane

  reg:
    minItems: 1
    maxItems: 4

  reg-names:
    minItems: 1
    items:
      - const: engine
      - enum: [ set, dvfs, ptd ]
      - enum: [ dvfs, ptd ]
      - const: ptd
    description:
      The engine window holds the task manager and its queues. The others give
      the state of the power domains and control of the clock.

  interrupts:
    maxItems: 1

  interrupt-names:
    const: ane

  dma-coherent: true

  iommus:
    minItems: 3
    maxItems: 3

  power-domains:
    description:
      Every domain that must go off for a reset and is not the parent of
      another in the list, and on t6000 also ane_sys_cpu.
    minItems: 5
    maxItems: 5

required:
  - compatible
  - reg
  - reg-names
  - interrupts
  - interrupt-names
  - iommus
  - power-domains

allOf:
  - if:
      properties:
        compatible:
          contains:
            const: apple,t8103-ane
    then:
      properties:
        reg:
          maxItems: 1
        reg-names:
          maxItems: 1

additionalProperties: false

examples:
  - |
    soc {
        #address-cells = <2>;
        #size-cells = <2>;

        npu@26bc04000 {
            compatible = "apple,t8103-ane";
            reg = <0x2 0x6bc04000 0x0 0x24000>;
            reg-names = "engine";
            interrupts = <0 416 4>;
            interrupt-names = "ane";
            iommus = <&ane_dart0 0>, <&ane_dart1 0>, <&ane_dart2 0>;
            power-domains = <&ps_ane_set1>, <&ps_ane_set2>, <&ps_ane_set3>,
                            <&ps_ane_set4>, <&ps_ane_set5>;
        };
    };
