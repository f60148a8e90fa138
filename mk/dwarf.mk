FUZZ_SEEDS_dwarf = $(addprefix $(TARGETS_DIR)/,orders orders-clang-O2 passing geometry heirs \
	twins-linked per_thread)

# libelf leaks the sections that it has read of some files with a damaged section table.
FUZZ_FLAGS_dwarf = -detect_leaks=0
