# The Pythons that Debian 12 lacks, from conda-forge. See tests/README.md.
CONDA_PYTHONS := 3.12 3.13

.PHONY: check-pythons runtime-layouts
check-pythons: $(BUILD)/udtrace $(CONDA_PYTHONS:%=$(BUILD)/pythons/%/bin/python3) ## test script stacks on newer Pythons; needs micromamba
	PYTHONPATH=tests $(PYTHON) -m pythons --build $(BUILD) --targets $(TARGETS_DIR) $(T)

runtime-layouts: $(BUILD)/pythons/3.12/bin/python3 ## generate the offsets for script stacks again; needs micromamba
	@mk/install-packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross clang-format
	$(PYTHON) mk/runtime-layouts $(BUILD)/runtime-headers $(BUILD)/pythons/3.12

$(BUILD)/pythons/%/bin/python3:
	@command -v micromamba >/dev/null || \
		{ echo "micromamba is missing: see https://mamba.readthedocs.io" >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(BUILD))/pythons/$* \
		--override-channels --channel conda-forge python=$*
	chmod -R a+rX $(BUILD)/pythons/$*
