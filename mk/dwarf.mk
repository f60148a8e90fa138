FUZZ_SEEDS_dwarf = $(addprefix $(TARGETS_DIR)/,orders orders-clang-O2 passing geometry heirs \
	twins-linked per_thread)
