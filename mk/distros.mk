# The oldest and the newest Debian, each in a folder of its own. See tests/README.md.
DISTROS ?= bullseye trixie

.PHONY: check-distros distros-packages check-short
check-distros: distros-packages ## as root: build and test on Debian 11 and 13, or DISTROS='NAME...'
	@set -e; for release in $(DISTROS); do \
		echo "== $$release"; \
		tests/distros/enter $(BUILD)/distros/$$release make deps demo WERROR=$(WERROR); \
		tests/distros/enter $(BUILD)/distros/$$release make check-short WERROR=$(WERROR) T='$(T)'; \
	done

distros-packages: $(AFTER_DEPS)
	@mk/install-packages $(call packages_for,distros)

# This part runs inside. It needs no compiler but gcc, and links the libraries that libc later took in.
check-short: $(BUILD)/udtrace
	@mk/install-packages $(call packages_for,short)
	@$(MAKE) -s $(patsubst tests/%,$(TARGETS_DIR)/.built/%,$(wildcard tests/hazards/*.c)) \
		CC='$(CC) -I$(CURDIR)/compat -I$(abspath $(BUILD))/compat -pthread -Wl,--push-state,--no-as-needed,-ldl,-lrt,--pop-state'
	@PYTHONPATH=tests $(PYTHON) -m distros --build $(BUILD) --targets $(TARGETS_DIR) $(T)
