/* The rescue's image: one block that runs at any page's address, with its header first. */
PHDRS { image PT_LOAD FLAGS(5); }
SECTIONS
{
	. = 0;
	HIDDEN(rescue_header = .);
	.header : { KEEP(*(.header)) } :image
	.text : { *(.text .text.*) }
	.rodata : { *(.rodata .rodata.*) }
	.rela.dyn : { *(.rela.*) }
	.writable : { *(.data .data.* .bss .bss.* COMMON) }
	ASSERT(SIZEOF(.writable) + SIZEOF(.rela.dyn) == 0, "the rescue can have no statics but constants")
}
