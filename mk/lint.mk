# Layout and static checks. Each C file leaves a stamp, so only what has changed is checked again.
LINT_FILES := $(call files_under,base compat dlang symbols arch tracer cmd tests examples toolkit mk .ci)
C_FILES := $(filter %.c %.h %.cc,$(LINT_FILES))

scripts_for = $(shell grep -sIlE '^\#!.*\b($(1))\b' $(filter-out %.md %.py %.c,$(LINT_FILES)))
SHELL_FILES = $(filter %.bash,$(LINT_FILES)) $(call scripts_for,sh|bash)
PYTHON_FILES = $(filter %.py,$(LINT_FILES)) $(call scripts_for,python3)

# The analyzer follows this many states in each function. Its own default takes minutes for one file.
TIDY_STATES ?= 20000
# The files of the other CPU are checked too, with its headers.
TIDY_FLAGS = $(addprefix -iquote ,$(wildcard $(<D)/include)) $(SOURCE_FLAGS) \
	-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STATES)

# ONLY='dlang/compile tests/unit/lexer_test.c' checks the C files whose paths start so.
chosen_c_files := $(filter $(or $(ONLY:=%),%),$(C_FILES))

.PHONY: lint lint-c lint-format lint-scripts format
lint: lint-c lint-scripts ## run clang-format, clang-tidy, shellcheck, flake8 and mypy; check links and layers
lint-c: lint-format $(patsubst %,$(BUILD)/lint/%.tidy,$(filter %.c,$(chosen_c_files)))

lint-format: $(AFTER_DEPS)
	@clang-format --dry-run --Werror $(chosen_c_files)

format: ## lay out the C files
	@clang-format -i $(chosen_c_files)

lint-scripts: $(AFTER_DEPS)
	@$(PYTHON) mk/check-layers
	@$(PYTHON) mk/check-references README.md tests/README.md $(wildcard docs/*.md)
	@shellcheck $(SHELL_FILES)
	@flake8 $(PYTHON_FILES)
	@MYPYPATH=tests mypy --cache-dir $(BUILD)/lint/mypy --scripts-are-modules \
		$(filter-out examples/% tests/targets/%,$(PYTHON_FILES))

$(BUILD)/lint/%.c.tidy: %.c $(wildcard .clang-tidy tests/*/.clang-tidy) | $(BUILD)/libraries.found
	$(call say,TIDY,$<) clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }
	@clang $(TIDY_FLAGS) -w -MM -MP -MT $@ -MF $@.dep $< && touch $@

-include $(filter %.dep,$(call files_under,$(BUILD)/lint))
