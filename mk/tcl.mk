# Tcl with its probes, which distributions leave out. It is built once, not for each udtrace.
TCLSH := $(TARGETS_DIR)/tcl/bin/tclsh8.6

.PHONY: tcl
tcl: $(TCLSH) ## build Tcl with --enable-dtrace, in build/targets/tcl

$(TCLSH): | $(BUILD)/udtrace
	$(call say,TCL,$@) mk/build-tcl $(BUILD)/udtrace $(BUILD)/tcl $(TARGETS_DIR)/tcl

# `make test-programs RUNTIMES=` leaves it out, as a cross build must.
RUNTIMES ?= tcl
test-programs check-sanitize check-clang: $(RUNTIMES)
