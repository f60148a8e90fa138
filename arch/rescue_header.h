/* arch/rescue_header.h: how each CPU's rescue_entry.S begins. */
#pragma once

/* The rescue's first 16 bytes. The number changes whenever its tables do. */
#define RESCUE_MAGIC "udtrace rescue 2"

#ifdef __ASSEMBLER__
/* clang-format off */
#include <asm/unistd.h>

#define SIG_UNBLOCK 1
#define SIGTRAP 5
#define OWN_ACTION_FLAGS 0x14000004 /* SA_SIGINFO | SA_RESTART | SA_RESTORER */

	/* struct rescue_header */
	.section .header, "a"
.Lstart:
	.ascii	RESCUE_MAGIC
	.quad	handler - .Lstart, restorer - .Lstart
	.quad	function_return - .Lstart, inferior_syscall - .Lstart
	.quad	rollback - .Lstart, rollback_end - .Lstart
	.quad	after_call - .Lstart, step - .Lstart
	.quad	after_clone - .Lstart, after_clone_end - .Lstart, child_trap - .Lstart
clone_return:
	.quad	0, 0, 0
/* clang-format on */
#endif
