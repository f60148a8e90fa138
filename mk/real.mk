# Large programs that we did not write, under a probe on every function. See tests/README.md.
REAL_PROGRAMS := $(TARGETS_DIR)/real/server $(TARGETS_DIR)/real/Words.class

.PHONY: check-real real-packages
check-real: $(BUILD)/udtrace $(REAL_PROGRAMS) real-packages ## trace every call of eleven large programs; SHORT=1 leaves out the slowest
	PYTHONPATH=tests $(PYTHON) -m real --build $(BUILD) --targets $(TARGETS_DIR) \
		$(call if_short,real) $(T)

real-packages: $(AFTER_DEPS)
	@mk/install-packages $(call packages_for,test|real)

$(TARGETS_DIR)/real/server: tests/real/work/server.go | real-packages
	$(call say,GO,$<) go build -o $@ $<

# Joining strings by invokedynamic would make millions of calls at start-up.
$(TARGETS_DIR)/real/Words.class: tests/real/work/Words.java | real-packages
	$(call say,JAVAC,$<) javac -XDstringConcat=inline -d $(@D) $<
