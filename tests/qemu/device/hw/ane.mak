CONFIG_ARM_VIRT=y
# Normally on by default, which --without-default-devices undoes.
CONFIG_ARM_V7M=y
CONFIG_ARM_GICV3_TCG=y
