SECTIONS {
    .all 0 : { *(.init) *(.text*) *(.rodata* .srodata* .data* .sdata* .sbss* .bss*) }
    /DISCARD/ : { *(.eh_frame) }
}
