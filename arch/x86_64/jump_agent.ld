/* The agent's image: one block from address 0, with its landmarks first. */
PHDRS { image PT_LOAD FLAGS(5); }
SECTIONS
{
	. = 0;
	.landmarks : { KEEP(*(.landmarks)) } :image
	.text : { *(.text .text.*) }
	.rodata : { *(.rodata .rodata.*) }
	.data : { *(.data.rel.ro .data.rel.ro.* .got .got.plt) }
	.rela.dyn : ALIGN(8) {
		HIDDEN(relocations = .);
		*(.rela.*)
		HIDDEN(relocations_end = .);
	}
	.writable : { *(.data .data.* .bss .bss.* COMMON) }
	ASSERT(SIZEOF(.writable) == 0, "the agent cannot have mutable statics")
}
